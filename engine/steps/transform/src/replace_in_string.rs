use samovar_operators::{
    Pattern, PatternFlags, Replacement,
    text::{map_texts, strings},
};
use samovar_runtime::prelude::*;

use crate::text_field::{Places, TextField};

/// Replaces each occurrence of a text or of a regular expression.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReplaceInString {
    /// The replacements. Each sees what those before it have changed.
    #[serde(rename = "fields/field")]
    fields: Vec<Search>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Search {
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {"in_stream_name": "FIELD_IN_STREAM", "out_stream_name": "FIELD_OUT_STREAM"}))]
    field: TextField,
    /// The search text is a Java regular expression.
    #[schemars(extend("inject" = "USE_REGEX"))]
    use_regex: bool,
    /// The text to search for.
    #[schemars(extend("inject" = "REPLACE_STRING"))]
    replace_string: String,
    /// What replaces the text that is found. `$1` is a group, and `\` quotes the next character.
    #[schemars(extend("inject" = "REPLACE_BY"))]
    replace_by_string: String,
    /// The text that is found is replaced by nothing.
    #[schemars(extend("inject" = "EMPTY_STRING"))]
    set_empty_string: bool,
    /// The field that holds what replaces it.
    #[schemars(extend("inject" = "REPLACE_WITH_FIELD"))]
    replace_field_by_string: String,
    /// Only whole words match.
    #[schemars(extend("inject" = "REPLACE_WHOLE_WORD"))]
    whole_word: bool,
    /// Letter case must match.
    #[schemars(extend("inject" = "CASE_SENSITIVE"))]
    case_sensitive: bool,
    /// Letter case and classes such as `\w` cover all of Unicode, and not only ASCII.
    #[schemars(extend("inject" = "IS_UNICODE"))]
    is_unicode: bool,
}

impl Declared for ReplaceInString {
    const ABOUT: About = About::new("ReplaceString", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text).fills(&[Fill::new("fields/field", &["in_stream_name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for search in &self.fields {
            search.field.trace(&search.replace_field_by_string, flow);
        }
    }
}

impl MapStep for ReplaceInString {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let mut layout = input.clone();
        let rules = self.fields.iter().map(|search| search.plan(cx, input, &mut layout)).collect::<Result<Vec<_>>>()?;
        Ok(Map::emitting(&layout.clone(), move |batch, emit| {
            let mut columns = batch.columns().to_vec();
            let mut rejections = Vec::new();
            for rule in &rules {
                let name = &layout[rule.places.from].name;
                let result = map_texts(strings(&columns[rule.places.from]), |row, text, out| {
                    let reject = |error: Error| {
                        Rejection::new(row, "ReplaceString001", error.context(format_args!("field [{name}]")))
                    };
                    rule.replace(text, &columns, row, out)
                        .map_err(|error| rejections.push(reject(error)))
                        .unwrap_or(false)
                });
                rule.places.store(result, &mut columns);
            }
            emit.push_rest(&batch, Batch::new(layout.clone(), columns, batch.len()), rejections);
            Ok(())
        }))
    }
}

struct Rule {
    places: Places,
    pattern: Pattern,
    source: Source,
    is_literal: bool,
}

enum Source {
    /// As in Kettle, a faulty replacement fails only a row that needs it.
    Text(Result<Replacement>),
    /// A null in the field makes null of a text that the `whole` pattern matches.
    Field { index: usize, formatter: Box<Formatter>, whole: Box<Pattern> },
}

impl Search {
    fn plan(&self, cx: &Context, input: &Layout, output: &mut Layout) -> Result<Rule> {
        let places = self.field.place(cx, input, output, -1)?;
        let text = cx.resolve(&self.replace_string);
        let text = if self.use_regex { text } else { Pattern::quote(&text) };
        let text = if self.whole_word { format!(r"\b{text}\b") } else { text };
        let flags = PatternFlags {
            ignore_case: !self.case_sensitive,
            unicode_classes: self.is_unicode,
            ..PatternFlags::default()
        };
        let pattern = Pattern::new(&text, flags)?;
        let source = if self.set_empty_string {
            Source::Text(pattern.replacement("", true))
        } else if self.replace_field_by_string.is_empty() {
            Source::Text(pattern.replacement(&cx.resolve(&self.replace_by_string), !self.use_regex))
        } else {
            let index = input.index(&self.replace_field_by_string)?;
            Source::Field {
                index,
                formatter: Formatter::new(&input[index], cx.conventions())?.into(),
                whole: Pattern::whole(&text, flags)?.into(),
            }
        };
        Ok(Rule { places, pattern, source, is_literal: !self.use_regex })
    }
}

impl Rule {
    /// False for a result of null.
    fn replace(&self, text: &str, columns: &[Column], row: usize, out: &mut String) -> Result<bool> {
        let text = self.places.trim.apply(text);
        match &self.source {
            Source::Text(replacement) => self.write(text, replacement, out)?,
            Source::Field { index, formatter, whole } => match formatter.cow(&columns[*index].get(row)) {
                Some(template) => self.write(text, &self.pattern.replacement(&template, self.is_literal), out)?,
                None if whole.is_match(text)? => return Ok(false),
                None => out.push_str(text),
            },
        }
        Ok(true)
    }

    fn write(&self, text: &str, replacement: &Result<Replacement>, out: &mut String) -> Result<()> {
        match replacement {
            Ok(replacement) => return self.pattern.replace_all(text, replacement, out),
            Err(error) if self.pattern.is_match(text)? => return Err(error.clone()),
            Err(_) => out.push_str(text),
        }
        Ok(())
    }
}
