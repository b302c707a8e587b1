//! Making the rows of the sheets.

use samovar_files::{FaultFiles, Location, Source, reject_row};
use samovar_runtime::prelude::*;

use super::{CODE, ExcelInput, Sheet, header::Names};
use crate::{
    cells::CellConverter,
    sheet_reader::Workbook,
    stored::{Epoch, Stored},
};

pub struct Reader<'a> {
    step: &'a ExcelInput,
    cx: &'a Context,
    names: Names<'a>,
    converters: Vec<CellConverter>,
    rows: i64,
    has_ended: bool,
}

/// The sheet that is being read.
struct Place<'a> {
    file: String,
    facts: &'a [Value<'static>],
    sheet: &'a Sheet,
    epoch: Epoch,
    /// The column of each field, from the sheet's start column.
    columns: Vec<usize>,
    faulty: &'a mut FaultFiles,
    /// The last value of each field that repeats.
    previous: Vec<Value<'static>>,
}

impl Place<'_> {
    fn blame(&self, row: usize, error: Error) -> Error {
        error.context(format_args!("[{}] sheet [{}] row {}", self.file, self.sheet.name, row + 1))
    }
}

impl<'a> Reader<'a> {
    pub fn new(step: &'a ExcelInput, cx: &'a Context) -> Result<Self> {
        let converters = step
            .fields
            .iter()
            .map(|own| CellConverter::new(&own.options.field(), step.strict_types, cx.conventions()))
            .collect::<Result<_>>()?;
        Ok(Self { step, cx, names: Names::new(&step.fields), converters, rows: 0, has_ended: false })
    }

    pub fn read(&mut self, file: &Location, io: &mut Io) -> Result<()> {
        if self.has_ended {
            return Ok(());
        }
        let step = self.step;
        let mut book = Workbook::open(file)?;
        let mut faulty = FaultFiles::default();
        if step.add_to_result_filenames.is_on() {
            self.cx.add_result_file(file.path());
        }
        let facts = step.facts.values(Some(file));
        let blame = |error| Source::File(file).blame(error);
        for sheet in &step.wanted_sheets(&mut book, file, self.cx).map_err(blame)? {
            let mut place = Place {
                file: file.to_string(),
                facts: &facts,
                sheet,
                epoch: book.epoch,
                columns: (0..step.fields.len()).collect(),
                faulty: &mut faulty,
                previous: vec![Value::Null; step.fields.len()],
            };
            book.each_row(&sheet.name, &mut |row, cells| Ok(!self.has_ended && self.take(row, cells, &mut place, io)?))
                .map_err(blame)?;
        }
        faulty.write(&step.faults, file, self.cx)
    }

    /// Whether the sheet goes on.
    fn take(&mut self, row: usize, cells: &[Stored], place: &mut Place, io: &mut Io) -> Result<bool> {
        let step = self.step;
        let &Sheet { startrow, startcol, .. } = place.sheet;
        let own_cells = cells.get(startcol..).unwrap_or_default();
        if step.header && row == startrow {
            place.columns = self.names.columns(own_cells, self.cx, |error| place.blame(row, error))?;
        }
        if row < startrow + usize::from(step.header) {
            return Ok(true);
        }
        let is_empty = cells.iter().all(Stored::is_empty);
        let is_left_out = step.noempty && (is_empty || self.only_looks_empty(row, cells, place));
        if !is_left_out {
            self.make_row(row, own_cells, place, io)?;
        }
        self.has_ended = (1..=row + usize::from(startrow == 0)).contains(&step.limit);
        self.cx.stop().check()?;
        Ok(!(is_empty && step.stoponempty))
    }

    fn only_looks_empty(&self, row: usize, cells: &[Stored], place: &Place) -> bool {
        cells.iter().all(Stored::is_blank)
            && !self.cx.accepts(&departures::EMPTY_ROW, place.blame(row, Error::new("it has only blanks")))
    }

    fn make_row(&mut self, row: usize, cells: &[Stored], place: &mut Place, io: &mut Io) -> Result<()> {
        let mut header_fault = None;
        if self.names.is_header(cells) {
            let error = Error::new("check the sheet's start row");
            header_fault = self.cx.refuse(&departures::HEADER_AS_DATA, place.blame(row, error)).err();
        }
        let mut cell_fault = None;
        let mut values = Vec::with_capacity(self.converters.len());
        for (converter, column) in self.converters.iter_mut().zip(&place.columns) {
            let value = cells.get(*column).map_or(Ok(Value::Null), |cell| converter.value(cell, place.epoch, self.cx));
            if let Err(error) = &value {
                cell_fault.get_or_insert_with(|| place.blame(row, error.clone()));
            }
            values.push(value.unwrap_or_default());
        }
        let is_header = header_fault.is_some();
        let Some(error) = header_fault.or(cell_fault) else { return self.push(row, values, place, io) };
        let faults = &self.step.faults;
        if !faults.error_ignored {
            return reject_row(values, CODE, error, self.cx, io.output);
        }
        self.cx.note(&departures::IGNORED_ERROR, error)?;
        place.faulty.add(faults, &place.sheet.name, row + 1);
        if is_header || faults.error_line_skipped { Ok(()) } else { self.push(row, values, place, io) }
    }

    fn push(&mut self, row: usize, mut values: Vec<Value>, place: &mut Place, io: &mut Io) -> Result<()> {
        for ((value, previous), _) in
            values.iter_mut().zip(&mut place.previous).zip(&self.step.fields).filter(|(_, own)| own.repeat)
        {
            if self.cx.conventions().is_null(value) {
                *value = previous.clone()
            } else {
                *previous = value.clone().into_owned()
            }
        }
        self.rows += 1;
        self.cx.counters().input.add(1);
        let places: [Value; 4] =
            [place.file.as_str().into(), place.sheet.name.as_str().into(), (row as i64 + 1).into(), self.rows.into()];
        let places =
            places.into_iter().zip(self.step.places()).filter(|(_, name)| !name.is_empty()).map(|(value, _)| value);
        io.push_row(values.iter().map(Value::borrowed).chain(places).chain(place.facts.iter().map(Value::borrowed)))
    }
}
