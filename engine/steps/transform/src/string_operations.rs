use samovar_operators::{markup, text};
use samovar_runtime::prelude::*;
use serde::Deserializer;

use crate::text_field::{Places, TextField};

/// Padding beyond this is refused.
const MAX_PADDED_LENGTH: i64 = 1 << 16;

/// "Yes" in the languages of Kettle 9's dialog, and as older files have it.
const YES_LABELS: &[&str] = &["Y", "T", "yes", "true", "S", "O", "J", "是", "예"];

/// Trims, pads, escapes and cleans texts, and changes their letter case.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StringOperations {
    /// What to do with each field. The operations apply in the order of their options.
    #[serde(rename = "fields/field")]
    fields: Vec<Operations>,
}

// Kettle 9 saves the label that its dialog shows for a choice, in the user's language, where Kettle 8 saves a code.
// The aliases of the choices are those labels.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Operations {
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {"in_stream_name": "SOURCEFIELDS", "out_stream_name": "TARGETFIELDS"}))]
    field: TextField,
    /// Which ends lose their blanks.
    #[schemars(extend("inject" = "TRIMTYPE"))]
    #[serde(deserialize_with = "LabelledTrim::deserialize")]
    trim_type: Trim,
    /// The letter case.
    #[schemars(extend("inject" = "LOWERUPPER"))]
    lower_upper: Case,
    /// Which end is filled.
    #[schemars(extend("inject" = "PADDINGTYPE"))]
    padding_type: Side,
    /// The text to fill with.
    #[schemars(extend("inject" = "PADCHAR"))]
    pad_char: String,
    /// The length to fill to.
    #[schemars(extend("inject" = "PADLEN"))]
    pad_len: String,
    /// Each word gets a capital.
    #[schemars(extend("inject" = "INITCAP"))]
    #[serde(deserialize_with = "labelled_flag")]
    init_cap: bool,
    /// Escaping.
    #[schemars(extend("inject" = "MASKXML"))]
    mask_xml: Escape,
    /// What happens to digits.
    #[schemars(extend("inject" = "DIGITS"))]
    digits: Digits,
    /// The characters to remove.
    #[schemars(extend("inject" = "SPECIALCHARS"))]
    remove_special_characters: Special,
}

fn labelled_flag<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<bool, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(YES_LABELS.iter().any(|label| label.eq_ignore_ascii_case(text.trim())))
}

