//! Office Open XML workbooks (.xlsx). New rows wait in a temporary file, so a sheet takes no memory.

mod contents;
mod formats;
mod package;
mod part;
mod reader;
mod sheet;

use std::{
    cell::RefCell,
    fs::File,
    io::{BufWriter, Seek, Write},
};

use roxmltree::Node;
use samovar_runtime::prelude::*;

use self::{
    contents::Contents,
    package::RELATIONS,
    part::{Part, attributes_without, child, elements, escaped, inside},
};
pub use self::{package::Package, reader::XlsxReader};
use crate::{
    book::{Book, Columns, Content, Grid, Line, Trimmings},
    looks::{Font, Look},
    stored::Epoch,
};

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const BOOK_ORDER: &str = "fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups externalReferences definedNames calcPr";
const STYLE_ORDER: &str = "numFmts fonts fills borders cellStyleXfs cellXfs";
const PLAIN_STYLES: &str = r#"<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders><cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>"#;
/// The formats before it are Excel's own.
const FIRST_FORMAT: u32 = 164;

pub struct Xlsx {
    /// Parts are unpacked when they are first looked at.
    package: RefCell<Package>,
    /// The names of the workbook's part and of the styles'.
    book: String,
    styles: String,
    /// Each sheet's name, and its part's.
    sheets: Vec<(String, String)>,
    epoch: Epoch,
    rows: BufWriter<File>,
}

impl Xlsx {
    pub fn blank(sheet_name: &str) -> Result<Self> {
        let mut package = Package::blank();
        let text = format!(r#"<workbook xmlns="{MAIN}"><bookViews><workbookView/></bookViews><sheets/></workbook>"#);
        let book = package.add("xl/workbook.xml", "spreadsheetml.sheet.main+xml", text)?;
        package.relate("", "officeDocument", &book)?;
        let mut blank = Self::of(package)?;
        blank.renew(0, sheet_name, None).map(|()| blank)
    }

    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        Self::of(Package::open(bytes)?)
            .and_then(|book| if book.sheets.is_empty() { Err(Error::new("it has no sheet")) } else { Ok(book) })
    }

