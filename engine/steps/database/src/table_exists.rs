use samovar_databases::Database;
use samovar_runtime::prelude::*;

use crate::shared::{extend_each, texts};

/// Adds whether the table or view that a field names can be read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableExists {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The schema. It may hold variables.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The field that names the table.
    #[schemars(extend("control" = Control::Field))]
    tablenamefield: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
}

impl Declared for TableExists {
    const ABOUT: About = About::new("TableExists", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.resultfieldname, [&self.tablenamefield]);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for TableExists {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.with([Field::new(cx.resolve(&self.resultfieldname), Type::Boolean)])))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let schema = cx.resolve(&self.schemaname);
        while let Some(batch) = io.read()? {
            let names = texts(cx, &batch, &self.tablenamefield)?;
            extend_each(io, &batch, "TableExistsO01", |row| {
                let exists = database.table(&schema, names.get(row.index)).map_or(Ok(false), |table| table.exists())?;
                Ok(Ok([exists.into()]))
            })?;
        }
        Ok(())
    }
}
