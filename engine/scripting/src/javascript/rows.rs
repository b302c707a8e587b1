//! The scripts of a step: fields in, variables out, one scope for all rows.

use std::{rc::Rc, sync::Arc};

use rquickjs::{Array as JsArray, Atom, Coerced, Function, IntoJs, Object as JsObject, Value as Js};
use samovar_runtime::{Scope, prelude::*};
use samovar_values::{BigDecimal, big_number_to_double, bigdecimal::FromPrimitive, java_round};

use super::{
    bridge::{Host, text_of},
    direct::Direct,
    engine::{Compiled, Engine, POOL_STACK_BYTES, STACK_BYTES, with_engine},
    independence::is_independent,
    source,
};
use crate::{
    StepIo,
    jdk::{Env, Java},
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
    /// Kettle looks for `trans_Status` after the first row, and never again if it is not there.
    status: Option<Option<Atom<'js>>>,
}

impl Scripts {
    /// Whether any engine gives the same result for any row, whatever came before it.
    pub fn treats_rows_apart(&self, input: &Layout) -> bool {
        let fields = input.iter().map(|field| field.name.as_str()).filter(|name| self.each_row.contains(name));
        let outputs = self.outputs.iter().map(|output| output.variable.as_str());
        [&self.start, &self.end].iter().all(|script| source::is_blank(script))
            && is_independent(&self.each_row, fields, outputs)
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
        let (input, output) = (io.wiring().input.clone(), io.wiring().output.clone());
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
        let (Engine { ctx, host }, globals) = (engine, engine.ctx.globals());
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
        let ran = self.compiled.iter().try_for_each(|compiled| engine.run(compiled).map(drop));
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
        let (engine, script) = (self.engine, if self.compiled.is_some() { &self.scripts.end } else { "" });
        engine.checked(engine.compile("end script", script).and_then(|end| engine.run(&end))).map(drop)
    }

    fn status(&mut self) -> rquickjs::Result<Status> {
        if self.status.is_none() {
            let name = Atom::from_str(self.engine.ctx.clone(), "trans_Status")?;
            self.status = Some(self.globals.contains_key(name.clone())?.then_some(name));
        }
        let Some(Some(name)) = &self.status else { return Ok(Status::Continue) };
        let Coerced::<f64>(number) = self.globals.get(name.clone())?;
        Ok(STATUSES.iter().find(|status| status.1 == number as i32).map_or(Status::Skip, |status| status.2))
    }

    fn bind(&self, row: Row) -> rquickjs::Result<Bound<'js>> {
        let Engine { ctx, host } = self.engine;
        let mut bound = Bound::default();
        if self.uses_row {
            bound.cells = row.values().map(|value| host.to_js(ctx, value.into())).collect::<rquickjs::Result<_>>()?;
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
            let value = bound
                .values
                .get(*index)
                .map_or_else(|| self.field_value(row.get(*index)), |value| host.wrap(ctx, value.clone()))?;
            self.globals.set(name.clone(), value)?;
        }
        Ok(bound)
    }

    /// Rhino hands a field over as an object, so that `===` never holds for it and it is never false.
    fn field_value(&self, value: Value) -> rquickjs::Result<Js<'js>> {
        match value {
            Value::String(text) => self.wrap.call((&*text,)),
            Value::Integer(number) => self.wrap.call((number as f64,)),
            Value::Number(number) => self.wrap.call((number,)),
            Value::BigNumber(number) => self.wrap.call((big_number_to_double(&number),)),
            Value::Boolean(flag) => self.wrap.call((flag,)),
            other => self.engine.host.to_js(&self.engine.ctx, other.into()),
        }
    }

    fn collect(&self, bound: &Bound<'js>, changes: &mut Vec<(usize, Value<'static>)>) -> rquickjs::Result<()> {
        for (index, before) in bound.cells.iter().enumerate() {
            let now = bound.row.as_ref().map(|row| row.get::<Js>(index)).transpose()?.filter(|now| now != before);
            changes.extend(now.map(|now| self.to_field(&now, index)).transpose()?);
        }
        for (index, value) in bound.values.iter().enumerate() {
            changes.extend(
                value
                    .get::<LegacyValue>()
                    .map(|own| (index, own.as_kind(self.output[index].kind, &self.engine.host.env))),
            );
        }
        for (output, name) in self.scripts.outputs.iter().zip(&self.variables) {
            let value: Js = self.globals.get(name.clone())?;
            if value.is_undefined() && !self.globals.contains_key(name.clone())? {
                return Err(self.fail(Error::new(format_args!("the script sets no variable [{}]", output.variable))));
            }
            changes.push(self.to_field(&value, output.index)?);
        }
        Ok(())
    }

    fn to_field(&self, value: &Js<'js>, index: usize) -> rquickjs::Result<(usize, Value<'static>)> {
        let (field, env) = (&self.output[index], &self.engine.host.env);
        if field.kind == Type::String {
            return Ok((index, (!value.is_null()).then(|| text_of(value)).transpose()?.into()));
        }
        let converted = fitted(&Host::to_java(value)?, field, env);
        converted.map(|value| (index, value)).map_err(|error| self.fail(error))
    }

    fn fail(&self, error: Error) -> rquickjs::Error {
        rquickjs::Exception::throw_message(&self.engine.ctx, error.message())
    }
}

/// A variable's value for a field that is no text.
pub(super) fn fitted(java: &Java, field: &Field, env: &Env) -> Result<Value<'static>> {
    match (java, field.kind) {
        (Java::Double(number), Type::Integer) => Ok(Value::Integer(*number as i64)),
        (Java::Double(number), Type::BigNumber) => Ok(BigDecimal::from_f64(*number)
            .map(|exact| exact.normalized().with_scale(exact.normalized().fractional_digit_count().max(0)))
            .into()),
        (Java::Double(number), Type::Date) => Ok(Value::Date(java_round(*number))),
        (Java::Object(_), _) if java.to_value().is_none() => match java.get::<LegacyValue>() {
            Some(legacy) => Ok(legacy.as_kind(field.kind, env)),
            None => env.convert(java.text(env).into(), field),
        },
        _ => env.fit(java, field),
    }
}

/// What a script was given, to see afterwards what it has changed.
#[derive(Default)]
struct Bound<'js> {
    row: Option<JsArray<'js>>,
    cells: Vec<Js<'js>>,
    values: Vec<Java>,
}
