//! A file's text, a line at a time.

use std::{collections::VecDeque, io::Read};

use samovar_runtime::{
    files::Bytes,
    prelude::*,
    values::{Charset, Decoder},
};

use super::options::LineEnd;
use crate::delimited::{MAX_RECORD_BYTES, READ_BYTES};

pub struct RawLines {
    bytes: Bytes,
    decoder: Decoder,
    pub charset: Charset,
    pub ending: LineEnd,
    text: String,
    position: usize,
    is_exhausted: bool,
    /// Lines that were read, and are to come again.
    put_back: VecDeque<String>,
    /// Decoding has replaced some bytes, in the lines so far or soon after.
    pub is_damaged: bool,
    /// That of the line that was read last.
    pub number: usize,
}

impl RawLines {
    pub fn new(mut bytes: Bytes, charset: Charset, ending: LineEnd) -> Result<Self> {
        let mut start = Vec::new();
        bytes.by_ref().take(4).read_to_end(&mut start).map_err(Error::new)?;
        let (charset, mark) = Charset::of_mark(&start).unwrap_or((charset, 0));
        let mut decoder = charset.decoder();
        let mut text = String::new();
        let is_damaged = decoder.decode(&start[mark..], false, &mut text);
        let put_back = VecDeque::new();
        let mut lines = Self {
            bytes,
            decoder,
            charset,
            ending,
            text,
            position: 0,
            is_exhausted: false,
            put_back,
            is_damaged,
            number: 0,
        };
        lines.read_more()?;
        Ok(lines)
    }

    /// Whether most lines at the start of the file end with a carriage return alone.
    pub fn has_cr_line_ends(&self) -> bool {
        let bytes = self.text.as_bytes();
        let is_alone = |at: &usize| !matches!(bytes.get(at + 1), Some(b'\r' | b'\n'));
        memchr::memchr_iter(b'\r', bytes).filter(is_alone).count() > memchr::memchr_iter(b'\n', bytes).count()
    }

    /// Makes the lines that were read last come again. Line feeds stand between them.
    pub fn put_back(&mut self, lines: &str) {
        for line in lines.rsplit('\n') {
            self.put_back.push_front(line.into());
            self.number -= 1;
        }
    }

    /// Appends the next line; false at the end of the file.
    pub fn read(&mut self, out: &mut String) -> Result<bool> {
        if let Some(line) = self.put_back.pop_front() {
            out.push_str(&line);
            self.number += 1;
            return Ok(true);
        }
        loop {
            let rest = &self.text[self.position..];
            let second = if self.ending == LineEnd::Mixed { b'\n' } else { b'\r' };
            let end =
                memchr::memchr2(b'\n', second, rest.as_bytes()).filter(|end| end + 1 < rest.len() || self.is_exhausted);
            let Some(end) = end.or((self.is_exhausted && !rest.is_empty()).then_some(rest.len())) else {
                if self.is_exhausted {
                    return Ok(false);
                }
                self.read_more()?;
                continue;
            };
            self.number += 1;
            let is_pair = rest[end..].starts_with("\r\n")
                || (self.ending == LineEnd::Dos && matches!(rest.as_bytes().get(end + 1), Some(b'\r' | b'\n')));
            if self.ending == LineEnd::Dos && end < rest.len() && !is_pair {
                return Err(Error::new(format_args!(
                    "line {} does not end as in DOS; set the step's format to mixed",
                    self.number
                )));
            }
            out.push_str(rest[..end].trim_end_matches('\r'));
            self.position += (end + 1 + usize::from(is_pair)).min(rest.len());
            return Ok(true);
        }
    }

    /// Reads at least as much again as the unfinished line has, so that searching it again stays cheap.
    fn read_more(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.position));
        if self.text.len() >= MAX_RECORD_BYTES {
            let line = self.number + 1;
            let limit = MAX_RECORD_BYTES >> 20;
            return Err(Error::new(format_args!("line {line} is longer than {limit} MiB; check the step's format")));
        }
        let wanted = READ_BYTES.max(self.text.len());
        let mut block = Vec::with_capacity(wanted);
        self.is_exhausted =
            self.bytes.by_ref().take(wanted as u64).read_to_end(&mut block).map_err(Error::new)? < wanted;
        self.is_damaged |= self.decoder.decode(&block, self.is_exhausted, &mut self.text);
        Ok(())
    }
}
