//! The conditions of Filter rows and Join rows.

mod test;

use samovar_runtime::prelude::*;
use samovar_values::arrow_buffer::BooleanBuffer;

use self::test::Test;

/// One comparison, or a list of conditions that are combined from left to right.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Condition {
    /// How it joins the conditions before it in a list.
    operator: Operator,
    /// Turns the result round.
    negated: bool,
    /// The field to test.
    #[serde(rename = "leftvalue")]
    left: String,
    /// The test.
    function: Function,
    /// The field to compare with, when there is no constant.
    #[serde(rename = "rightvalue")]
    right: String,
    /// The constant to compare with. Variables in it are not replaced.
    value: Option<Constant>,
    /// The conditions of a list.
    #[serde(rename = "conditions/condition")]
    parts: Vec<Condition>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Operator {
    /// The condition is passed over, unless it is the first.
    #[default]
    #[serde(rename = "-", alias = "NOT")]
    None,
    Or,
    And,
    #[serde(rename = "OR NOT")]
    OrNot,
    #[serde(rename = "AND NOT")]
    AndNot,
    Xor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Function {
    #[default]
    #[serde(rename = "=")]
    Equal,
    #[serde(rename = "<>")]
    NotEqual,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
    /// A Java regular expression matches all of the text.
    Regexp,
    #[serde(rename = "IS NULL")]
    IsNull,
    #[serde(rename = "IS NOT NULL")]
    IsNotNull,
    /// One of the texts between `;`.
    #[serde(rename = "IN LIST")]
    InList,
    Contains,
    #[serde(rename = "STARTS WITH")]
    StartsWith,
    #[serde(rename = "ENDS WITH")]
    EndsWith,
    /// `%` is any text and `?` any character.
    Like,
    True,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Constant {
    /// What messages call it.
    name: String,
    #[serde(rename = "type")]
    kind: Type,
    /// The value, with `.` for decimals, or as `yyyy/MM/dd HH:mm:ss.SSS`, in every locale.
    text: String,
    /// The value is null.
    isnull: bool,
    /// The format that writes it for a comparison with a String.
    mask: String,
    length: Option<i32>,
    precision: Option<i32>,
}

impl Constant {
    fn read(&self, conventions: &Conventions) -> Result<(Field, Value<'static>)> {
        let plain = Field::new(&self.name, self.kind.or(Type::String));
        let trim = if plain.kind == Type::String { Trim::None } else { Trim::Both };
        let saved = Field { decimal: ".".into(), grouping: ",".into(), trim, ..plain.clone() };
        let is_null = self.isnull || self.text.is_empty();
        let value =
            if is_null { Value::Null } else { Parser::new(&saved, conventions)?.parse(&self.text)?.into_owned() };
        let sized = plain.with_size(self.length.unwrap_or(-1), self.precision.unwrap_or(-1));
        Ok((Field { mask: self.mask.clone(), ..sized }, value))
    }
}

impl Condition {
    /// Whether nothing has been filled in.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.left.is_empty() && self.function != Function::True
    }

    pub fn plan(&self, layout: &Layout, conventions: &Conventions) -> Result<Predicate> {
        let part = |part: &Self| Ok((part.operator, part.plan(layout, conventions)?));
        let node = if self.parts.is_empty() {
            Node::Test(Test::new(self, layout, conventions)?.into())
        } else {
            Node::List(self.parts.iter().map(part).collect::<Result<_>>()?)
        };
        Ok(Predicate { node, negated: self.negated && !self.is_empty() })
    }

    /// The fields that it tests or compares with.
    pub fn fields(&self) -> Vec<&str> {
        if self.parts.is_empty() {
            return vec![&self.left, &self.right];
        }
        self.parts.iter().flat_map(Self::fields).collect()
    }
}

/// A condition that is ready for rows of one layout.
pub struct Predicate {
    node: Node,
    negated: bool,
}

enum Node {
    Test(Box<Test>),
    List(Vec<(Operator, Predicate)>),
}

impl Predicate {
    /// Which rows meet the condition.
    pub fn evaluate(&self, batch: &Batch) -> Result<BooleanBuffer> {
        self.among(batch, &BooleanBuffer::new_set(batch.len()))
    }

    /// Only the `open` rows count, so that a test cannot fail on a row that an earlier one has settled.
    fn among(&self, batch: &Batch, open: &BooleanBuffer) -> Result<BooleanBuffer> {
        let met = match &self.node {
            Node::Test(test) => test.evaluate(batch, open)?,
            Node::List(parts) => {
                let first = parts[0].1.among(batch, open)?;
                parts[1..].iter().try_fold(first, |met, (operator, part)| part.joined(met, *operator, batch, open))?
            }
        };
        Ok(if self.negated { !&met } else { met })
    }

    fn joined(
        &self,
        met: BooleanBuffer,
        operator: Operator,
        batch: &Batch,
        open: &BooleanBuffer,
    ) -> Result<BooleanBuffer> {
        Ok(match operator {
            Operator::None => met,
            Operator::And => &met & &self.among(batch, &(open & &met))?,
            Operator::AndNot => &met & &!&self.among(batch, &(open & &met))?,
            Operator::Or => &met | &self.among(batch, &(open & &!&met))?,
            Operator::OrNot => &met | &!&self.among(batch, &(open & &!&met))?,
            Operator::Xor => &met ^ &self.among(batch, open)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use samovar_runtime::document::{Element, read_options};

    use super::*;

    fn passing(xml: &str, values: [Option<f64>; 3], conventions: &Conventions) -> Vec<usize> {
        let condition: Condition = read_options(&Element::parse(xml.as_bytes()).unwrap()).unwrap();
        let layout = Layout::from_iter([Field::new("n", Type::Number)]);
        let batch = Batch::from_rows(&layout, values.map(|value| [value.into()]));
        condition.plan(&layout, conventions).unwrap().evaluate(&batch).unwrap().set_indices().collect()
    }

    fn against(function: &str, constant: &str) -> String {
        let value = format!("<value><type>Number</type><text>{constant}</text><mask>#.#;-#.#</mask></value>");
        format!("<c><leftvalue>n</leftvalue><function>{function}</function>{value}</c>")
    }

    #[test]
    fn a_constant_means_the_same_in_every_locale() {
        for locale in ["en_US", "pt_BR", "zh_CN"] {
            let conventions = Conventions { locale: locale.into(), ..Conventions::default() };
            assert_eq!(passing(&against("&gt;", "0.0"), [-1.5, 0.0, 2.5].map(Some), &conventions), [2]);
            assert_eq!(passing(&against("=", "2.5"), [25.0, 0.0, 2.5].map(Some), &conventions), [2]);
        }
    }

    #[test]
    fn null_is_less_only_in_kettle_7() {
        let values = [None, Some(0.0), Some(2.0)];
        let [old, new] = [true, false].map(|kettle7| Conventions { kettle7, ..Conventions::default() });
        assert_eq!(passing(&against("&lt;", "1"), values, &old), [0, 1]);
        assert_eq!(passing(&against("&lt;", "1"), values, &new), [1]);
    }
}
