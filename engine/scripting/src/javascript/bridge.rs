//! Values between JavaScript and the Java library.

use std::{cell::RefCell, rc::Rc};

use rquickjs::{
    Array as JsArray, Class as JsInstance, Coerced, Ctx, Exception, Function, JsLifetime, Object as JsObject, Symbol,
    TypedArray, Value as Js,
    class::{JsClass, Readable, Trace, Tracer},
    function::{Constructor, Rest, This},
};
use samovar_runtime::{Error, prelude::departures};

use crate::{
    StepIo,
    jdk::{
        Array, Bytes, Call, Class, Constant, Date, Env, Java, List, MAX_EXACT_WHOLE, Method, Object, REMOVE_ITEM,
        Thrown, Try,
    },
};

type Answer<'js> = rquickjs::Result<Js<'js>>;

/// An array that holds itself must not overflow the stack.
const MAX_DEPTH: usize = 16;
/// The names under which the engine keeps its own things among the globals.
const PROTOTYPES: &str = "__prototypes";
const HELD: &str = "__held";
/// The methods that give a long number whose last digits mean nothing.
const INEXACT_LONGS: [&str; 2] = ["nanoTime", "nextLong"];

/// What the functions that a script calls work with.
pub(super) struct Host {
    pub env: Env,
    pub io: Option<Rc<dyn StepIo>>,
    /// What ends the run, even if the script catches the exception that stood for it.
    pub fatal: RefCell<Option<Error>>,
}

/// A Java object in JavaScript.
struct Wrapped(Java);

impl<'js> Trace<'js> for Wrapped {
    fn trace<'a>(&self, _: Tracer<'a, 'js>) {}
}

// SAFETY: it holds no JavaScript value, so it has no lifetime to change.
#[allow(unsafe_code)]
unsafe impl JsLifetime<'_> for Wrapped {
    type Changed<'to> = Self;
}

impl<'js> JsClass<'js> for Wrapped {
    const NAME: &'static str = "JavaObject";
    type Mutable = Readable;

    fn constructor(_: &Ctx<'js>) -> rquickjs::Result<Option<Constructor<'js>>> {
        Ok(None)
    }
}

/// A JavaScript object in Java, such as in a map: its place in an array that the engine keeps.
struct Held {
    index: usize,
    text: String,
}

impl Object for Held {
    fn class(&self) -> &'static Class {
        Java::Null.class()
    }

    fn text(&self, _: &Env) -> String {
        self.text.clone()
    }

    fn owned_bytes(&self) -> usize {
        self.text.len()
    }
}

pub(super) fn text_of(value: &Js) -> rquickjs::Result<String> {
    let Coerced::<rquickjs::String>(text) = value.get()?;
    // Half of a surrogate pair is not UTF-8.
    text.to_string().or_else(|_| value.ctx().eval::<Function, _>("text => text.toWellFormed()")?.call((text,)))
}

impl Host {
    pub fn prepare(ctx: &Ctx) -> rquickjs::Result<()> {
        ctx.globals().prop(PROTOTYPES, JsObject::new(ctx.clone())?)?;
        ctx.globals().prop(HELD, JsArray::new(ctx.clone())?)
    }

    /// Whether the run is stopped or has failed, whatever the script does.
    pub fn must_end(&self) -> bool {
        self.env.scope.stop().is_stopped() || self.fatal.borrow().is_some()
    }

    /// A number, text or Boolean in JavaScript's own wrapper is that value. Undefined is null.
    pub fn to_java(&self, value: &Js) -> rquickjs::Result<Java> {
        self.convert(value, 0)
    }

