//! The JSON trees of fastjson and Gson. Neither binds JSON to other classes here.

use super::{
    Call, Class, Env, Java, List, Map, Object, Try,
    nesting::{abandon, deeper},
    ok, throw,
};

const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Library {
    Fastjson,
    Gson,
}

/// A map or a list; for Gson also a text, number, Boolean or null.
struct Json(Java, Library);

impl Object for Json {
    fn class(&self) -> &'static Class {
        match (self.1, self.0.get::<Map>().is_some(), self.0.get::<List>().is_some()) {
            (Library::Fastjson, true, _) => &FASTJSON_OBJECT,
            (Library::Fastjson, ..) => &FASTJSON_ARRAY,
            (Library::Gson, true, _) => &GSON_OBJECT,
            (Library::Gson, _, true) => &GSON_ARRAY,
            (Library::Gson, ..) => &GSON_PRIMITIVE,
        }
    }

    fn text(&self, env: &Env) -> String {
        deeper(|| match write(&self.0, self.1 == Library::Gson, env, 0) {
            Ok(text) => text,
            Err(thrown) => abandon(thrown),
        })
    }

    fn items(&self) -> Option<Vec<Java>> {
        self.0.items().ok()
    }
}

struct Gson;

impl Object for Gson {
    fn class(&self) -> &'static Class {
        &GSON
    }
}

pub(super) static CLASSES: &[&Class] =
    &[&FASTJSON, &FASTJSON_OBJECT, &FASTJSON_ARRAY, &GSON, &GSON_OBJECT, &GSON_ARRAY, &GSON_PRIMITIVE];

impl Library {
    fn wrap(self, value: Java) -> Java {
        let is_tree = value.get::<Map>().is_some() || value.get::<List>().is_some();
        if value.get::<Json>().is_none() && (is_tree || self == Self::Gson) {
            Java::object(Json(value, self))
        } else {
            value
        }
    }

    fn parse(self, text: Option<&str>) -> Try<Java> {
        let Some(mut rest) = text.filter(|text| !text.trim().is_empty()) else { return Ok(Java::Null) };
        match self.value(&mut rest, 0) {
            Some(value) if rest.trim().is_empty() => Ok(value),
            _ => throw("RuntimeException", format_args!("it is not JSON, before [{:.30}]", rest.trim())),
        }
    }

    /// Numbers keep their digits, which serde_json's own tree would round.
    fn value(self, rest: &mut &str, depth: usize) -> Option<Java> {
        let eat = |rest: &mut &str, sign: char| rest.trim_start().strip_prefix(sign).map(|after| *rest = after);
        let closing = [('{', '}'), ('[', ']')].into_iter().find_map(|(open, close)| eat(rest, open).map(|()| close));
        let Some(closing) = closing else { return scalar(rest).map(|value| self.wrap(value)) };
        let mut keys = Vec::new();
        let mut values = Vec::new();
        while eat(rest, closing).is_none() {
            (depth < MAX_DEPTH && (values.is_empty() || eat(rest, ',').is_some())).then_some(())?;
            if closing == '}' {
                keys.push(scalar(rest).filter(|key| matches!(key, Java::Str(_)) && eat(rest, ':').is_some())?);
            }
            values.push(self.value(rest, depth + 1)?);
        }
        Some(self.wrap(if closing == '}' { Map::of(keys.into_iter().zip(values)) } else { List::of(values) }))
    }
}

fn scalar(rest: &mut &str) -> Option<Java> {
    let start = rest.trim_start();
    if start.starts_with('"') {
        let mut texts = serde_json::Deserializer::from_str(start).into_iter::<String>();
        let text = texts.next()?.ok()?;
        *rest = &start[texts.byte_offset()..];
        return Some(text.into());
    }
    let (word, after) = start.split_at(start.find([',', ']', '}']).unwrap_or(start.len()));
    let value = match word.trim_end() {
        "null" => Java::Null,
        flag @ ("true" | "false") => Java::Bool(flag == "true"),
        number => number
            .parse()
            .map(Java::Int)
            .or_else(|_| number.parse().map(Java::Long))
            .ok()
            .or_else(|| number.parse::<samovar_values::BigDecimal>().ok().map(Java::from))?,
    };
    *rest = after;
    Some(value)
}

fn unwrapped(value: &Java) -> &Java {
    value.get::<Json>().map_or(value, |json| &json.0)
}

