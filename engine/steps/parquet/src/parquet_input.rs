use parquet::{
    column::reader::ColumnReader,
    file::{
        reader::{FileReader, RowGroupReader},
        serialized_reader::SerializedFileReader,
    },
    record::{Field as Nested, reader::RowIter},
    schema::types::Type as Schema,
};
use samovar_files::{FileList, Location, Search, StoredConverter};
use samovar_runtime::{SplitUnit, name_or, prelude::*, values::Zone};

use crate::decoding::Decoder;

const CODE: &str = "ParquetInput001";
/// The rows that are decoded at once, a column after the other.
const CHUNK_ROWS: usize = 1024;

/// Reads columns of Parquet files, or of all such files in a folder. A nested column is given as text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ParquetInput {
    #[serde(rename = ".")]
    files: FileList,
    /// The one file or folder, as Kettle 8.0 saved it.
    #[schemars(skip)]
    filename: String,
    /// Finding no file is no error.
    #[serde(rename = "ignoreEmptyFolder")]
    may_be_empty: bool,
    /// The fields to read.
    #[serde(rename = "fields/field")]
    fields: Vec<ReadColumn>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ReadColumn {
    /// The column's name in the file.
    #[schemars(extend("inject" = "FIELD_PATH"))]
    path: String,
    /// The field's name.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// The field's type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    kind: Type,
    /// The format of a conversion to or from text.
    #[schemars(extend("control" = Control::Mask))]
    format: String,
}

impl Declared for ParquetInput {
    const ABOUT: About = About::new("ParquetInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] = &["file/environment", "fields/field/parquet_type"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        if input.is_absent { Distribution::Split(SplitUnit::RowGroup) } else { Distribution::Whole }
    }

    fn trace(&self, flow: &mut Dataflow) {
        let files = if self.filename.is_empty() { self.files.dataset() } else { Dataset::file(&self.filename) };
        flow.drops_all();
        if self.fields.is_empty() {
            return flow.reads_all(&files);
        }
        flow.reads(&files);
        for field in &self.fields {
            flow.reads_column(&files, name_or(&field.path, &field.name), name_or(&field.name, &field.path));
        }
    }
}

impl ExternalStep for ParquetInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        let mut places = self.files.find(cx)?.complete()?;
        places.extend((!self.filename.is_empty()).then(|| cx.locate_input(&cx.resolve(&self.filename))).transpose()?);
        // Hadoop leaves marks and checksums beside the parts.
        let parts = Search::new("[^._].*", "")?;
        let mut files = Vec::new();
        for place in places {
            files.extend(if place.facts().is_some_and(|facts| facts.is_folder) {
                parts.find(&place, cx)?
            } else {
                vec![place]
            });
        }
        if files.is_empty() && !self.may_be_empty {
            Err(Error::new("none of the step's files is found"))
        } else {
            Ok(files)
        }
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(Some(Layout::default().with(self.fields.iter().map(ReadColumn::field))))
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        // Tasks that share the input take whole files, or the row groups of the only one.
        let is_only = files.len() == 1;
        let own = if files.len() == 1 { &files } else { cx.own_part(&files) };
        own.iter().try_for_each(|file| self.read(file, is_only, cx, io).or_explain(|| file.reading()))
    }
}

impl ParquetInput {
    fn read(&self, file: &Location, is_only: bool, cx: &Context, io: &mut Io) -> Result<()> {
        if !file.is_plain() {
            return Err(Error::unsupported("Parquet inside an archive"));
        }
        let reader = SerializedFileReader::new(file.file().map_err(Error::new)?).map_err(Error::new)?;
        let zone = Zone::new(&cx.conventions().zone);
        let schema = reader.metadata().file_metadata().schema();
        let columns = self.fields.iter().map(|own| own.find_in(schema)).collect::<Result<Vec<_>>>()?;
        let all = Vec::from_iter(0..reader.num_row_groups());
        for &index in if is_only { cx.own_part(&all) } else { &all } {
            let group = reader.get_row_group(index).map_err(Error::new)?;
            let mut cursors = Vec::new();
            for (own, column) in self.fields.iter().zip(&columns) {
                cursors.push(Cursor::new(&*group, schema, *column, own.kind, &zone)?);
            }
            self.read_group(&mut cursors, group.metadata().num_rows().try_into().unwrap_or(0), cx, io)?;
        }
        Ok(())
    }

