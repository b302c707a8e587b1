//! Character sets by their Java names.

mod code_page;
mod hong_kong;
mod names;
mod utf32;

use std::borrow::Cow;

use code_page::CodePage;
use encoding_rs::{BIG5, CoderResult, EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use utf32::{Utf32, Utf32Decoder};

/// A character set. Bytes that it cannot read become U+FFFD, and characters that it cannot write `?`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charset(Kind);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// ASCII or ISO-8859-1, whose bytes up to this one are their own code points. The web reads both as windows-1252.
    Direct(u8),
    /// UTF-16 that starts with a byte order mark, and is written in this order.
    Marked(&'static Encoding),
    Web(&'static Encoding),
    /// Big5 with the Hong Kong supplement.
    HongKong,
    Page(&'static CodePage),
    Utf32(Utf32),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("the encoding [{0}] is not supported; use one such as UTF-8, GBK or ISO-8859-1")]
pub struct UnknownCharset(pub String);

impl Charset {
    pub const UTF_8: Self = Self(Kind::Web(UTF_8));

    pub fn named(name: &str) -> Result<Self, UnknownCharset> {
        names::find(name).map(Self).ok_or_else(|| UnknownCharset(name.into()))
    }

    /// The character set that a byte order mark at the start of `bytes` announces, and the mark's length.
    pub fn of_mark(bytes: &[u8]) -> Option<(Self, usize)> {
        // The little-endian mark of UTF-32 starts with that of UTF-16.
        if let Some(form) = Utf32::of_mark(bytes) {
            return Some((Self(Kind::Utf32(form)), 4));
        }
        Encoding::for_bom(bytes).map(|(encoding, length)| (Self(Kind::Web(encoding)), length))
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Direct(0x7f) => "US-ASCII",
            Kind::Direct(_) => "ISO-8859-1",
            Kind::Marked(_) => "UTF-16",
            Kind::Web(encoding) => encoding.name(),
            Kind::HongKong => "Big5-HKSCS",
            Kind::Page(page) => page.name,
            Kind::Utf32(form) => form.name,
        }
    }

    /// Whether ASCII is written as itself, so that a line feed byte is always a line feed.
    pub fn extends_ascii(self) -> bool {
        match self.0 {
            Kind::Direct(_) | Kind::HongKong => true,
            Kind::Page(page) => page.extends_ascii(),
            Kind::Utf32(_) => false,
            Kind::Marked(encoding) | Kind::Web(encoding) => encoding.is_ascii_compatible(),
        }
    }

    /// The byte order mark that starts a file; empty for most character sets.
    pub fn mark(self) -> &'static [u8] {
        match self.0 {
            Kind::Marked(encoding) if encoding == UTF_16LE => &[0xff, 0xfe],
            Kind::Marked(_) => &[0xfe, 0xff],
            Kind::Utf32(form) => form.mark(),
            _ => &[],
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.decode_checked(bytes).0
    }

    /// The text, and whether any bytes could not be read.
    pub fn decode_checked(self, bytes: &[u8]) -> (Cow<'_, str>, bool) {
        match self.0 {
            Kind::Direct(0xff) => (encoding_rs::mem::decode_latin1(bytes), false),
            Kind::Direct(_) => {
                let letter = |byte: &u8| if byte.is_ascii() { char::from(*byte) } else { char::REPLACEMENT_CHARACTER };
                (bytes.iter().map(letter).collect(), !bytes.is_ascii())
            }
            Kind::Marked(encoding) => {
                let (text, _, is_damaged) = encoding.decode(bytes);
                (text, is_damaged)
            }
            Kind::Web(encoding) => encoding.decode_without_bom_handling(bytes),
            Kind::HongKong => BIG5.decode_without_bom_handling(bytes),
            Kind::Page(page) => {
                let (text, is_damaged) = page.decode(bytes);
                (text.into(), is_damaged)
            }
            Kind::Utf32(form) => {
                let mut text = String::new();
                let is_damaged = form.decoder().decode(bytes, true, &mut text);
                (text.into(), is_damaged)
            }
        }
    }

    /// For bytes that come in pieces, which may end inside a character.
    pub fn decoder(self) -> Decoder {
        Decoder(match self.0 {
            Kind::Direct(_) | Kind::Page(_) => State::Bytewise(self),
            Kind::Marked(encoding) => State::Web(encoding.new_decoder()),
            Kind::Web(encoding) => State::Web(encoding.new_decoder_without_bom_handling()),
            Kind::HongKong => State::Web(BIG5.new_decoder_without_bom_handling()),
            Kind::Utf32(form) => State::Utf32(form.decoder()),
        })
    }

    /// A whole text, with its [`Charset::mark`], as Java's `getBytes` gives it.
    pub fn encode_all(self, text: &str) -> Cow<'_, [u8]> {
        self.encode_all_checked(text).0
    }

    /// Like [`Charset::encode_all`], with whether a character had to be written as `?`.
    pub fn encode_all_checked(self, text: &str) -> (Cow<'_, [u8]>, bool) {
        if self == Self::UTF_8 || text.is_empty() {
            return (text.as_bytes().into(), false);
        }
        let mut bytes = self.mark().to_vec();
        let has_lost = self.encode(text, &mut bytes);
        (bytes.into(), has_lost)
    }

    /// Names the first character of a text that cannot be written.
    pub fn describe_lacking(self, text: &str) -> String {
        let is_lacking = |letter: &char| self.encode(letter.encode_utf8(&mut [0; 4]), &mut Vec::new());
        let letter = text.chars().find(is_lacking).unwrap_or(char::REPLACEMENT_CHARACTER);
        format!("{} has no [{letter}] (U+{:04X})", self.name(), u32::from(letter))
    }

    /// Appends a piece of text, without a mark; true when a character had to be written as `?`.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> bool {
        match self.0 {
            Kind::Direct(last) => {
                out.extend(
                    text.chars().map(|letter| u8::try_from(letter).ok().filter(|byte| *byte <= last).unwrap_or(b'?')),
                );
                return text.chars().any(|letter| letter > char::from(last));
            }
            Kind::Marked(order) | Kind::Web(order) if order == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            Kind::Marked(order) | Kind::Web(order) if order == UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Kind::Marked(encoding) | Kind::Web(encoding) => return encode_web(encoding, text, out),
            Kind::HongKong => return hong_kong::encode(text, out),
            Kind::Page(page) => return page.encode(text, out),
            Kind::Utf32(form) => form.encode(text, out),
        }
        false
    }
}

