//! An XML file's bytes as UTF-8.

use std::io::{self, BufRead, Read};

use quick_xml::{Reader, events::Event};
use samovar_files::Source;
use samovar_runtime::{
    Memory,
    files::{Bytes, MAX_WHOLE_BYTES},
    prelude::*,
    values::{Charset, Decoder},
};

const BLOCK_BYTES: u64 = 64 << 10;
/// A whole document is counted against the budget in pieces of this size.
const PIECE_BYTES: u64 = 4 << 20;

/// A document's text, which knows how far it has been read.
pub struct Decoded {
    bytes: Bytes,
    decoder: Decoder,
    charset: Charset,
    /// Read and not yet decoded.
    block: Vec<u8>,
    text: String,
    position: usize,
    pub line: usize,
    pub column: usize,
}

impl Decoded {
    /// A file's byte order mark or declaration overrules `fallback`.
    pub fn new(source: &Source, fallback: Charset) -> Result<Self> {
        let (mut bytes, text): (Bytes, _) = match source {
            Source::File(file) => (file.open()?, ""),
            Source::Text(text) => (Box::new(io::empty()), text.unwrap_or_default().trim_start_matches('\u{feff}')),
        };
        let mut block = Vec::new();
        bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut block).map_err(Error::new)?;
        let (charset, mark) =
            Charset::of_mark(&block).map_or_else(|| declared(&block).map(|own| (own.unwrap_or(fallback), 0)), Ok)?;
        Ok(Self {
            bytes,
            decoder: charset.decoder(),
            charset,
            block: block.split_off(mark),
            text: text.into(),
            position: 0,
            line: 1,
            column: 1,
        })
    }

    /// The whole document, unless its text alone passes the memory budget or the limit for one piece.
    pub fn read_all(self, memory: &Memory) -> Result<String> {
        let mut pinned = memory.pinned("the text of the XML");
        let mut bytes = Vec::new();
        let mut rest = self.take(MAX_WHOLE_BYTES + 1);
        while rest.by_ref().take(PIECE_BYTES).read_to_end(&mut bytes).map_err(Error::new)? > 0 {
            pinned.resize(bytes.len())?;
        }
        if bytes.len() as u64 > MAX_WHOLE_BYTES {
            return Err(Error::new(format_args!("it has over {} MiB", MAX_WHOLE_BYTES >> 20)));
        }
        String::from_utf8(bytes).map_err(Error::new)
    }

    fn decode_more(&mut self) -> io::Result<bool> {
        self.bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.block)?;
        let block = std::mem::take(&mut self.block);
        self.text = String::new();
        self.position = 0;
        if self.decoder.decode(&block, block.is_empty(), &mut self.text) {
            let line = self.line + self.text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count();
            return Err(io::Error::other(format!(
                "line {line} has bytes that are not {}; mend the file's declaration",
                self.charset.name()
            )));
        }
        if block.is_empty() {
            self.decoder = self.charset.decoder();
        }
        Ok(!block.is_empty())
    }
}

fn declared(start: &[u8]) -> Result<Option<Charset>> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(start).read_event() else { return Ok(None) };
    let charset = declaration.encoding().and_then(|name| name.ok()).map(|name| Charset::named(&name));
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    Ok(charset.transpose().map_err(Error::new)?.filter(|charset| charset.extends_ascii()))
}

impl BufRead for Decoded {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.text.len() && self.decode_more()? {}
        Ok(&self.text.as_bytes()[self.position..])
    }

    fn consume(&mut self, count: usize) {
        for byte in &self.text.as_bytes()[self.position..][..count] {
            let starts_letter = byte & 0xc0 != 0x80;
            (self.line, self.column) =
                if *byte == b'\n' { (self.line + 1, 1) } else { (self.line, self.column + usize::from(starts_letter)) };
        }
        self.position += count;
    }
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|count| self.consume(*count))
    }
}

/// All of an XML file.
pub fn read_file(file: &samovar_files::Location, memory: &Memory) -> Result<String> {
    Decoded::new(&Source::File(file), Charset::UTF_8)?.read_all(memory).or_explain(|| file.reading())
}
