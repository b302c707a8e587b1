mod chunks;
mod records;

use std::{ops::Range, sync::Arc};

use samovar_files::Location;
use samovar_operators::FieldOptions;
use samovar_runtime::{
    FileFormat, SplitUnit,
    files::{Bytes, gunzipped},
    prelude::*,
};

use self::{chunks::Chunks, records::Records};
use crate::delimited::TITLE_RECORDS;

/// Reads delimited text files, on all cores. A record may have up to 64 MiB.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CsvInput {
    /// The file, when no hop leads to the step.
    #[schemars(extend("inject" = "FILENAME", "control" = Control::File))]
    filename: String,
    /// The incoming field that names the files, when one does.
    #[schemars(extend("inject" = "FILENAME_FIELD", "control" = Control::Field))]
    filename_field: String,
    /// The field that names the files is added to the rows.
    #[schemars(extend("inject" = "INCLUDE_FILENAME"))]
    include_filename: bool,
    /// A new field for the row's number in its file.
    #[schemars(extend("inject" = "ROW_NUM_FIELD", "control" = Control::Field, "group" = Group::AddedFields))]
    rownum_field: String,
    /// What stands between fields; `$[09]` is a tab.
    #[schemars(extend("inject" = "DELIMITER"))]
    separator: String,
    /// What stands around a field that holds a separator or a line break. Inside such a field it is doubled.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    enclosure: String,
    /// The first line has names. A field reads the column with its name, or else the next one that is left.
    #[schemars(extend("inject" = "HEADER_PRESENT"))]
    header: bool,
    /// A line break ends a record only in its last field, even outside an enclosure.
    #[schemars(extend("inject" = "NEWLINE_POSSIBLE"))]
    newline_possible: bool,
    /// The character set, such as `UTF-8` or `GBK`. A byte order mark overrules it.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding))]
    encoding: String,
    /// Each copy of the step reads its own part of the files, and not all of them.
    #[schemars(extend("inject" = "PARALLEL"))]
    parallel: bool,
    /// The files are added to the result.
    #[schemars(extend("inject" = "ADD_FILENAME_RESULT"))]
    add_filename_result: bool,
    /// An empty cell counts as nothing in Calculator's A + B, and does not make the sum null.
    #[schemars(extend("inject" = "LAZY_CONVERSION"))]
    lazy_conversion: bool,
    /// The fields to read.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "FIELD_NAME", "type": "FIELD_TYPE", "format": "FIELD_FORMAT", "currency": "FIELD_CURRENCY",
        "decimal": "FIELD_DECIMAL", "group": "FIELD_GROUP", "length": "FIELD_LENGTH", "precision": "FIELD_PRECISION",
        "trim_type": "FIELD_TRIM_TYPE",
    }))]
    fields: Vec<FieldOptions>,
}

impl Declared for CsvInput {
    const ABOUT: About = About::new("CsvInput", Category::Input);
    const FORM: Form = Form::new()
        .icon(Icon::File)
        .pages(&[Page::new(
            "file",
            &[
                "filename",
                "separator",
                "enclosure",
                "encoding",
                "header",
                "fields/field/name",
                "fields/field/type",
                "fields/field/format",
                "fields/field/length",
                "fields/field/precision",
                "fields/field/trim_type",
                "fields/field/decimal",
                "fields/field/group",
            ],
        )])
        .start(&[
            ("separator", ","),
            ("enclosure", "\""),
            ("header", "Y"),
            ("encoding", "UTF-8"),
            ("buffer_size", "50000"),
        ])
        .reads(FileFormat::Delimited);
    const NO_EFFECT: &'static [&'static str] = &["buffer_size", "format"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        if !input.is_absent {
            return Distribution::Whole;
        }
        if self.adds_number() {
            return Distribution::COUNTS_ROWS;
        }
        Distribution::Split(SplitUnit::ByteRange { share: |step| step.child_or_new("parallel").set_text("Y") })
    }

    fn reads_a_share(&self) -> bool {
        self.parallel
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.filename_field]);
        flow.drops_all();
        flow.reads_columns(&Dataset::file(&self.filename), self.fields.iter().map(|field| &field.name));
        flow.creates_if(self.adds_name(), &self.filename_field);
        flow.creates([&self.rownum_field]);
    }
}

