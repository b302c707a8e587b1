use samovar_databases::Database;
use samovar_runtime::prelude::*;

use crate::shared::{extend_each, texts};

/// Adds whether a table has the column that a field names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ColumnExists {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The schema. It may hold variables.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The table. It may hold variables.
    #[schemars(extend("control" = Control::Table))]
    tablename: String,
    /// Takes each row's table from a field.
    #[serde(rename = "istablenameInfield")]
    table_in_field: bool,
    /// The field that names the table.
    #[schemars(extend("control" = Control::Field))]
    tablenamefield: String,
    /// The field that names the column.
    #[schemars(extend("control" = Control::Field))]
    columnnamefield: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
}

impl Declared for ColumnExists {
    const ABOUT: About = About::new("ColumnExists", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.table_in_field, &self.tablenamefield);
        flow.adds(&self.resultfieldname, [&self.columnnamefield]);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for ColumnExists {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.with([Field::new(cx.resolve(&self.resultfieldname), Type::Boolean)])))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let schema = cx.resolve(&self.schemaname);
        let fixed = cx.resolve(&self.tablename);
        if !self.table_in_field {
            database.table(&schema, &fixed)?;
        }
        while let Some(batch) = io.read()? {
            let tables = self.table_in_field.then(|| texts(cx, &batch, &self.tablenamefield)).transpose()?;
            let columns = texts(cx, &batch, &self.columnnamefield)?;
            extend_each(io, &batch, "ColumnExists001", |row| {
                let table = database.table(&schema, tables.as_ref().map_or(&fixed, |tables| tables.get(row.index)));
                Ok(Ok([table.map_or(Ok(false), |table| table.has_column(columns.get(row.index)))?.into()]))
            })?;
        }
        Ok(())
    }
}
