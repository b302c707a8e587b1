use samovar_operators::text::{map_texts, strings, utf16_len, utf16_prefix};
use samovar_runtime::prelude::*;

use crate::text_field::TextField;

/// Keeps a part of a text, by position.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StringsCut {
    /// The fields to cut.
    #[serde(rename = "fields/field")]
    fields: Vec<Cut>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Cut {
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {"in_stream_name": "FIELD_IN_STREAM", "out_stream_name": "FIELD_OUT_STREAM"}))]
    field: TextField,
    /// The first position, from 0.
    #[schemars(extend("inject" = "CUT_FROM"))]
    cut_from: String,
    /// The position after the last. With a negative one both count from the end: 0 and -2 keep the last two characters.
    #[schemars(extend("inject" = "CUT_TO"))]
    cut_to: String,
}

impl Declared for StringsCut {
    const ABOUT: About = About::new("StringCut", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text).fills(&[Fill::new("fields/field", &["in_stream_name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for own in &self.fields {
            own.field.trace("", flow);
        }
    }
}

impl MapStep for StringsCut {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let mut layout = input.clone();
        let position = |text: &str| {
            let position = cx.resolve_count("a position to cut at", text)?;
            Ok::<_, Error>(position.clamp(i32::MIN.into(), i32::MAX.into()))
        };
        let plan = |cut: &Cut| {
            Ok((cut.field.place(cx, input, &mut layout, 100)?, position(&cut.cut_from)?, position(&cut.cut_to)?))
        };
        let cuts = self.fields.iter().map(plan).collect::<Result<Vec<_>>>()?;
        Ok(Map::new(&layout.clone(), move |batch| {
            let mut columns = batch.columns().to_vec();
            for (places, from, to) in &cuts {
                let write = |_, text: &str, out: &mut String| {
                    cut(places.trim.apply(text), *from, *to).map(|part| out.push_str(part)).is_some()
                };
                places.store(map_texts(strings(batch.column(places.from)), write), &mut columns);
            }
            Ok(Batch::new(layout.clone(), columns, batch.len()))
        }))
    }
}

/// Positions that make no range, such as 2 and -1, leave the text whole.
fn cut(text: &str, from: i64, to: i64) -> Option<&str> {
    let length = utf16_len(text) as i64;
    let (start, end) = match (from, to) {
        _ if text.is_empty() => (0, 0),
        (0, 0) => (0, length),
        (0.., 0..) => (from, to.min(length)),
        (..=0, ..0) => ((length + to).max(0), length + from),
        _ => (0, length),
    };
    let offset = |units: i64| {
        if text.len() as i64 == length { units as usize } else { utf16_prefix(text, units as usize).len() }
    };
    (start <= end).then(|| &text[offset(start)..offset(end)])
}
