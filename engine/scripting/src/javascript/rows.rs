//! The scripts of a step: fields in, variables out, one scope for all rows.

use std::{rc::Rc, sync::Arc};

use rquickjs::{Array as JsArray, Atom, Coerced, Function, IntoJs, Object as JsObject, Value as Js};
use samovar_runtime::{Scope, prelude::*};
use samovar_values::{BigDecimal, big_number_from_double, big_number_to_double};

use super::{
    bridge::text_of,
    direct::Direct,
    engine::{Compiled, Engine, POOL_STACK_BYTES, STACK_BYTES, with_engine},
    fitting::{fitted, require_all_digits},
    independence::is_independent,
    long_numbers::with_marked_uses,
    source, xml_literals,
};
use crate::{
    StepIo,
    jdk::{Java, is_long},
    kettle::{LegacyRow, LegacyValue, RowMeta, Step},
};

/// What a step runs.
#[derive(Default)]
pub struct Scripts {
    pub start: String,
    pub each_row: String,
    pub end: String,
    /// All of them, by the names of their tabs.
    pub tabs: Vec<(String, String)>,
    /// Fields are Kettle 2's `Value`s.
    pub is_compatible: bool,
    pub outputs: Vec<Output>,
}

/// A variable that fills a field.
pub struct Output {
    pub variable: String,
    /// The field's position in the output.
    pub index: usize,
}

/// What `trans_Status` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Continue,
    Skip,
    Abort,
    Error,
}

const STATUSES: [(&str, i32, Status); 4] = [
    ("CONTINUE_TRANSFORMATION", 0, Status::Continue),
    ("SKIP_TRANSFORMATION", 1, Status::Skip),
    ("ABORT_TRANSFORMATION", -1, Status::Abort),
    ("ERROR_TRANSFORMATION", -2, Status::Error),
];

const STATUS: &str = "trans_Status";

const EFFECTS: [&str; 18] = [
    "setVariable",
    "setEnvironmentVar",
    "fireToDB",
    "touch",
    "appendToFile",
    "createFolder",
    "deleteFile",
    "copyFile",
    "moveFile",
    "execProcess",
    "LoadScriptFile",
    "eval",
    "_step_",
    "ABORT_TRANSFORMATION",
    "io",
    "nio",
    "System",
    "database",
];

/// A step's scripts, ready for rows.
pub struct RowScript<'a, 'js> {
    engine: &'a Engine<'js>,
    scripts: &'a Scripts,
    input: Layout,
    output: Layout,
    globals: JsObject<'js>,
    /// JavaScript's `Object`, which wraps a plain value.
    wrap: Function<'js>,
    /// The fields whose names occur in the script.
    inputs: Vec<(usize, Atom<'js>)>,
    variables: Vec<Atom<'js>>,
    uses_row: bool,
    direct: Option<Direct>,
    /// None until the start script has run.
    compiled: Option<Compiled<'js>>,
    /// The same for a row that has a long number; None until one comes.
    marked: Option<Compiled<'js>>,
    names_status: bool,
    /// Kettle looks for `trans_Status` after the first row, and never again if it is not there.
    status: Option<Option<Atom<'js>>>,
}

impl Scripts {
    /// Whether any engine gives the same result for any row, whatever came before it.
    pub fn treats_rows_apart(&self, input: &Layout) -> bool {
        let fields = input.iter().map(|field| field.name.as_str()).filter(|name| self.each_row.contains(name));
        let outputs = self.outputs.iter().map(|output| output.variable.as_str());
        [&self.start, &self.end].iter().all(|script| source::is_blank(script))
            && is_independent(&xml_literals::as_calls(&self.each_row), fields, outputs)
    }

    /// Whether a script names something through which it could change more than its rows.
    pub fn may_have_effects(&self) -> bool {
        self.tabs.iter().map(|(_, script)| script).chain([&self.each_row]).any(|script| source::names(script, &EFFECTS))
    }

