//! One sheet of an Excel 97 workbook.

use super::records::*;
use crate::book::{Cell, Columns, Content, Grid, Trimmings};

const SINGLE_CELLS: [u16; 8] = [BLANK, NUMBER, LABEL, BOOLEAN, RK, LABEL_SST, FORMULA, RICH_STRING];
/// The flags of a window whose sheet is selected and shown.
const ACTIVE: u16 = 0x600;
/// The kind of a sheet with cells.
const WORKSHEET: u16 = 0x10;

#[derive(Clone)]
pub struct Sheet {
    /// Its line in the workbook's list of sheets.
    pub entry: Record,
    pub records: Vec<Record>,
}

fn is_in_table(id: u16) -> bool {
    SINGLE_CELLS.contains(&id) || FORMULA_PARTS.contains(&id) || [ROW, MULTIPLE_RK, MULTIPLE_BLANK].contains(&id)
}

impl Sheet {
    /// Writers put columns and drawings before, among or after the cells. Here the columns come first, and the rows
    /// and cells all follow the dimensions. A chart's records, in which cells stand too, stay as they are.
    pub fn new(entry: Record, all: Vec<Record>) -> Self {
        let mut sheet = Self { entry, records: all };
        if !sheet.has_cells() {
            return sheet;
        }
        let [mut head, mut table, mut tail] = [const { Vec::new() }; 3];
        let mut dimensions = Record::of(DIMENSIONS, &[0; 7]);
        let mut is_past_head = false;
        let mut is_table = false;
        let mut depth = 0;
        for record in sheet.records {
            let id = record.id;
            depth += i32::from(id == BOF) - i32::from(id == EOF);
            let is_own = depth == 1;
            if id != CONTINUE {
                is_table = is_own && is_in_table(id);
            }
            is_past_head |= is_table || !is_own || [DRAWING, OBJECT, WINDOW_2].contains(&id);
            match id {
                _ if is_table => table.push(record),
                DIMENSIONS if is_own => dimensions = record,
                UNCALCULATED if is_own => {}
                COLUMN_INFO | DEFAULT_COLUMN_WIDTH if is_own => head.push(record),
                _ if is_past_head => tail.push(record),
                _ => head.push(record),
            }
        }
        // An edit of any sheet may outdate the stored results.
        if table.iter().any(|record| record.id == FORMULA) {
            head.insert(1, Record::of(UNCALCULATED, &[0]));
        }
        sheet.records = [head, vec![dimensions], table, tail].concat();
        sheet
    }

    /// Whether it is a worksheet.
    pub fn has_cells(&self) -> bool {
        self.records[0].id == BOF && self.records[0].word(2) == WORKSHEET
    }

    pub fn blank() -> Self {
        let window = Record::of(WINDOW_2, &[0xb6, 0, 0, 0x40, 0, 0, 0, 0, 0]);
        let records = vec![start(WORKSHEET), Record::of(DIMENSIONS, &[0; 7]), window, Record::of(EOF, &[])];
        Self { entry: Record::of(BOUND_SHEET, &[0; 3]), records }
    }

