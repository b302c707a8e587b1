//! Rows as the bytes of their lines.

use std::{ops::Range, sync::Arc};

use samovar_runtime::{
    Warnings,
    prelude::{
        departures::{CUT_TEXT, UNENCLOSED_SEPARATOR, UNENCODABLE_CHARACTER, UNPADDED_NULL},
        *,
    },
    values::{Charset, cast},
};

use crate::{
    FieldOptions,
    text::{JavaText, utf16_len, utf16_prefix},
};

/// How a row becomes a line of text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LineOptions {
    /// What stands between fields; `$[09]` is a tab.
    #[schemars(extend("inject" = "SEPARATOR"))]
    separator: String,
    /// What stands around a value that holds a separator, an enclosure or a line break.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    enclosure: String,
    /// Every String is enclosed.
    #[schemars(extend("inject" = "FORCE_ENCLOSURE"))]
    enclosure_forced: bool,
    /// Values are not enclosed for what they hold. On when the tag is missing.
    #[schemars(extend("inject" = "DISABLE_ENCLOSURE_FIX"))]
    enclosure_fix_disabled: OnByDefault,
    /// Lines have a fixed width: nulls are blanks, and enclosures are not forced.
    #[serde(rename = "file/pad")]
    #[schemars(extend("inject" = "RIGHT_PAD_FIELDS"))]
    pad: bool,
    /// Values are written as Java prints them, without formats or lengths.
    #[serde(rename = "file/fast_dump")]
    #[schemars(extend("inject" = "FAST_DATA_DUMP"))]
    fast_dump: bool,
    /// The fields to write; without any, all as they arrive. A length pads a String. It cuts one too in a
    /// fixed-width file, or if it is not the length that the field arrived with.
    #[serde(rename = "fields/field")]
    fields: Vec<OutputField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OutputField {
    #[serde(rename = ".")]
    options: FieldOptions,
    /// The text for null.
    nullif: String,
}

impl LineOptions {
    /// `input`, in which the listed fields have the formats that they are written with.
    pub fn formatted(&self, input: &Layout) -> Layout {
        let mut layout = input.clone();
        for OutputField { options, .. } in &self.fields {
            if let Some(index) = input.find(&options.name) {
                layout.edit()[index] = options.applied_to(input[index].clone());
            }
        }
        layout
    }

    /// The listed fields. Without any, all are written.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.options.name.as_str())
    }
}

/// Kettle's length for a text without a limit, which is not padded.
const UNLIMITED_LENGTH: usize = 9_999_999;

/// The lines of one batch.
pub struct Lines {
    bytes: Vec<u8>,
    /// Where each line starts, and where the last one ends.
    borders: Vec<usize>,
    /// The rows with values whose separators or line breaks are not enclosed.
    pub unenclosed: Vec<Unenclosed>,
}

/// A row that a reader will cut in other places than between its values.
pub struct Unenclosed {
    pub row: usize,
    /// The first field with such a value.
    pub field: String,
    /// How many separators its values hold.
    pub separators: usize,
    pub has_line_break: bool,
}

impl Lines {
    pub fn of(&self, rows: Range<usize>) -> &[u8] {
        &self.bytes[self.borders[rows.start]..self.borders[rows.end]]
    }
}

pub struct LineFormat {
    /// The line of names.
    pub header: Vec<u8>,
    header_fault: Option<String>,
    /// How many separators the names themselves hold.
    pub header_separators: usize,
    cells: Vec<Cell>,
    signs: Signs,
    line_end: &'static str,
    charset: Charset,
    empty_is_null: bool,
    warnings: Arc<Warnings>,
}

struct Cell {
    name: String,
    index: usize,
    writing: Writing,
    /// The step's text for null, which is neither padded nor cut.
    null_text: Option<String>,
    /// The blanks that stand for null otherwise.
    null_width: usize,
    /// Kettle writes those blanks too.
    kettle_pads_null: bool,
    is_string: bool,
    /// Readers cut the line at its separators and line breaks.
    is_column: bool,
    /// A String's length.
    width: Option<usize>,
    /// The step asks for a longer String to be cut. A length that the field only brought along does not.
    cuts: bool,
    /// What is written is the String itself, or a part of it.
    is_copied: bool,
    enclosing: Enclosing,
}

