//! Cutting a document of any size into small ones, by dropping the elements at one path once they are read.

use std::ops::Range;

use quick_xml::{Reader, Writer, events::Event};
use samovar_runtime::{files::MAX_WHOLE_BYTES, prelude::*};

use crate::decoding::Decoded;

/// Large enough that parsing what is kept again costs little.
const PIECE_BYTES: usize = 256 << 10;

pub struct Pieces<'a> {
    reader: Reader<Decoded>,
    path: Vec<&'a str>,
    /// The names of the open elements.
    open: Vec<String>,
    /// The document so far, without the dropped elements of earlier pieces.
    text: Vec<u8>,
    dropped: Vec<Range<usize>>,
    has_ended: bool,
}

impl<'a> Pieces<'a> {
    pub fn new(text: Decoded, path: &'a str) -> Self {
        let path = path.split('/').filter(|name| !name.is_empty()).collect();
        Self {
            reader: Reader::from_reader(text),
            path,
            open: Vec::new(),
            text: Vec::new(),
            dropped: Vec::new(),
            has_ended: false,
        }
    }

    /// A whole document, and where the part of it starts that no earlier one had.
    pub fn next(&mut self) -> Result<Option<(String, usize)>> {
        if self.has_ended {
            return Ok(None);
        }
        self.drop_read();
        let start = self.text.len();
        let mut buffer = Vec::new();
        while !self.has_ended
            && (self.is_inside() || self.dropped.is_empty() || self.text.len() < 2 * start + PIECE_BYTES)
        {
            buffer.clear();
            let event = self.reader.read_event_into(&mut buffer);
            self.add(event.or_explain(|| format!("line {}", self.reader.get_ref().line))?)?;
        }
        let ends = self.open.iter().rev().filter(|_| !self.has_ended).map(|name| format!("</{name}>"));
        Ok(Some((ends.fold(String::from_utf8_lossy(&self.text).into_owned(), |text, end| text + &end), start)))
    }

    fn drop_read(&mut self) {
        let mut kept = Vec::new();
        let mut from = 0;
        for range in self.dropped.drain(..) {
            kept.extend_from_slice(self.text[from..range.start].trim_ascii_end());
            from = range.end;
        }
        kept.extend_from_slice(&self.text[from..]);
        self.text = kept;
    }

    /// Whether an element to drop is open. The path goes by names without their prefixes.
    fn is_inside(&self) -> bool {
        let local = |name: &'_ str| name.rsplit(':').next().map(str::to_owned);
        self.open.len() >= self.path.len()
            && self.path.iter().zip(&self.open).all(|(wanted, name)| wanted == name || local(wanted) == local(name))
    }

    fn add(&mut self, event: Event) -> Result<()> {
        let start = self.text.len();
        let depth = self.path.len();
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            self.open.push(AsRef::<str>::as_ref(&tag.name()).into());
            if self.open.len() == depth && self.is_inside() {
                self.dropped.push(start..start);
            }
        }
        let closes = matches!(event, Event::End(_) | Event::Empty(_));
        self.has_ended = matches!(event, Event::Eof);
        Writer::new(&mut self.text).write_event(event).map_err(Error::new)?;
        if closes && self.open.len() == depth && self.is_inside() {
            self.dropped.last_mut().into_iter().for_each(|range| range.end = self.text.len());
        }
        self.open.truncate(self.open.len().saturating_sub(closes.into()));
        if self.text.len() as u64 > MAX_WHOLE_BYTES {
            Err(Error::new("more than 1 GiB of it is not under the prune path"))
        } else {
            Ok(())
        }
    }
}
