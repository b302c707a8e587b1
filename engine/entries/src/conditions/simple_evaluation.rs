use samovar_operators::{Pattern, PatternFlags};
use samovar_runtime::{prelude::*, values::is_true};

use super::comparison::{Bounds, number};

/// Tests a variable, or a field of the first result row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SimpleEvaluation {
    /// What is tested.
    valuetype: Subject,
    /// The field.
    fieldname: String,
    /// The variable, with or without `${}`.
    variablename: String,
    /// The entry is true when the variable is set, whatever its value.
    successwhenvarset: bool,
    /// What the value is read as.
    fieldtype: Reading,
    /// The Java pattern of a date.
    mask: String,
    /// How a text is tested.
    successcondition: TextTest,
    /// What a Boolean must be.
    successbooleancondition: Wanted,
    #[serde(rename = ".")]
    bounds: Bounds,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Subject {
    #[default]
    Field,
    Variable,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Reading {
    #[default]
    String,
    Number,
    DateTime,
    Boolean,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TextTest {
    #[default]
    Equal,
    Different,
    Contains,
    NotContains,
    StartsWith,
    #[serde(rename = "notstatwith")]
    NotStartsWith,
    EndsWith,
    #[serde(rename = "notendwith")]
    NotEndsWith,
    Regexp,
    InList,
    NotInList,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    #[default]
    True,
    False,
}

impl Declared for SimpleEvaluation {
    const ABOUT: About = About::new("SIMPLE_EVAL", Category::Conditions);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for SimpleEvaluation {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let value = match self.valuetype {
            Subject::Field => Some(self.field(cx, outcome)?),
            Subject::Variable if self.variablename.is_empty() => return Err(Error::new("no variable is named")),
            Subject::Variable if self.successwhenvarset => return Ok(cx.variables().get(self.bare_name()).is_some()),
            Subject::Variable => None,
        };
        let value = value.unwrap_or_else(|| cx.resolve(&self.reference()));
        match self.fieldtype {
            Reading::String => self.test_text(cx, &value),
            Reading::Number => self.bounds.admit(cx, &number(&value)?, number),
            Reading::DateTime => self.bounds.admit(cx, &self.date(cx, &value)?, |text| self.date(cx, text)),
            Reading::Boolean if value.is_empty() => {
                Err(Error::new("the value is empty, and so neither true nor false"))
            }
            Reading::Boolean => Ok(is_true(&value) == (self.successbooleancondition == Wanted::True)),
        }
    }
}

impl SimpleEvaluation {
    fn field(&self, cx: &EntryContext, outcome: &Outcome) -> Result<String> {
        let row =
            outcome.each_row().next().ok_or_else(|| Error::new("there is no result row to take the field from"))?;
        cx.text(row, &cx.resolve(&self.fieldname))
    }

    fn bare_name(&self) -> &str {
        let inside = |open, close| self.variablename.trim().strip_prefix(open)?.strip_suffix(close);
        inside("${", "}").or_else(|| inside("%%", "%%")).unwrap_or(self.variablename.trim())
    }

    fn reference(&self) -> String {
        let name = &self.variablename;
        if ["${", "%%", "$["].iter().any(|mark| name.contains(mark)) { name.clone() } else { format!("${{{name}}}") }
    }

    fn test_text(&self, cx: &EntryContext, text: &str) -> Result<bool> {
        let other = cx.resolve(&self.bounds.comparevalue);
        let is_listed = || other.split(',').any(|item| item.trim() == text);
        let is_unset = self.valuetype == Subject::Variable && cx.variables().get(self.bare_name()).is_none();
        Ok(match self.successcondition {
            TextTest::Equal => text == other || (other.is_empty() && is_unset),
            TextTest::Different => text != other,
            TextTest::Contains => text.contains(&other),
            TextTest::NotContains => !text.contains(&other),
            TextTest::StartsWith => text.starts_with(&other),
            TextTest::NotStartsWith => !text.starts_with(&other),
            TextTest::EndsWith => text.ends_with(&other),
            TextTest::NotEndsWith => !text.ends_with(&other),
            TextTest::Regexp => Pattern::whole(&other, PatternFlags::default())?.is_match(text)?,
            TextTest::InList => is_listed(),
            TextTest::NotInList => !is_listed(),
        })
    }

    fn date(&self, cx: &EntryContext, text: &str) -> Result<i64> {
        let mask = Some(cx.resolve(&self.mask)).filter(|mask| !mask.is_empty()).unwrap_or("M/d/yy h:mm a".into());
        let field = Field { lenient_dates: true, ..Field::new(self.bare_name(), Type::Date).with_mask(mask) };
        match Parser::new(&field, cx.conventions())?.parse(text)? {
            Value::Date(millis) => Ok(millis),
            _ => Err(Error::new("a date to compare is empty")),
        }
    }
}