    pub fn with<T>(
        &self,
        scope: &Scope,
        io: Rc<dyn StepIo>,
        work: impl FnOnce(&mut RowScript) -> Result<T>,
    ) -> Result<T> {
        let input = io.wiring().input.clone();
        let output = io.wiring().output.clone();
        let all: String = self.tabs.iter().flat_map(|(_, script)| [script, "\n"]).collect();
        let stack_bytes = if samovar_runtime::is_in_pool() { POOL_STACK_BYTES } else { STACK_BYTES };
        with_engine(Arc::new(scope.fork()), Some(io), &all, stack_bytes, |engine| {
            work(&mut engine.checked(RowScript::new(engine, self, input, output, &all))?)
        })
    }
}

impl<'a, 'js> RowScript<'a, 'js> {
    fn new(
        engine: &'a Engine<'js>,
        scripts: &'a Scripts,
        input: Layout,
        output: Layout,
        all: &str,
    ) -> rquickjs::Result<Self> {
        let Engine { ctx, host } = engine;
        let globals = engine.ctx.globals();
        let wrap = globals.get("Object")?;
        scripts.tabs.iter().try_for_each(|(name, script)| globals.set(name, script))?;
        STATUSES.iter().try_for_each(|(name, number, _)| globals.set(*name, *number))?;
        globals.set("_TransformationName_", host.env.scope.execution().name())?;
        globals.set("_step_", host.wrap(ctx, Java::object(Step))?)?;
        globals.set("rowMeta", host.wrap(ctx, RowMeta::of(&input))?)?;
        ctx.eval::<(), _>(
            "var createRowCopy = (size) => Array.from({ length: size }, (_, index) => __row[index] ?? null)",
        )?;
        let atom = |name: &str| Atom::from_str(ctx.clone(), name);
        let named = input.iter().enumerate().filter(|(_, field)| scripts.each_row.contains(&field.name));
        let inputs = named.map(|(index, field)| Ok((index, atom(&field.name)?))).collect::<rquickjs::Result<_>>()?;
        let variables = scripts.outputs.iter().map(|output| atom(&output.variable)).collect::<rquickjs::Result<_>>()?;
        let uses_row = source::names(all, &["row", "createRowCopy", "LoadScriptFile"]);
        Ok(Self {
            direct: Direct::new(scripts, &input, &output),
            engine,
            scripts,
            input,
            output,
            globals,
            wrap,
            inputs,
            variables,
            uses_row,
            compiled: None,
            marked: None,
            names_status: source::names(all, &[STATUS]),
            status: None,
        })
    }

    /// Runs the start script and compiles the one for rows, unless that has been done.
    pub fn start(&mut self) -> Result<()> {
        if self.compiled.is_none() {
            let engine = self.engine;
            engine.checked(engine.compile("start script", &self.scripts.start).and_then(|start| engine.run(&start)))?;
            self.compiled = Some(engine.checked(engine.compile("script", &self.scripts.each_row))?);
        }
        Ok(())
    }

