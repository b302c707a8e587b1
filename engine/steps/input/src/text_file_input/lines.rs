//! The lines of one file that hold rows: without headers, footers and filtered lines, and with wrapped ones joined.

use std::{
    collections::VecDeque,
    fmt::{self, Display},
    ops::Range,
};

use samovar_files::Location;
use samovar_runtime::{
    files::Bytes,
    prelude::{
        departures::{CR_LINE_ENDS, DROPPED_CARRIAGE_RETURN, EMPTY_ROW, LINE_BREAK_IN_ENCLOSURE, UNCLOSED_ENCLOSURE},
        *,
    },
    values::Charset,
};

use super::{
    cells::Cells,
    filters::{Filter, Verdict, judge},
    options::{LineEnd, TextFileInput},
    raw_lines::RawLines,
};
use crate::delimited::{Columns, MAX_RECORD_BYTES, TITLE_RECORDS};

/// Some lines, each with its number in the file.
#[derive(Default)]
pub struct Chunk {
    text: String,
    lines: Vec<(Range<usize>, usize)>,
    /// Decoding has replaced some bytes, here or nearby.
    pub is_damaged: bool,
}

impl Chunk {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, usize)> {
        self.lines.iter().map(|(range, number)| (&self.text[range.clone()], *number))
    }
}

