use samovar_databases::{Duplicates, Table, Writer, values};
use samovar_runtime::prelude::*;

use crate::bulk_mapping::{Dates, Destination, load_all};
use crate::shared::size;

/// Loads rows with MySQL's LOAD DATA, or with long inserts where the server has that switched off.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MysqlBulkLoader {
    #[serde(rename = ".")]
    to: Destination,
    /// A row replaces the one that has its key.
    #[schemars(extend("inject" = "USE_REPLACE_CLAUSE"))]
    replace: bool,
    /// A row whose key is taken is skipped.
    #[schemars(extend("inject" = "USE_IGNORE_CLAUSE"))]
    ignore: bool,
    /// Loads by LOAD DATA LOCAL. A row that the server skips or cuts still fails the step.
    #[schemars(extend("inject" = "LOCAL_FILE"))]
    local: bool,
    /// The rows in each transaction; empty for one in all. It may hold variables.
    #[schemars(extend("inject" = "BULK_SIZE"))]
    bulk_size: String,
}

impl Declared for MysqlBulkLoader {
    const ABOUT: About = About::new("MySQLBulkLoader", Category::BulkLoading);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .spellings(&[("mapping/date_mask", "field_format_ok")])
        .controls(&[("mapping/field_format_ok", Control::Plain)])
        .fills(&[Fill::new("mapping", &["stream_name", "field_name"])])
        .table(Destination::MAPPING);
    const NO_EFFECT: &[&str] = &["fifo_file_name", "encoding", "delimiter", "enclosure", "escape_char"];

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
        (!self.replace && !self.ignore).then(|| self.to.table.clone())
    }
}

impl ExternalStep for MysqlBulkLoader {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.to.open(cx, "")
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let mut writer = Writer::new(cx, table.database(), size(cx, "the bulk size", &self.bulk_size)?, false)?;
        if self.appends_to().is_some() {
            writer = writer.appending();
        }
        let columns = self.to.columns();
        let dates = |format: &str, _| match format {
            "DATE" => Dates::Day,
            "TIMESTAMP" => Dates::Second,
            _ => Dates::Formatted,
        };
        let load = |rows: &Batch| match self {
            Self { replace: true, .. } => table.load(&columns, rows, Duplicates::Replace),
            Self { ignore: true, .. } => table.load(&columns, rows, Duplicates::Ignore),
            Self { local: true, .. } => table.load(&columns, rows, Duplicates::ServersRule),
            _ => table.insert(&columns, rows),
        };
        load_all(cx, io, &self.to, &table, dates, |rows, _| {
            writer
                .write(&table, &columns, &Vec::from_iter(0..rows.len()), &mut |some| load(&values::pick(rows, some)))
                .map(drop)
        })?;
        writer.finish()
    }
}
