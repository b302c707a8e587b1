use samovar_databases::Database;
use samovar_runtime::{Role, prelude::*};

/// Is true if a table or view can be read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableExists {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The table. It may hold variables.
    #[schemars(extend("control" = Control::Table))]
    tablename: String,
}

impl Declared for TableExists {
    const ABOUT: About = About::new("TABLE_EXISTS", Category::Conditions).role(Role::CheckTable);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.reads(&Dataset::table(&self.connection, &self.schemaname, &self.tablename));
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl Entry for TableExists {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let table =
            Database::connect(cx, &self.connection)?.table(&cx.resolve(&self.schemaname), &cx.resolve(&self.tablename));
        table.map_or(Ok(false), |table| table.exists())
    }
}