enum Writing {
    Formatted(Formatter),
    Dumped(JavaText),
    /// A Binary value, which is not encoded.
    Bytes,
}

#[derive(Clone, Copy, PartialEq)]
enum Enclosing {
    Never,
    /// The step allows none, though the value may need one.
    Forbidden,
    IfNeeded,
    Always,
    /// Nulls too, and without doubling the enclosures in the value.
    Blindly,
}

struct Signs {
    separator: String,
    enclosure: String,
    /// The bytes that start a separator, an enclosure or a line break.
    is_suspect: [bool; 256],
}

impl LineFormat {
    pub fn new(
        step: &LineOptions,
        input: &Layout,
        line_end: &'static str,
        charset: Charset,
        cx: &Context,
    ) -> Result<Self> {
        let signs = Signs::new(cx.resolve(&step.separator), cx.resolve(&step.enclosure));
        let listed = |field: &OutputField| {
            let index = input.index(&field.options.name)?;
            Ok((index, field.options.applied_to(input[index].renamed(&field.options.name)), field.nullif.clone()))
        };
        let mut fields = step.fields.iter().map(listed).collect::<Result<Vec<_>>>()?;
        if fields.is_empty() {
            fields.extend(input.iter().cloned().enumerate().map(|(index, field)| (index, field, String::new())));
        }
        let cell = |(index, field, null_text): &(usize, Field, String)| {
            let mut cell = Cell::new(step, *index, field, null_text, &signs, cx.conventions())?;
            cell.cuts |= field.length != input[*index].length;
            // Only a file of several columns has readers that cut its lines.
            let has_columns = !line_end.is_empty() && fields.len() > 1;
            cell.is_column = !line_end.is_empty() && signs.part_columns(step);
            if cell.enclosing == Enclosing::Forbidden && !has_columns {
                cell.enclosing = Enclosing::Never;
            }
            Ok(cell)
        };
        let cells = fields.iter().map(cell).collect::<Result<Vec<_>>>()?;
        let mut header = Vec::new();
        let name = |field: &Field| {
            let mut name = field.name.clone();
            let enclosing = signs.enclosing(step, step.enclosure_forced && field.kind == Type::String);
            if enclosing == Enclosing::Always || (enclosing == Enclosing::IfNeeded && signs.occur_in(&name)) {
                signs.enclose(enclosing, 0, &mut name);
            }
            name
        };
        let names: Vec<_> = fields.iter().map(|(_, field, _)| name(field)).collect();
        let names = names.join(&signs.separator) + line_end;
        let has_whole_header = !charset.encode(&names, &mut header);
        Ok(Self {
            header,
            header_fault: (!has_whole_header).then(|| charset.describe_lacking(&names)),
            header_separators: cells.iter().map(|cell: &Cell| signs.count_unenclosed(cell.enclosing, &cell.name)).sum(),
            cells,
            signs,
            line_end,
            charset,
            empty_is_null: cx.conventions().empty_is_null,
            warnings: cx.warnings().clone(),
        })
    }

    /// For Concat fields, whose fast dump encloses every value or none, and leaves an empty text as it is.
    pub fn for_concatenation(mut self, step: &LineOptions) -> Self {
        if step.fast_dump {
            let enclosing = if step.enclosure_forced { Enclosing::Blindly } else { Enclosing::Never };
            self.cells.iter_mut().for_each(|cell| cell.enclosing = enclosing);
            self.empty_is_null = false;
        }
        self
    }

    /// Call it if the header is written.
    pub fn require_header(&self) -> Result<()> {
        let Some(fault) = &self.header_fault else { return Ok(()) };
        self.warnings.refuse(&UNENCODABLE_CHARACTER, Error::new(fault).context("the header"))
    }