    /// Runs the script for a row. If the answer is to continue, `changes` has the position and value of each field that
    /// it fills or changes. The inner error is one that an error hop may take.
    pub fn run(&mut self, row: Row, changes: &mut Vec<(usize, Value<'static>)>) -> Result<Result<Status>> {
        if let Some(status) = self.run_directly(row, changes) {
            return Ok(Ok(status));
        }
        let engine = self.engine;
        let bound = engine.checked(self.bind(row))?;
        if self.compiled.is_none() {
            self.start()?;
            return self.run(row, changes);
        }
        changes.clear();
        if bound.has_long_number && self.marked.is_none() {
            let marked = with_marked_uses(&xml_literals::as_calls(&self.scripts.each_row));
            self.marked = Some(engine.checked(engine.compile("script", &marked))?);
        }
        let script = if bound.has_long_number { &self.marked } else { &self.compiled };
        let ran = script.iter().try_for_each(|compiled| engine.run(compiled).map(drop));
        match engine.caught(ran.and_then(|()| self.status()))? {
            Ok(Status::Continue) => Ok(engine.caught(self.collect(&bound, changes))?.map(|()| Status::Continue)),
            other => Ok(other),
        }
    }

    fn run_directly(&mut self, row: Row, changes: &mut Vec<(usize, Value<'static>)>) -> Option<Status> {
        let direct = self.direct.as_mut().filter(|_| self.compiled.is_some())?;
        direct.run(row, &self.engine.host.env, |values| {
            let indexes = self.scripts.outputs.iter().map(|output| output.index);
            changes.clear();
            changes.extend(indexes.zip(values.iter().map(|value| value.clone().into_owned())));
        })
    }

    /// Runs the end script, if there was a row.
    pub fn finish(&mut self) -> Result<()> {
        let engine = self.engine;
        let script = if self.compiled.is_some() { &self.scripts.end } else { "" };
        engine.checked(engine.compile("end script", script).and_then(|end| engine.run(&end))).map(drop)
    }

    fn status(&mut self) -> rquickjs::Result<Status> {
        if self.status.is_none() {
            let name = Atom::from_str(self.engine.ctx.clone(), STATUS)?;
            self.status = Some(self.globals.contains_key(name.clone())?.then_some(name));
        }
        let Some(Some(name)) = &self.status else { return self.refuse_late_status().map(|()| Status::Continue) };
        let Coerced::<f64>(number) = self.globals.get(name.clone())?;
        Ok(STATUSES.iter().find(|status| status.1 == number as i32).map_or(Status::Skip, |status| status.2))
    }

    /// To obey it would skip every later row too, unless the script sets it back.
    fn refuse_late_status(&self) -> rquickjs::Result<()> {
        if !self.names_status {
            return Ok(());
        }
        let Some(Coerced::<f64>(number)) = self.globals.get(STATUS)? else { return Ok(()) };
        if number as i32 == 0 {
            return Ok(());
        }
        let error = Error::new(format_args!("{STATUS} is {number}"));
        self.engine.host.env.scope.refuse(&departures::LATE_TRANS_STATUS, error).map_err(|error| self.fail(error))
    }

    fn bind(&self, row: Row) -> rquickjs::Result<Bound<'js>> {
        let Engine { ctx, host } = self.engine;
        let mut bound = Bound::default();
        if self.uses_row {
            bound.cells = row.values().map(|value| self.cell_value(value)).collect::<rquickjs::Result<_>>()?;
            let array = bound.cells.clone().into_js(ctx)?;
            ["row", "__row"].into_iter().try_for_each(|name| self.globals.set(name, array.clone()))?;
            bound.row = array.into_array();
        }
        if self.scripts.is_compatible {
            bound.values =
                self.input.iter().zip(row.values()).map(|(field, value)| LegacyValue::of(field, value)).collect();
            let legacy = LegacyRow { layout: self.input.clone(), values: bound.values.clone() };
            self.globals.set("row", host.wrap(ctx, Java::object(legacy))?)?;
        }
        for (index, name) in &self.inputs {
            let value = match bound.values.get(*index) {
                Some(legacy) => host.wrap(ctx, legacy.clone())?,
                None => self.field_value(row.get(*index), &mut bound)?,
            };
            self.globals.set(name.clone(), value)?;
        }
        Ok(bound)
    }

    /// In Rhino, `row` holds Java's own objects, so a copy of it keeps all digits.
    fn cell_value(&self, value: Value) -> rquickjs::Result<Js<'js>> {
        let Engine { ctx, host } = self.engine;
        match value {
            Value::Integer(_) if is_long(&value) => host.long_number(ctx, value.into()),
            _ => host.to_js(ctx, value.into()),
        }
    }

