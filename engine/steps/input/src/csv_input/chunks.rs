//! Cutting a file into runs of whole records, which can then be parsed side by side.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    path::Path,
};

use samovar_runtime::{
    files::Bytes,
    prelude::*,
    values::{Charset, Decoder},
};

use crate::delimited::{Dialect, End, MAX_RECORD_BYTES, READ_BYTES};

/// Some records in UTF-8, which has not been checked if it is the file's own encoding.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub records: Vec<Range<usize>>,
    /// The line of the file that `bytes` start on, and their offset in it.
    pub first_line: usize,
    pub offset: u64,
    pub line_breaks: usize,
    /// The file ended inside the last record's enclosure.
    pub is_unclosed: bool,
    /// Decoding has replaced some bytes, here or soon after.
    pub is_damaged: bool,
}

impl Chunk {
    pub fn text(&self, record: &Range<usize>) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes[record.clone()])
    }

    pub fn line_at(&self, position: usize) -> usize {
        self.first_line + self.lines_in(0..position)
    }

    /// The line breaks in a range that starts outside one: line feeds, or carriage returns where there are none.
    pub fn lines_in(&self, range: Range<usize>) -> usize {
        let count = |byte| memchr::memchr_iter(byte, &self.bytes[range.clone()]).count();
        Some(count(b'\n')).filter(|feeds| *feeds > 0).unwrap_or_else(|| count(b'\r'))
    }

    /// The text with its bad bytes replaced, and where the records then are.
    pub fn mended(&self) -> (String, Vec<Range<usize>>) {
        let mut text = String::new();
        let append = |record: &Range<usize>| {
            let start = text.len();
            text += &self.text(record);
            start..text.len()
        };
        let records = self.records.iter().map(append).collect();
        (text, records)
    }

    /// Whether a record that starts before `border` goes on past a line break there, which a jump would take for its end.
    pub fn breaks_line_after(&self, border: u64) -> bool {
        let Some(border) = border.checked_sub(self.offset).map(|border| border as usize) else { return false };
        let crossing = self.records.iter().find(|record| record.start < border && border <= record.end);
        crossing.is_some_and(|record| self.bytes[border - 1..record.end].iter().any(is_line_break))
    }
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

pub struct Chunks<R> {
    source: R,
    /// The bytes of a byte order mark, which offsets do not count.
    mark: u64,
    /// None for UTF-8.
    decoder: Option<Decoder>,
    /// What has been read and not yet handed out.
    pending: Chunk,
    is_exhausted: bool,
}

impl<R: Read> Chunks<R> {
    /// A byte order mark overrules `charset`.
    pub fn new(mut source: R, charset: Charset) -> Result<Self> {
        let mut start = Vec::new();
        source.by_ref().take(4).read_to_end(&mut start).map_err(Error::new)?;
        let (charset, mark) = Charset::of_mark(&start).unwrap_or((charset, 0));
        let decoder = (charset != Charset::UTF_8).then(|| charset.decoder());
        let pending = Chunk { bytes: start.split_off(mark), first_line: 1, ..Chunk::default() };
        let mut chunks = Self { source, mark: mark as u64, decoder, pending, is_exhausted: false };
        chunks.decode_from(0);
        Ok(chunks)
    }

    pub fn is_utf8(&self) -> bool {
        self.decoder.is_none()
    }

