//! JSON as MongoDB's shell takes it: with bare keys, single quotes, and calls such as `ISODate("…")`.

use bson::Bson;
use samovar_runtime::{prelude::*, values::jiff::civil};
use serde_json::{Map, Value as Json, json};

const MAX_DEPTH: usize = 100;

/// The text of a field, for `?{name}`.
pub type Fields<'a> = &'a dyn Fn(&str) -> Result<String>;

/// The values in a text, between commas. A field's text stays one value, or a part of one string, unless its
/// placeholder is all that there is.
pub fn parse(text: &str, fields: Option<Fields>) -> Result<Vec<Bson>> {
    let mut reader = Reader { rest: text.trim(), fields };
    if let Some(whole) = reader.placeholder()? {
        return if reader.rest.is_empty() { parse(&whole, None) } else { Err(reader.expected("the end")) };
    }
    let mut values = Vec::new();
    while !reader.rest.trim().is_empty() {
        values.push(Bson::try_from(reader.value(0)?).or_explain(|| "it is not MongoDB's JSON")?);
        reader.eat(",");
    }
    Ok(values)
}

struct Reader<'a> {
    rest: &'a str,
    fields: Option<Fields<'a>>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(sign)) }
    }

    fn expected(&self, what: &str) -> Error {
        Error::new(format_args!("it is not JSON: {what} is expected before [{:.30}]", self.rest.trim()))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let (word, rest) = rest.split_at(
            rest.find(|letter: char| letter.is_whitespace() || ",:{}[]()".contains(letter)).unwrap_or(rest.len()),
        );
        self.rest = rest;
        word
    }

    fn placeholder(&mut self) -> Result<Option<String>> {
        let found = self.rest.strip_prefix("?{").and_then(|rest| rest.split_once('}'));
        let Some((fields, (name, rest))) = self.fields.zip(found) else { return Ok(None) };
        self.rest = rest;
        fields(name).map(Some)
    }

    fn value(&mut self, depth: usize) -> Result<Json> {
        self.rest = self.rest.trim_start();
        if depth > MAX_DEPTH {
            return Err(Error::new(format_args!("the JSON is nested deeper than {MAX_DEPTH}")));
        }
        if let Some(text) = self.placeholder()? {
            return Ok(scalar(text.trim()).unwrap_or(text.into()));
        }
        if self.eat("{") {
            let mut members = Map::new();
            while !self.eat("}") {
                let key = self.quoted()?.unwrap_or_else(|| self.word().into());
                self.expect(":")?;
                members.insert(key, self.value(depth + 1)?);
                self.eat(",");
            }
            return Ok(members.into());
        }
        if self.eat("[") {
            let mut items = Vec::new();
            while !self.eat("]") {
                items.push(self.value(depth + 1)?);
                self.eat(",");
            }
            return Ok(items.into());
        }
        self.quoted()?.map_or_else(|| self.bare(depth), |text| Ok(text.into()))
    }

    fn bare(&mut self, depth: usize) -> Result<Json> {
        self.eat("new ");
        let fault = self.expected("a value");
        let word = self.word();
        if !self.eat("(") {
            return scalar(word).ok_or(fault);
        }
        let argument = self.value(depth + 1)?;
        let text = argument.as_str().map_or(argument.to_string(), String::from);
        self.expect(")")?;
        match (word, text.parse::<civil::Date>()) {
            ("ObjectId", _) => Ok(json!({"$oid": text})),
            ("ISODate" | "Date", _) if argument.is_number() => Ok(json!({"$date": {"$numberLong": text}})),
            ("ISODate" | "Date", Ok(day)) if text.len() == 10 => Ok(json!({"$date": format!("{day}T00:00:00Z")})),
            ("ISODate" | "Date", _) => Ok(json!({"$date": text})),
            ("NumberLong", _) => Ok(json!({"$numberLong": text})),
            ("NumberInt", _) => Ok(json!({"$numberInt": text})),
            ("NumberDecimal", _) => Ok(json!({"$numberDecimal": text})),
            _ => Err(Error::unsupported(format_args!("{word}() in JSON"))),
        }
    }

    fn quoted(&mut self) -> Result<Option<String>> {
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) else { return Ok(None) };
        // It is gathered as a JSON string, so that the library reads the escapes.
        let mut json = String::from('"');
        while !self.rest.starts_with(quote) {
            if let Some(text) = self.placeholder()? {
                let escaped = Json::from(text).to_string();
                json += &escaped[1..escaped.len() - 1];
                continue;
            }
            let mut letters = self.rest.chars();
            match letters.next().ok_or_else(|| self.expected(quote))? {
                '\\' => {
                    json.extend(letters.next().map(|next| if next == '\'' { "'".into() } else { format!("\\{next}") }))
                }
                letter @ ('"' | '\0'..' ') => json += &format!("\\u{:04x}", u32::from(letter)),
                letter => json.push(letter),
            }
            self.rest = letters.as_str();
        }
        self.rest = &self.rest[1..];
        serde_json::from_str(&(json + "\"")).map(Some).or_explain(|| "it is not JSON")
    }
}

fn scalar(word: &str) -> Option<Json> {
    serde_json::from_str(word).ok().filter(|value: &Json| !value.is_object() && !value.is_array())
}

#[cfg(test)]
mod tests {
    use bson::bson;

    use super::*;

    #[test]
    fn the_shells_spellings_are_read() {
        let parsed =
            parse(r#"{ a.b: 'it\'s "甲"', $or: [{n: NumberLong(5)}, {d: new Date("1970-01-02")},] }, {x: -1.5}"#, None);
        let first =
            bson!({"a.b": "it's \"甲\"", "$or": [{"n": 5_i64}, {"d": bson::DateTime::from_millis(86_400_000)}]});
        assert_eq!(parsed.unwrap(), [first, bson!({"x": -1.5})]);
        for broken in ["{a: }", "{a: 1", "['x", "{a 1}", &"[".repeat(1000)] {
            assert!(parse(broken, None).is_err(), "{broken}");
        }
    }

    #[test]
    fn a_fields_text_stays_one_value() {
        let fields = |name: &str| Ok(if name == "n" { "7" } else { r#"{"$ne": "\"}"# }.to_owned());
        let parsed = parse(r#"{n: ?{n}, bare: ?{t}, quoted: "<?{t}>"}"#, Some(&fields)).unwrap();
        assert_eq!(parsed, [bson!({"n": 7, "bare": r#"{"$ne": "\"}"#, "quoted": r#"<{"$ne": "\"}>"#})]);
    }
}
