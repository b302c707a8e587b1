//! The conditions by which a step finds a table's rows, as Kettle's files state them.

use samovar_databases::{Condition, Key, Keys};
use samovar_runtime::prelude::*;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KeyOption {
    /// The table's column.
    #[schemars(extend("inject" = ["KEY_LOOKUP", "TABLE_FIELD"], "control" = Control::Column))]
    field: String,
    /// How the column is compared with the field.
    #[schemars(extend("inject" = ["KEY_CONDITION", "COMPARATOR"]))]
    condition: Condition,
    /// The incoming field.
    #[schemars(extend("inject" = ["KEY_STREAM", "STREAM_FIELD1"], "control" = Control::Field))]
    name: String,
    /// The incoming field with the upper end of BETWEEN.
    #[schemars(extend("inject" = ["KEY_STREAM2", "STREAM_FIELD2"], "control" = Control::Field))]
    name2: String,
}

impl KeyOption {
    /// The incoming fields that the condition takes.
    fn fields(&self) -> Vec<&String> {
        match self.condition {
            Condition::IsNull | Condition::IsNotNull => Vec::new(),
            Condition::Between => vec![&self.name, &self.name2],
            _ => vec![&self.name],
        }
    }

    pub fn trace(&self, table: &Dataset, flow: &mut Dataflow) {
        flow.uses_columns(table, [&self.field]);
        flow.uses(self.fields());
    }
}

/// Finds the conditions' fields in the input.
pub fn keys(options: &[KeyOption], input: &Layout) -> Result<Keys> {
    let key = |option: &KeyOption| {
        let fields = input.indexes(option.fields())?;
        Ok(Key { column: option.field.clone(), condition: option.condition, fields })
    };
    options.iter().map(key).collect::<Result<_>>().map(Keys)
}