impl TaskStep for CsvInput {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        Ok(self.task(cx, false))
    }
}

/// A copy whose share starts later than this jumps there, and does not look through all the records before it.
const SCANNED_BYTES: u64 = 16 << 20;
const LINE_BREAK_AT_BORDER: &str =
    "a field has a line break where the file is cut for parallel reading; turn on the option for new lines in fields";

/// A file's name as it was given, and where it is.
type Named = (String, Location);

/// The records of a file that one copy reads.
enum Share {
    /// Those that start at these offsets.
    Bytes(Range<u64>),
    /// Each copy takes its turn, since a compressed file cannot be cut by its size.
    Turns,
}

impl CsvInput {
    pub fn task<'a>(&'a self, cx: &'a Context, is_gzip: bool) -> Task<'a> {
        self.task_in(cx, is_gzip, None)
    }

    /// With a `bucket`, the files' names are keys in it.
    pub fn task_in<'a>(&'a self, cx: &'a Context, is_gzip: bool, bucket: Option<String>) -> Task<'a> {
        let encoding = cx.resolve(&self.encoding);
        let listed = self.fields.iter().map(|options| Field {
            encoding: encoding.clone(),
            is_lazy: self.lazy_conversion,
            ..options.field()
        });
        let name = self.adds_name().then(|| Field::new(&self.filename_field, Type::String));
        let number = self.adds_number().then(|| Field::new(&self.rownum_field, Type::Integer).with_size(10, 0));
        Task::new(&Layout::default().with(listed.chain(name).chain(number)), move |io| {
            let files = self.files(bucket.as_deref(), cx, io)?;
            let shares = self.shares(&files, is_gzip, cx);
            let mut wanted =
                files.iter().zip(shares).filter(|(_, share)| !matches!(share, Share::Bytes(range) if range.is_empty()));
            wanted.try_for_each(|(file, share)| self.read(file, share, (is_gzip, bucket.is_none()), cx, io))
        })
    }

    fn adds_name(&self) -> bool {
        self.include_filename && !self.filename_field.is_empty()
    }

    fn adds_number(&self) -> bool {
        !self.rownum_field.is_empty()
    }

    fn files(&self, bucket: Option<&str>, cx: &Context, io: &mut Io) -> Result<Vec<Named>> {
        let mut names = Vec::from_iter((!cx.has_input()).then(|| cx.resolve(&self.filename)));
        while let Some(batch) = io.read()? {
            for row in batch.rows() {
                cx.text(row, &cx.resolve(&self.filename_field)).map(|name| names.push(name))?;
            }
        }
        let address =
            |name: &str| bucket.map_or(name.into(), |bucket| format!("s3://s3/{bucket}/{}", name.replace('%', "%25")));
        names.into_iter().map(|name| cx.locate_input(&address(&name)).map(|file| (name, file))).collect()
    }

    /// Parallel copies share the bytes of all files.
    fn shares(&self, files: &[Named], is_gzip: bool, cx: &Context) -> Vec<Share> {
        let (own, copies) = cx.share();
        if !self.parallel || copies == 1 {
            return files.iter().map(|_| Share::Bytes(0..u64::MAX)).collect();
        }
        if is_gzip {
            return files.iter().map(|_| Share::Turns).collect();
        }
        // A missing file gets a byte, so that one copy reports it.
        let sizes: Vec<_> = files.iter().map(|(_, file)| file.facts().map_or(1, |facts| facts.size)).collect();
        let block = (sizes.iter().sum::<u64>() + copies as u64 / 2) / copies as u64;
        let border = |copy: usize| if copy == copies { u64::MAX } else { block * copy as u64 };
        let mut before = 0;
        let share = |size: u64| {
            // Decoding can make a file longer, so the copy that has its last byte reads on to its end.
            let within = |copy| Some(border(copy).saturating_sub(before)).filter(|at| *at < size).unwrap_or(u64::MAX);
            let share = within(own)..within(own + 1);
            before += size;
            Share::Bytes(share)
        };
        sizes.into_iter().map(share).collect()
    }

