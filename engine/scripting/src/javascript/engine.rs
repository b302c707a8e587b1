//! One QuickJS engine with its limits, its globals, and scripts that are compiled once.

use std::{cell::RefCell, ffi::CString, rc::Rc, sync::Arc};

use rquickjs::{Context as JsContext, Ctx, Function, Runtime, Value as Js, qjs};
use samovar_runtime::{Scope, prelude::*};

use super::{
    allocator::CountingAllocator,
    bridge::{Host, text_of},
    functions,
    long_numbers::{has_long_digits, parses_numbers, with_marked_uses},
    source,
};
use crate::{Env, StepIo};

/// A quarter of a step's thread.
pub(super) const STACK_BYTES: usize = 2 << 20;
/// A quarter of a thread of the shared pool.
pub(super) const POOL_STACK_BYTES: usize = 512 << 10;

pub(super) struct Engine<'js> {
    pub ctx: Ctx<'js>,
    pub host: Rc<Host>,
}

/// A script's bytecode.
pub(super) struct Compiled<'js>(Js<'js>);

/// Gives `work` a new engine, which has what `scripts` need.
pub(super) fn with_engine<T>(
    scope: Arc<Scope>,
    io: Option<Rc<dyn StepIo>>,
    scripts: &str,
    stack_bytes: usize,
    work: impl FnOnce(&Engine) -> Result<T>,
) -> Result<T> {
    let host = Rc::new(Host { env: Env::new(scope), io, fatal: RefCell::default() });
    host.env.allowance.limit()?;
    let not_started = |error| host.fatal.take().unwrap_or_else(|| Error::new(error)).context("cannot start JavaScript");
    let runtime = Runtime::new_with_alloc(CountingAllocator(host.clone())).map_err(not_started)?;
    runtime.set_max_stack_size(stack_bytes);
    let watched = host.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || watched.must_end())));
    JsContext::full(&runtime).map_err(not_started)?.with(|ctx| {
        let engine = Engine { ctx, host };
        engine.checked(engine.install(scripts))?;
        work(&engine)
    })
}

