use jetdb::{PageReader, TableDef, TableRows, Value as Stored};
use samovar_files::{Extras, Location, Origin, Reading, RepeatField, Rows, Source, StoredConverter};
use samovar_runtime::{
    prelude::*,
    values::{DAY_MILLIS, Zone},
};

/// 1 January 1970 among Access's days.
const EPOCH_DAY: i64 = 25_569;

/// Reads a table of Microsoft Access files, `.mdb` or `.accdb`, without any driver.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AccessInput {
    #[serde(rename = ".")]
    extras: Extras,
    /// An incoming field names the files.
    #[schemars(extend("group" = Group::AddedFields))]
    filefield: bool,
    /// The field that names the files.
    #[serde(rename = "filename_Field")]
    #[schemars(extend("control" = Control::Field))]
    name_field: String,
    /// The table.
    table_name: String,
    /// The table's name is added, after the row's number.
    tablename: bool,
    /// The new field for the table's name.
    #[schemars(extend("control" = Control::Field))]
    tablename_field: String,
    /// Each file's rows are numbered from 1.
    resetrownumber: bool,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<AccessField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct AccessField {
    #[serde(rename = ".")]
    field: RepeatField,
    /// The table's column.
    attribut: String,
}

impl Declared for AccessInput {
    const ABOUT: About = About::new("AccessInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        let columns = self.fields.iter().map(|own| (&*own.attribut, &*own.field.options.name));
        self.extras.trace(self.filefield.then_some(&self.name_field), columns, flow);
        flow.creates_if(self.tablename, &self.tablename_field);
    }
}

impl ExternalStep for AccessInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        self.reading(cx).files(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let reading = self.reading(cx);
        reading.run(&files, cx, io, |source, rows| match source {
            Source::File(file) => self.read(file, &reading, rows, cx),
            Source::Text(_) => Ok(()),
        })
    }
}

impl AccessInput {
    fn reading(&self, cx: &Context) -> Reading<'_> {
        let origin = Origin::new(self.filefield, true, &self.name_field, false);
        let mut reading =
            Reading::new(&self.extras, origin, self.fields.iter().map(|own| &own.field), "AccessInput001", cx);
        reading.late_fields.extend(
            self.tablename.then(|| Field::new(cx.resolve(&self.tablename_field), Type::String).with_size(250, -1)),
        );
        reading
    }

    fn read(&self, file: &Location, reading: &Reading, rows: &mut Rows, cx: &Context) -> Result<()> {
        let mut pages =
            PageReader::open_reader(file.plain_file()?).or_explain(|| "it is no Access file that can be read")?;
        let table = table(&mut pages, &cx.resolve(&self.table_name))?;
        let column = |own: &AccessField| {
            let found = table.columns.iter().position(|column| column.name.eq_ignore_ascii_case(&own.attribut));
            found.ok_or_else(|| Error::new(format_args!("the table has no column [{}]", own.attribut)))
        };
        let columns = self.fields.iter().map(column).collect::<Result<Vec<_>>>()?;
        let zone = Zone::new(&cx.conventions().zone);
        let calculated = jetdb::calculated_column_types(&mut pages, &table);
        let mut stored = TableRows::new(&table, &calculated);
        let mut converters: Vec<_> = reading.fields.iter().map(|(field, _)| StoredConverter::new(field)).collect();
        if self.resetrownumber {
            rows.renumber(1);
        }
        while !rows.is_full()
            && let Some(row) = stored.next_row(&mut pages).map_err(Error::new)?
        {
            let values = columns
                .iter()
                .zip(&mut converters)
                .map(|(&column, converter)| converter.convert(value(&row.values[column], &zone)?, cx));
            match values.chain(self.tablename.then(|| Ok(table.name.clone().into()))).collect() {
                Ok(values) => rows.push(values)?,
                Err(error) => rows.reject(&[], Source::File(file).blame(error))?,
            }
        }
        match stored.skipped_rows() {
            0 => Ok(()),
            count => Err(Error::new(format_args!("{count} rows are damaged; compact and repair the file in Access"))),
        }
    }
}

fn table(pages: &mut PageReader, name: &str) -> Result<TableDef> {
    let catalog = jetdb::read_catalog(pages).map_err(Error::new)?;
    let found = catalog
        .iter()
        .find(|own| own.object_type == jetdb::ObjectType::Table && own.name.to_lowercase() == name.to_lowercase());
    let found = found.ok_or_else(|| Error::new(format_args!("it has no table [{name}]")))?;
    jetdb::read_table_def(pages, &found.name, found.table_page).map_err(Error::new)
}

/// With the type that Kettle gives each of Access's.
fn value(stored: &Stored, zone: &Zone) -> Result<Value<'static>> {
    let exact =
        |text: &str| text.parse().map(Value::BigNumber).map_err(|_| Error::new(format_args!("[{text}] is no number")));
    Ok(match stored {
        Stored::Null => Value::Null,
        Stored::Bool(flag) => Value::Boolean(*flag),
        Stored::Byte(number) => Value::Number((*number).into()),
        Stored::Int(number) => Value::Number((*number).into()),
        Stored::Long(number) => Value::Integer((*number).into()),
        Stored::BigInt(number) => Value::Integer(*number),
        Stored::Float(number) => exact(&number.to_string())?,
        Stored::Double(number) => Value::Number(*number),
        Stored::Money(text) | Stored::Numeric(text) => exact(text)?,
        Stored::Text(text) | Stored::Guid(text) | Stored::DateTimeExtended(text) => text.clone().into(),
        Stored::Binary(bytes) => Value::Binary(bytes.clone().into()),
        // Before 1900 the days count backwards, and the time of day still forwards.
        Stored::Timestamp(days) => {
            let time = (days.fract().abs() * DAY_MILLIS as f64).round() as i64;
            Value::Date(zone.to_instant((i64::from(*days as i32) - EPOCH_DAY) * DAY_MILLIS + time))
        }
        _ => return Err(Error::unsupported("this type of Access column")),
    })
}