fn write(value: &Java, keeps_nulls: bool, env: &Env, depth: usize) -> Try<String> {
    if depth > MAX_DEPTH {
        return throw("StackOverflowError", "the JSON holds itself");
    }
    let (value, inner) = (unwrapped(value), |value: &Java| write(value, keeps_nulls, env, depth + 1));
    let quoted = |value: &Java| serde_json::Value::from(value.text(env)).to_string();
    Ok(match (value, value.get::<Map>()) {
        (_, Some(map)) => {
            let pairs = map.pairs().into_iter().filter(|(_, value)| keeps_nulls || !unwrapped(value).is_null());
            let members = pairs.map(|(key, value)| Ok(format!("{}:{}", quoted(&key), inner(&value)?)));
            format!("{{{}}}", with_commas(members, env)?)
        }
        (Java::Str(_) | Java::Char(_), _) => quoted(value),
        (Java::Object(object), _) => match object.items() {
            Some(items) => format!("[{}]", with_commas(items.iter().map(inner), env)?),
            None => return value.is_no("value that Samovar writes as JSON"),
        },
        _ => value.text(env),
    })
}

fn with_commas(texts: impl Iterator<Item = Try<String>>, env: &Env) -> Try<String> {
    let mut all = String::new();
    for text in texts {
        if !all.is_empty() {
            all.push(',');
        }
        all += &text?;
        env.admit(all.len())?;
    }
    Ok(all)
}

/// Calls a method of the map or list inside.
fn inside(call: &Call, name: &str, args: &[Java]) -> Try<Java> {
    Call { this: &call.own::<Json>()?.0, name, args, ..*call }.dispatch()
}

fn same_inside(call: &Call) -> Try<Java> {
    inside(call, call.name, call.args)
}

/// A value as the type that ends the getter's name.
fn typed(call: &Call, value: &Java) -> Try<Java> {
    let plain = unwrapped(value);
    let kind = call.name.trim_start_matches("getAs").trim_start_matches("get");
    let number = || {
        plain
            .text(call.env)
            .trim()
            .parse::<samovar_values::BigDecimal>()
            .map(Java::from)
            .or_else(|_| plain.is_no("number"))
    };
    match kind.trim_end_matches("Value") {
        _ if plain.is_null() && !kind.ends_with("Value") && call.own::<Json>()?.1 == Library::Fastjson => {
            Ok(Java::Null)
        }
        "String" if plain.is_null() => throw("UnsupportedOperationException", "JsonNull"),
        "String" => ok(if matches!(plain, Java::Object(_)) { value } else { plain }.text(call.env)),
        "Boolean" => ok(["true", "1"].contains(&&*plain.text(call.env).to_lowercase())),
        _ if plain.is_null() && kind.ends_with("Value") => typed(call, &Java::Int(0)),
        "Int" | "Integer" => ok(number()?.long().map(|number| number as i32)),
        "Long" => ok(number()?.long()),
        "Double" => ok(number()?.double()),
        "BigDecimal" => number(),
        _ if kind.ends_with("Object") && plain.get::<Map>().is_some() => Ok(call.own::<Json>()?.1.wrap(value.clone())),
        _ if kind.ends_with("Array") && plain.get::<List>().is_some() => Ok(call.own::<Json>()?.1.wrap(value.clone())),
        _ => plain.is_no(kind),
    }
}

const FASTJSON_STATICS: &[(&str, super::Method)] = &[
    ("parse parseObject parseArray", |call| {
        if call.count() > 1 { call.unsupported() } else { Library::Fastjson.parse(call.optional_text(0)?.as_deref()) }
    }),
    (
        "toJSONString",
        |call| if call.count() > 1 { call.unsupported() } else { ok(write(call.arg(0)?, false, call.env, 0)?) },
    ),
];

const FASTJSON_METHODS: &[(&str, super::Method)] = &[
    ("size isEmpty clear get remove", same_inside),
    ("toJSONString", |call| ok(write(call.this, false, call.env, 0)?)),
    (
        "getString getInteger getIntValue getLong getLongValue getDouble getDoubleValue getBoolean getBooleanValue getBigDecimal getJSONObject getJSONArray",
        |call| typed(call, &inside(call, "get", &[call.arg(0)?.clone()])?),
    ),
];

static FASTJSON: Class = Class {
    name: "com.alibaba.fastjson2.JSON",
    aliases: &["com.alibaba.fastjson.JSON"],
    statics: FASTJSON_STATICS,
    ..Class::EMPTY
};