    /// Rhino hands a field over as an object, so that `===` never holds for it and it is never false.
    fn field_value(&self, value: Value, bound: &mut Bound<'js>) -> rquickjs::Result<Js<'js>> {
        let Engine { ctx, host } = self.engine;
        if is_long(&value) && !host.rounds(&value.clone().into()) {
            bound.has_long_number = true;
            return host.long_number(ctx, value.into());
        }
        match value {
            Value::String(text) => self.wrap.call((&*text,)),
            Value::Integer(number) => self.wrap.call((number as f64,)),
            Value::Number(number) => self.wrap.call((number,)),
            Value::BigNumber(number) => {
                let nearest = big_number_to_double(&number);
                let object: Js = self.wrap.call((nearest,))?;
                if may_be_rounded(&number) {
                    bound.rounded.push((object.clone(), number));
                }
                Ok(object)
            }
            Value::Boolean(flag) => self.wrap.call((flag,)),
            other => host.to_js(ctx, other.into()),
        }
    }

    fn collect(&self, bound: &Bound<'js>, changes: &mut Vec<(usize, Value<'static>)>) -> rquickjs::Result<()> {
        for (index, before) in bound.cells.iter().enumerate() {
            let now = bound.row.as_ref().map(|row| row.get::<Js>(index)).transpose()?.filter(|now| now != before);
            changes.extend(now.map(|now| self.to_field(&now, index, bound)).transpose()?);
        }
        for (index, value) in bound.values.iter().enumerate() {
            if let Some(legacy) = value.get::<LegacyValue>() {
                let converted = legacy.converted(self.output[index].kind, &self.engine.host.env);
                changes.push((index, converted.map_err(|error| self.fail(error))?));
            }
        }
        for (output, name) in self.scripts.outputs.iter().zip(&self.variables) {
            let value: Js = self.globals.get(name.clone())?;
            if value.is_undefined() && !self.globals.contains_key(name.clone())? {
                self.allow_unset(output).map_err(|error| self.fail(error))?;
                changes.push((output.index, Value::Null));
                continue;
            }
            changes.push(self.to_field(&value, output.index, bound)?);
        }
        Ok(())
    }

    /// Kettle goes on only for a String field, which it fills with the name of one of Rhino's own objects.
    fn allow_unset(&self, output: &Output) -> Result<()> {
        let error = Error::new(format_args!("the script sets no variable [{}]", output.variable));
        match self.output[output.index].kind {
            Type::String => self.engine.host.env.scope.note(&departures::UNSET_OUTPUT, error),
            _ => Err(error),
        }
    }

    fn to_field(&self, value: &Js<'js>, index: usize, bound: &Bound<'js>) -> rquickjs::Result<(usize, Value<'static>)> {
        let field = &self.output[index];
        let env = &self.engine.host.env;
        if let Some((_, number)) = bound.rounded.iter().find(|(object, _)| object == value)
            && let Some(copy) = self.exact_copy(number, field)
        {
            return Ok((index, copy));
        }
        if field.kind == Type::String {
            if let Some(number) = value.as_float() {
                require_all_digits(number, field, env).map_err(|error| self.fail(error))?;
            }
            return Ok((index, (!value.is_null()).then(|| text_of(value)).transpose()?.into()));
        }
        let java = self.engine.host.to_java(value)?;
        if java.is_null() && value.is_object() {
            let error = Error::new(format_args!("the field [{}] gets {}", field.name, text_of(value)?));
            env.scope.refuse(&departures::NOT_A_NUMBER, error).map_err(|error| self.fail(error))?;
        }
        fitted(&java, field, env).map(|value| (index, value)).map_err(|error| self.fail(error))
    }

    /// For a BigNumber field that the script has only copied. None where a double does as well, or the run wants one.
    fn exact_copy(&self, number: &BigDecimal, field: &Field) -> Option<Value<'static>> {
        let is_rounded = big_number_from_double(big_number_to_double(number)).as_ref() != Some(number);
        let copy = match field.kind {
            Type::String if is_rounded => number.normalized().to_plain_string().into(),
            Type::BigNumber if is_rounded => number.clone().into(),
            _ => return None,
        };
        (!self.engine.host.rounds(&number.clone().into())).then_some(copy)
    }

    fn fail(&self, error: Error) -> rquickjs::Error {
        rquickjs::Exception::throw_message(&self.engine.ctx, error.message())
    }
}

/// Whether a double may lack some of its digits. It is quick, and may be true of a number that has few.
#[inline]
pub(super) fn may_be_rounded(number: &BigDecimal) -> bool {
    // These many bits make at most 15 digits.
    number.as_bigint_and_scale().0.bits() > 49
}

/// What a script was given, to see afterwards what it has changed.
#[derive(Default)]
struct Bound<'js> {
    row: Option<JsArray<'js>>,
    cells: Vec<Js<'js>>,
    values: Vec<Java>,
    /// The BigNumber fields whose last decimals a double lacks, each with its object in the script.
    rounded: Vec<(Js<'js>, BigDecimal)>,
    has_long_number: bool,
}