    /// The columns that a line has.
    pub fn indexes(&self) -> Vec<usize> {
        self.cells.iter().map(|cell| cell.index).collect()
    }

    pub fn lines(&self, batch: &Batch) -> Result<Lines> {
        let mut lines =
            Lines { bytes: Vec::new(), borders: Vec::with_capacity(batch.len() + 1), unenclosed: Vec::new() };
        let is_plain =
            self.charset == Charset::UTF_8 && !self.cells.iter().any(|cell| matches!(cell.writing, Writing::Bytes));
        let mut text = String::with_capacity(if is_plain { batch.bytes() * 3 / 2 } else { 0 });
        lines.borders.push(0);
        let enclosings = Vec::from_iter(self.cells.iter().map(|cell| self.enclosing_in(batch, cell)));
        for row in 0..batch.len() {
            for (place, (cell, &enclosing)) in self.cells.iter().zip(&enclosings).enumerate() {
                if place > 0 {
                    self.signs.push_separator(&mut text);
                }
                let start = text.len();
                if let Some(bytes) = self.write_cell(cell, batch.column(cell.index), row, &mut text) {
                    self.encode(&mut text, row, &mut lines)?;
                    lines.bytes.extend_from_slice(bytes);
                } else if enclosing == Enclosing::Forbidden && self.signs.is_suspected(&text[start..]) {
                    self.record_unenclosed(cell, &text[start..], row, &mut lines.unenclosed);
                } else if self.is_enclosed(cell, enclosing, &text[start..]) {
                    self.signs.enclose(enclosing, start, &mut text);
                }
            }
            text.push_str(self.line_end);
            if !is_plain {
                self.encode(&mut text, row, &mut lines)?;
            }
            lines.borders.push(lines.bytes.len() + text.len());
        }
        Ok(if is_plain { Lines { bytes: text.into_bytes(), ..lines } } else { lines })
    }

    #[inline]
    fn is_enclosed(&self, cell: &Cell, enclosing: Enclosing, text: &str) -> bool {
        match enclosing {
            Enclosing::Never | Enclosing::Forbidden => false,
            Enclosing::IfNeeded => self.signs.is_suspected(text) && self.needs_enclosure(cell, text),
            Enclosing::Always => !text.is_empty(),
            Enclosing::Blindly => true,
        }
    }

    /// Kettle encloses only Strings, and not for a line break. More is enclosed only where a reader would go astray.
    fn needs_enclosure(&self, cell: &Cell, text: &str) -> bool {
        let has_sign = self.signs.occur_in(text);
        if has_sign && cell.is_string {
            return true;
        }
        let breaks_row = cell.is_column && (has_sign || text.contains(['\r', '\n']));
        breaks_row && !self.warnings.accepts(&UNENCLOSED_SEPARATOR, format_args!("field [{}]", cell.name))
    }

    fn pads_null(&self, cell: &Cell) -> bool {
        cell.kettle_pads_null || !self.warnings.accepts(&UNPADDED_NULL, format_args!("field [{}]", cell.name))
    }

    /// Most columns hold no sign at all. One search through all their bytes spares looking at each value.
    fn enclosing_in(&self, batch: &Batch, cell: &Cell) -> Enclosing {
        let Column::String(texts) = batch.column(cell.index) else { return cell.enclosing };
        if !cell.is_copied || !matches!(cell.enclosing, Enclosing::IfNeeded | Enclosing::Forbidden) {
            return cell.enclosing;
        }
        let offsets = texts.value_offsets();
        let bytes = &texts.value_data()[offsets[0] as usize..offsets[offsets.len() - 1] as usize];
        let mut suspects = (0..=u8::MAX).filter(|byte| self.signs.is_suspect[usize::from(*byte)]);
        if suspects.any(|suspect| memchr::memchr(suspect, bytes).is_some()) { cell.enclosing } else { Enclosing::Never }
    }

