//! Reading and writing workbooks: what no recording pins.

use std::io::Write;

use crate::support::{Flow, Ran, list, tags};

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// A workbook with the sheet `Data`, whose style 1 is a date's and 2 a duration's.
fn workbook(settings: &str, rows: &str) -> Vec<u8> {
    let relations = |pairs: &[(&str, &str)]| {
        let each = pairs.iter().map(|(kind, target)| {
            format!(r#"<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
        });
        format!("<Relationships>{}</Relationships>", each.collect::<String>())
    };
    let parts = [
        ("[Content_Types].xml", "<Types/>".into()),
        ("_rels/.rels", relations(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/_rels/workbook.xml.rels", relations(&[("worksheet", "worksheets/a.xml"), ("styles", "styles.xml")])),
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}"><workbookPr {settings}/><sheets><sheet name="Data" sheetId="1" r:id="worksheet"/></sheets></workbook>"#
            ),
        ),
        (
            "xl/styles.xml",
            format!(
                r#"<styleSheet xmlns="{MAIN}"><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs></styleSheet>"#
            ),
        ),
        ("xl/worksheets/a.xml", format!(r#"<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>"#)),
    ];
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn reading(book: impl AsRef<[u8]>, options: &str, fields: &[&str]) -> Flow {
    let options = options.to_owned() + &list("file", &["name=in"]) + &list("fields/field", fields);
    Flow::new().file("in", book).step("Read", "ExcelInput", &options)
}

fn read(book: impl AsRef<[u8]>, fields: &[&str]) -> Ran {
    reading(book, "", fields).run()
}

/// A workbook of one cell, from what follows `<c`.
fn one_cell(cell: &str) -> Vec<u8> {
    workbook("", &format!("<row><c{cell}</c></row>"))
}

/// A workbook with these rows, whose cells stand between `|`.
fn table(rows: &[&str]) -> Vec<u8> {
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(number) => format!("<c><v>{number}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |row: &&str| format!("<row>{}</row>", row.split('|').map(cell).collect::<String>());
    workbook("", &rows.iter().map(row).collect::<String>())
}

fn bytes(ran: &Ran, name: &str) -> Vec<u8> {
    assert!(ran.outcome().is_ok(), "{}", ran.log());
    std::fs::read(ran.folder.path().join(name)).unwrap()
}

fn write(flow: Flow, rows: &[impl AsRef<str>], file: &str, options: &str) -> Ran {
    let options = list("file", &[&format!("name=out;{file};sheetname=Data")]) + options;
    flow.grid("In", "s:String|d:Date:yyyy-MM-dd", rows).then("Write", "TypeExitExcelWriterStep", &options).run()
}

const PAIR: &[&str] = &["name=a", "name=b;format=yyyy-MM-dd"];

#[test]
fn a_gap_between_inline_strings_is_null() {
    let row = r#"<row r="1"><c r="A1" t="inlineStr"><is><t>A</t></is></c><c r="C1" t="inlineStr"><is><t>C</t></is></c></row>"#;
    assert_eq!(read(workbook("", row), &["name=a", "name=b", "name=c"]).rows("Read"), ["A|null|C"]);
}

#[test]
fn dates_follow_the_workbooks_epoch_and_digits_their_format() {
    let date = &["name=d;type=Date;format=yyyyMMdd"];
    assert_eq!(
        read(workbook(r#"date1904="1""#, r#"<row><c s="1"><v>1</v></c></row>"#), date).rows("Read"),
        ["19040102"]
    );
    let numbers = "<row><c><v>20240305</v></c></row><row><c><v>45356</v></c></row>";
    assert_eq!(read(workbook("", numbers), date).rows("Read"), ["20240305"; 2]);
}

#[test]
fn a_page_saved_as_xls_is_named() {
    assert!(read("<html><table/></html>", PAIR).error().contains("it is not a workbook"));
}

#[test]
fn both_formats_keep_long_texts_and_take_appended_rows() {
    let first: Vec<_> = (0..40).map(|row| format!("={row}_x0041_{}|1900-02-28", "😀甲".repeat(row * 50))).collect();
    for extension in ["xls", "xlsx"] {
        let name = format!("out.{extension}");
        let file = format!("extention={extension};if_file_exists=reuse;if_sheet_exists=reuse");
        let options = tags("header=Y;appendLines=Y;appendOmitHeader=Y");
        let old = bytes(&write(Flow::new(), &first, &file, &options), &name);
        let new = bytes(&write(Flow::new().file(&name, old), &["last|2024-02-29"], &file, &options), &name);
        assert_eq!(
            read(new, PAIR).rows("Read"),
            [&["s|d".into()], &first[..], &["last|2024-02-29".into()]].concat(),
            "{extension}"
        );
    }
}

#[test]
fn pushed_rows_take_their_formulas_along() {
    let rows = r#"<row r="1"><c r="A1"><v>1</v></c></row><row r="2"><c r="A2"><v>2</v></c></row><row r="3"><c r="A3"><f>SUM(A1:A2)</f><v>3</v></c></row>"#;
    let options = tags("startingCell=A2;rowWritingMethod=push") + &list("template", &["enabled=Y;filename=t"]);
    let ran = write(
        Flow::new().file("t", workbook("", rows)),
        &["x|", "y|"],
        "extention=xlsx;if_sheet_exists=reuse",
        &options,
    );
    let book = bytes(&ran, "out.xlsx");
    assert_eq!(reading(&book, &tags("limit=4"), &["name=a"]).run().rows("Read"), ["1.0", "x", "y", "2.0"]);
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(book)).unwrap();
    let sheet = std::io::read_to_string(archive.by_name("xl/worksheets/a.xml").unwrap()).unwrap();
    assert!(sheet.contains(r#"<c r="A5" s="0"><f>SUM(A1:A4)</f>"#), "{sheet}");
}

#[test]
fn a_full_sheet_fails_and_leaves_the_old_file() {
    let ran = write(Flow::new().file("out.xls", "old"), &["a|", "b|"], "extention=xls", &tags("startingCell=A65536"));
    assert!(ran.error().contains("65536 rows"));
    assert_eq!(ran.read("out.xls"), "old");
}

#[test]
fn a_cell_gives_what_it_holds() {
    for (cell, field, expected) in [
        (r#" t="inlineStr"><is><r><t> a </t></r><r><t>_x000D_ </t></r></is>"#, "String", " a \r "),
        ("><v>1234567890123456789</v>", "Integer", "1234567890123456789"),
        ("><v>1234567890123456789</v>", "String", "1234567890123456789"),
        ("><v>12345678901234567.89</v>", "BigNumber", "12345678901234567.89"),
        ("><v>0.10000000000000001</v>", "BigNumber", "0.1"),
        ("><v>2.9999999999999996</v>", "Integer", "3"),
        (r#" s="2"><v>1.1145833333333333</v>"#, "String", "26:45:00"),
        (r#" s="2"><v>-0.0625</v>"#, "String", "-01:30:00"),
        (r#" s="2"><v>1.5</v>"#, "Number", "1.5"),
        (r#" s="2"><v>0.25</v>"#, "Date;format=HH:mm", "06:00"),
        (r#" t="d"><v>2024-02-29T13:14:15.123456</v>"#, "Timestamp", "2024/02/29 13:14:15.123456000"),
        ("><v>1022024</v>", "Date;format=ddMMyyyy", "01022024"),
        ("><v>1709164800000</v>", "Date;format=yyyy-MM-dd", "2024-02-29"),
    ] {
        assert_eq!(read(one_cell(cell), &[&format!("name=v;type={field}")]).rows("Read"), [expected], "{cell}");
    }
    assert!(read(one_cell("><v>202403</v>"), &["name=v;type=Date;format=yyyy-MM"]).error().contains("[202403]"));
}

#[test]
fn a_cell_without_a_right_value_fails_its_row() {
    for (cell, field, departure, kettles) in [
        (r#" t="e"><v>#DIV/0!</v>"#, "Number", "error-cell", "null"),
        ("><f>1+1</f><v/>", "Integer", "uncalculated-formula", "0"),
        ("><v>12.9</v>", "Integer", "stored-fraction", "13"),
        (r#" s="2"><v>1.25</v>"#, "Date;format=HH:mm", "duration-as-date", "06:00"),
    ] {
        let flow = |options: &str| reading(one_cell(cell), options, &[&format!("name=v;type={field}")]);
        assert_eq!(flow("").run().refusal(), departure);
        assert_eq!(flow("").accepting(departure).run().rows("Read"), [kettles]);
        assert_eq!(flow("").rejecting("").run().rows("Rejected"), ["null"]);
        assert_eq!(flow(&tags("error_ignored=Y")).run().counted(), ["ignored-error=1"]);
    }
}

const ORDER_FIELDS: &[&str] = &["name=id;type=Integer", "name=city"];

#[test]
fn a_sheet_as_people_save_it_gives_the_clean_rows_or_the_cause() {
    let read = |rows: &[&str]| reading(table(rows), &tags("header=Y;noempty=Y"), ORDER_FIELDS).run();
    for rows in [
        &["id|city", "1|甲", " | ", "|", "2|乙"][..],
        &["Orders", "", "id|city", "1|甲", "2|乙"],
        &["City |note|ID", "甲|x|1", "乙|y|2"],
        &["编号|城市", "1|甲", "2|乙"],
    ] {
        assert_eq!(read(rows).rows("Read"), ["1|甲", "2|乙"], "{rows:?}");
    }
    assert_eq!(read(&["id", "1"]).refusal(), "missing-columns");
    assert_eq!(read(&["city|编号", "甲|1"]).refusal(), "column-order");
    assert_eq!(read(&["id|city", "1|甲", "id|city"]).refusal(), "header-as-data");
    assert_eq!(read(&["1|甲", "2|乙"]).refusal(), "data-as-header");
}

#[test]
fn a_missing_or_an_extra_sheet_is_named() {
    let orders = Flow::new().file("out.xlsx", table(&["id|city", "1|甲"]));
    let file = list("file", &["name=out;extention=xlsx;sheetname=Notes;if_file_exists=reuse"]) + &tags("header=Y");
    let notes = orders.grid("In", "note:String", &["7"]).then("Write", "TypeExitExcelWriterStep", &file);
    let book = bytes(&notes.run(), "out.xlsx");
    let read =
        |sheets: &[&str]| reading(&book, &(tags("header=Y") + &list("sheets/sheet", sheets)), ORDER_FIELDS).run();
    assert_eq!(read(&[]).refusal(), "extra-sheet");
    assert_eq!(read(&["name=Orders"]).refusal(), "missing-sheet");
    let partly = read(&["name=Data", "name=Orders"]);
    assert_eq!(partly.rows("Read"), ["1|甲"]);
    assert_eq!(partly.counted(), ["absent-sheet=1"]);
}

/// Kettle's Excel output wrote the first, whose directory is out of order. The other has more than cells after its dimensions.
#[test]
fn xls_files_of_other_writers_are_read_and_added_to() {
    let other = include_bytes!("../../../tests/conformance/cases/files/excelinput-start-row-and-column/in.xls");
    for old in [&include_bytes!("by_kettle.xls")[..], other] {
        let first_column = |book: &[u8]| reading(book, &tags("sheetfield=sheet"), &["name=v"]).run().rows("Read");
        let mut expected = first_column(old);
        let sheet = expected.last().unwrap().split_once('|').unwrap().1.to_owned();
        let file = format!("name=out;extention=xls;sheetname={sheet};if_file_exists=reuse;if_sheet_exists=reuse");
        let flow = Flow::new().file("out.xls", old).grid("In", "v:String", &["甲", "乙"]);
        let ran =
            flow.then("Write", "TypeExitExcelWriterStep", &(list("file", &[&file]) + &tags("appendLines=Y"))).run();
        expected.extend([format!("甲|{sheet}"), format!("乙|{sheet}")]);
        assert_eq!(first_column(&bytes(&ran, "out.xls")), expected);
        assert!(read(&old[..old.len() / 2], PAIR).error().contains("damaged"));
    }
}

#[test]
fn what_a_number_cell_would_change_is_written_as_text() {
    let fields = "i:Integer|b:BigNumber|t:Timestamp";
    let rows = [
        "1234567890123456789|12345678901234567.89|2024-02-29 13:14:15.123456",
        "6222020200112233|1234567890.123456789|",
        "999999999999999|0.333333333333333333333333|2024-02-29 13:14:15.123",
    ];
    for (step, extension) in
        [("TypeExitExcelWriterStep", "xlsx"), ("TypeExitExcelWriterStep", "xls"), ("ExcelOutput", "xls")]
    {
        let file = list("file", &[&format!("name=out;extention={extension}")]);
        let book =
            bytes(&Flow::new().grid("In", fields, &rows).then("Write", step, &file).run(), &format!("out.{extension}"));
        // A number cell shows by the format that it is read with.
        let cells = read(book, &["name=i;format=#,###", "name=b;format=0.00", "name=t;format=ss.SSS"]).rows("Read");
        assert_eq!(cells, [rows[0], &format!("{}null", rows[1]), "999,999,999,999,999|0.33|15.123"], "{step}");
    }
}

#[test]
fn many_decimals_are_kept_where_the_field_states_them() {
    let field = list("fields/field", &["name=b;type=BigNumber;length=36;precision=18"]);
    let rows = list("data/line", &["item=1.123456789012345678", "item=1.5"]);
    let flow = Flow::new().step("In", "DataGrid", &(field + &rows));
    let ran = flow.then("Write", "TypeExitExcelWriterStep", &list("file", &["name=out;extention=xlsx"])).run();
    assert_eq!(read(bytes(&ran, "out.xlsx"), &["name=b;format=0.00"]).rows("Read"), ["1.123456789012345678", "1.50"]);
}

#[test]
fn a_null_does_not_leave_an_earlier_rows_value() {
    for extension in ["xls", "xlsx"] {
        let name = format!("out.{extension}");
        let file = format!("extention={extension};if_file_exists=reuse;if_sheet_exists=reuse");
        let old = bytes(&write(Flow::new(), &["old|2024-02-29"], &file, ""), &name);
        let again =
            |flow: Flow| read(bytes(&write(flow.file(&name, &old), &["new|"], &file, ""), &name), PAIR).rows("Read");
        assert_eq!(again(Flow::new()), ["new|null"]);
        assert_eq!(again(Flow::new().accepting("stale-cell")), ["new|2024-02-29"]);
    }
}

#[test]
fn a_forced_recalculation_leaves_no_old_result() {
    let template = workbook("", r#"<row r="2"><c r="A2" t="str"><f>A1</f><v>old</v></c></row>"#);
    let options = tags("forceFormulaRecalculation=Y") + &list("template", &["enabled=Y;filename=t"]);
    let ran = write(Flow::new().file("t", template), &["new|"], "extention=xlsx;if_sheet_exists=reuse", &options);
    assert_eq!(read(bytes(&ran, "out.xlsx"), PAIR).refusal(), "uncalculated-formula");
}

#[test]
fn two_steps_do_not_write_one_workbook_at_once() {
    let sheet = |name: &str| list("file", &[&format!("name=out;extention=xlsx;sheetname={name};if_file_exists=reuse")]);
    // The hop between them holds few rows, so the second starts before the first ends.
    let flow = Flow::new().xml(&list("info", &["size_rowset=10"])).batch_rows(1).grid("In", "v:String", &["x"; 20_000]);
    let ran =
        flow.then("A", "TypeExitExcelWriterStep", &sheet("A")).then("B", "TypeExitExcelWriterStep", &sheet("B")).run();
    assert!(ran.error().contains("another step or copy is writing"));
}

#[test]
fn what_an_xls_file_cannot_have_is_refused_by_name() {
    for (tag, value) in [("formula", "Y"), ("hyperlinkField", "s"), ("commentField", "s")] {
        let field = list("fields/field", &[&format!("name=s;{tag}={value}")]);
        let error = write(Flow::new(), &["a|2024-01-01"], "extention=xls", &field).error();
        assert!(error.contains(&format!("fields/field/{tag} in .xls files")), "{error}");
    }
}