    pub fn name(&self) -> String {
        let is_wide = self.entry.data.get(7).is_some_and(|flags| flags & 1 == 1);
        let bytes = self.entry.data.get(8..).unwrap_or_default();
        let units = bytes.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit));
        if is_wide {
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        } else {
            bytes.iter().map(|byte| char::from(*byte)).collect()
        }
    }

    pub fn rename(&mut self, name: &str) {
        self.entry = Record::of(BOUND_SHEET, &[0, 0, self.entry.word(4)]).with_text(name, 1);
    }

    pub fn set_active(&mut self, is_active: bool) {
        if let Some(window) = self.records.iter_mut().rfind(|record| record.id == WINDOW_2) {
            window.set_word(0, (window.word(0) & !ACTIVE) | if is_active { ACTIVE } else { 0 });
        }
    }

    /// A shown copy. Drawings stand between the cells and the window, and the notes after them.
    pub fn without_drawings(&self) -> Self {
        let mut copy = Self { entry: Self::blank().entry, records: self.records.clone() };
        let first = copy.records.iter().position(|record| [DRAWING, OBJECT].contains(&record.id));
        let window = copy.records.iter().rposition(|record| record.id == WINDOW_2);
        first
            .zip(window)
            .filter(|(first, window)| first < window)
            .into_iter()
            .for_each(|(first, window)| _ = copy.records.drain(first..window));
        copy.set_active(false);
        copy
    }

    /// Where the rows and cells are: after the dimensions.
    fn table(&self) -> std::ops::Range<usize> {
        let is_part = |record: &&Record| is_in_table(record.id) || record.id == CONTINUE;
        let start = self.records.iter().position(|record| record.id == DIMENSIONS).map_or(1, |place| place + 1);
        start..start + self.records[start..].iter().take_while(is_part).count()
    }

    pub fn grid(&self) -> Grid {
        let mut grid = Grid::new();
        let mut last = (0, 0);
        for record in &self.records[self.table()] {
            if record.id == ROW {
                grid.entry(record.word(0).into()).or_default().kept = record.data.get(6..).unwrap_or_default().into();
            }
            for cell in single_cells(record) {
                let mut kept = Vec::new();
                cell.write(&mut kept);
                last = (cell.word(0).into(), cell.word(2).into());
                grid.entry(last.0)
                    .or_default()
                    .cells
                    .insert(last.1, Cell { style: cell.word(4).into(), content: Content::Kept(kept) });
            }
            let owner = grid.get_mut(&last.0).and_then(|line| line.cells.get_mut(&last.1));
            if let Some(Cell { content: Content::Kept(kept), .. }) =
                owner.filter(|_| record.id == CONTINUE || FORMULA_PARTS.contains(&record.id))
            {
                record.write(kept);
            }
        }
        grid
    }

    pub fn columns(&self) -> Vec<Columns> {
        let columns = |record: &Record| {
            let [first, last, width, style, flags] = [0, 2, 4, 6, 8].map(|at| u32::from(record.word(at)));
            Columns { first, last, style, width: f64::from(width) / 256.0, is_hidden: flags & 1 == 1 }
        };
        self.records[..self.table().start].iter().filter(|record| record.id == COLUMN_INFO).map(columns).collect()
    }

    /// Writes it with `table` for its rows and cells.
    pub fn write_with(&self, table: &[u8], trimmings: &Trimmings, out: &mut Vec<u8>) {
        let range = self.table();
        let is_replaced = |id| {
            [COLUMN_INFO, DIMENSIONS].contains(id)
                || (trimmings.protection.is_some() && [PROTECT, PASSWORD].contains(id))
        };
        let mut head: Vec<_> =
            self.records[..range.start].iter().filter(|record| !is_replaced(&record.id)).cloned().collect();
        let place = head.iter().position(|record| record.id == DEFAULT_COLUMN_WIDTH).unwrap_or(head.len());
        head.splice(
            place..place,
            trimmings
                .protection
                .into_iter()
                .flat_map(|hash| [Record::of(PROTECT, &[1]), Record::of(PASSWORD, &[hash])]),
        );
        let place =
            head.iter().position(|record| record.id == DEFAULT_COLUMN_WIDTH).map_or(head.len(), |place| place + 1);
        head.splice(place..place, trimmings.columns.iter().map(column_record));
        let (rows, columns) = trimmings.size;
        head.push(Record::of(DIMENSIONS, &[0, 0, rows as u16, (rows >> 16) as u16, 0, columns as u16, 0]));
        head.iter().for_each(|record| record.write(out));
        out.extend_from_slice(table);
        self.records[range.end..].iter().for_each(|record| record.write(out));
    }
}

fn column_record(Columns { first, last, style, width, is_hidden }: &Columns) -> Record {
    Record::of(
        COLUMN_INFO,
        &[*first as u16, *last as u16, (width * 256.0) as u16, *style as u16, (*is_hidden).into(), 0],
    )
}

/// The cells in a record, each as a record of its own.
fn single_cells(record: &Record) -> Vec<Record> {
    let (id, width) = match record.id {
        MULTIPLE_RK => (RK, 6),
        MULTIPLE_BLANK => (BLANK, 2),
        id => return Vec::from_iter((SINGLE_CELLS.contains(&id) && record.data.len() >= 6).then(|| record.clone())),
    };
    let cells = record.data.get(4..record.data.len().saturating_sub(2)).unwrap_or_default().chunks_exact(width);
    cells
        .zip(record.word(2)..=u16::MAX)
        .map(|(cell, column)| Record::of(id, &[record.word(0), column]).with(cell))
        .collect()
}