    fn encode(&self, text: &mut String, row: usize, lines: &mut Lines) -> Result<()> {
        if self.charset.encode(text, &mut lines.bytes) {
            self.warnings
                .refuse(&UNENCODABLE_CHARACTER, Error::new(self.charset.describe_lacking(text)).at_row(row))?;
        }
        text.clear();
        Ok(())
    }

    fn record_unenclosed(&self, cell: &Cell, text: &str, row: usize, found: &mut Vec<Unenclosed>) {
        // A value that an earlier step has put in quotes needs no more.
        let is_quoted =
            ['"', '\''].iter().any(|&quote| text.len() > 1 && text.starts_with(quote) && text.ends_with(quote));
        let separators = self.signs.count_unenclosed(cell.enclosing, text);
        let has_line_break = text.contains(['\r', '\n']);
        if is_quoted || (separators == 0 && !has_line_break) {
            return;
        }
        match found.last_mut().filter(|last| last.row == row) {
            Some(last) => {
                last.separators += separators;
                last.has_line_break |= has_line_break;
            }
            None => found.push(Unenclosed { row, field: cell.name.clone(), separators, has_line_break }),
        }
    }

    /// Appends the cell's text, or returns its bytes.
    #[inline]
    fn write_cell<'a>(&self, cell: &Cell, column: &'a Column, row: usize, out: &mut String) -> Option<&'a [u8]> {
        let start = out.len();
        let is_given = match (&cell.writing, column) {
            (Writing::Formatted(formatter), _) => formatter.write_cell(column, row, out),
            (Writing::Dumped(dump), _) => dump.text(&column.get(row)).map(|text| out.push_str(&text)).is_some(),
            (Writing::Bytes, Column::Binary(values)) if !column.is_null(row) => return Some(values.value(row)),
            (Writing::Bytes, _) => false,
        };
        let is_null = || !is_given || (self.empty_is_null && column.get(row).as_str() == Some(""));
        match (&cell.null_text, cell.width) {
            (Some(text), _) if is_null() => out.push_str(text),
            _ if !is_given && cell.null_width > 0 && self.pads_null(cell) => {
                out.extend(std::iter::repeat_n(' ', cell.null_width));
            }
            (_, Some(width)) if is_given => self.fit(cell, start, width, out),
            _ => {}
        }
        None
    }

    /// Cuts or pads what follows `start`.
    fn fit(&self, cell: &Cell, start: usize, width: usize, out: &mut String) {
        let end = start + utf16_prefix(&out[start..], width).len();
        if end < out.len() {
            let detail = format_args!("field [{}] has the length {width}", cell.name);
            // Blanks at the end are no loss.
            if !cell.cuts && !out[end..].trim_end_matches(' ').is_empty() && !self.warnings.accepts(&CUT_TEXT, detail) {
                return;
            }
            out.truncate(end);
        }
        let missing = width - utf16_len(&out[start..]);
        out.extend(std::iter::repeat_n(' ', missing));
    }
}

impl Cell {
    fn new(
        step: &LineOptions,
        index: usize,
        field: &Field,
        null_text: &str,
        signs: &Signs,
        conventions: &Conventions,
    ) -> Result<Self> {
        let is_string = field.kind.or(Type::String) == Type::String;
        let length = usize::try_from(field.length).ok().filter(|length| *length < UNLIMITED_LENGTH && !step.fast_dump);
        let writing = match field.kind {
            Type::Binary => Writing::Bytes,
            _ if step.fast_dump => Writing::Dumped(JavaText::new(field, conventions)?),
            _ => Writing::Formatted(Formatter::new(field, conventions)?),
        };
        let null_width = match (&writing, length) {
            (_, Some(length)) if is_string && (step.pad || !step.fields.is_empty()) => length,
            (Writing::Formatted(formatter), Some(length @ 1..)) if step.pad && field.kind.is_numeric() => {
                let zero = cast(&0.into(), field.kind).and_then(|zero| formatter.text(&zero));
                length.max(zero.as_deref().map_or(0, utf16_len))
            }
            (_, Some(length)) if step.pad => length,
            _ => 0,
        };
        let enclosing = signs.enclosing(step, is_string && step.enclosure_forced && !step.pad);
        let is_safe = enclosing != Enclosing::Always && !step.fast_dump && signs.never_occur_in(field, conventions);
        let null_text = Some(null_text.to_owned()).filter(|text| !text.is_empty());
        let width = length.filter(|_| is_string);
        let enclosing = if is_safe && null_text.is_none() { Enclosing::Never } else { enclosing };
        let cuts = !signs.part_columns(step);
        let is_copied = field.kind == Type::String && null_text.is_none() && field.length < 0;
        Ok(Self {
            name: field.name.clone(),
            index,
            writing,
            null_text,
            null_width,
            kettle_pads_null: is_string && !step.fields.is_empty(),
            is_string,
            is_column: false,
            width,
            cuts,
            is_copied,
            enclosing,
        })
    }
}

