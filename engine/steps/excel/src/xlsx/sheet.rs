//! The XML of one sheet.

use std::fmt::Write;

use roxmltree::Node;
use samovar_runtime::prelude::*;

use super::{
    MAIN,
    package::{Package, RELATIONS},
    part::{Part, attributes_without, child, elements, escaped, inside},
};
use crate::book::{Cell, Columns, Content, Grid, Line, Trimmings, position, reference};

const ORDER: &str = "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection \
    protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr \
    conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks \
    colBreaks customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing";
/// Stands for the rows until the sheet is saved.
pub const ROWS: &str = "<!--rows-->";

pub fn blank() -> Part {
    Part(format!(
        r#"<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0"/></sheetViews><sheetData/></worksheet>"#
    ))
}

/// A copy without what refers to other parts.
pub fn detached(mut sheet: Part) -> Result<Part> {
    let refers = |node: Node| {
        node.descendants().flat_map(|node| node.attributes()).any(|attribute| attribute.namespace() == Some(RELATIONS))
    };
    sheet.edit(|root| {
        elements(Some(root)).filter(|node| refers(*node)).map(|node| (node.range(), String::new())).collect()
    })?;
    Ok(Part(sheet.0.replace(r#" tabSelected="1""#, "")))
}

fn number(node: Node, name: &str) -> Option<u32> {
    node.attribute(name)?.parse().ok()
}

/// Rows and cells may leave their places out, and then follow those before them.
pub fn grid<'a>(root: Node<'a, 'a>) -> (Grid, Vec<Columns>) {
    let mut grid = Grid::new();
    for row in elements(child(root, "sheetData")) {
        let mut line = Line { kept: attributes_without(row, &["r", "spans"]).into(), ..Line::default() };
        for cell in elements(Some(row)) {
            let next = line.cells.keys().next_back().map_or(0, |last| last + 1);
            let kept = format!("{}>{}", attributes_without(cell, &["r", "s"]), inside(cell));
            let own = Cell { style: number(cell, "s").unwrap_or(0), content: Content::Kept(kept.into()) };
            line.cells.insert(cell.attribute("r").and_then(position).map_or(next, |(_, column)| column), own);
        }
        let next = grid.keys().next_back().map_or(0, |last| last + 1);
        grid.insert(number(row, "r").map_or(next, |number| number.saturating_sub(1)), line);
    }
    let columns = |node: Node| {
        let [first, last] = ["min", "max"].map(|name| number(node, name).unwrap_or(1).saturating_sub(1));
        let width = node.attribute("width").and_then(|width| width.parse().ok()).unwrap_or(9.0);
        Columns {
            first,
            last,
            style: number(node, "style").unwrap_or(0),
            width,
            is_hidden: matches!(node.attribute("hidden"), Some("1" | "true")),
        }
    };
    (grid, elements(child(root, "cols")).map(columns).collect())
}

/// Whether a kept cell has a value and no formula.
pub fn is_constant(kept: &str) -> bool {
    let tags = kept.split('<').skip(1).filter_map(|tag| tag.split([' ', '>', '/']).next()?.rsplit(':').next());
    let tags: Vec<_> = tags.collect();
    !tags.is_empty() && !tags.contains(&"f")
}

pub fn forget_results(sheet: &mut Part) -> Result<()> {
    sheet.edit(|root| {
        let cells = elements(child(root, "sheetData")).flat_map(|row| elements(Some(row)));
        let mut removed = Vec::new();
        for cell in cells.filter(|cell| child(*cell, "f").is_some()) {
            removed.extend(cell.attribute_node("t").map(|kind| kind.range()));
            removed.extend(child(cell, "v").map(|result| result.range()));
        }
        removed.into_iter().map(|range| (range, String::new())).collect()
    })
}

/// A text is never read as a formula.
pub fn row(number: u32, Line { kept, height, cells }: Line) -> String {
    let settings = height.map_or(String::from_utf8_lossy(&kept), |height| {
        format!(r#" ht="{}" customHeight="1""#, f64::from(height) / 20.0).into()
    });
    let mut text = format!(r#"<row r="{}"{settings}>"#, number + 1);
    for (column, Cell { style, content }) in cells {
        _ = write!(text, r#"<c r="{}" s="{style}""#, reference(number, column));
        _ = match content {
            Content::Blank => write!(text, ">"),
            Content::Text(own) => {
                write!(text, r#" t="inlineStr"><is><t xml:space="preserve">{}</t></is>"#, escaped(&own))
            }
            Content::Number(own) => write!(text, "><v>{own}</v>"),
            Content::Truth(own) => write!(text, r#" t="b"><v>{}</v>"#, u8::from(own)),
            Content::Formula(own) => write!(text, "><f>{}</f>", escaped(&own)),
            Content::Kept(own) => write!(text, "{}", String::from_utf8_lossy(&own)),
        };
        text.push_str("</c>");
    }
    text + "</row>"
}

/// Formulas or ranges whose rows from `from` on have moved down. Texts and other sheets' cells stay.
pub fn shifted(text: &str, from: u32, by: u32) -> String {
    let mut out = String::new();
    let mut is_quoted = false;
    let mut is_foreign = false;
    for piece in text.split_inclusive(|letter: char| !letter.is_alphanumeric() && !"$_.".contains(letter)) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        let end = &piece[word.len()..];
        match position(word).filter(|(row, _)| *row >= from && !is_quoted && !is_foreign && !["(", "!"].contains(&end))
        {
            Some((row, _)) => {
                _ = write!(
                    out,
                    "{}{}{end}",
                    word.trim_end_matches(|letter: char| letter.is_ascii_digit()),
                    row + by + 1
                )
            }
            None => out.push_str(piece),
        }
        is_quoted ^= end.ends_with(['"', '\'']);
        is_foreign = end == "!" || (is_foreign && end == ":");
    }
    out
}

/// A kept cell with its formula shifted, and without the result that is no longer true.
pub fn shifted_cell(kept: &str, from: u32, by: u32) -> Option<String> {
    let (before, formula) = kept.split_once("<f")?;
    let (settings, rest) = formula.split_once('>')?;
    let settings: Vec<_> = settings.split('"').map(|piece| shifted(piece, from, by)).collect();
    let formula = rest
        .split_once("</f>")
        .map_or(String::new(), |(formula, _)| shifted(&formula.replace("&quot;", "\""), from, by) + "</f>");
    Some(format!("{before}<f{}>{formula}", settings.join("\"")))
}

pub fn shift_ranges(sheet: &mut Part, from: u32, by: u32) -> Result<()> {
    sheet.edit(|root| {
        let nodes = elements(Some(root))
            .filter(|node| node.tag_name().name() != "sheetData")
            .flat_map(|node| node.descendants());
        let ranges =
            nodes.flat_map(|node| node.attributes()).filter(|attribute| ["ref", "sqref"].contains(&attribute.name()));
        ranges.map(|attribute| (attribute.range_value(), shifted(attribute.value(), from, by))).collect()
    })
}

pub fn trim(package: &mut Package, name: &str, trimmings: &Trimmings) -> Result<()> {
    let sheet = package.part(name)?;
    let (rows, columns) = trimmings.size;
    sheet.put("sheetData", format!("<sheetData>{ROWS}</sheetData>"), ORDER)?;
    sheet.put(
        "dimension",
        format!(r#"<dimension ref="A1:{}"/>"#, reference(rows.max(1) - 1, columns.max(1) - 1)),
        ORDER,
    )?;
    let column = |Columns { first, last, style, width, is_hidden }: &Columns| {
        format!(
            r#"<col min="{}" max="{}" style="{style}" width="{width}" customWidth="1" hidden="{}"/>"#,
            first + 1,
            last + 1,
            u8::from(*is_hidden)
        )
    };
    if !trimmings.columns.is_empty() {
        sheet.put(
            "cols",
            format!("<cols>{}</cols>", trimmings.columns.iter().map(column).collect::<String>()),
            ORDER,
        )?;
    }
    if let Some(hash) = trimmings.protection {
        let password = if hash == 0 { String::new() } else { format!(r#" password="{hash:04X}""#) };
        sheet.put(
            "sheetProtection",
            format!(r#"<sheetProtection{password} sheet="1" objects="1" scenarios="1"/>"#),
            ORDER,
        )?;
    }
    add_links(package, name, trimmings).and_then(|()| add_comments(package, name, trimmings))
}

fn add_links(package: &mut Package, name: &str, trimmings: &Trimmings) -> Result<()> {
    let mut links = String::new();
    for (row, column, address) in &trimmings.links {
        let target = match address.starts_with('\'') {
            true => format!(r#"location="{}""#, escaped(address)),
            false => format!(
                r#"xmlns:r="{RELATIONS}" r:id="{}""#,
                package.relate(name, "hyperlink", &address.replace(' ', "%20"))?
            ),
        };
        _ = write!(links, r#"<hyperlink ref="{}" {target}/>"#, reference(*row, *column));
    }
    if links.is_empty() { Ok(()) } else { package.part(name)?.add_to("hyperlinks", &links, ORDER).map(drop) }
}

/// Excel shows a comment only if an old-style drawing has a box for it.
fn add_comments(package: &mut Package, name: &str, Trimmings { comments, .. }: &Trimmings) -> Result<()> {
    if comments.is_empty() {
        return Ok(());
    }
    if package.relations(name)?.iter().any(|relation| relation.kind == "vmlDrawing") {
        return Err(Error::unsupported("adding comments to a sheet that has some"));
    }
    let [mut authors, mut texts, mut boxes] = [const { String::new() }; 3];
    for (place, (row, column, author, text)) in comments.iter().enumerate() {
        _ = write!(authors, "<author>{}</author>", escaped(author));
        _ = write!(
            texts,
            r#"<comment ref="{}" authorId="{place}"><text><t xml:space="preserve">{}</t></text></comment>"#,
            reference(*row, *column),
            escaped(text)
        );
        _ = write!(
            boxes,
            r##"<v:shape id="_x0000_s{}" type="#_x0000_t202" style="position:absolute;width:144pt;height:72pt;visibility:hidden" fillcolor="#ffffe1"><v:textbox/><x:ClientData ObjectType="Note"><x:Row>{row}</x:Row><x:Column>{column}</x:Column></x:ClientData></v:shape>"##,
            1025 + place
        );
    }
    let list = format!(
        r#"<comments xmlns="{MAIN}"><authors>{authors}</authors><commentList>{texts}</commentList></comments>"#
    );
    let list = package.add("xl/comments#.xml", "spreadsheetml.comments+xml", list)?;
    let drawing = format!(
        r#"<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office" xmlns:x="urn:schemas-microsoft-com:office:excel"><v:shapetype id="_x0000_t202" coordsize="21600,21600" o:spt="202" path="m,l,21600r21600,l21600,xe"/>{boxes}</xml>"#
    );
    let drawing = package.add("xl/drawings/vmlDrawing#.vml", "vmlDrawing", drawing)?;
    let id = package.relate(name, "comments", &list).and_then(|_| package.relate(name, "vmlDrawing", &drawing))?;
    package.part(name)?.put("legacyDrawing", format!(r#"<legacyDrawing xmlns:r="{RELATIONS}" r:id="{id}"/>"#), ORDER)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_this_sheets_later_rows_move() {
        let formula = r#"SUM(B2:$B$3)+LOG10(C9)&"A7"&Rates!A7:A8&'A7 b'!A7"#;
        assert_eq!(super::shifted(formula, 2, 5), r#"SUM(B2:$B$8)+LOG10(C14)&"A7"&Rates!A7:A8&'A7 b'!A7"#);
    }
}
