//! What the bulk loaders share: the table, and which fields go to which columns.

use samovar_databases::{Database, Table, values};
use samovar_runtime::{ColumnList, TableMapping, name_or, prelude::*, values::Zone};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Destination {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTION_NAME", "control" = Control::Connection))]
    pub connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("inject" = ["SCHEMA_NAME", "SCHEMA"], "control" = Control::Schema))]
    schema: String,
    /// The table. It may hold variables.
    #[schemars(extend("inject" = ["TABLE_NAME", "TABLE"], "control" = Control::Table))]
    pub table: String,
    /// The columns to load.
    #[serde(rename = "mapping")]
    mappings: Vec<Mapping>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Mapping {
    /// The table's column.
    #[serde(rename = "stream_name")]
    #[schemars(extend("inject" = ["FIELD_TABLE", "FIELDNAME"], "control" = Control::Column))]
    column: String,
    /// The incoming field; by default the one named as the column.
    #[serde(rename = "field_name")]
    #[schemars(extend("inject" = ["FIELD_STREAM", "STREAMNAME"], "control" = Control::Field))]
    field: String,
    /// `DATE` loads only the day of a date; `DATETIME` and `TIMESTAMP` load its time too.
    #[serde(rename = "date_mask", alias = "field_format_ok")]
    #[schemars(extend("inject" = ["FIELD_DATEMASK", "FIELD_FORMAT", "DATEMASK"], "control" = Control::Mask))]
    format: String,
}

/// How much of a date is loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Dates {
    Day,
    /// All of it, where Kettle would load only the day because no mask is chosen.
    Unstated,
    Second,
    Whole,
    /// The text that the field's own format gives.
    Formatted,
}

impl Destination {
    /// `database` replaces the one that the connection names, unless it is empty.
    pub fn open(&self, cx: &Context, database: &str) -> Result<Table> {
        if self.mappings.is_empty() {
            return Err(Error::new("no fields are listed to load"));
        }
        let mut connection = cx.connection(&self.connection)?;
        if !cx.resolve(database).trim().is_empty() {
            connection.child_or_new("database").set_text(cx.resolve(database).trim());
        }
        Database::connect_as(cx, &connection)?.table(&cx.resolve(&self.schema), &cx.resolve(&self.table))
    }

    pub fn columns(&self) -> Vec<String> {
        self.mappings.iter().map(|mapping| mapping.column.clone()).collect()
    }

    /// The values for `columns`. `dates` is given each field's format setting, in capitals, and its type.
    pub fn values(
        &self,
        cx: &Context,
        batch: &Batch,
        columns: &Layout,
        dates: fn(&str, Type) -> Dates,
    ) -> Result<Batch> {
        let mut parts = Vec::new();
        for (Mapping { column, field, format }, target) in self.mappings.iter().zip(columns.iter()) {
            let part = values::columns(batch, &[batch.layout().index(if field.is_empty() { column } else { field })?]);
            parts.push(match part.layout()[0].kind {
                kind @ (Type::Date | Type::Timestamp) => cut(cx, part, dates(&format.to_uppercase(), kind))?,
                Type::Boolean if target.kind == Type::String => as_text(cx, &part)?,
                Type::Boolean if target.kind.is_numeric() => {
                    values::single(Type::Integer, part.column(0).values().map(|flag| values::integer(&flag)))
                }
                _ => part,
            });
        }
        Ok(values::beside(&Vec::from_iter(&parts)))
    }

    pub fn effect(&self) -> Effect {
        Effect::database(&self.connection, &self.schema)
    }

    pub fn trace(&self, flow: &mut Dataflow) {
        let columns = self.mappings.iter().map(|own| (&*own.column, name_or(&own.field, &own.column)));
        flow.writes_or_all(&Dataset::table(&self.connection, &self.schema, &self.table), columns);
    }

    pub const MAPPING: TableMapping = TableMapping {
        written: ColumnList { list: "mapping", column: "stream_name", field: "field_name" },
        keys: None,
        flag: None,
    };
}

fn cut(cx: &Context, part: Batch, dates: Dates) -> Result<Batch> {
    let field = &part.layout()[0];
    let zone = Zone::new(&cx.conventions().zone);
    let day = |millis| zone.instant(&zone.civil(millis).start_of_day());
    let each = |cut: &dyn Fn(i64) -> i64| {
        let cut = part.column(0).values().map(|value| values::millis(&value).map(|millis| Value::Date(cut(millis))));
        let field = Field { is_time: field.is_time, ..Field::new(&field.name, Type::Date) };
        Batch::new([field].into_iter().collect(), vec![Column::from_values(Type::Date, cut)], part.len())
    };
    // A Timestamp that was read in place of a Date has that mask only for text files.
    let has_own_mask = !field.mask.is_empty() && (field.kind == Type::Date || field.mask != cx.conventions().date_mask);
    Ok(match dates {
        Dates::Day => each(&day),
        Dates::Unstated => each(&|millis| {
            let detail = format_args!("field [{}]", field.name);
            if day(millis) != millis && cx.accepts(&departures::CUT_TIME_OF_DAY, detail) { day(millis) } else { millis }
        }),
        Dates::Second => each(&|millis| millis - millis.rem_euclid(1000)),
        Dates::Formatted if has_own_mask => as_text(cx, &part)?,
        Dates::Formatted | Dates::Whole => part,
    })
}

fn as_text(cx: &Context, part: &Batch) -> Result<Batch> {
    let formatter = Formatter::new(&part.layout()[0], cx.conventions())?;
    Ok(values::single(Type::String, part.column(0).values().map(|value| formatter.text(&value))))
}

/// Gives `load` each batch's values for the table, and whether they are the first, and passes the batch on.
pub fn load_all(
    cx: &Context,
    io: &mut Io,
    to: &Destination,
    table: &Table,
    dates: fn(&str, Type) -> Dates,
    mut load: impl FnMut(&Batch, bool) -> Result<()>,
) -> Result<()> {
    let mut columns = None;
    while let Some(batch) = io.read()? {
        let is_first = columns.is_none();
        let columns = match &mut columns {
            Some(known) => known,
            none => none.insert(table.fields(to.columns())?),
        };
        load(&to.values(cx, &batch, columns, dates)?, is_first)?;
        cx.counters().output.add(batch.len());
        io.push(batch)?;
    }
    Ok(())
}
