mod cells;
mod filters;
mod lines;
mod options;
mod raw_lines;
mod rows;

use std::sync::Arc;

use samovar_files::{FaultFiles, Location};
use samovar_runtime::{
    FileFormat, Role,
    files::{Bytes, gunzipped},
    prelude::*,
};

pub use self::options::TextFileInput;
use self::{
    lines::Lines,
    options::Compression,
    rows::{RowMaker, Sequence},
};

impl Declared for TextFileInput {
    const ABOUT: About = About::new("TextFileInput", Category::Input)
        .also(&["OldTextFileInput", "HadoopFileInputPlugin"])
        .role(Role::ReadLines);
    const FORM: Form = Form::new()
        .icon(Icon::File)
        .pages(&[
            Page::new(
                "files",
                &["file", "encoding", "file/compression", "accept_filenames", "accept_field", "passing_through_fields"],
            ),
            Page::new(
                "content",
                &[
                    "file/type",
                    "separator",
                    "enclosure",
                    "escapechar",
                    "format",
                    "limit",
                    "header",
                    "nr_headerlines",
                    "footer",
                    "nr_footerlines",
                    "noempty",
                ],
            ),
            Page::new(
                "fields",
                &[
                    "fields/field/name",
                    "fields/field/type",
                    "fields/field/format",
                    "fields/field/length",
                    "fields/field/precision",
                    "fields/field/trim_type",
                    "fields/field/decimal",
                    "fields/field/group",
                ],
            ),
        ])
        .start(&[
            ("accept_stepname", ""),
            ("bad_line_files_destination_directory", ""),
            ("bad_line_files_extension", "warning"),
        ])
        .reads(FileFormat::Delimited)
        .step_tags(&["accept_stepname"]);
    const NO_EFFECT: &[&str] = &[
        "accept_stepname",
        "bad_line_files_destination_directory",
        "bad_line_files_extension",
        "file/source_configuration_name",
    ];

    fn effects(&self) -> Vec<Effect> {
        self.faults.effects()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        let counts_rows = self.rownum || self.limit > 0 || self.fields.iter().any(|field| field.repeat);
        Distribution::of_file_reader(counts_rows, input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.accept_filenames, &self.accept_field);
        if !self.passes_fields() {
            flow.drops_all();
        }
        flow.reads_columns(&self.files.dataset(), self.fields.iter().map(|field| &field.read.options.name));
        flow.creates(self.fault_fields().map(|(name, _)| name));
        flow.creates_if(self.include, &self.include_field);
        flow.creates_if(self.rownum, &self.rownum_field);
        self.facts.trace(flow);
    }
}

impl ExternalStep for TextFileInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        if self.accept_filenames {
            cx.require_input("the files' names")?;
            return Ok(Vec::new());
        }
        self.faults.accept(self.files.find(cx)?, cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        let passed = if self.passes_fields() { input.clone() } else { Layout::default() };
        let faults = self.fault_fields().map(|(name, kind)| Field::new(name, kind));
        let name = self.include.then(|| Field::new(&self.include_field, Type::String).with_size(100, -1));
        let number = self.rownum.then(|| Field::new(&self.rownum_field, Type::Integer).with_size(10, 0));
        Ok(Some(passed.with(self.own_fields()).with(faults).with(name).with(number).with(self.facts.fields(cx))))
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let mut files: Vec<_> = cx.own_part(&files).iter().map(|file| (file.clone(), Vec::new())).collect();
        if self.accept_filenames {
            samovar_files::each_name(&self.accept_field, "ERROR_CODE", cx, io, |name, row, _| {
                cx.locate_input(name.unwrap_or_default()).map(|file| files.push((file, row.to_vec())))
            })?;
        }
        let mut sequence = Sequence::default();
        for (file, row) in files {
            if sequence.is_past(self.limit) && !self.reads_past_limit(&file, cx) {
                break;
            }
            match self.read(&file, &row, &mut sequence, cx, io) {
                Err(error) if !error.is_stopped() && self.faults.error_ignored && self.skip_bad_files => {
                    self.skip(&file, row, error, cx, io)?
                }
                other => other?,
            }
        }
        Ok(())
    }
}

impl TextFileInput {
    fn passes_fields(&self) -> bool {
        self.accept_filenames && self.passing_through_fields
    }

