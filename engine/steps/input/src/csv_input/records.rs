//! Turning a chunk of one file's records into a batch.

use std::{collections::BTreeMap, ops::Range};

use bumpalo::Bump;
use samovar_runtime::{
    prelude::*,
    values::{Charset, ValueError},
};

use super::{CsvInput, chunks::Chunk};
use crate::delimited::{self, Dialect, ONLY_SEPARATORS, SAMPLE_RECORDS, TITLE_RECORDS};

/// This many usual rows, of 100 bytes, and their cells fit the processor's first cache.
const CACHED_ROWS: usize = 128;

pub struct Records {
    pub dialect: Dialect,
    file: String,
    /// The file in a message that goes on with a line's number.
    place: String,
    charset: Charset,
    layout: Layout,
    /// One for each listed field.
    parsers: Vec<Parser>,
    /// The field that each column goes to.
    fields: Vec<Option<usize>>,
    has_header: bool,
    adds_name: bool,
    adds_number: bool,
}

impl Records {
    pub fn new(step: &CsvInput, file: &str, charset: Charset, layout: &Layout, cx: &Context) -> Result<Self> {
        let listed = &layout[..step.fields.len()];
        Ok(Self {
            dialect: Dialect::new(&step.separator, &step.enclosure, cx)?,
            file: file.into(),
            place: format!("[{file}]"),
            charset,
            layout: layout.clone(),
            parsers: listed.iter().map(|field| Parser::new(field, cx.conventions())).collect::<Result<_, _>>()?,
            fields: (0..listed.len()).map(Some).collect(),
            has_header: step.header,
            adds_name: step.adds_name(),
            adds_number: step.adds_number(),
        })
    }

    pub fn count_lines_from(&mut self, offset: u64) {
        self.place = format!("[{}] from byte {offset} on,", self.file);
    }

    pub fn columns(&self) -> usize {
        self.fields.len()
    }

    /// Takes the order of the columns from the header, and says what is wrong with it.
    pub fn follow_header(&mut self, chunk: &Chunk, by_name: bool) -> Option<Error> {
        let record = chunk.records.first()?;
        if by_name {
            self.fields = delimited::fields_of_columns(&self.texts(chunk, record), &self.names());
        }
        self.damage(chunk).or_else(|| self.misfit(chunk, record))
    }

    fn names(&self) -> Vec<String> {
        self.layout[..self.parsers.len()].iter().map(|field| field.name.clone()).collect()
    }

    fn texts(&self, chunk: &Chunk, record: &Range<usize>) -> Vec<String> {
        self.dialect.fields(&String::from_utf8_lossy(&chunk.bytes[record.clone()]))
    }

    pub fn parse(&self, chunk: &Chunk, rows_before: usize, emit: &mut Emit) -> Result<()> {
        let rows = chunk.records.len();
        let mut builders: Vec<_> =
            self.layout[..self.parsers.len()].iter().map(|field| ColumnBuilder::new(field.kind, rows)).collect();
        let (text, is_damaged) = Charset::UTF_8.decode_checked(&chunk.bytes);
        let (text, records) = if is_damaged {
            let (text, records) = chunk.mended();
            (text.into(), records)
        } else {
            (text, chunk.records.clone())
        };
        let mut rejections = self.fill(&mut builders, &text, records);
        self.locate(chunk, &mut rejections);
        self.warn(chunk, is_damaged, rows_before, emit);
        self.warn_of_values(chunk, rows_before, emit);
        let batch = self.batch(builders, rows_before..rows_before + rows);
        emit.count_input(rows);
        emit.push_rest(&batch, batch.clone(), rejections);
        Ok(())
    }

    /// A column at a time, so that each loop parses one type; and a few rows at a time, which stay in the cache.
    fn fill(&self, builders: &mut [ColumnBuilder], text: &str, mut records: Vec<Range<usize>>) -> Vec<Rejection> {
        let (arena, mut faults) = (Bump::new(), BTreeMap::<usize, Vec<ValueError>>::new());
        let mut cells = [None; CACHED_ROWS];
        for (first_row, records) in (0..).step_by(CACHED_ROWS).zip(records.chunks_mut(CACHED_ROWS)) {
            for field in &self.fields {
                self.dialect.take_column(text, records, &arena, &mut cells);
                let Some(field) = *field else { continue };
                let (parser, builder) = (&self.parsers[field], &mut builders[field]);
                for (row, cell) in (first_row..).zip(&cells[..records.len()]) {
                    match cell.map(|text| parser.append(text, builder)) {
                        Some(Ok(())) => continue,
                        Some(Err(fault)) => faults.entry(row).or_default().push(fault),
                        None => {}
                    }
                    builder.push_null();
                }
            }
        }
        faults.into_iter().map(|(row, faults)| self.rejection(row, faults)).collect()
    }

