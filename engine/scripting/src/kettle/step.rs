//! The step that a script runs in: `_step_` in JavaScript, and `this` in a Java class.

use std::{cell::Cell, collections::BTreeMap};

use samovar_runtime::{Level, prelude::*};

use super::{
    RowMeta, Run, get_variable,
    rows::{ValueMeta, empty_row, fit_row, grown},
    set_variable,
};
use crate::jdk::{Array, Call, Class, Java, Object, Thrown, Try, ok, throw};

/// What a script can learn of its step.
#[derive(Default)]
pub struct Wiring {
    pub input: Layout,
    pub output: Layout,
    /// The output has only the step's own fields.
    pub clears_input: bool,
    pub copy: usize,
    /// By their tags.
    pub parameters: BTreeMap<String, String>,
    /// The names of the steps that it may read or write apart, by their tags.
    pub steps: BTreeMap<String, String>,
    /// The rows so far, which the step's own counters know only by the batch.
    pub read: Cell<i64>,
    pub written: Cell<i64>,
    /// What `setErrors` was given.
    pub errors: Cell<i64>,
}

/// A step's hops, as a script uses them.
pub trait StepIo {
    fn wiring(&self) -> &Wiring;

    /// The next row of the main input, or of a named step.
    fn read(&self, _step: Option<&str>) -> Result<Option<Vec<Java>>> {
        Err(Error::unsupported("reading rows from within a script of this step"))
    }

    /// The fields of a named step's rows.
    fn layout_of(&self, _step: &str) -> Result<Layout> {
        Ok(self.wiring().input.clone())
    }

    fn write(&self, target: Option<&str>, layout: &Layout, row: Vec<Value<'static>>) -> Result<()>;

    fn reject(&self, row: Batch, rejection: Rejection) -> Result<()>;
}

pub(crate) struct Step;

impl Object for Step {
    fn class(&self) -> &'static Class {
        &STEP
    }
}

/// A hop to or from the step with this name.
struct RowSet(String);

impl Object for RowSet {
    fn class(&self) -> &'static Class {
        &ROW_SET
    }
}

pub(super) static CLASSES: &[&Class] = &[&STEP, &ROW_SET, &FIELDS];

static STEP: Class = Class {
    name: "org.pentaho.di.trans.step.BaseStep",
    supertypes: &["StepInterface", "StepMetaInterface", "StepDataInterface"],
    constants: &[("inputRowMeta", input_layout), ("outputRowMeta", output_layout)],
    methods: &[
        ("getInputRowMeta", input_layout),
        ("getOutputRowMeta", output_layout),
        ("getRow", |call| read(call, None)),
        ("getRowFrom", |call| read(call, Some(&call.object::<RowSet>(0)?.0))),
        ("putRow", |call| write(call, None)),
        ("putRowTo", |call| write(call, Some(&call.object::<RowSet>(2)?.0))),
        ("putError", reject),
        ("createOutputRow", |call| if wiring(call)?.clears_input { empty_row(call) } else { grown(call) }),
        ("get", field),
        ("findInfoRowSet findTargetRowSet", |call| {
            tagged(call, &wiring(call)?.steps, "step").map(|step| Java::object(RowSet(step)))
        }),
        ("findInputRowSet findOutputRowSet", |call| Ok(Java::object(RowSet(call.text(0)?.into())))),
        ("getParameter", |call| {
            ok(wiring(call)?.parameters.get(&*call.text(0)?).map(|value| call.env.scope.resolve(value)))
        }),
        ("getVariable", get_variable),
        ("setVariable", |call| ok(set_variable(call.env, &call.text(0)?, call.optional_text(1)?.as_deref(), 0))),
        ("environmentSubstitute", |call| ok(call.optional_text(0)?.map(|text| call.env.scope.resolve(&text)))),
        ("getStepname getName", |call| ok(call.env.scope.name())),
        ("getCopy", |call| ok(wiring(call)?.copy)),
        ("getLinesRead", |call| ok(wiring(call)?.read.get())),
        ("getLinesWritten", |call| ok(wiring(call)?.written.get())),
        ("getErrors", |call| ok(wiring(call)?.errors.get())),
        ("setErrors", |call| ok(wiring(call)?.errors.set(call.long(0)?))),
        ("getTrans getTransMeta getDispatcher getParentJob", |call| {
            Ok(Java::object(Run(call.env.scope.execution().clone())))
        }),
        ("isStopped", |call| ok(call.env.scope.stop().is_stopped())),
        ("stopAll", |call| ok(call.env.scope.stop().stop())),
        ("logError logMinimal logBasic logDetailed logDebug logRowlevel", log),
        ("isBasic isDetailed isDebug isRowLevel", |call| ok(call.env.scope.log().shows(level(&call.name[2..])))),
        ("getLogChannel", |call| ok(call.this.clone())),
        ("checkFeedback", |_| ok(false)),
        // The runtime opens and closes the hops itself.
        ("init initImpl", |_| ok(true)),
        ("setOutputDone dispose disposeImpl stopRunningImpl", |_| ok(())),
    ],
    ..Class::EMPTY
};

