//! The records that an Excel 97 workbook is made of.

use samovar_runtime::prelude::*;

pub const FORMULA: u16 = 0x06;
pub const EOF: u16 = 0x0a;
pub const PROTECT: u16 = 0x12;
pub const PASSWORD: u16 = 0x13;
pub const DATE_1904: u16 = 0x22;
pub const FILE_PASS: u16 = 0x2f;
pub const FONT: u16 = 0x31;
pub const CONTINUE: u16 = 0x3c;
pub const WINDOW_1: u16 = 0x3d;
pub const CODE_PAGE: u16 = 0x42;
pub const DEFAULT_COLUMN_WIDTH: u16 = 0x55;
pub const OBJECT: u16 = 0x5d;
pub const UNCALCULATED: u16 = 0x5e;
pub const COLUMN_INFO: u16 = 0x7d;
pub const BOUND_SHEET: u16 = 0x85;
pub const MULTIPLE_RK: u16 = 0xbd;
pub const MULTIPLE_BLANK: u16 = 0xbe;
pub const RICH_STRING: u16 = 0xd6;
pub const DB_CELL: u16 = 0xd7;
pub const XF: u16 = 0xe0;
pub const MERGED_CELLS: u16 = 0xe5;
pub const DRAWING: u16 = 0xec;
pub const SST: u16 = 0xfc;
pub const LABEL_SST: u16 = 0xfd;
pub const EXT_SST: u16 = 0xff;
pub const TAB_IDS: u16 = 0x13d;
pub const DIMENSIONS: u16 = 0x200;
pub const BLANK: u16 = 0x201;
pub const NUMBER: u16 = 0x203;
pub const LABEL: u16 = 0x204;
pub const BOOLEAN: u16 = 0x205;
pub const STRING: u16 = 0x207;
pub const ROW: u16 = 0x208;
pub const INDEX: u16 = 0x20b;
pub const WINDOW_2: u16 = 0x23e;
pub const RK: u16 = 0x27e;
pub const STYLE: u16 = 0x293;
pub const FORMAT: u16 = 0x41e;
pub const BOF: u16 = 0x809;
/// A formula's shared form, its array, its table and its text result.
pub const FORMULA_PARTS: [u16; 4] = [0x4bc, 0x221, 0x236, STRING];

/// A longer record goes on in another.
const MAX_RECORD_BYTES: usize = 8224;

#[derive(Clone)]
pub struct Record {
    pub id: u16,
    pub data: Vec<u8>,
}

impl Record {
    pub fn of(id: u16, words: &[u16]) -> Self {
        Self { id, data: words.iter().flat_map(|word| word.to_le_bytes()).collect() }
    }

    pub fn with(mut self, bytes: &[u8]) -> Self {
        self.data.extend_from_slice(bytes);
        self
    }

    /// With a text in UTF-16, whose length takes this many bytes.
    pub fn with_text(self, text: &str, length_bytes: usize) -> Self {
        let units: Vec<_> = text.encode_utf16().collect();
        self.with(&units.len().to_le_bytes()[..length_bytes]).with(&[1]).with(&Self::of(0, &units).data)
    }

    /// The two bytes at an offset; 0 beyond the end.
    pub fn word(&self, at: usize) -> u16 {
        self.data.get(at..at + 2).map_or(0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
    }

    pub fn set_word(&mut self, at: usize, word: u16) {
        self.data.get_mut(at..at + 2).into_iter().for_each(|bytes| bytes.copy_from_slice(&word.to_le_bytes()));
    }

    pub fn long(&self, at: usize) -> u32 {
        u32::from(self.word(at)) | (u32::from(self.word(at + 2)) << 16)
    }

    pub fn set_long(&mut self, at: usize, long: u32) {
        self.set_word(at, long as u16);
        self.set_word(at + 2, (long >> 16) as u16);
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend([self.id, self.data.len() as u16].into_iter().flat_map(u16::to_le_bytes));
        out.extend_from_slice(&self.data);
    }
}

/// The start of the workbook's own records (5) or of a sheet's (0x10).
pub fn start(kind: u16) -> Record {
    Record::of(BOF, &[0x600, kind, 0x0dbb, 0x07cc, 0, 0, 6, 0])
}

/// The records from a start to its end, with any charts in between.
pub fn read_part(mut bytes: &[u8]) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    let mut depth = 0;
    while records.is_empty() || depth > 0 {
        let head = bytes.split_off(..4).map(|head| Record::of(0, &[]).with(head));
        let record =
            head.and_then(|head| Some(Record::of(head.word(0), &[]).with(bytes.split_off(..head.word(2).into())?)));
        let record = record.ok_or_else(|| Error::new("it is damaged, and ends too early"))?;
        depth += i32::from(record.id == BOF) - i32::from(record.id == EOF);
        records.push(record);
    }
    Ok(records)
}

/// Where the records with the shared strings are.
pub fn string_records(globals: &[Record]) -> std::ops::Range<usize> {
    let start = globals.iter().position(|record| record.id == SST).unwrap_or(0);
    start..start + 1 + globals[start + 1..].iter().take_while(|record| record.id == CONTINUE).count()
}

/// How many shared strings these records hold. Some writers put another number at their start.
pub fn count_strings(records: &[Record]) -> Option<u32> {
    let mut later = records.iter().skip(1).map(|record| &record.data[..]);
    let mut rest = records.first()?.data.get(8..)?;
    let mut count = 0;
    loop {
        while rest.is_empty() {
            let Some(next) = later.next() else { return Some(count) };
            rest = next;
        }
        let mut letters = usize::from(u16::from_le_bytes(rest.split_off(..2)?.try_into().ok()?));
        let mut flags = *rest.split_off_first()?;
        // The runs of a rich text, and its phonetic guide, follow its letters.
        let mut trailing = 0;
        if flags & 8 != 0 {
            trailing += 4 * usize::from(u16::from_le_bytes(rest.split_off(..2)?.try_into().ok()?));
        }
        if flags & 4 != 0 {
            trailing += u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) as usize;
        }
        // Letters that go on in another record say again how wide they are.
        loop {
            let width = 1 + usize::from(flags & 1);
            let here = letters.min(rest.len() / width);
            rest = &rest[here * width..];
            letters -= here;
            if letters == 0 {
                break;
            }
            rest = later.next()?;
            flags = *rest.split_off_first()?;
        }
        while trailing > rest.len() {
            trailing -= rest.len();
            rest = later.next()?;
        }
        rest = &rest[trailing..];
        count += 1;
    }
}

/// Appends texts to the last of the records that hold the shared strings.
pub fn add_strings<'a>(records: &mut Vec<Record>, texts: impl Iterator<Item = &'a str>) {
    let mut last = records.pop().unwrap_or(Record::of(CONTINUE, &[]));
    for text in texts {
        // A text's length, flag and first character stay together, and so do the halves of a character.
        if last.data.len() + 7 > MAX_RECORD_BYTES {
            records.push(std::mem::replace(&mut last, Record::of(CONTINUE, &[])));
        }
        last.data.extend((text.encode_utf16().count() as u16).to_le_bytes().into_iter().chain([1]));
        for letter in text.chars() {
            if last.data.len() + 2 * letter.len_utf16() > MAX_RECORD_BYTES {
                records.push(std::mem::replace(&mut last, Record::of(CONTINUE, &[]).with(&[1])));
            }
            last.data.extend(letter.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_le_bytes()));
        }
    }
    records.push(last);
}