fn encode_web(encoding: &'static Encoding, mut text: &str, out: &mut Vec<u8>) -> bool {
    let mut encoder = encoding.new_encoder();
    let mut has_lost = false;
    while !text.is_empty() {
        out.reserve(text.len() + 8);
        let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(text, out, false);
        text = &text[read..];
        if let EncoderResult::Unmappable(_) = result {
            out.push(b'?');
            has_lost = true;
        }
    }
    has_lost
}

/// Reads a stream of bytes as text.
pub struct Decoder(State);

enum State {
    /// Each byte is a character, so nothing is remembered.
    Bytewise(Charset),
    Web(encoding_rs::Decoder),
    Utf32(Utf32Decoder),
}

impl Decoder {
    /// Appends the text of the next bytes; true when some could not be read.
    pub fn decode(&mut self, mut bytes: &[u8], is_last: bool, out: &mut String) -> bool {
        let state = match &mut self.0 {
            State::Web(state) => state,
            State::Utf32(state) => return state.decode(bytes, is_last, out),
            State::Bytewise(charset) => {
                let (text, is_damaged) = charset.decode_checked(bytes);
                out.push_str(&text);
                return is_damaged;
            }
        };
        let mut is_damaged = false;
        loop {
            out.reserve(bytes.len() + bytes.len() / 2 + 8);
            let (result, read, had_errors) = state.decode_to_string(bytes, out, is_last);
            bytes = &bytes[read..];
            is_damaged = is_damaged || had_errors;
            if result == CoderResult::InputEmpty {
                return is_damaged;
            }
        }
    }
}