#[derive(Deserialize)]
#[serde(remote = "Trim", rename_all = "lowercase")]
enum LabelledTrim {
    #[serde(alias = "不去掉空格", alias = "なし", alias = "없음", alias = "aucun", alias = "nessuno")]
    #[serde(alias = "ninguno", alias = "nenhum", alias = "nicht", alias = "geen", alias = "ingen")]
    None,
    #[serde(
        alias = "去掉左空格",
        alias = "左",
        alias = "왼쪽",
        alias = "gauche",
        alias = "sinistro",
        alias = "sinistra"
    )]
    #[serde(alias = "izquierda", alias = "esquerdo", alias = "links", alias = "venstre")]
    Left,
    #[serde(alias = "去掉右空格", alias = "右", alias = "오른쪽", alias = "droite", alias = "destro", alias = "destra")]
    #[serde(alias = "derecha", alias = "direito", alias = "rechts", alias = "høyre")]
    Right,
    #[serde(alias = "去掉左右两端空格", alias = "両方", alias = "양쪽", alias = "les deux", alias = "entrambi")]
    #[serde(alias = "ambos", alias = "os dois", alias = "beide", alias = "allebei", alias = "begge")]
    Both,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Case {
    #[default]
    #[serde(alias = "aucun", alias = "nessuno", alias = "없음")]
    None,
    #[serde(alias = "minuscule", alias = "minuscolo", alias = "小文字", alias = "소문자")]
    Lower,
    #[serde(alias = "majuscule", alias = "maiuscolo", alias = "大文字", alias = "대문자")]
    Upper,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Side {
    #[default]
    #[serde(alias = "aucun", alias = "nessuno", alias = "なし", alias = "없음")]
    None,
    #[serde(alias = "gauche", alias = "sinistro", alias = "左", alias = "왼쪽")]
    Left,
    #[serde(alias = "droite", alias = "destro", alias = "右", alias = "오른쪽")]
    Right,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Escape {
    #[default]
    #[serde(alias = "Aucun", alias = "Nessuno", alias = "無し", alias = "없음")]
    None,
    #[serde(rename = "escapexml", alias = "Escape XML", alias = "Echapper XML", alias = "XMLエスケープ")]
    Xml,
    #[serde(alias = "Use CDATA", alias = "Utiliser CDATA", alias = "Utilizzare CDATA", alias = "CDATAを使用")]
    Cdata,
    #[serde(alias = "Unescape XML", alias = "XMLアンエスケープ")]
    UnescapeXml,
    #[serde(rename = "escapesql", alias = "Escape SQL", alias = "Echapper SQL", alias = "SQLエスケープ")]
    Sql,
    #[serde(rename = "escapehtml", alias = "Escape HTML", alias = "Echapper HTML", alias = "HTMLエスケープ")]
    Html,
    #[serde(alias = "Unescape HTML", alias = "HTMLアンエスケープ")]
    UnescapeHtml,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Digits {
    #[default]
    #[serde(rename = "none", alias = "aucun", alias = "nessuno", alias = "없음")]
    Keep,
    #[serde(rename = "digits_only", alias = "only", alias = "uniquement", alias = "solo")]
    Only,
    #[serde(rename = "remove_digits", alias = "remove", alias = "enlever", alias = "rimuovi", alias = "제거")]
    Remove,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Special {
    #[default]
    #[serde(alias = "aucun", alias = "nessuno", alias = "없음")]
    None,
    #[serde(alias = "carriage return (CR)", alias = "retour chariot (CR)")]
    Cr,
    #[serde(alias = "line feed (LF)", alias = "fin de ligne (LF)")]
    Lf,
    #[serde(alias = "carriage return  & line feed", alias = "retour chariot et fin de ligne")]
    Crlf,
    #[serde(alias = "horizontal tab", alias = "tabulation", alias = "tab orizzontale")]
    Tab,
    #[serde(rename = "espace", alias = "space", alias = "spazio", alias = "공백")]
    Space,
}

impl Declared for StringOperations {
    const ABOUT: About = About::new("StringOperations", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text).fills(&[Fill::new("fields/field", &["in_stream_name"])]);
    const NO_EFFECT: &[&str] = &["fields/field/replace_string"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for own in &self.fields {
            own.field.trace("", flow);
        }
    }
}

impl MapStep for StringOperations {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let mut layout = input.clone();
        let rules = self.fields.iter().map(|field| field.plan(cx, input, &mut layout)).collect::<Result<Vec<_>>>()?;
        Ok(Map::new(&layout.clone(), move |batch| {
            let mut columns = batch.columns().to_vec();
            for rule in &rules {
                rule.places.store(rule.apply(batch.column(rule.places.from)), &mut columns);
            }
            Ok(Batch::new(layout.clone(), columns, batch.len()))
        }))
    }
}

type Stage = Box<dyn Fn(&str, &mut String) + Send + Sync>;

struct Rule {
    places: Places,
    trim: Trim,
    stages: Vec<Stage>,
}

impl Rule {
    /// An empty text stays as it is.
    fn apply(&self, column: &Column) -> Column {
        let mut previous = String::new();
        text::map_texts(text::strings(column), |_, text, out| {
            let text = self.trim.apply(self.places.trim.apply(text));
            match self.stages.first() {
                Some(first) if !text.is_empty() => first(text, out),
                _ => out.push_str(text),
            }
            for stage in self.stages.iter().skip(1) {
                std::mem::swap(&mut previous, out);
                out.clear();
                if !previous.is_empty() {
                    stage(&previous, out);
                }
            }
            true
        })
    }
}

impl Operations {
    fn plan(&self, cx: &Context, input: &Layout, output: &mut Layout) -> Result<Rule> {
        let places = self.field.place(cx, input, output, 100)?;
        let boxed = |rewrite: text::Rewrite| Box::new(rewrite) as Stage;
        let mut stages = Vec::from_iter(self.lower_upper.rewrite().map(boxed));
        if self.padding_type != Side::None {
            let length = cx.resolve_count("the length to pad to", &self.pad_len)?.max(0);
            if length > MAX_PADDED_LENGTH {
                return Err(Error::new(format_args!(
                    "cannot pad to {length} characters; the limit is {MAX_PADDED_LENGTH}"
                )));
            }
            stages.push(padding(self.padding_type, cx.resolve(&self.pad_char), length as usize));
            let field = &mut output.edit()[places.to];
            field.length = field.length.max(if places.to == places.from { length as i32 } else { -1 });
        }
        let capitals = self.init_cap.then_some(text::initial_capitals as text::Rewrite);
        let rest = [
            capitals,
            self.mask_xml.rewrite(),
            self.digits.rewrite(),
            self.remove_special_characters.rewrite(cx.conventions()),
        ];
        stages.extend(rest.into_iter().flatten().map(boxed));
        Ok(Rule { places, trim: self.trim_type, stages })
    }
}

/// A filler of several characters is cut at the outer end.
fn padding(side: Side, filler: String, length: usize) -> Stage {
    let count = filler.chars().count();
    Box::new(move |text, out| {
        let missing = length.saturating_sub(text::utf16_len(text));
        if side == Side::Left && count > 0 {
            out.extend(filler.chars().cycle().skip(missing.next_multiple_of(count) - missing).take(missing));
            out.push_str(text);
        } else {
            out.push_str(text);
            out.extend(filler.chars().cycle().take(missing));
        }
    })
}

impl Case {
    fn rewrite(self) -> Option<text::Rewrite> {
        match self {
            Self::None => None,
            Self::Lower => Some(text::lower_case),
            Self::Upper => Some(text::upper_case),
        }
    }
}

impl Escape {
    fn rewrite(self) -> Option<text::Rewrite> {
        Some(match self {
            Self::None => return None,
            Self::Xml => markup::escape_xml,
            Self::Cdata => markup::cdata,
            Self::UnescapeXml => markup::unescape_xml,
            Self::Sql => markup::escape_sql,
            Self::Html => markup::escape_html,
            Self::UnescapeHtml => markup::unescape_html,
        })
    }
}

impl Digits {
    fn rewrite(self) -> Option<text::Rewrite> {
        match self {
            Self::Keep => None,
            Self::Only => Some(text::only_digits),
            Self::Remove => Some(text::without_digits),
        }
    }
}

impl Special {
    fn rewrite(self, conventions: &Conventions) -> Option<text::Rewrite> {
        Some(match self {
            Self::None => return None,
            Self::Cr => text::without_carriage_returns(conventions),
            Self::Lf => text::without::<'\n'>,
            Self::Crlf => text::without_line_breaks,
            Self::Tab => text::without::<'\t'>,
            Self::Space => text::without::<' '>,
        })
    }
}