    fn batch(&self, builders: Vec<ColumnBuilder>, numbers: Range<usize>) -> Batch {
        let rows = numbers.len();
        let finish = |mut builder: ColumnBuilder| {
            let column = builder.finish();
            if column.len() == rows { column } else { Column::nulls(column.kind(), rows) }
        };
        let name = self.adds_name.then(|| Column::repeat(Type::String, &self.file.as_str().into(), rows));
        let number = self.adds_number.then(|| Column::from_values(Type::Integer, numbers.map(|row| row as i64 + 1)));
        Batch::new(self.layout.clone(), builders.into_iter().map(finish).chain(name).chain(number).collect(), rows)
    }

    #[cold]
    fn rejection(&self, row: usize, faults: Vec<ValueError>) -> Rejection {
        let joined = |part: fn(&ValueError) -> String| faults.iter().map(part).collect::<Vec<_>>().join(", ");
        let rejection = Rejection::new(row, "CSVINPUT001", joined(ValueError::to_string));
        Rejection { errors: faults.len() as i64, ..rejection.in_field(&joined(|fault| fault.field().into())) }
    }

    /// Puts the file and line in front of each description.
    fn locate(&self, chunk: &Chunk, rejections: &mut [Rejection]) {
        let (mut position, mut line) = (0, chunk.first_line);
        for rejection in rejections {
            let start = chunk.records[rejection.row].start;
            (position, line) = (start, line + chunk.lines_in(position..start));
            rejection.description = format!("{} line {line}: {}", self.place, rejection.description);
        }
    }

    fn warn(&self, chunk: &Chunk, is_damaged: bool, rows_before: usize, emit: &mut Emit) {
        if let Some(warning) = (is_damaged || chunk.is_damaged).then(|| self.damage(chunk)).flatten() {
            emit.warn(warning);
        }
        if let Some(record) = chunk.records.last().filter(|_| chunk.is_unclosed) {
            emit.warn(self.at(
                chunk,
                record.start,
                "an enclosure is never closed, so the rest of the file is in one field",
            ));
        }
        let mut opening = chunk.records.iter().take(TITLE_RECORDS.saturating_sub(rows_before));
        if let Some(record) = opening.find(|record| self.texts(chunk, record) == self.names()) {
            emit.warn(self.at(chunk, record.start, delimited::header_as_data(self.has_header)));
        }
        let first = chunk.records.first().filter(|_| rows_before == 0 && !self.has_header);
        if let Some(warning) =
            first.filter(|record| self.texts(chunk, record).len() == 1).and_then(|record| self.misfit(chunk, record))
        {
            emit.warn(warning);
        }
    }

    fn warn_of_values(&self, chunk: &Chunk, rows_before: usize, emit: &mut Emit) {
        if let Some(record) =
            chunk.records.iter().find(|record| self.dialect.is_hollow(&chunk.bytes[(*record).clone()]))
        {
            emit.warn(self.at(chunk, record.start, ONLY_SEPARATORS));
        }
        let doubt = |record: &Range<usize>| {
            let cause = self
                .texts(chunk, record)
                .iter()
                .zip(&self.fields)
                .find_map(|(text, field)| self.parsers[(*field)?].doubt(text))?;
            Some(self.at(chunk, record.start, cause))
        };
        if let Some(warning) = chunk.records.iter().take(SAMPLE_RECORDS.saturating_sub(rows_before)).find_map(doubt) {
            emit.warn(warning);
        }
    }

    fn misfit(&self, chunk: &Chunk, record: &Range<usize>) -> Option<Error> {
        let cause = delimited::misfit(&self.texts(chunk, record), self.parsers.len(), &self.dialect.separator)?;
        Some(self.at(chunk, record.start, cause))
    }

    fn damage(&self, chunk: &Chunk) -> Option<Error> {
        let replaced = || chunk.is_damaged.then(|| memchr::memmem::find(&chunk.bytes, "\u{fffd}".as_bytes())).flatten();
        let position = std::str::from_utf8(&chunk.bytes).err().map(|error| error.valid_up_to()).or_else(replaced)?;
        Some(self.at(chunk, position, delimited::damage(self.charset)))
    }

    fn at(&self, chunk: &Chunk, position: usize, cause: impl std::fmt::Display) -> Error {
        Error::new(format_args!("{} line {}: {cause}", self.place, chunk.line_at(position)))
    }
}