    fn own_fields(&self) -> impl Iterator<Item = Field> {
        let lenient_dates = self.date_format_lenient.is_on();
        let locale = &self.date_format_locale;
        self.fields.iter().map(move |own| Field { lenient_dates, locale: locale.clone(), ..own.read.options.field() })
    }

    fn fault_fields(&self) -> impl Iterator<Item = (&String, Type)> {
        let all = [
            (&self.error_count_field, Type::Integer),
            (&self.error_fields_field, Type::String),
            (&self.error_text_field, Type::String),
        ];
        all.into_iter().filter(|(name, _)| self.faults.error_ignored && !name.is_empty())
    }

    fn bytes(&self, file: &Location, cx: &Context) -> Result<Bytes> {
        match if self.zipped { Compression::Zip } else { self.compression } {
            Compression::None => file.open(),
            Compression::GZip => file.open().map(gunzipped),
            Compression::Zip => {
                let (bytes, count) = file.open_first_entry()?;
                if count > 1 {
                    cx.refuse(&departures::FIRST_ZIP_ENTRY, Error::new(format_args!("[{file}] has {count} files")))?;
                }
                Ok(bytes)
            }
        }
    }

    /// Kettle's newer step takes a row from each file before it looks at the limit.
    fn reads_past_limit(&self, file: &Location, cx: &Context) -> bool {
        !self.step_type.eq_ignore_ascii_case("OldTextFileInput") && cx.accepts(&departures::INEXACT_LIMIT, file)
    }

    fn read(
        &self,
        file: &Location,
        row: &[Value<'static>],
        sequence: &mut Sequence,
        cx: &Context,
        io: &mut Io,
    ) -> Result<()> {
        cx.log().basic(format_args!("Opening file: {}", file.uri()));
        let mut lines = Lines::new(self.bytes(file, cx)?, self, file, cx)?;
        if self.add_to_result_filenames.is_on() {
            cx.add_result_file(file.path());
        }
        sequence.start_file(self.rownum_by_file);
        let mut next = lines.next(sequence.room(self.limit, cx.batch_rows()), &mut sequence.lines)?;
        let passed = if self.passes_fields() { row } else { &[] };
        let maker = Arc::new(RowMaker::new(self, &lines, file, passed, io.output.layout(), cx)?);
        let is_serial = maker.is_serial() || self.faults.lists_lines() || self.skip_bad_files;
        let mut faulty = FaultFiles::default();
        while let Some(chunk) = next {
            if is_serial {
                let (batch, faulty_lines) = maker.in_sequence(&chunk, sequence)?;
                for line in faulty_lines {
                    faulty.add(&self.faults, "", line);
                }
                io.push(batch)?;
            } else {
                let maker = maker.clone();
                let first = sequence.take_numbers(chunk.len());
                io.output
                    .push_with(chunk.len(), move |emit| maker.alone(&chunk, first).map(|batch| emit.push(batch)))?;
            }
            if sequence.is_past(self.limit) {
                break;
            }
            next = lines.next(sequence.room(self.limit, cx.batch_rows()), &mut sequence.lines)?;
        }
        cx.counters().updated.add(1);
        faulty.write(&self.faults, file, cx)
    }

    /// Sends the file's name and the cause to the error hop, if the step has fields for them.
    fn skip(&self, file: &Location, row: Vec<Value>, error: Error, cx: &Context, io: &mut Io) -> Result<()> {
        cx.note(&departures::IGNORED_ERROR, error.clone().context("the rest of a file is passed over"))?;
        let details = [(&self.file_error_field, file.to_string()), (&self.file_error_message_field, error.to_string())];
        let (fields, texts): (Vec<_>, Vec<_>) = (details.into_iter().filter(|(name, _)| !name.is_empty()))
            .map(|(name, text)| (Field::new(cx.resolve(name), Type::String), Value::from(text)))
            .unzip();
        if !cx.has_error_hop() || fields.is_empty() {
            return Ok(());
        }
        let layout = if row.is_empty() { Layout::default() } else { io.input_layout().clone() };
        let rejected = Batch::from_rows(&layout.with(fields), [row.into_iter().chain(texts)]);
        io.reject(&rejected, vec![Rejection::new(0, "ERROR_CODE", file)])
    }
}