static ROW_SET: Class = Class {
    name: "org.pentaho.di.core.RowSet",
    methods: &[("getRowMeta", |call| {
        Ok(RowMeta::of(&io(call)?.layout_of(&call.own::<RowSet>()?.0).map_err(Thrown::Fatal)?))
    })],
    ..Class::EMPTY
};

static FIELDS: Class = Class {
    name: "org.pentaho.di.trans.steps.userdefinedjavaclass.Fields",
    constants: &[("In Out Info", |call| ok(call.name))],
    ..Class::EMPTY
};

fn io<'a>(call: &Call<'a>) -> Try<&'a dyn StepIo> {
    call.io.ok_or_else(|| Thrown::unsupported(format_args!("{} outside a step that moves rows", call.name)))
}

fn wiring<'a>(call: &Call<'a>) -> Try<&'a Wiring> {
    Ok(io(call)?.wiring())
}

fn input_layout(call: &Call) -> Try<Java> {
    Ok(RowMeta::of(&wiring(call)?.input))
}

fn output_layout(call: &Call) -> Try<Java> {
    Ok(RowMeta::of(&wiring(call)?.output))
}

fn tagged(call: &Call, table: &BTreeMap<String, String>, what: &str) -> Try<String> {
    let tag = call.text(0)?;
    table
        .get(&*tag)
        .cloned()
        .map_or_else(|| throw("KettleException", format_args!("no {what} has the tag [{tag}]")), Ok)
}

fn field(call: &Call) -> Try<Java> {
    let wiring = wiring(call)?;
    let name = call.text(1)?;
    let layout = match &*call.text(0)? {
        "In" => wiring.input.clone(),
        "Out" => wiring.output.clone(),
        _ => wiring
            .steps
            .values()
            .filter_map(|step| io(call).ok()?.layout_of(step).ok())
            .find(|layout| layout.find(&name).is_some())
            .unwrap_or_default(),
    };
    let index = layout.index(&name)?;
    Ok(Java::object(ValueMeta(layout[index].clone().into(), Some(index))))
}

fn read(call: &Call, step: Option<&str>) -> Try<Java> {
    let row = io(call)?.read(step).map_err(Thrown::Fatal)?;
    let read = &wiring(call)?.read;
    read.set(read.get() + i64::from(row.is_some()));
    ok(row.map(Array::of))
}

fn write(call: &Call, target: Option<&str>) -> Try<Java> {
    let layout = call.object::<RowMeta>(0)?.0.borrow();
    let written = &wiring(call)?.written;
    written.set(written.get() + 1);
    io(call)?.write(target, &layout, fit_row(call.env, &layout, call.arg(1)?)?).map_err(Thrown::Fatal).and_then(ok)
}

fn reject(call: &Call) -> Try<Java> {
    let layout = call.object::<RowMeta>(0)?.0.borrow();
    let row = Batch::from_rows(&layout, [fit_row(call.env, &layout, call.arg(1)?)?]);
    let text = |index| call.optional_text(index).map(Option::unwrap_or_default);
    let rejection = Rejection { errors: call.long(2)?, ..Rejection::new(0, &text(5)?, text(3)?).in_field(&text(4)?) };
    io(call)?.reject(row, rejection).map_err(Thrown::Fatal).and_then(ok)
}

fn level(name: &str) -> Level {
    name.parse().unwrap_or(Level::Basic)
}

fn log(call: &Call) -> Try<Java> {
    let parts: Vec<_> = call.args.iter().map(|part| part.text(call.env)).collect();
    ok(call.env.scope.log().write(level(&call.name[3..]), parts.join(": ")))
}