    fn convert(&self, value: &Js, depth: usize) -> rquickjs::Result<Java> {
        let Some(object) = value.as_object() else {
            let plain = value.as_number().map(Java::Double).or(value.as_bool().map(Java::Bool));
            return Ok(if value.is_string() { text_of(value)?.into() } else { plain.unwrap_or_default() });
        };
        if let Some(wrapped) = object.as_class::<Wrapped>() {
            return Ok(wrapped.borrow().0.clone());
        }
        if let Some(bytes) = object.as_typed_array::<i8>() {
            return Ok((0..bytes.len() as u32)
                .map(|index| object.get::<_, i8>(index).map(|byte| byte as u8))
                .collect::<rquickjs::Result<Vec<_>>>()?
                .into());
        }
        if let Some(array) = value.as_array().filter(|_| depth < MAX_DEPTH) {
            return self.convert_array(array, depth);
        }
        let inner = object
            .get::<_, Js>("valueOf")?
            .into_function()
            .map(|unwrap| unwrap.call::<_, Js>((This(value.clone()),)))
            .transpose()?;
        // That of a long number is the number in Java.
        let is_value = |inner: &Js| inner.as_object().is_none_or(JsObject::instance_of::<Wrapped>);
        match inner.filter(is_value) {
            Some(millis) if object.contains_key("getTime")? => {
                Ok(millis.as_number().filter(|millis| millis.is_finite()).map(|millis| Date::at(millis as i64)).into())
            }
            Some(plain) => self.convert(&plain, depth),
            None => {
                let held: JsArray = value.ctx().globals().get(HELD)?;
                held.set(held.len(), value)?;
                Ok(Java::object(Held { index: held.len() - 1, text: text_of(value)? }))
            }
        }
    }

    /// The copy can be far larger than the array, which may be sparse or hold one value many times.
    fn convert_array(&self, array: &JsArray, depth: usize) -> rquickjs::Result<Java> {
        let admit = |bytes| self.env.admit(bytes).map_err(|thrown| self.throw(array.ctx(), thrown));
        let length = array.as_object().get::<_, f64>("length")? as usize;
        admit(length.saturating_mul(size_of::<Java>()))?;
        let mut items = Vec::with_capacity(length);
        let mut bytes = 0;
        for index in 0..length {
            let item = self.convert(&array.get(index)?, depth + 1)?;
            bytes += item.bytes();
            admit(bytes)?;
            items.push(item);
        }
        Ok(Array::of(items))
    }

