use samovar_databases::Database;
use samovar_runtime::prelude::*;

/// Fails unless a table has all the listed columns.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ColumnsExist {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The table. It may hold variables.
    #[schemars(extend("control" = Control::Table))]
    tablename: String,
    /// The columns. They may hold variables.
    #[serde(rename = "fields/field/name")]
    columns: Vec<String>,
}

impl Declared for ColumnsExist {
    const ABOUT: About = About::new("COLUMNS_EXIST", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        let table = Dataset::table(&self.connection, &self.schemaname, &self.tablename);
        flow.reads(&table);
        flow.uses_columns(&table, &self.columns);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl Entry for ColumnsExist {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let table = Database::connect(cx, &self.connection)?
            .table(&cx.resolve(&self.schemaname), &cx.resolve(&self.tablename))?;
        table.layout()?;
        let mut missing = Vec::new();
        for column in self.columns.iter().map(|column| cx.resolve(column)) {
            missing.extend((!table.has_column(&column)?).then_some(column));
        }
        outcome.lines.written = (self.columns.len() - missing.len()) as u64;
        match missing.is_empty() {
            true => Ok(true),
            false => {
                Err(Error::new(format_args!("the table {} has no column [{}]", table.name(), missing.join("], ["))))
            }
        }
    }
}
