//! Excel 97 workbooks (.xls): a compound file with one stream of records.

mod compound;
mod long_results;
mod records;
mod sheet;

use std::{collections::HashMap, fs::File, io::Write};

use samovar_runtime::prelude::*;

pub use self::long_results::LongResult;
use self::{compound::Compound, long_results::long_results, records::*, sheet::Sheet};
use crate::{
    book::{Book, Cell, Columns, Content, Grid, Line, Trimmings},
    looks::{Font, Look},
    stored::Epoch,
};

const STREAM: &str = "/Workbook";
/// The stream of Excel 5 and 95, which some files have beside the other.
const OLD_STREAM: &str = "/Book";
/// The styles before it are Excel's own.
const PLAIN_STYLE: u32 = 15;
/// The formats before it are Excel's own.
const FIRST_FORMAT: u16 = 164;
/// Excel pads a shorter stream, so that it is not kept among the small ones.
const LEAST_STREAM_BYTES: usize = 4096;

pub struct Xls {
    /// The other streams of the file that it came from, such as macros.
    container: Compound,
    /// With one record for the place of the list of sheets.
    globals: Vec<Record>,
    sheets: Vec<Sheet>,
    /// The new shared strings, each with its place among them.
    strings: HashMap<String, u32>,
    old_strings: u32,
    table: Vec<u8>,
}

/// Takes the workbook out of its file. One that is there in two versions loses the older, which no edit would reach.
fn take_stream(container: &mut Compound) -> Result<Vec<u8>> {
    let has_password = || Error::new("it has a password; save it without one");
    let older = container.take(OLD_STREAM);
    let Some(stream) = container.take(STREAM).or(older) else {
        let is_encrypted = container.take("/EncryptedPackage").is_some();
        return Err(if is_encrypted { has_password() } else { Error::new("it is an Office file, but not a workbook") });
    };
    if read_part(&stream)?.iter().any(|record| record.id == FILE_PASS) { Err(has_password()) } else { Ok(stream) }
}

/// The workbook of a file, in a container that keeps to the format's rules, and the texts that must be read apart.
pub fn repacked(file: &[u8]) -> Result<(Vec<u8>, Vec<LongResult>)> {
    let stream = take_stream(&mut Compound::read(file)?)?;
    let repacked = Compound::default().write_with(STREAM, &stream).map_err(Error::new)?;
    Ok((repacked, long_results(&stream)))
}

/// Leaves out the records with offsets or counts that an edit makes untrue. Readers do without them.
fn without_indexes(mut records: Vec<Record>) -> Vec<Record> {
    let mut is_kept = true;
    records.retain(|record| {
        if record.id != CONTINUE {
            is_kept = ![INDEX, DB_CELL, EXT_SST, TAB_IDS].contains(&record.id);
        }
        is_kept
    });
    records
}