    /// As Rhino does, it leaves a text from Java a Java object; [`Self::to_plain`] does not.
    pub fn to_js<'js>(self: &Rc<Self>, ctx: &Ctx<'js>, value: Java) -> Answer<'js> {
        if let Some(held) = value.get::<Held>() {
            return ctx.globals().get::<_, JsArray>(HELD)?.get(held.index);
        }
        if let Some(bytes) = value.get::<Bytes>() {
            return Ok(TypedArray::new_copy(
                ctx.clone(),
                bytes.0.borrow().iter().map(|&byte| byte as i8).collect::<Vec<_>>(),
            )?
            .into_value());
        }
        match (&value, value.get::<Array>()) {
            (_, Some(array)) => self.array(ctx, array.items.borrow().clone(), Self::to_js),
            (Java::Null, _) => Ok(Js::new_null(ctx.clone())),
            (Java::Bool(flag), _) => Ok(Js::new_bool(ctx.clone(), *flag)),
            (Java::Str(_) | Java::Big(_) | Java::Object(_), _) => self.wrap(ctx, value),
            (Java::Long(number), _) if number.unsigned_abs() > MAX_EXACT_WHOLE && !self.rounds(&value) => {
                self.long_number(ctx, value)
            }
            (number, _) => Ok(Js::new_number(ctx.clone(), number.double().unwrap_or(f64::NAN))),
        }
    }

    pub fn to_plain<'js>(self: &Rc<Self>, ctx: &Ctx<'js>, value: Java) -> Answer<'js> {
        match value {
            Java::Str(text) => Ok(rquickjs::String::from_str(ctx.clone(), &text)?.into_value()),
            other => self.to_js(ctx, other),
        }
    }

    fn array<'js>(
        self: &Rc<Self>,
        ctx: &Ctx<'js>,
        items: Vec<Java>,
        convert: fn(&Rc<Self>, &Ctx<'js>, Java) -> Answer<'js>,
    ) -> Answer<'js> {
        let array = JsArray::new(ctx.clone())?;
        items.into_iter().enumerate().try_for_each(|(index, item)| array.set(index, convert(self, ctx, item)?))?;
        Ok(array.into_value())
    }

    pub fn wrap<'js>(self: &Rc<Self>, ctx: &Ctx<'js>, value: Java) -> Answer<'js> {
        let known: JsObject = ctx.globals().get(PROTOTYPES)?;
        let class = value.class();
        let prototype = match known.get::<_, Option<JsObject>>(class.name)? {
            Some(prototype) => prototype,
            None => self.prototype(ctx, class)?,
        };
        // There is one object for each constant of an enum, so that `==` and `switch` work.
        if let Some(constant) = value.get::<Constant>()
            && let Some(only) = prototype.get::<_, Option<JsObject>>(constant.name)?
        {
            return Ok(only.into_value());
        }
        Ok(JsInstance::instance_proto(Wrapped(value), prototype)?.into_value())
    }

    fn prototype<'js>(self: &Rc<Self>, ctx: &Ctx<'js>, class: &'static Class) -> rquickjs::Result<JsObject<'js>> {
        let prototype = JsObject::new(ctx.clone())?;
        // A constant can be of its own class, so the prototype must be known before that is made.
        ctx.globals().get::<_, JsObject>(PROTOTYPES)?.set(class.name, prototype.clone())?;
        // As in Java, an instance has its class's constants. Names in small letters are the fields of a Java step.
        self.add_static_members(&prototype, class, |name| name.starts_with(char::is_uppercase))?;
        class
            .each_method()
            .try_for_each(|(name, method)| prototype.set(name, self.function(ctx, name, method, Self::to_js)?))?;
        prototype.set(Symbol::to_primitive(ctx.clone()), self.function(ctx, "", primitive, Self::to_plain)?)?;
        prototype.set("toJSON", self.function(ctx, "", primitive, Self::to_plain)?)?;
        if class.is_a("Collection") {
            let iterate = ctx.eval::<Function, _>("(function () { return this.toArray().values(); })")?;
            prototype.set(Symbol::iterator(ctx.clone()), iterate)?;
        }
        if class.is_a("String") {
            prototype.set_prototype(
                ctx.globals().get::<_, JsObject>("String")?.get::<_, Option<JsObject>>("prototype")?.as_ref(),
            )?;
        } else {
            let fallback: JsObject = ctx.globals().get::<_, Function>("__otherMembers")?.call((class.name,))?;
            prototype.set_prototype(Some(&fallback))?;
        }
        Ok(prototype)
    }

    /// A function that calls `method`, and hands its result over through `convert`.
    pub fn function<'js>(
        self: &Rc<Self>,
        ctx: &Ctx<'js>,
        name: &'static str,
        method: Method,
        convert: fn(&Rc<Self>, &Ctx<'js>, Java) -> Answer<'js>,
    ) -> rquickjs::Result<Function<'js>> {
        let host = self.clone();
        Function::new(ctx.clone(), move |ctx: Ctx<'js>, This(this): This<Js<'js>>, Rest(given): Rest<Js<'js>>| {
            let this = this
                .as_object()
                .and_then(JsObject::as_class::<Wrapped>)
                .map(|wrapped| wrapped.borrow().0.clone())
                .unwrap_or_default();
            let args = given.iter().map(|value| host.to_java(value)).collect::<rquickjs::Result<Vec<_>>>()?;
            // A number that a constructor has boxed is an item of a list, where a plain one is a position.
            let removes_item =
                name == "remove" && given.first().is_some_and(is_wrapped) && this.get::<List>().is_some();
            let name = if removes_item { REMOVE_ITEM } else { name };
            let call = Call { env: &host.env, io: host.io.as_deref(), this: &this, name, args: &args };
            let result = host.env.checked(|| method(&call));
            if name == "read" || name == "nextBytes" {
                given
                    .iter()
                    .zip(args)
                    .take(1)
                    .try_for_each(|(buffer, filled)| refill(buffer, host.to_js(&ctx, filled)?))?;
            }
            match result.map_err(|thrown| host.throw(&ctx, thrown))? {
                Java::Long(number) if INEXACT_LONGS.contains(&name) => Ok(Js::new_number(ctx, number as f64)),
                result => convert(&host, &ctx, result),
            }
        })
    }

    pub fn throw(&self, ctx: &Ctx, thrown: Thrown) -> rquickjs::Error {
        let is_fatal = matches!(thrown, Thrown::Fatal(_));
        let error = thrown.into_error(&self.env);
        let raised = Exception::throw_message(ctx, error.message());
        if is_fatal {
            self.fatal.borrow_mut().get_or_insert(error);
        }
        raised
    }

    /// The class with this full name, as a constructor with its static members. A name after `!` is refused.
    pub fn class<'js>(self: &Rc<Self>, ctx: &Ctx<'js>, name: &str) -> Answer<'js> {
        if let Some(missing) = name.strip_prefix('!') {
            return Err(self.throw(ctx, Thrown::unsupported(missing)));
        }
        let Some((class, name)) = Class::find(name).filter(|(_, full)| *full == name) else {
            return Ok(Js::new_undefined(ctx.clone()));
        };
        let refuse: Method = |call| call.unsupported();
        let constructor = self.function(ctx, name, class.new.unwrap_or(refuse), Self::wrap)?.with_constructor(true);
        self.add_static_members(&constructor, class, |_| true)?;
        Ok(constructor.into_value())
    }

    fn add_static_members(
        self: &Rc<Self>,
        owner: &JsObject,
        class: &'static Class,
        wants_constant: fn(&str) -> bool,
    ) -> rquickjs::Result<()> {
        let ctx = owner.ctx();
        let each = |table: &'static [(&'static str, Method)]| {
            table.iter().flat_map(|(names, method)| names.split(' ').map(|name| (name, *method)))
        };
        for (name, method) in each(class.statics) {
            owner.set(name, self.function(ctx, name, method, Self::to_js)?)?;
        }
        for (name, method) in each(class.constants).filter(|(name, _)| wants_constant(name)) {
            let value = self.function(ctx, name, method, Self::to_js)?.call::<_, Js>(());
            owner.set(name, value.unwrap_or(Js::new_undefined(ctx.clone())))?;
        }
        Ok(())
    }
}

