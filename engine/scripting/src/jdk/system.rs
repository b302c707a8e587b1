//! `Object`, `System` and `Thread`.

use std::time::Duration;

use samovar_values::jiff::Timestamp;

use super::{Array, Call, Class, Date, Java, Object, Try, class::simple_name, ok};

pub(super) static CLASSES: &[&Class] = &[&OBJECT, &CLASS, &SYSTEM, &PRINT_STREAM, &THREAD, &RHINO];

pub(super) static OBJECT: Class = Class {
    name: "java.lang.Object",
    methods: &[
        ("toString", |call| ok(call.this.text(call.env))),
        ("equals", |call| ok(call.this.equals(call.arg(0)?))),
        ("hashCode", |call| ok(call.this.hash_code())),
        ("compareTo", |call| {
            call.this.compare(call.arg(0)?).map_or_else(|| call.arg(0)?.is_no(call.this.class().name), ok)
        }),
        ("getClass", |call| Ok(Java::object(ClassOf(call.this.class().name)))),
    ],
    ..Class::EMPTY
};

struct ClassOf(&'static str);

impl Object for ClassOf {
    fn class(&self) -> &'static Class {
        &CLASS
    }
}

static CLASS: Class = Class {
    name: "java.lang.Class",
    methods: &[
        ("getName", |call| ok(call.own::<ClassOf>()?.0)),
        ("getSimpleName", |call| ok(simple_name(call.own::<ClassOf>()?.0))),
    ],
    ..Class::EMPTY
};

/// Java's properties are the run's variables.
static SYSTEM: Class = Class {
    name: "java.lang.System",
    constants: &[("out err", |_| Ok(Java::object(Console)))],
    statics: &[
        ("currentTimeMillis", |_| ok(Date::now())),
        ("nanoTime", |_| ok(Timestamp::now().as_nanosecond() as i64)),
        ("lineSeparator", |_| ok(super::LINE_END)),
        ("getenv", |call| ok(std::env::var(&*call.text(0)?).ok())),
        ("getProperty", crate::kettle::get_variable),
        ("setProperty", |call| {
            ok(crate::kettle::set_variable(call.env, &call.text(0)?, Some(&call.text(1)?), usize::MAX))
        }),
        ("arraycopy", copy_array),
    ],
    ..Class::EMPTY
};

fn copy_array(call: &Call) -> Try<Java> {
    let from = call.long(1)?;
    let to = call.long(3)?;
    let items = (0..call.long(4)?).map(|offset| Array::read(call.arg(0)?, from + offset)).collect::<Try<Vec<_>>>()?;
    items
        .into_iter()
        .zip(to..)
        .try_for_each(|(item, index)| Array::write(call.arg(2)?, index, item).map(drop))
        .and_then(ok)
}

/// What a script prints goes to its log.
struct Console;

impl Object for Console {
    fn class(&self) -> &'static Class {
        &PRINT_STREAM
    }
}

static PRINT_STREAM: Class = Class {
    name: "java.io.PrintStream",
    methods: &[
        ("print println", |call| {
            ok(call.env.scope.log().minimal(call.args.first().map(|value| value.text(call.env)).unwrap_or_default()))
        }),
        ("printf", |call| ok(call.env.scope.log().minimal(super::printf::format(call)?.text(call.env).trim_end()))),
    ],
    ..Class::EMPTY
};

static THREAD: Class = Class {
    name: "java.lang.Thread",
    statics: &[("sleep", |call| {
        ok(call.env.scope.stop().sleep(Duration::from_millis(call.long(0)?.clamp(0, u32::MAX.into()) as u64))?)
    })],
    ..Class::EMPTY
};

struct Rhino;

impl Object for Rhino {
    fn class(&self) -> &'static Class {
        &RHINO
    }
}

/// Scripts ask it which engine they run on.
static RHINO: Class = Class {
    name: "org.mozilla.javascript.Context",
    statics: &[("getCurrentContext", |_| Ok(Java::object(Rhino)))],
    methods: &[("getImplementationVersion", |_| ok(concat!("Samovar ", env!("CARGO_PKG_VERSION"), " on QuickJS")))],
    ..Class::EMPTY
};