pub struct Lines<'a> {
    step: &'a TextFileInput,
    cx: &'a Context,
    file: &'a Location,
    raw: RawLines,
    pub cells: Cells,
    /// Of a delimited file. They are settled once the first row has been read.
    pub columns: Option<Columns>,
    filters: Vec<Filter>,
    /// The lines to pass over before the next row.
    heading: usize,
    /// Lines that have been read ahead, in search of the header or the footer.
    held: VecDeque<(String, usize)>,
    rows: usize,
    has_given_row: bool,
    has_ended: bool,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: Bytes, step: &'a TextFileInput, file: &'a Location, cx: &'a Context) -> Result<Self> {
        let cells = Cells::new(step, cx)?;
        let columns = match &cells {
            Cells::Delimited { dialect, .. } => {
                Some(Columns::new(dialect.clone(), &Vec::from_iter(step.own_fields()), cx))
            }
            Cells::Fixed { .. } => None,
        };
        let mut raw = RawLines::new(bytes, cx.charset(&step.encoding)?, step.format).or_explain(|| file.reading())?;
        if raw.ending == LineEnd::Mixed
            && raw.has_cr_line_ends()
            && !cx.accepts(&CR_LINE_ENDS, format_args!("[{file}]"))
        {
            raw.ending = LineEnd::Unix;
        }
        for _ in 0..count(step.layout_paged, step.nr_lines_doc_header) {
            raw.read(&mut String::new()).or_explain(|| file.reading())?;
        }
        let filters = step
            .filters
            .iter()
            .chain(step.filter.then_some(&step.old_filter))
            .map(|filter| filter.resolved(cx))
            .collect();
        let heading = count(step.header, step.nr_headerlines).max(step.header.into());
        Ok(Self {
            step,
            cx,
            file,
            raw,
            cells,
            columns,
            filters,
            heading,
            held: VecDeque::new(),
            rows: 0,
            has_given_row: false,
            has_ended: false,
        })
    }

    pub fn charset(&self) -> Charset {
        self.raw.charset
    }

    /// The lines of the next rows: at least one, and no more than bring `counted`, which counts headers too, up by `room`.
    pub fn next(&mut self, room: usize, counted: &mut usize) -> Result<Option<Chunk>> {
        let mut chunk = Chunk::default();
        let before = *counted;
        while chunk.lines.is_empty() || (*counted - before < room && chunk.text.len() < Batch::FULL_BYTES) {
            let start = chunk.text.len();
            let Some(number) = self.line(&mut chunk.text)? else { break };
            *counted += 1;
            if self.heading > 0 {
                self.heading -= 1;
                let line = chunk.text.split_off(start);
                if self.heading == 0 && self.rows == 0 {
                    self.follow_header(line, number)?;
                }
                continue;
            }
            self.complete_row(&mut chunk.text)?;
            let line = &chunk.text[start..];
            if self.step.noempty && self.cells.is_hollow(line) && !self.cx.accepts(&EMPTY_ROW, place(self.file, number))
            {
                chunk.text.truncate(start);
                self.cx.stop().check()?;
                continue;
            }
            if let Some(columns) = self.columns.as_mut().filter(|_| !self.has_given_row) {
                columns.follow_first_record(line, false, place(self.file, number))?;
            }
            self.has_given_row = true;
            chunk.lines.push((start..chunk.text.len(), number));
        }
        self.cx.counters().input.add(*counted - before);
        chunk.is_damaged = self.raw.is_damaged;
        Ok(Some(chunk).filter(|chunk| !chunk.lines.is_empty()))
    }

    /// `line` is where the step expects the header. If it is a title, the header is among the next lines.
    fn follow_header(&mut self, line: String, number: usize) -> Result<()> {
        let Some(mut columns) = self.columns.take() else { return Ok(()) };
        // Filters would take the header for data, and pages have a header of their own shape.
        if self.filters.is_empty() && !self.step.layout_paged {
            self.hold(TITLE_RECORDS)?;
        }
        self.held.push_front((line, number));
        let opening: Vec<&str> = self.held.iter().take(TITLE_RECORDS).map(|(line, _)| line.as_str()).collect();
        let position = columns.header_among(&opening, format_args!("[{}]", self.file));
        if let Some((header, number)) = self.held.drain(..=position).next_back() {
            columns.follow_header(&header, false, place(self.file, number), self.cx)?;
        }
        self.columns = Some(columns);
        Ok(())
    }

    fn complete_row(&mut self, text: &mut String) -> Result<()> {
        let step = self.step;
        (0..count(step.line_wrapped, step.nr_wraps)).try_for_each(|_| self.line(text).map(drop))?;
        self.rows += 1;
        if step.layout_paged && self.rows.is_multiple_of(step.nr_lines_per_page.unwrap_or(1)) {
            self.heading = count(step.footer, step.nr_footerlines) + count(step.header, step.nr_headerlines);
        }
        Ok(())
    }

    /// Appends the next line that is not in the file's footer, and gives its number.
    fn line(&mut self, out: &mut String) -> Result<Option<usize>> {
        let footer = count(self.step.footer && !self.step.layout_paged, self.step.nr_footerlines);
        if footer == 0 && self.held.is_empty() {
            return self.kept_line(out);
        }
        self.hold(footer + 1)?;
        if self.held.len() <= footer {
            return Ok(None);
        }
        Ok(self.held.pop_front().inspect(|(line, _)| out.push_str(line)).map(|(_, number)| number))
    }

    /// Reads ahead until so many lines are held, or the file ends.
    fn hold(&mut self, lines: usize) -> Result<()> {
        while self.held.len() < lines {
            let mut line = String::new();
            let Some(number) = self.kept_line(&mut line)? else { break };
            self.held.push_back((line, number));
        }
        Ok(())
    }

    fn kept_line(&mut self, out: &mut String) -> Result<Option<usize>> {
        let start = out.len();
        while let Some(number) = self.whole_line(out)? {
            let is_header = self.rows == 0 && self.held.len() < self.heading;
            match judge(if is_header { &[] } else { &self.filters }, &out[start..]) {
                Verdict::Keep if !self.step.noempty || out.len() > start => return Ok(Some(number)),
                Verdict::End => self.has_ended = true,
                _ => self.cx.stop().check()?,
            }
            out.truncate(start);
        }
        Ok(None)
    }

    fn whole_line(&mut self, out: &mut String) -> Result<Option<usize>> {
        let start = out.len();
        let number = self.raw.number + 1;
        if self.has_ended || !self.raw.read(out).or_explain(|| self.file.reading())? {
            return Ok(None);
        }
        let place = place(self.file, number);
        if self.cells.is_open(&out[start..])
            && (self.step.enclosure_breaks || !self.cx.accepts(&LINE_BREAK_IN_ENCLOSURE, &place))
        {
            let first_end = out.len();
            if !self.join_enclosed_lines(start, out)? {
                self.cx.refuse(&UNCLOSED_ENCLOSURE, Error::new(&place))?;
                if let Some(others) = out.split_off(first_end).strip_prefix('\n') {
                    self.raw.put_back(others);
                }
            }
        }
        if out[start..].contains('\r') {
            let line = out.split_off(start);
            out.extend(line.split('\r'));
            self.cx.note(&DROPPED_CARRIAGE_RETURN, Error::new("its carriage returns are dropped").context(&place))?;
        }
        Ok(Some(number))
    }

    /// Appends lines until the enclosure that is open after `start` is closed. False if it never is, or not rightly.
    fn join_enclosed_lines(&mut self, start: usize, out: &mut String) -> Result<bool> {
        while out.len() - start <= MAX_RECORD_BYTES {
            out.push('\n');
            let joint = out.len();
            if !self.raw.read(out).or_explain(|| self.file.reading())? {
                out.pop();
                break;
            }
            if self.cells.has_enclosure(&out[joint..]) && !self.cells.is_open(&out[start..]) {
                return Ok(!self.cells.has_stray_enclosure(&out[start..]));
            }
        }
        Ok(false)
    }
}

fn place(file: &Location, line: usize) -> impl Display {
    fmt::from_fn(move |out| write!(out, "[{file}] line {line}"))
}

/// A number of lines that counts only with its switch.
fn count(is_on: bool, lines: Option<usize>) -> usize {
    if is_on { lines.unwrap_or(1) } else { 0 }
}