    fn read(
        &self,
        (name, file): &Named,
        share: Share,
        (is_gzip, by_name): (bool, bool),
        cx: &Context,
        io: &mut Io,
    ) -> Result<()> {
        let charset = cx.charset(&self.encoding)?;
        let reading = || file.reading();
        let mut chunks =
            Chunks::new(if is_gzip { gunzipped(file.open()?) } else { file.open()? }, charset).or_explain(reading)?;
        if self.add_filename_result {
            cx.add_result_file(file.path());
        }
        let mut records = Records::new(self, name, charset, &io.output.layout(), cx)?;
        let by_name = by_name && !is_gzip;
        if self.header && Self::read_header(&mut chunks, &mut records, by_name, file, cx)? {
            cx.counters().input.add(usize::from(!matches!(share, Share::Bytes(Range { start: 1.., .. }))));
        }
        let dialect = records.columns.dialect.clone();
        let columns = if by_name { records.columns.fields.len() } else { self.fields.len() };
        let least_separators = if self.newline_possible { columns.saturating_sub(1) } else { 0 };
        if let Some(first) = chunks.next(&dialect, least_separators, 1).or_explain(reading)? {
            records.follow_first_record(&first, by_name)?;
            chunks.put_back(first);
        }
        let can_jump =
            !self.newline_possible && !is_gzip && file.is_plain() && file.remote().is_none() && chunks.is_utf8();
        let jumps_to = |border: u64| can_jump && (SCANNED_BYTES..u64::MAX).contains(&border);
        if let Share::Bytes(Range { start, .. }) = share
            && jumps_to(start)
        {
            chunks = chunks.jump(file.path(), start).or_explain(reading)?;
            records.count_lines_from(start);
        }
        let records = Arc::new(records);
        let mut rows_before = 0;
        let mut turns = (0..cx.share().1).cycle();
        while let Some(mut chunk) = chunks.next(&dialect, least_separators, cx.batch_rows()).or_explain(reading)? {
            match &share {
                Share::Bytes(range) if chunk.offset >= range.end => break,
                Share::Bytes(range) => {
                    if jumps_to(range.end) && chunk.breaks_line_after(range.end) {
                        return Err(Error::new(LINE_BREAK_AT_BORDER).context(reading()));
                    }
                    chunk.records.retain(|record| range.contains(&(chunk.offset + record.start as u64)))
                }
                Share::Turns if turns.next() != Some(cx.share().0) => continue,
                Share::Turns => {}
            }
            records.drop_empty_rows(&mut chunk);
            let records = records.clone();
            let rows = chunk.records.len();
            io.output.push_with(rows, move |emit| records.parse(&chunk, rows_before, emit))?;
            rows_before += rows;
        }
        Ok(())
    }

    /// Passes over the header and a title above it. False for an empty file.
    fn read_header(
        chunks: &mut Chunks<Bytes>,
        records: &mut Records,
        by_name: bool,
        file: &Location,
        cx: &Context,
    ) -> Result<bool> {
        let dialect = records.columns.dialect.clone();
        let Some(opening) = chunks.next(&dialect, 0, TITLE_RECORDS).or_explain(|| file.reading())? else {
            return Ok(false);
        };
        let position = records.header_in(&opening);
        chunks.put_back(opening);
        if let Some(header) = chunks.next(&dialect, 0, position + 1).or_explain(|| file.reading())? {
            records.follow_header(&header, by_name, cx)?;
        }
        Ok(true)
    }
}