static FASTJSON_OBJECT: Class = Class {
    name: "com.alibaba.fastjson2.JSONObject",
    aliases: &["com.alibaba.fastjson.JSONObject"],
    supertypes: &["Map"],
    new: Some(|call| {
        let given = call.args.first().and_then(|first| unwrapped(first).get::<Map>());
        Ok(Library::Fastjson.wrap(Map::of(given.map(Map::pairs).unwrap_or_default())))
    }),
    statics: FASTJSON_STATICS,
    methods: &[("put containsKey getOrDefault keySet values entrySet", same_inside)],
    inherited: FASTJSON_METHODS,
    ..Class::EMPTY
};

static FASTJSON_ARRAY: Class = Class {
    name: "com.alibaba.fastjson2.JSONArray",
    aliases: &["com.alibaba.fastjson.JSONArray"],
    supertypes: &["List", "Collection", "Iterable"],
    new: Some(|call| {
        Ok(Library::Fastjson.wrap(List::of(call.args.first().and_then(|first| first.items().ok()).unwrap_or_default())))
    }),
    statics: FASTJSON_STATICS,
    methods: &[("add addAll set contains iterator", same_inside)],
    inherited: FASTJSON_METHODS,
    ..Class::EMPTY
};

static GSON: Class = Class {
    name: "com.google.gson.Gson",
    aliases: &["com.google.gson.GsonBuilder", "com.google.gson.JsonParser"],
    new: Some(|_| Ok(Java::object(Gson))),
    statics: &[("parseString", |call| Library::Gson.parse(Some(&call.text(0)?)))],
    methods: &[
        ("create", |call| Ok(call.this.clone())),
        ("parse fromJson", |call| match call.optional_text(1)? {
            Some(class) if !class.starts_with("com.google.gson.Json") => call.unsupported(),
            _ => Library::Gson.parse(call.optional_text(0)?.as_deref()),
        }),
        ("toJson", |call| {
            let escape = |text: String, letter: char| text.replace(letter, &format!("\\u{:04x}", u32::from(letter)));
            ok("<>&='".chars().fold(write(call.arg(0)?, false, call.env, 0)?, escape))
        }),
    ],
    ..Class::EMPTY
};

const GSON_METHODS: &[(&str, super::Method)] = &[
    (
        "getAsString getAsInt getAsLong getAsDouble getAsBoolean getAsBigDecimal getAsJsonObject getAsJsonArray",
        |call| match call.count() {
            0 => typed(call, call.this),
            _ => same_get(call).and_then(|member| if member.is_null() { Ok(member) } else { typed(call, &member) }),
        },
    ),
    ("isJsonNull", |call| ok(unwrapped(call.this).is_null())),
    ("isJsonObject", |call| ok(unwrapped(call.this).get::<Map>().is_some())),
    ("isJsonArray", |call| ok(unwrapped(call.this).get::<List>().is_some())),
    ("isJsonPrimitive", |call| ok(!matches!(unwrapped(call.this), Java::Null | Java::Object(_)))),
];

fn same_get(call: &Call) -> Try<Java> {
    inside(call, "get", call.args)
}

static GSON_OBJECT: Class = Class {
    name: "com.google.gson.JsonObject",
    supertypes: &["JsonElement"],
    new: Some(|_| Ok(Library::Gson.wrap(Map::of([])))),
    methods: &[
        ("size get remove keySet entrySet", same_inside),
        ("has", |call| inside(call, "containsKey", call.args)),
        ("add addProperty", |call| {
            inside(call, "put", &[call.arg(0)?.clone(), Library::Gson.wrap(call.arg(1)?.clone())])
        }),
    ],
    inherited: GSON_METHODS,
    ..Class::EMPTY
};

static GSON_ARRAY: Class = Class {
    name: "com.google.gson.JsonArray",
    supertypes: &["JsonElement", "Iterable"],
    new: Some(|_| Ok(Library::Gson.wrap(List::of(Vec::<Java>::new())))),
    methods: &[
        ("size get remove iterator", same_inside),
        ("add", |call| inside(call, "add", &[Library::Gson.wrap(call.arg(0)?.clone())])),
    ],
    inherited: GSON_METHODS,
    ..Class::EMPTY
};

static GSON_PRIMITIVE: Class = Class {
    name: "com.google.gson.JsonPrimitive",
    aliases: &["com.google.gson.JsonElement"],
    new: Some(|call| Ok(Library::Gson.wrap(call.arg(0)?.clone()))),
    inherited: GSON_METHODS,
    ..Class::EMPTY
};
