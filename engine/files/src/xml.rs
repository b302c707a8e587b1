//! A text as an XML tree, within limits.

use quick_xml::events::Event;
use roxmltree::{Document, ParsingOptions};
use samovar_runtime::{Memory, Pinned, prelude::*};

/// Deeper documents are refused, so that the stack holds.
pub const MAX_DEPTH: usize = 200;

/// What a tree takes for each element, text and attribute, with a place in the result of a path.
const NODE_BYTES: usize = 88;

/// Counts `text` and its tree against the budget, before the tree is made.
pub fn reserve(text: &str, memory: &Memory) -> Result<Pinned> {
    let bytes = text.as_bytes();
    let mut nodes = memchr::memchr_iter(b'=', bytes).count();
    for tag in memchr::memchr_iter(b'<', bytes) {
        let opens_element = bytes.get(tag + 1) != Some(&b'/');
        let ends_text = tag > 0 && bytes[tag - 1] != b'>';
        nodes += usize::from(opens_element) + usize::from(ends_text);
    }
    let needed = text.len() + nodes * NODE_BYTES;
    let mut pinned = memory.pinned("its tree");
    pinned.grow(needed).or_explain(|| format!("the XML needs about {} MiB of memory", needed >> 20))?;
    Ok(pinned)
}

/// Only the document's own entities are expanded.
pub fn parse(text: &str) -> Result<Document<'_>> {
    if is_too_deep(text) {
        return Err(Error::new(format_args!("the XML is nested deeper than the limit of {MAX_DEPTH}")));
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).or_explain(|| "it is not well-formed XML")
}

/// The parser calls itself for each level.
fn is_too_deep(text: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut depth = 0usize;
    while depth <= MAX_DEPTH {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
    true
}