    /// Up to `rows` records, without the blank lines between them; none at the end of the file.
    pub fn next(&mut self, dialect: &Dialect, least_separators: usize, rows: usize) -> Result<Option<Chunk>> {
        let mut position = 0;
        while self.pending.records.len() < rows && position < Batch::FULL_BYTES {
            let bytes = &self.pending.bytes;
            position += bytes[position..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            let length = match dialect.record_end(&bytes[position..], least_separators) {
                End::Break(length) => length,
                End::Beyond { .. } if !self.is_exhausted => {
                    self.read_more(position)?;
                    continue;
                }
                End::Beyond { .. } if position == bytes.len() => break,
                End::Beyond { inside_enclosure } => {
                    self.pending.is_unclosed = inside_enclosure;
                    bytes[position..].iter().rposition(|byte| !matches!(byte, b'\r' | b'\n')).map_or(0, |last| last + 1)
                }
            };
            self.pending.records.push(position..position + length);
            position += length;
        }
        let is_at_end = self.pending.records.is_empty() && self.is_exhausted && position == self.pending.bytes.len();
        Ok((!is_at_end).then(|| self.cut(position)))
    }

    fn cut(&mut self, position: usize) -> Chunk {
        let Chunk { bytes, offset, is_damaged, .. } = &self.pending;
        let mut rest = Vec::with_capacity(if self.is_exhausted { 0 } else { bytes.len() + READ_BYTES });
        rest.extend_from_slice(&bytes[position..]);
        let first_line = self.pending.line_at(position);
        let offset = offset + position as u64;
        let next = Chunk { bytes: rest, first_line, offset, is_damaged: *is_damaged, ..Chunk::default() };
        let mut chunk = std::mem::replace(&mut self.pending, next);
        chunk.bytes.truncate(position);
        chunk.line_breaks = first_line - chunk.first_line;
        chunk
    }

    /// Makes the chunk that was handed out last come again.
    pub fn put_back(&mut self, mut chunk: Chunk) {
        chunk.bytes.append(&mut self.pending.bytes);
        chunk.records.clear();
        self.pending = Chunk { is_unclosed: false, ..chunk };
    }

    /// Reads at least as much again as the unfinished record has, so that scanning it again stays cheap.
    fn read_more(&mut self, record_start: usize) -> Result<()> {
        let held = self.pending.bytes.len();
        if held - record_start >= MAX_RECORD_BYTES {
            let line = self.pending.line_at(record_start);
            let limit = MAX_RECORD_BYTES >> 20;
            return Err(Error::new(format_args!(
                "the record that starts on line {line} is longer than {limit} MiB; look for an enclosure that is not closed"
            )));
        }
        let wanted = READ_BYTES.max(held - record_start).min(MAX_RECORD_BYTES - (held - record_start));
        self.pending.bytes.reserve(wanted);
        let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending.bytes).map_err(Error::new)?;
        self.is_exhausted = read < wanted;
        self.decode_from(held);
        Ok(())
    }

    fn decode_from(&mut self, start: usize) {
        let Some(decoder) = &mut self.decoder else { return };
        let mut text = String::new();
        self.pending.is_damaged |= decoder.decode(&self.pending.bytes[start..], self.is_exhausted, &mut text);
        self.pending.bytes.truncate(start);
        self.pending.bytes.extend_from_slice(text.as_bytes());
    }
}

impl Chunks<Bytes> {
    /// Goes on with the first line of the file that starts at `offset` or after it.
    pub fn jump(self, file: &Path, offset: u64) -> io::Result<Self> {
        let mut source = BufReader::new(File::open(file)?);
        source.seek(SeekFrom::Start(self.mark + offset - 1))?;
        let skipped = source.by_ref().bytes().map_while(io::Result::ok).take_while(|byte| !is_line_break(byte)).count();
        let pending = Chunk { first_line: 1, offset: offset + skipped as u64, ..Chunk::default() };
        Ok(Self { source: Box::new(source), pending, is_exhausted: false, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(source: impl Read, encoding: &str, rows: usize) -> Result<Vec<(usize, String)>> {
        let dialect = Dialect { separator: ",".into(), enclosure: "\"".into(), enclosure_ends_field: false };
        let mut chunks = Chunks::new(source, Charset::named(encoding).unwrap())?;
        let mut records = Vec::new();
        while let Some(chunk) = chunks.next(&dialect, 0, rows)? {
            let text = |range: &Range<usize>| String::from_utf8_lossy(&chunk.bytes[range.clone()]).into_owned();
            records.extend(chunk.records.iter().map(|range| (chunk.line_at(range.start), text(range))));
        }
        Ok(records)
    }

    #[test]
    fn records_and_lines_do_not_depend_on_where_reads_and_chunks_end() {
        let expected: Vec<_> =
            (0..700).map(|row| (1 + 3 * row, format!("{row},\"甲\r\n\"\"{}\"", "乙".repeat(row)))).collect();
        let text: String = expected.iter().map(|(_, record)| record.clone() + "\r\n\r\n").collect();
        for (encoding, rows) in [("UTF-8", 1), ("GBK", 7), ("UTF-16", 100)] {
            let bytes = Charset::named(encoding).unwrap().encode_all(&text);
            assert_eq!(records(&*bytes, encoding, rows).unwrap(), expected, "{encoding}");
        }
    }

    #[test]
    fn a_byte_order_mark_is_not_part_of_the_first_field() {
        assert_eq!(records("\u{feff}1,甲".as_bytes(), "GBK", 9).unwrap(), [(1, "1,甲".into())]);
    }

    #[test]
    fn an_endless_record_is_refused_by_its_line() {
        let error = records(b"a\n\"".chain(std::io::repeat(b'x')), "UTF-8", 9).unwrap_err();
        assert!(error.message().contains("starts on line 2 is longer than 64 MiB"), "{error}");
    }
}