    fn of(mut package: Package) -> Result<Self> {
        let contents = Contents::read(&mut package)?;
        let styles = match contents.part("styles") {
            Some(name) => name.to_owned(),
            None => {
                let name = package.add(
                    "xl/styles.xml",
                    "spreadsheetml.styles+xml",
                    format!(r#"<styleSheet xmlns="{MAIN}">{PLAIN_STYLES}</styleSheet>"#),
                )?;
                package.relate(&contents.book, "styles", &name).map(|_| name)?
            }
        };
        let rows = BufWriter::new(tempfile::tempfile().or_explain(|| "cannot make a temporary file")?);
        let Contents { book, sheets, epoch, .. } = contents;
        Ok(Self { package: package.into(), book, styles, sheets, epoch, rows })
    }

    fn set_on_sheet(&mut self, sheet: usize, name: &str, value: &str) -> Result<()> {
        self.package.get_mut().part(&self.book)?.set(|root| elements(child(root, "sheets")).nth(sheet), name, value)
    }

    fn add_sheet(&mut self, name: &str, content: Part) -> Result<()> {
        let package = self.package.get_mut();
        let part = package.add("xl/worksheets/sheet#.xml", "spreadsheetml.worksheet+xml", content.0)?;
        let id = package.relate(&self.book, "worksheet", &part)?;
        let book = package.part(&self.book)?;
        let last = book.read(|root| {
            elements(child(root, "sheets")).filter_map(|node| node.attribute("sheetId")?.parse::<u32>().ok()).max()
        })?;
        let entry = format!(
            r#"<sheet name="{}" sheetId="{}" xmlns:r="{RELATIONS}" r:id="{id}"/>"#,
            escaped(name),
            u64::from(last.unwrap_or(0)) + 1
        );
        self.sheets.push((name.into(), part));
        book.add_to("sheets", &entry, BOOK_ORDER).map(drop)
    }
}

fn font(Font { name, points, is_bold, is_italic, underline, colour }: &Font) -> String {
    let flags = [(*is_bold, "<b/>"), (*is_italic, "<i/>"), (*underline > 0, "<u/>")]
        .into_iter()
        .filter_map(|(is_on, tag)| is_on.then_some(tag));
    let colour = colour.map_or(String::new(), |colour| format!(r#"<color indexed="{colour}"/>"#));
    format!(r#"<font>{}<sz val="{points}"/>{colour}<name val="{name}"/></font>"#, flags.collect::<String>())
}

fn add_format(styles: &mut Part, format: &str) -> Result<usize> {
    let id = styles.read(|root| {
        let formats = || elements(child(root, "numFmts"));
        let id = |node: Node| node.attribute("numFmtId")?.parse::<u32>().ok();
        let known = formats().find(|node| node.attribute("formatCode") == Some(format)).and_then(id);
        known.ok_or_else(|| formats().filter_map(id).map(|id| id.saturating_add(1)).fold(FIRST_FORMAT, u32::max))
    })?;
    let add = |id| {
        styles
            .add_to("numFmts", &format!(r#"<numFmt numFmtId="{id}" formatCode="{}"/>"#, escaped(format)), STYLE_ORDER)
            .map(|_| id)
    };
    id.or_else(add).map(|id| id as usize)
}

impl Book for Xlsx {
    fn limits(&self) -> (u32, u32) {
        (1 << 20, 1 << 14)
    }

    fn plain_style(&self) -> u32 {
        0
    }

    fn epoch(&self) -> Epoch {
        self.epoch
    }

    fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(|(name, _)| name.clone()).collect()
    }

    fn renew(&mut self, place: usize, name: &str, template: Option<usize>) -> Result<()> {
        let package = self.package.get_mut();
        let content = template.map_or_else(
            || Ok(sheet::blank()),
            |template| sheet::detached(package.part(&self.sheets[template].1)?.clone()),
        )?;
        let Some((_, part)) = self.sheets.get(place) else { return self.add_sheet(name, content) };
        package.replace(part, content);
        self.set_on_sheet(place, "state", "visible").and_then(|()| self.rename(place, name))
    }

    fn rename(&mut self, sheet: usize, name: &str) -> Result<()> {
        self.sheets[sheet].0 = name.into();
        self.set_on_sheet(sheet, "name", name)
    }

    fn hide(&mut self, sheet: usize) -> Result<()> {
        self.set_on_sheet(sheet, "state", "hidden")
    }

    /// Excel would edit a sheet that is still selected along with the active one.
    fn activate(&mut self, sheet: usize) -> Result<()> {
        let package = self.package.get_mut();
        for (_, name) in &self.sheets {
            let part = package.part(name)?;
            part.0 = part.0.replacen(r#" tabSelected="1""#, "", 1).replacen(r#" tabSelected="true""#, "", 1);
        }
        package.part(&self.book)?.set(
            |root| child(child(root, "bookViews")?, "workbookView"),
            "activeTab",
            &sheet.to_string(),
        )
    }

    fn grid(&self, place: usize) -> Result<(Grid, Vec<Columns>)> {
        self.package.borrow_mut().part(&self.sheets[place].1)?.read(sheet::grid)
    }

    fn style(&mut self, base: u32, look: &Look) -> Result<u32> {
        let styles = self.package.get_mut().part(&self.styles)?;
        let fill = |colour| {
            format!(r#"<fill><patternFill patternType="solid"><fgColor indexed="{colour}"/></patternFill></fill>"#)
        };
        let changes = [
            (
                ["numFmtId", "applyNumberFormat"],
                look.format.as_deref().map(|format| add_format(styles, format)).transpose()?,
            ),
            (
                ["fontId", "applyFont"],
                look.font.as_ref().map(|own| styles.add_to("fonts", &font(own), STYLE_ORDER)).transpose()?,
            ),
            (
                ["fillId", "applyFill"],
                look.fill.map(|colour| styles.add_to("fills", &fill(colour), STYLE_ORDER)).transpose()?,
            ),
        ];
        let changes = || changes.iter().filter_map(|(names, id)| Some((names, (*id)?)));
        let own: String = changes().map(|([name, switch], id)| format!(r#" {name}="{id}" {switch}="1""#)).collect();
        let replaced: Vec<_> = changes().flat_map(|(names, _)| *names).collect();
        let style = styles.read(|root| {
            elements(child(root, "cellXfs"))
                .nth(base as usize)
                .map(|base| format!("<xf{}{own}>{}</xf>", attributes_without(base, &replaced), inside(base)))
        })?;
        let style = style.ok_or_else(|| Error::new("a cell has a style that does not exist"))?;
        styles.add_to("cellXfs", &style, STYLE_ORDER).map(|place| place as u32)
    }

    fn shift(&mut self, place: usize, grid: &mut Grid, from: u32, by: u32) -> Result<()> {
        for cell in grid.values_mut().flat_map(|line| line.cells.values_mut()) {
            if let Content::Kept(kept) = &mut cell.content {
                sheet::shifted_cell(&String::from_utf8_lossy(kept), from, by)
                    .into_iter()
                    .for_each(|shifted| *kept = shifted.into());
            }
        }
        sheet::shift_ranges(self.package.get_mut().part(&self.sheets[place].1)?, from, by)
    }

    fn is_constant(&self, kept: &[u8]) -> bool {
        sheet::is_constant(&String::from_utf8_lossy(kept))
    }

    fn forget_results(&mut self) -> Result<()> {
        // A sheet of macros has no part.
        for (_, name) in self.sheets.iter().filter(|(_, name)| !name.is_empty()) {
            sheet::forget_results(self.package.get_mut().part(name)?)?;
        }
        Ok(())
    }

    fn add_line(&mut self, number: u32, line: Line) -> Result<()> {
        self.rows.write_all(sheet::row(number, line).as_bytes()).or_explain(|| "cannot write a temporary file")
    }

    /// The stored results of formulas may now be wrong, so the workbook asks to be worked out when it is opened.
    fn save(&mut self, place: usize, trimmings: &Trimmings, file: &mut File) -> Result<()> {
        let package = self.package.get_mut();
        let name = &self.sheets[place].1;
        sheet::trim(package, name, trimmings)?;
        package.remove(&self.book, "calcChain")?;
        let book = package.part(&self.book)?;
        let settings =
            book.read(|root| child(root, "calcPr").map(|old| attributes_without(old, &["fullCalcOnLoad"])))?;
        book.put("calcPr", format!(r#"<calcPr{} fullCalcOnLoad="1"/>"#, settings.unwrap_or_default()), BOOK_ORDER)?;
        self.rows.rewind().map_err(Error::new)?;
        package.save(file, (name, sheet::ROWS), self.rows.get_mut()).map_err(Error::new)
    }
}
