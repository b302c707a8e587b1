//! The comparisons that the evaluating entries offer for numbers and dates.

use samovar_runtime::{prelude::*, values::BigDecimal};

/// `between` includes both ends, and a list has commas between its values.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    #[default]
    Equal,
    Different,
    Smaller,
    SmallEqual,
    Greater,
    GreaterEqual,
    Between,
    InList,
    NotInList,
}

/// A comparison, and what a value is compared with.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Bounds {
    /// How a number or date is compared.
    successnumbercondition: Comparison,
    /// The value or list to compare with.
    pub comparevalue: String,
    /// The lower end, for `between`.
    minvalue: String,
    /// The upper end, for `between`.
    maxvalue: String,
}

impl Bounds {
    /// Compares `value` with those that `parse` reads from the options.
    pub fn admit<T: PartialOrd>(
        &self,
        cx: &EntryContext,
        value: &T,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<bool> {
        let read = |option: &str| parse(&cx.resolve(option));
        let other = || read(&self.comparevalue);
        let is_listed = || {
            let listed =
                cx.resolve(&self.comparevalue).split(',').map(|item| parse(item.trim())).collect::<Result<Vec<_>>>();
            listed.map(|listed| listed.contains(value))
        };
        Ok(match self.successnumbercondition {
            Comparison::Equal => *value == other()?,
            Comparison::Different => *value != other()?,
            Comparison::Smaller => *value < other()?,
            Comparison::SmallEqual => *value <= other()?,
            Comparison::Greater => *value > other()?,
            Comparison::GreaterEqual => *value >= other()?,
            Comparison::Between => (read(&self.minvalue)?..=read(&self.maxvalue)?).contains(value),
            Comparison::InList => is_listed()?,
            Comparison::NotInList => !is_listed()?,
        })
    }
}

/// It is exact, since a double would take two long ids for one.
pub fn number(text: &str) -> Result<BigDecimal> {
    text.trim().parse().map_err(|_| Error::new(format_args!("[{text}] is not a number")))
}
