//! The cells of the Excel writer's rows: their styles, links and comments.

use samovar_runtime::prelude::*;

use super::{ExcelWriter, WrittenField};
use crate::{
    book::{Content, position, reference},
    content::ContentMaker,
    looks::{Font, Look},
    sheet_writer::SheetWriter,
};

/// Without a format Excel would show a date as a count of days.
const DATE_FORMAT: &str = "yyyy-mm-dd hh:mm:ss";

/// A field, ready to be written.
pub struct Written {
    options: WrittenField,
    index: usize,
    maker: ContentMaker,
    is_date: bool,
}

pub fn columns(step: &ExcelWriter, input: &Layout, cx: &Context) -> Result<Vec<Written>> {
    let fields = &step.fields;
    let all = input
        .iter()
        .filter(|_| fields.is_empty())
        .map(|field| WrittenField { name: field.name.clone(), ..WrittenField::default() });
    let written = |(place, options): (usize, WrittenField)| {
        let index = if fields.is_empty() { place } else { input.index(&options.name)? };
        let has_format = options.format.is_some() || !options.style_cell.is_empty() || step.template.enabled;
        Ok(Written {
            options,
            index,
            maker: ContentMaker::new(&input[index], has_format, cx)?,
            is_date: input[index].kind.is_temporal(),
        })
    };
    fields.iter().cloned().chain(all).enumerate().map(written).collect()
}

pub fn find_sheet(names: &[String], name: &str) -> Result<usize> {
    let found = names.iter().position(|other| other.to_lowercase() == name.to_lowercase());
    found.ok_or_else(|| Error::new(format_args!("there is no sheet [{name}]; the workbook has [{}]", names.join(", "))))
}

pub struct Filling<'a> {
    step: &'a ExcelWriter,
    cx: &'a Context,
    sheet: SheetWriter,
    left: u32,
    columns: &'a [Written],
    /// For each column, the style of its title if it names one.
    title_styles: Vec<Option<u32>>,
    /// For each column, the style that it names; and, from its first row on, the one that it has.
    styles: Vec<(Option<u32>, Option<u32>)>,
    /// Whether the values in the sheet are earlier rows, and not those of a template.
    pub has_old_rows: bool,
}

impl<'a> Filling<'a> {
    pub fn new(
        step: &'a ExcelWriter,
        (sheet, index): (SheetWriter, usize),
        left: u32,
        columns: &'a [Written],
        cx: &'a Context,
    ) -> Result<Self> {
        let mut grids = std::collections::HashMap::new();
        let mut style_of = |cell: &str| -> Result<Option<u32>> {
            let (name, cell) =
                cell.rsplit_once('!').map_or((None, cell), |(name, cell)| (Some(name.trim_matches('\'')), cell));
            let Some((row, column)) = position(cell) else { return Ok(None) };
            let index = name.map_or(Ok(index), |name| find_sheet(&sheet.book.sheet_names(), name))?;
            let grid = if let Some(grid) = grids.get(&index) {
                grid
            } else {
                grids.entry(index).or_insert(sheet.book.grid(index)?.0)
            };
            Ok(grid.get(&row).and_then(|line| line.cells.get(&column)).map(|cell| cell.style))
        };
        let title_styles =
            columns.iter().map(|column| style_of(&column.options.title_style_cell)).collect::<Result<_>>()?;
        let styles =
            columns.iter().map(|column| Ok((style_of(&column.options.style_cell)?, None))).collect::<Result<_>>()?;
        Ok(Self { step, cx, sheet, left, columns, title_styles, styles, has_old_rows: false })
    }

    fn kept_style(&self, column: u32) -> Option<u32> {
        self.sheet.old_style(column).filter(|_| self.step.leave_existing_styles_unchanged)
    }

    pub fn write_titles(&mut self) -> Result<()> {
        for ((Written { options, .. }, named), column) in self.columns.iter().zip(&self.title_styles).zip(self.left..) {
            let title = options.title.as_ref().unwrap_or(&options.name);
            let style = self
                .sheet
                .styled(self.kept_style(column).or(*named).or(self.sheet.old_style(column)), &Look::default())?;
            self.step.sheet.autosizecolums.then(|| self.sheet.fit(column, title));
            self.sheet.put(column, Content::Text(title.clone()), style)?;
        }
        self.next_row()
    }

    pub fn write(&mut self, row: Row) -> Result<()> {
        for ((place, written), column) in self.columns.iter().enumerate().zip(self.left..) {
            let value = row.get(written.index);
            let content = match written.maker.formatter.cow(&value).filter(|_| written.options.formula) {
                Some(formula) => Content::Formula(formula.trim_start_matches('=').into()),
                None => written.maker.content(&value, self.sheet.book.epoch(), self.cx),
            };
            if value.is_null() && self.has_old_rows && self.sheet.has_old_constant(column) {
                let cell = reference(self.sheet.row, column);
                if !self.cx.accepts(&departures::STALE_CELL, format_args!("cell {cell}")) {
                    self.sheet.clear(column);
                }
            }
            let is_link = self.annotate(&written.options, row, column)?;
            let style = self.kept_style(column).map_or_else(|| self.style(place, column, is_link), Ok)?;
            self.step
                .sheet
                .autosizecolums
                .then(|| self.sheet.fit(column, &written.maker.formatter.cow(&value).unwrap_or_default()));
            self.sheet.put(column, content, style).or_explain(|| format!("field [{}]", written.options.name))?;
        }
        self.next_row()
    }

    fn style(&mut self, place: usize, column: u32, is_link: bool) -> Result<u32> {
        let Written { options, is_date, .. } = &self.columns[place];
        let (named, known) = self.styles[place];
        let style = match known {
            Some(style) => style,
            None => {
                let base = named.or(self.sheet.old_style(column)).or(self.sheet.column_style(column));
                let format = options.format.clone().or((*is_date && base.is_none()).then(|| DATE_FORMAT.into()));
                *self.styles[place].1.insert(self.sheet.styled(base, &Look { format, ..Look::default() })?)
            }
        };
        if is_link {
            self.sheet.styled(Some(style), &Look { font: Some(Font::LINK), ..Look::default() })
        } else {
            Ok(style)
        }
    }

    /// Adds the cell's comment and link, and says whether it has a link.
    fn annotate(&mut self, options: &WrittenField, row: Row, column: u32) -> Result<bool> {
        let text = |field: &str| if field.is_empty() { Ok(String::new()) } else { self.cx.text(row, field) };
        let link = text(&options.hyperlink_field)?;
        let comment = text(&options.comment_field)?;
        let number = self.sheet.row;
        if !comment.is_empty() {
            self.sheet.trimmings.comments.push((number, column, text(&options.comment_author_field)?, comment));
        }
        Ok((!link.is_empty()).then(|| self.sheet.trimmings.links.push((number, column, link))).is_some())
    }

    fn next_row(&mut self) -> Result<()> {
        self.cx.counters().output.add(1);
        self.sheet.next_row()
    }

    pub fn finish(mut self) -> Result<()> {
        if self.step.footer {
            self.write_titles()?;
        }
        self.sheet.save()
    }
}