    fn read_group(&self, cursors: &mut [Cursor], rows: usize, cx: &Context, io: &mut Io) -> Result<()> {
        let mut converters: Vec<_> = self.fields.iter().map(|own| StoredConverter::new(&own.field())).collect();
        for start in (0..rows).step_by(CHUNK_ROWS) {
            let count = CHUNK_ROWS.min(rows - start);
            let mut chunks = Vec::new();
            for (cursor, own) in cursors.iter_mut().zip(&self.fields) {
                chunks.push(cursor.read(count).or_explain(|| format!("column [{}]", own.path))?.into_iter());
            }
            for _ in 0..count {
                cx.counters().input.add(1);
                push(chunks.iter_mut().map(|chunk| chunk.next().unwrap_or_default()), &mut converters, cx, io)?;
            }
        }
        Ok(())
    }
}

fn push(
    stored: impl Iterator<Item = Value<'static>>,
    converters: &mut [StoredConverter],
    cx: &Context,
    io: &mut Io,
) -> Result<()> {
    let mut values = Vec::with_capacity(converters.len());
    let mut fault = None;
    for (value, converter) in stored.zip(converters) {
        match converter.convert(value, cx) {
            Ok(value) => values.push(value),
            Err(error) => {
                fault.get_or_insert(error);
                values.push(Value::Null);
            }
        }
    }
    match fault {
        None => io.push_row(values),
        Some(error) => {
            let row = cx.counters().input.get();
            samovar_files::reject_row(values, CODE, error.context(format_args!("row {row}")), cx, io.output)
        }
    }
}

impl ReadColumn {
    fn field(&self) -> Field {
        Field::new(if self.name.is_empty() { &self.path } else { &self.name }, self.kind.or(Type::String))
            .with_mask(&self.format)
    }

    /// The column's place among those at the top of the file's schema.
    fn find_in(&self, schema: &Schema) -> Result<usize> {
        let names: Vec<_> = schema.get_fields().iter().map(|column| column.name()).collect();
        let missing = || Error::new(format_args!("it has no column [{}], only [{}]", self.path, names.join(", ")));
        names.iter().position(|name| *name == self.path).ok_or_else(missing)
    }
}

/// The rest of one column of a row group.
enum Cursor<'a> {
    Flat(Box<ColumnReader>, Decoder<'a>),
    Nested(Box<RowIter<'a>>),
}

impl<'a> Cursor<'a> {
    fn new(
        group: &'a dyn RowGroupReader,
        schema: &Schema,
        column: usize,
        wanted: Type,
        zone: &'a Zone,
    ) -> Result<Self> {
        let leaves = group.metadata().schema_descr();
        let own = &schema.get_fields()[column];
        let is_flat = |leaf: &usize| {
            leaves.get_column_root_idx(*leaf) == column
                && own.is_primitive()
                && leaves.column(*leaf).max_rep_level() == 0
        };
        if let Some(leaf) = (0..leaves.num_columns()).find(is_flat) {
            let reader = group.get_column_reader(leaf).map_err(Error::new)?;
            return Ok(Self::Flat(reader.into(), Decoder::new(&leaves.column(leaf), wanted, zone)));
        }
        let projection = Schema::group_type_builder(schema.name()).with_fields(vec![own.clone()]).build();
        let rows = projection.and_then(|projection| group.get_row_iter(Some(projection))).map_err(Error::new)?;
        Ok(Self::Nested(rows.into()))
    }

    fn read(&mut self, count: usize) -> Result<Vec<Value<'static>>> {
        let text = |row: parquet::record::Row| match row.into_columns().pop() {
            None | Some((_, Nested::Null)) => Value::Null,
            Some((_, nested)) => nested.to_string().into(),
        };
        match self {
            Self::Flat(reader, decoder) => decoder.read(reader, count),
            Self::Nested(rows) => rows.take(count).map(|row| row.map(text).map_err(Error::new)).collect(),
        }
    }
}
