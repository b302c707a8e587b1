use samovar_databases::{Duplicates, Table, Writer, values};
use samovar_runtime::prelude::*;

use crate::bulk_mapping::{Dates, Destination, load_all};

/// Loads rows with PostgreSQL's COPY, all in one transaction. The server reads each value's text as its column's type.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PostgresqlBulkLoader {
    #[serde(rename = ".")]
    to: Destination,
    /// `TRUNCATE` empties the table when the first row arrives; `INSERT` keeps its rows.
    #[schemars(extend("inject" = "LOADACTION"))]
    load_action: String,
    /// Another database on the same server. It may hold variables.
    #[schemars(extend("inject" = "DBNAMEOVERRIDE"))]
    dbname_override: String,
}

impl Declared for PostgresqlBulkLoader {
    const ABOUT: About = About::new("PGBulkLoader", Category::BulkLoading);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .fills(&[Fill::new("mapping", &["stream_name", "field_name"])])
        .table(Destination::MAPPING);
    const NO_EFFECT: &[&str] = &["PsqlPath", "delimiter", "enclosure", "stop_on_error"];

    fn effects(&self) -> Vec<Effect> {
        vec![self.to.effect()]
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.to.trace(flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.to.connection]
    }

    fn appends_to(&self) -> Option<String> {
        (!self.load_action.eq_ignore_ascii_case("TRUNCATE")).then(|| self.to.table.clone())
    }
}

impl ExternalStep for PostgresqlBulkLoader {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.to.open(cx, &self.dbname_override)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let mut writer = Writer::new(cx, table.database(), 0, false)?.appending();
        let columns = self.to.columns();
        let dates = |format: &str, _| match format {
            "DATE" => Dates::Day,
            "DATETIME" => Dates::Whole,
            _ => Dates::Formatted,
        };
        load_all(cx, io, &self.to, &table, dates, |rows, is_first| {
            if is_first && cx.resolve(&self.load_action).eq_ignore_ascii_case("TRUNCATE") {
                writer.prepare(|| table.truncate())?;
            }
            let mut load = |some: &[usize]| table.load(&columns, &values::pick(rows, some), Duplicates::ServersRule);
            writer.write(&table, &columns, &Vec::from_iter(0..rows.len()), &mut load).map(drop)
        })?;
        writer.finish()
    }
}