impl<'js> Engine<'js> {
    fn install(&self, scripts: &str) -> rquickjs::Result<()> {
        let Self { ctx, host } = self;
        let globals = self.ctx.globals();
        Host::prepare(ctx)?;
        for (name, method) in functions::each() {
            globals.set(name, host.function(ctx, name, method, Host::to_plain)?)?;
        }
        let finder = host.clone();
        let loader = host.clone();
        ctx.eval::<(), _>(include_str!("rhino.js"))?;
        let find_class = Function::new(ctx.clone(), move |ctx: Ctx<'js>, name: String| finder.class(&ctx, &name))?;
        let warnings = host.env.scope.warnings().clone();
        let wants_octal = Function::new(ctx.clone(), move |text: String| {
            warnings.accepts(&departures::OCTAL_PARSE_INT, format_args!("parseInt gets [{text:.200}]"))
        })?;
        let has_long_digits =
            Function::new(ctx.clone(), |text: Js<'js>| text_of(&text).map(|it| has_long_digits(&it)))?;
        let parser = host.clone();
        let long_number =
            Function::new(ctx.clone(), move |ctx: Ctx<'js>, digits: String| parser.parsed_number(&ctx, &digits))?;
        let spell_out = Function::new(ctx.clone(), |pattern: String| super::word_classes::spelled_out(&pattern))?;
        globals.get::<_, Function>("__rhino")?.call::<_, ()>((
            find_class,
            wants_octal,
            has_long_digits,
            long_number,
            spell_out,
        ))?;
        globals.set(
            "__run",
            Function::new(ctx.clone(), move |ctx: Ctx<'js>, text: Js<'js>| {
                Self { ctx, host: loader.clone() }.load(&text_of(&text)?)
            })?,
        )?;
        ctx.eval::<(), _>(
            "var LoadScriptFile = (...files) => files.forEach((file) => __run(__loadScript(file))),
                 LoadScriptFromTab = (...tabs) => tabs.forEach((tab) => __run(globalThis[tab]))",
        )?;
        self.provide_for(scripts)
    }

    /// E4X takes as long to load as all the rest, and few scripts use it.
    fn provide_for(&self, scripts: &str) -> rquickjs::Result<()> {
        let reads_last_match = scripts.contains("RegExp.") || scripts.contains("RegExp[");
        if reads_last_match && !self.ctx.globals().get::<_, rquickjs::Object>("RegExp")?.contains_key("$1")? {
            self.ctx.eval::<(), _>(include_str!("last_match.js"))?;
        }
        if super::xml_literals::as_calls(scripts).contains("XML") && !self.ctx.globals().contains_key("XML")? {
            self.ctx.eval(include_str!("e4x.js"))
        } else {
            Ok(())
        }
    }

    fn load(&self, script: &str) -> rquickjs::Result<()> {
        self.provide_for(script)?;
        self.run(&self.compile("loaded script", script)?).map(drop)
    }

    /// The safe interface can only compile and run at once, which for each row would take twenty times as long.
    #[allow(unsafe_code)]
    pub fn compile(&self, name: &str, script: &str) -> rquickjs::Result<Compiled<'js>> {
        self.ctx.globals().get::<_, Function>("__noteCalls")?.call::<_, ()>((source::called_members(script),))?;
        let mut script = source::modernised(script);
        if parses_numbers(&script) {
            self.host.provide_long_numbers(&self.ctx)?;
            script = with_marked_uses(&script);
        }
        let text = CString::new(script)?;
        let name = CString::new(name)?;
        let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
        // SAFETY: the context is alive and locked, both texts end with a zero, and the result is ours to own.
        let compiled = unsafe {
            let raw = qjs::JS_Eval(
                self.ctx.as_raw().as_ptr(),
                text.as_ptr(),
                text.as_bytes().len() as _,
                name.as_ptr(),
                flags,
            );
            Js::from_raw(self.ctx.clone(), raw)
        };
        if compiled.is_exception() { Err(rquickjs::Error::Exception) } else { Ok(Compiled(compiled)) }
    }

    /// Gives the value of the script's last expression.
    #[allow(unsafe_code)]
    pub fn run(&self, script: &Compiled<'js>) -> rquickjs::Result<Js<'js>> {
        // SAFETY: the bytecode is this context's; evaluating frees one reference, so it is given one of its own.
        let result = unsafe {
            let context = self.ctx.as_raw().as_ptr();
            Js::from_raw(self.ctx.clone(), qjs::JS_EvalFunction(context, qjs::JS_DupValue(context, script.0.as_raw())))
        };
        if result.is_exception() { Err(rquickjs::Error::Exception) } else { Ok(result) }
    }

    /// Turns an exception into an error that says what was thrown, and where.
    pub fn checked<T>(&self, result: rquickjs::Result<T>) -> Result<T> {
        self.caught(result)?
    }

    /// Like [`Self::checked`], but only what must end the run is the outer error.
    pub fn caught<T>(&self, result: rquickjs::Result<T>) -> Result<Result<T>> {
        let result =
            result.map_err(|error| if error.is_exception() { describe(&self.ctx.catch()) } else { Error::new(error) });
        if result.is_err() {
            self.host.env.scope.stop().check()?;
        }
        self.host.fatal.take().map_or(Ok(result), Err)
    }
}

fn describe(thrown: &Js) -> Error {
    let text = text_of(thrown).unwrap_or_default();
    let stack = thrown.as_exception().and_then(rquickjs::Exception::stack).unwrap_or_default();
    let line = stack
        .lines()
        .filter(|frame| !frame.contains("native") && !frame.contains("eval_script"))
        .find_map(|frame| frame.split(':').rev().nth(1)?.parse::<u32>().ok());
    Error::new(format_args!(
        "{}{}",
        line.map(|line| format!("line {line} of the script: ")).unwrap_or_default(),
        text.trim_start_matches("Error: ")
    ))
}
