use std::{fs::File, sync::Arc};

use parquet::{
    basic::Compression as Codec,
    file::{
        properties::{WriterProperties, WriterVersion},
        writer::SerializedFileWriter,
    },
    schema::types::Type as Schema,
};
use samovar_files::{draft, replace_file};
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use crate::columns::{ColumnOptions, Written};

/// The rows of a group wait in memory, so a group ends at this size at the latest.
const MAX_GROUP_BYTES: usize = 64 << 20;

/// Writes rows to a Parquet file, and passes them on. The file appears only when it is whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ParquetOutput {
    /// The file's name.
    #[schemars(extend("inject" = "FILENAME", "control" = Control::FileName))]
    filename: String,
    /// The file's extension, without a dot.
    #[schemars(extend("inject" = "EXTENSION"))]
    extension: String,
    /// `_yyyyMMdd` is added to the name.
    #[schemars(extend("inject" = "INC_DATE_IN_FILENAME"))]
    date_in_filename: bool,
    /// `_HHmmss` is added.
    #[schemars(extend("inject" = "INC_TIME_IN_FILENAME"))]
    time_in_filename: bool,
    /// The date and time are added in this format instead.
    #[schemars(extend("inject" = "DATE_FORMAT"))]
    date_time_format: String,
    /// An existing file is replaced, and is no error.
    #[schemars(extend("inject" = "OVERRIDE_OUTPUT"))]
    override_output: bool,
    /// How the pages are compressed.
    #[schemars(extend("inject" = "COMPRESSION"))]
    compression: Compression,
    /// The version of the format.
    #[schemars(extend("inject" = "PARQUET_VERSION"))]
    parquet_version: Version,
    /// Repeated values are stored once.
    #[schemars(extend("inject" = "ENABLE_DICTIONARY"))]
    enable_dictionary: bool,
    /// The MiB in a group of rows, up to 64.
    #[schemars(extend("inject" = "ROW_GROUP_SIZE"))]
    row_group_size: String,
    /// The fields to write; without any, all as they arrive.
    #[serde(rename = "fields/field")]
    fields: Vec<ColumnOptions>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Compression {
    #[default]
    None,
    Snappy,
    Gzip,
    Zstd,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Version {
    #[default]
    #[serde(rename = "PARQUET_1", alias = "Parquet 1.0")]
    First,
    #[serde(rename = "PARQUET_2", alias = "Parquet 2.0")]
    Second,
}

impl Declared for ParquetOutput {
    const ABOUT: About = About::new("ParquetOutput", Category::Output);
    const FORM: Form = Form::new().icon(Icon::File).fills(&[Fill::new("fields/field", &["name"])]);
    const NO_EFFECT: &[&str] = &["dictPageSize", "dataPageSize"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.filename)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.writes_or_all(
            &Dataset::file_with_extension(&self.filename, &self.extension),
            self.fields.iter().map(ColumnOptions::column_and_field),
        );
    }
}

impl TaskStep for ParquetOutput {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let all: Vec<_> =
            input.iter().filter(|_| self.fields.is_empty()).map(|field| ColumnOptions::of(&field.name)).collect();
        let columns = self
            .fields
            .iter()
            .chain(&all)
            .map(|options| Written::new(options, input, cx))
            .collect::<Result<Vec<_>>>()?;
        Ok(Task::new(input, move |io| {
            let draft = draft(&self.name(cx)?, false, cx)?;
            samovar_files::claim(draft.target(), cx)?;
            if draft.target().facts().is_some() && !self.override_output {
                return Err(Error::new(format_args!("[{}] exists; turn on overwriting to replace it", draft.target())));
            }
            replace_file(draft.path(), |file| self.write(file, &columns, cx, io))?;
            cx.commits().to_file(draft.target(), false).write_uncounted();
            draft.deliver()
        }))
    }
}

impl ParquetOutput {
    fn name(&self, cx: &Context) -> Result<String> {
        let parts = [(self.date_in_filename, "_yyyyMMdd"), (self.time_in_filename, "_HHmmss")]
            .map(|(is_on, mask)| if is_on { mask } else { "" });
        let mask = if self.date_time_format.is_empty() { parts.concat() } else { cx.resolve(&self.date_time_format) };
        let mut name = cx.resolve(&self.filename);
        let extension = cx.resolve(&self.extension);
        if !mask.is_empty() {
            name += &cx.time_text(&mask, Timestamp::now())?;
        }
        Ok(if extension.is_empty() { name } else { format!("{name}.{extension}") })
    }

    fn properties(&self) -> WriterProperties {
        let codec = match self.compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Gzip => Codec::GZIP(Default::default()),
            Compression::Zstd => Codec::ZSTD(Default::default()),
        };
        let version = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][self.parquet_version as usize];
        WriterProperties::builder()
            .set_compression(codec)
            .set_writer_version(version)
            .set_dictionary_enabled(self.enable_dictionary)
            .build()
    }

    fn write(&self, file: &mut File, columns: &[Written], cx: &Context, io: &mut Io) -> Result<()> {
        let fields = columns.iter().map(|column| column.schema().map(Arc::new)).collect::<Result<_>>()?;
        let schema = Schema::group_type_builder("schema").with_fields(fields).build().map_err(Error::new)?;
        let mut writer =
            SerializedFileWriter::new(file, schema.into(), self.properties().into()).map_err(Error::new)?;
        let most = cx
            .resolve(&self.row_group_size)
            .parse()
            .map_or(MAX_GROUP_BYTES, |size: u16| MAX_GROUP_BYTES.min(usize::from(size.max(1)) << 20));
        let mut group = Vec::new();
        let mut bytes = 0;
        while let Some(batch) = io.read()? {
            bytes += batch.bytes();
            group.push(batch.clone());
            if bytes >= most {
                write_group(&std::mem::take(&mut group), columns, &mut writer, cx)?;
                bytes = 0;
            }
            cx.counters().output.add(batch.len());
            io.push(batch)?;
        }
        (!group.is_empty()).then(|| write_group(&group, columns, &mut writer, cx)).transpose()?;
        writer.close().map(drop).map_err(Error::new)
    }
}

fn write_group(
    batches: &[Batch],
    columns: &[Written],
    writer: &mut SerializedFileWriter<&mut File>,
    cx: &Context,
) -> Result<()> {
    let mut group = writer.next_row_group().map_err(Error::new)?;
    for column in columns {
        let Some(mut out) = group.next_column().map_err(Error::new)? else { break };
        for batch in batches.iter() {
            column.write(batch, &mut out, cx)?;
        }
        out.close().map_err(Error::new)?;
    }
    group.close().map(drop).map_err(Error::new)
}