fn is_wrapped(value: &Js) -> bool {
    value.as_object().is_some_and(JsObject::instance_of::<Wrapped>)
}

/// Arrays cross as copies, so a buffer that a stream has filled is copied back.
fn refill<'js>(buffer: &Js<'js>, filled: Js<'js>) -> rquickjs::Result<()> {
    let Some(object) = buffer.as_object().filter(|object| object.is_typed_array::<i8>()) else { return Ok(()) };
    object.get::<_, Function>("set")?.call((This(buffer.clone()), filled))
}

/// What a Java object is in an expression: its number where one is wanted and it has one, and otherwise its text.
fn primitive(call: &Call) -> Try<Java> {
    let wants_number = call.optional_text(0)?.is_some_and(|hint| hint == "number");
    if let Some(date) = call.this.get::<Date>().filter(|_| wants_number) {
        // Its milliseconds would be as wrong against a text as its text is against a number, and the other side of the
        // operator cannot be seen from here.
        let error = Error::new(format_args!("[{}] is used as a number", call.this.text(call.env)));
        if date.has_sorting_text() {
            call.env.scope.note(&departures::TIMESTAMP_AS_TEXT, error).map_err(Thrown::Fatal)?;
        } else {
            call.env.scope.refuse(&departures::DATE_AS_NUMBER, error)?;
        }
    }
    let number = call.this.double().filter(|_| wants_number);
    Ok(number.map_or_else(|| call.this.text(call.env).into(), Java::Double))
}