impl Xls {
    pub fn blank(sheet_name: &str) -> Self {
        let style = |flags| Record::of(XF, &[0, 0, flags, 0x20, 0, 0, 0, 0, 0, 0x20c0]);
        let mut globals = vec![start(5), Record::of(CODE_PAGE, &[1200])];
        globals
            .extend([Record::of(WINDOW_1, &[0, 0, 0x4000, 0x2000, 0x38, 0, 0, 1, 600]), Record::of(DATE_1904, &[0])]);
        globals.extend(
            std::iter::repeat_n(font(&Font::PLAIN), 4).chain(std::iter::repeat_n(style(0xfff5), PLAIN_STYLE as usize)),
        );
        globals.extend([
            style(1),
            Record::of(STYLE, &[0x8000, 0xff00]),
            Record::of(BOUND_SHEET, &[]),
            Record::of(SST, &[0; 4]),
            Record::of(EOF, &[]),
        ]);
        let mut sheet = Sheet::blank();
        sheet.rename(sheet_name);
        sheet.set_active(true);
        Self {
            container: Compound::default(),
            globals,
            sheets: vec![sheet],
            strings: HashMap::new(),
            old_strings: 0,
            table: Vec::new(),
        }
    }

    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let mut container = Compound::read(&bytes)?;
        let stream = take_stream(&mut container)?;
        let mut globals = without_indexes(read_part(&stream)?);
        if globals[0].word(0) != 0x600 {
            return Err(Error::new("it is older than Excel 97; save it in a newer format"));
        }
        let sheet = |entry: &Record| {
            let records = read_part(stream.get(entry.long(0) as usize..).unwrap_or_default())?;
            Ok(Sheet::new(entry.clone(), without_indexes(records)))
        };
        let sheets = globals.iter().filter(|record| record.id == BOUND_SHEET).map(sheet).collect::<Result<Vec<_>>>()?;
        globals.dedup_by(|one, other| (one.id, other.id) == (BOUND_SHEET, BOUND_SHEET));
        if !globals.iter().any(|record| record.id == SST) {
            globals.insert(globals.len() - 1, Record::of(SST, &[0; 4]));
        }
        let old_strings =
            count_strings(&globals[string_records(&globals)]).ok_or_else(|| Error::new("its texts are damaged"))?;
        let book = Self { container, globals, sheets, strings: HashMap::new(), old_strings, table: Vec::new() };
        if book.sheets.is_empty() { Err(Error::new("it has no sheet")) } else { Ok(book) }
    }

    fn all(&self, id: u16) -> impl Iterator<Item = &Record> {
        self.globals.iter().filter(move |record| record.id == id)
    }

    /// Adds a record after the last with one of these ids, and gives its place among its kind. One that is there is
    /// used again, so that appending each night does not use up what Excel allows.
    fn add(&mut self, record: Record, after: &[u16]) -> u16 {
        if let Some(place) = self.all(record.id).position(|other| other.data == record.data) {
            return place as u16;
        }
        let count = self.all(record.id).count() as u16;
        let place = self.globals.iter().rposition(|other| after.contains(&other.id)).unwrap_or(0);
        self.globals.insert(place + 1, record);
        count
    }

    fn add_cell(&mut self, [row, column]: [u16; 2], Cell { style, content }: Cell) -> Result<()> {
        let record = |id| Record::of(id, &[row, column, style as u16]);
        let record = match content {
            Content::Blank => record(BLANK),
            Content::Number(number) => record(NUMBER).with(&number.to_le_bytes()),
            Content::Truth(truth) => record(BOOLEAN).with(&[truth.into(), 0]),
            Content::Text(text) => {
                let next = self.strings.len() as u32;
                record(LABEL_SST).with(&(self.old_strings + *self.strings.entry(text).or_insert(next)).to_le_bytes())
            }
            Content::Formula(_) => return Err(Error::unsupported("writing formulas to .xls files; write .xlsx")),
            Content::Kept(mut bytes) => {
                bytes[4..10].copy_from_slice(&record(0).data);
                self.table.extend(bytes);
                return Ok(());
            }
        };
        record.write(&mut self.table);
        Ok(())
    }

    fn share_strings(&mut self) {
        let range = string_records(&self.globals);
        let mut records = self.globals[range.clone()].to_vec();
        let mut texts: Vec<_> = self.strings.iter().collect();
        texts.sort_by_key(|(_, place)| **place);
        add_strings(&mut records, texts.iter().map(|(text, _)| text.as_str()));
        let uses = records[0].long(0).saturating_add(texts.len() as u32);
        records[0].set_long(0, uses);
        records[0].set_long(4, self.old_strings + texts.len() as u32);
        self.globals.splice(range, records);
    }

    /// The workbook's own records, for sheets that start at these offsets.
    fn head(&self, offsets: impl Fn(usize) -> usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        for record in &self.globals {
            if record.id != BOUND_SHEET {
                record.write(&mut bytes);
                continue;
            }
            for (place, mut entry) in self.sheets.iter().map(|sheet| sheet.entry.clone()).enumerate() {
                entry.set_long(0, offsets(place) as u32);
                entry.write(&mut bytes);
            }
        }
        bytes
    }
}

fn font(Font { name, points, is_bold, is_italic, underline, colour }: &Font) -> Record {
    let words = [
        points * 20,
        u16::from(*is_italic) << 1,
        colour.map_or(0x7fff, u16::from),
        if *is_bold { 700 } else { 400 },
        0,
    ];
    Record::of(FONT, &words).with(&[*underline, 0, 0, 0]).with_text(name, 1)
}

impl Book for Xls {
    fn limits(&self) -> (u32, u32) {
        (1 << 16, 256)
    }

    fn plain_style(&self) -> u32 {
        PLAIN_STYLE
    }

    fn epoch(&self) -> Epoch {
        Epoch::new(self.all(DATE_1904).next().is_some_and(|record| record.word(0) == 1))
    }

    fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(Sheet::name).collect()
    }

    fn renew(&mut self, sheet: usize, name: &str, template: Option<usize>) -> Result<()> {
        let mut new = template.map_or_else(Sheet::blank, |template| self.sheets[template].without_drawings());
        new.rename(name);
        new.set_active(self.all(WINDOW_1).next().is_some_and(|window| usize::from(window.word(10)) == sheet));
        self.sheets.splice(sheet..self.sheets.len().min(sheet + 1), [new]);
        Ok(())
    }

    fn rename(&mut self, sheet: usize, name: &str) -> Result<()> {
        self.sheets[sheet].rename(name);
        Ok(())
    }

    fn hide(&mut self, sheet: usize) -> Result<()> {
        self.sheets[sheet].entry.set_word(4, 1);
        Ok(())
    }

    fn activate(&mut self, sheet: usize) -> Result<()> {
        self.globals
            .iter_mut()
            .filter(|record| record.id == WINDOW_1)
            .for_each(|window| window.set_word(10, sheet as u16));
        self.sheets.iter_mut().enumerate().for_each(|(place, other)| other.set_active(place == sheet));
        Ok(())
    }

    fn grid(&self, sheet: usize) -> Result<(Grid, Vec<Columns>)> {
        if !self.sheets[sheet].has_cells() {
            return Err(Error::new(format_args!("the sheet [{}] is a chart or a macro", self.sheets[sheet].name())));
        }
        Ok((self.sheets[sheet].grid(), self.sheets[sheet].columns()))
    }

    fn style(&mut self, base: u32, look: &Look) -> Result<u32> {
        let mut style = self
            .all(XF)
            .nth(base as usize)
            .cloned()
            .ok_or_else(|| Error::new("a cell has a style that does not exist"))?;
        if let Some(own) = &look.font {
            // No font has the number 4.
            let place = self.add(font(own), &[FONT]);
            style.set_word(0, place + u16::from(place >= 4));
        }
        if let Some(format) = &look.format {
            let text = Record::of(0, &[]).with_text(&format.chars().take(255).collect::<String>(), 2).data;
            let known =
                self.all(FORMAT).find(|record| record.data.get(2..) == Some(&text)).map(|record| record.word(0));
            let number = known.unwrap_or(
                self.all(FORMAT).map(|record| record.word(0).saturating_add(1)).fold(FIRST_FORMAT, u16::max),
            );
            self.add(Record::of(FORMAT, &[number]).with(&text), &[FONT, FORMAT]);
            style.set_word(2, number);
        }
        if let Some((alignment, rotation)) = look.placing {
            style.set_word(6, u16::from_le_bytes([0x20 | alignment, rotation]));
        }
        if let Some(colour) = look.fill {
            style.set_word(16, (style.word(16) & 0x03ff) | 0x0400);
            style.set_word(18, 0x2080 | u16::from(colour));
        }
        style.set_word(8, style.word(8) | 0xfc00);
        Ok(self.add(style, &[XF]).into())
    }

    fn shift(&mut self, sheet: usize, _: &mut Grid, from: u32, by: u32) -> Result<()> {
        let records = &mut self.sheets[sheet].records;
        if records.iter().any(|record| record.id == FORMULA) {
            return Err(Error::unsupported("moving rows down in an .xls sheet with formulas; use .xlsx"));
        }
        for merged in records.iter_mut().filter(|record| record.id == MERGED_CELLS) {
            let rows: Vec<_> = (2..merged.data.len())
                .step_by(8)
                .flat_map(|at| [at, at + 2])
                .filter(|at| u32::from(merged.word(*at)) >= from)
                .collect();
            rows.into_iter().for_each(|at| merged.set_word(at, merged.word(at).saturating_add(by as u16)));
        }
        Ok(())
    }

    fn is_constant(&self, kept: &[u8]) -> bool {
        ![BLANK, FORMULA].iter().any(|id| kept.starts_with(&id.to_le_bytes()))
    }

    /// A formula in this format must have a result. Each sheet with formulas is marked to be worked out instead.
    fn forget_results(&mut self) -> Result<()> {
        Ok(())
    }

    fn add_line(&mut self, number: u32, Line { kept, height, cells }: Line) -> Result<()> {
        let [first, end] = [cells.keys().next().copied(), cells.keys().next_back().map(|last| last + 1)]
            .map(|column| column.unwrap_or(0) as u16);
        let usual = Record::of(
            0,
            &[height.unwrap_or(255), 0, 0, if height.is_some() { 0x140 } else { 0x100 }, PLAIN_STYLE as u16],
        );
        Record::of(ROW, &[number as u16, first, end])
            .with(if kept.is_empty() || height.is_some() { &usual.data } else { &kept })
            .write(&mut self.table);
        cells.into_iter().try_for_each(|(column, cell)| self.add_cell([number as u16, column as u16], cell))
    }

    fn save(&mut self, written: usize, trimmings: &Trimmings, file: &mut File) -> Result<()> {
        if !trimmings.links.is_empty() {
            return Err(Error::unsupported("writing links to .xls files; write .xlsx"));
        }
        if !trimmings.comments.is_empty() {
            return Err(Error::unsupported("writing comments to .xls files; write .xlsx"));
        }
        self.share_strings();
        let mut body = Vec::new();
        let mut offsets = Vec::new();
        for (place, sheet) in self.sheets.iter().enumerate() {
            offsets.push(body.len());
            if place == written {
                sheet.write_with(&self.table, trimmings, &mut body)
            } else {
                sheet.records.iter().for_each(|record| record.write(&mut body))
            }
        }
        let length = self.head(|_| 0).len();
        let mut stream = [self.head(|place| length + offsets[place]), body].concat();
        stream.resize(stream.len().max(LEAST_STREAM_BYTES), 0);
        self.container.write_with(STREAM, &stream).and_then(|bytes| file.write_all(&bytes)).map_err(Error::new)
    }
}