impl Signs {
    fn new(separator: String, enclosure: String) -> Self {
        let mut is_suspect = [false; 256];
        for byte in [&separator, &enclosure, "\r", "\n"].into_iter().filter_map(|sign: &str| sign.bytes().next()) {
            is_suspect[usize::from(byte)] = true;
        }
        Self { separator, enclosure, is_suspect }
    }

    fn enclosing(&self, step: &LineOptions, is_forced: bool) -> Enclosing {
        match (self.enclosure.is_empty(), is_forced, step.enclosure_fix_disabled.is_on()) {
            (true, ..) | (_, false, true) if self.part_columns(step) => Enclosing::Forbidden,
            (true, ..) | (_, false, true) => Enclosing::Never,
            (_, true, _) => Enclosing::Always,
            _ => Enclosing::IfNeeded,
        }
    }

    /// Whether readers find the columns by the separator. Otherwise they go by widths, or the file is for people.
    fn part_columns(&self, step: &LineOptions) -> bool {
        !step.pad && !self.separator.trim_matches(' ').is_empty()
    }

    fn count_unenclosed(&self, enclosing: Enclosing, text: &str) -> usize {
        if enclosing == Enclosing::Forbidden { text.matches(&self.separator).count() } else { 0 }
    }

    /// Whether a number or date is sure to be written without a sign, which spares looking at each one.
    fn never_occur_in(&self, field: &Field, conventions: &Conventions) -> bool {
        let mask = if field.mask.is_empty() { conventions.default_mask(field.kind) } else { &field.mask };
        let decimal = field.decimal.chars().next().unwrap_or(conventions.symbols().decimal);
        let is_simple = mask.chars().all(|letter| "#0.;-/: yMdHmsS".contains(letter)) && !mask.contains("MMM");
        let letters = format!("0123456789.-/: {decimal}{}", if field.kind.is_temporal() { mask } else { "" });
        let is_typed = field.kind.is_numeric() || field.kind.is_temporal();
        is_typed && is_simple && !self.is_suspected(&letters)
    }

    #[inline]
    fn is_suspected(&self, text: &str) -> bool {
        text.bytes().fold(false, |any, byte| any | self.is_suspect[usize::from(byte)])
    }

    #[inline]
    fn push_separator(&self, out: &mut String) {
        match self.separator.as_bytes() {
            [byte] => out.push(char::from(*byte & 0x7f)),
            _ => out.push_str(&self.separator),
        }
    }

    /// Encloses what follows `start`.
    #[inline]
    fn enclose(&self, enclosing: Enclosing, start: usize, out: &mut String) {
        if enclosing != Enclosing::Blindly && out[start..].contains(&self.enclosure) {
            let doubled = out.split_off(start).replace(&self.enclosure, &self.enclosure.repeat(2));
            out.push_str(&doubled);
        }
        out.insert_str(start, &self.enclosure);
        out.push_str(&self.enclosure);
    }

    fn occur_in(&self, text: &str) -> bool {
        (!self.separator.is_empty() && text.contains(&self.separator)) || text.contains(&self.enclosure)
    }
}
