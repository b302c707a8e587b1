//! The counts that both SQL script steps can add to a row.

use samovar_databases::Affected;
use samovar_runtime::prelude::*;

/// The fields that count the rows which a script touched.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CountFields {
    /// A new field for the number of rows updated.
    #[schemars(extend("inject" = "UPDATE_STATS_FIELD", "control" = Control::Field))]
    update_field: String,
    /// A new field for the number of rows inserted.
    #[schemars(extend("inject" = "INSERT_STATS_FIELD", "control" = Control::Field))]
    insert_field: String,
    /// A new field for the number of rows deleted.
    #[schemars(extend("inject" = "DELETE_STATS_FIELD", "control" = Control::Field))]
    delete_field: String,
    /// A new field for the number of rows read.
    #[schemars(extend("inject" = "READ_STATS_FIELD", "control" = Control::Field))]
    read_field: String,
}

impl CountFields {
    fn named(&self, affected: Affected) -> impl Iterator<Item = (&String, u64)> {
        let names = [&self.update_field, &self.insert_field, &self.delete_field, &self.read_field];
        let counts = [affected.updated, affected.inserted, affected.deleted, affected.read];
        names.into_iter().zip(counts).filter(|(name, _)| !name.is_empty())
    }

    pub fn added_to(&self, input: &Layout) -> Layout {
        input.with(self.named(Affected::default()).map(|(name, _)| Field::new(name, Type::Integer).with_size(10, 0)))
    }

    pub fn values<'a>(&self, affected: Affected) -> impl Iterator<Item = Value<'a>> {
        self.named(affected).map(|(_, count)| Value::Integer(count as i64))
    }

    pub fn trace(&self, flow: &mut Dataflow) {
        flow.creates(self.named(Affected::default()).map(|(name, _)| name));
    }
}
