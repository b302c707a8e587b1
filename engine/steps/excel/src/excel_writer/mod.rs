mod filling;

use samovar_files::{NameOptions, Names};
use samovar_runtime::prelude::*;

use self::filling::Filling;
use crate::{
    book::{self, Book, position, sheet_name},
    claim::Claim,
    excel_output::SheetOptions,
    sheet_writer::SheetWriter,
    xls::Xls,
    xlsx::Xlsx,
};

/// Writes rows to a sheet of a new or existing .xlsx or .xls file, and passes them on. The file changes only when all
/// its rows are written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ExcelWriter {
    /// The file's name. The extension `xlsx` chooses that format, and any other .xls.
    file: NameOptions,
    #[serde(rename = "./file")]
    sheet: SheetOptions,
    /// What happens to a file that exists.
    #[serde(rename = "file/if_file_exists")]
    if_file_exists: Existing,
    /// What happens to a sheet that exists.
    #[serde(rename = "file/if_sheet_exists")]
    if_sheet_exists: Existing,
    /// The files are added to the result. On when the tag is missing.
    #[serde(rename = "add_to_result_filenames")]
    adds_to_result: OnByDefault,
    /// The workbook opens at this sheet.
    #[schemars(extend("start" = "Y"))]
    make_sheet_active: bool,
    /// The formulas of an .xlsx file lose their stored results, so that no program shows an old one.
    force_formula_recalculation: bool,
    template: Template,
    /// Where the rows start, such as `B3`.
    #[schemars(extend("start" = "A1"))]
    starting_cell: String,
    /// What happens to the rows that are there.
    row_writing_method: Method,
    /// The first row has the fields' titles.
    #[schemars(extend("start" = "Y"))]
    header: bool,
    /// The last row has the fields' titles.
    footer: bool,
    /// A cell that is written over keeps its style.
    leave_existing_styles_unchanged: bool,
    /// In a sheet that exists, the rows start after its last.
    append_lines: bool,
    /// Appended rows start this many rows later, or earlier.
    append_offset: i32,
    /// This many empty rows come first.
    append_empty: u32,
    /// Appended rows get no header.
    append_omit_header: bool,
    /// The fields to write; without any, all as they arrive.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "NAME", "format": "FORMAT", "styleCell": "STYLECELL", "title": "FIELDTITLE",
        "titleStyleCell": "TITLESTYLE", "formula": "FORMULA", "hyperlinkField": "HYPERLINKFIELD",
        "commentField": "CELLCOMMENT", "commentAuthorField": "COMMENTAUTHOR",
    }))]
    fields: Vec<WrittenField>,
    /// Kettle 9 lengthens a sheet's rules for input. Not supported.
    #[serde(rename = "extend_data_validation")]
    extends_validation: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::Style))]
struct Template {
    /// A new file starts as a copy of a template.
    enabled: bool,
    /// The template's file.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// A new sheet starts as a copy of another, without its drawings.
    sheet_enabled: bool,
    /// The sheet that a new one starts as a copy of.
    sheetname: String,
    /// The sheet that was copied is then hidden.
    hidden: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct WrittenField {
    /// The field.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// The field's title in the header; by default its name.
    title: Option<String>,
    /// One of Excel's formats, such as `0.00` or `yyyy-mm-dd`.
    #[schemars(extend("control" = Control::Mask))]
    format: Option<String>,
    /// A cell whose style its cells get, such as `A2` or `Styles!A2`.
    style_cell: String,
    /// A cell whose style the field's title gets.
    title_style_cell: String,
    /// The field's texts are formulas, which are worked out when the file is opened. Only in .xlsx.
    formula: bool,
    /// The field with an address that its cell links to. Only in .xlsx.
    #[schemars(extend("control" = Control::Field))]
    hyperlink_field: String,
    /// The field with its cell's comment. Only in .xlsx.
    #[schemars(extend("control" = Control::Field))]
    comment_field: String,
    /// The field with that comment's author.
    #[schemars(extend("control" = Control::Field))]
    comment_author_field: String,
}

impl WrittenField {
    /// The tag of an option that an .xls file cannot have.
    fn needs_xlsx(&self) -> Option<&'static str> {
        if self.formula {
            Some("formula")
        } else if !self.hyperlink_field.is_empty() {
            Some("hyperlinkField")
        } else if !self.comment_field.is_empty() {
            Some("commentField")
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Existing {
    /// It is replaced.
    #[default]
    New,
    /// It is written into.
    Reuse,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Method {
    /// They are written over.
    #[default]
    Overwrite,
    /// They move down.
    Push,
}

impl Declared for ExcelWriter {
    const ABOUT: About = About::new("TypeExitExcelWriterStep", Category::Output);
    const FORM: Form = Form::new()
        .icon(Icon::Sheet)
        .start(&[("file/extention", "xlsx"), ("file/splitevery", "0")])
        .controls(&[("file/name", Control::File)])
        .fills(&[Fill::new("fields/field", &["name"])]);
    const NO_EFFECT: &[&str] = &[
        "fields/field/type",
        "file/stream_data",
        "file/protected_by",
        "file/create_parent",
        "file/retain_null_values",
    ];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.file.name)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in &self.fields {
            flow.uses([&field.hyperlink_field, &field.comment_field, &field.comment_author_field]);
        }
        let columns = self.fields.iter().map(|field| (field.title.as_deref().unwrap_or(&field.name), &*field.name));
        flow.writes_or_all(&self.file.dataset(), columns);
    }

    fn unsupported(&self) -> Vec<String> {
        let mut unsupported = Vec::new();
        if self.extends_validation {
            unsupported.push("extend_data_validation".into());
        }
        if self.file.extention.eq_ignore_ascii_case("xls") {
            let tags = self.fields.iter().filter_map(WrittenField::needs_xlsx);
            unsupported.extend(tags.take(1).map(|tag| format!("fields/field/{tag} in .xls files")));
        }
        unsupported
    }

    fn appends_to(&self) -> Option<String> {
        self.adds_rows().then(|| self.file.name.clone())
    }
}

impl TaskStep for ExcelWriter {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names = Names::new(&self.file, cx)?;
        let columns = filling::columns(self, input, cx)?;
        let split = if self.append_lines { 0 } else { names.split };
        Ok(Task::new(input, move |io| {
            let mut open = None;
            let mut count = 0u64;
            while let Some(batch) = io.read()? {
                for row in batch.rows() {
                    if count > 0 && count.is_multiple_of(split) {
                        open.take().map_or(Ok(()), Filling::finish)?;
                    }
                    let part = count.checked_div(split).unwrap_or(0);
                    let filling = if let Some(filling) = &mut open {
                        filling
                    } else {
                        open.insert(self.start(&names.of(part)?, &columns, cx)?)
                    };
                    filling.write(row).map_err(|error| error.at_row(row.index))?;
                    count += 1;
                }
                io.push(batch)?;
            }
            match open {
                None if !self.sheet.do_not_open_newfile_init => {
                    self.start(&names.of(0)?, if self.fields.is_empty() { &[] } else { &columns }, cx)?.finish()
                }
                open => open.map_or(Ok(()), Filling::finish),
            }
        }))
    }
}

impl ExcelWriter {
    /// Whether a second run would keep the rows of the first.
    fn adds_rows(&self) -> bool {
        let keeps_sheet = self.if_file_exists == Existing::Reuse && self.if_sheet_exists == Existing::Reuse;
        keeps_sheet && (self.append_lines || self.row_writing_method == Method::Push)
    }

    fn start<'a>(&'a self, name: &str, columns: &'a [filling::Written], cx: &'a Context) -> Result<Filling<'a>> {
        let draft = samovar_files::draft(name, false, cx)?;
        let own_name = cx.resolve(&self.sheet.sheetname);
        let own_name = if own_name.is_empty() { "Sheet1" } else { &own_name };
        let claim = Claim::new(draft.target())?;
        let is_reused = self.if_file_exists == Existing::Reuse && draft.target().facts().is_some();
        let mut book: Box<dyn Book> = match (is_reused, self.template.enabled) {
            (true, _) => book::open(draft.target())?,
            (_, true) => book::open(&cx.locate_input(&cx.resolve(&self.template.filename))?)?,
            _ if name.to_lowercase().ends_with(".xlsx") => Box::new(Xlsx::blank(sheet_name(own_name)?)?),
            _ => Box::new(Xls::blank(sheet_name(own_name)?)),
        };
        let (sheet, is_new) = self.prepare_sheet(&mut *book, own_name, cx)?;
        if self.adds_to_result.is_on() {
            cx.add_result_file(draft.target().path());
        }
        if self.force_formula_recalculation {
            book.forget_results()?;
        }
        // Other sheets stay, so this is no new file whose later rows would be safe to add again.
        let mode = if self.adds_rows() { WriteMode::Append } else { WriteMode::Update };
        let destination = cx.commits().to(Store::File, draft.target(), mode);
        let mut writer = SheetWriter::new(book, sheet, draft, claim, destination)?;
        let appends = is_reused && !is_new;
        let left = self.go_to_start(&mut writer, appends, cx)?;
        writer.trimmings.protection = self.sheet.protection(cx);
        let mut filling = Filling::new(self, (writer, sheet), left, columns, cx)?;
        filling.has_old_rows = appends && !self.template.enabled;
        if self.header && !(appends && self.append_omit_header) {
            filling.write_titles()?;
        }
        Ok(filling)
    }

    /// The sheet to write, and whether it is new.
    fn prepare_sheet(&self, book: &mut dyn Book, name: &str, cx: &Context) -> Result<(usize, bool)> {
        let names = book.sheet_names();
        let template = cx.resolve(&self.template.sheetname);
        let found = filling::find_sheet(&names, name).ok();
        let sheet = found.unwrap_or(names.len());
        let is_new = found.is_none() || self.if_sheet_exists == Existing::New;
        if is_new {
            let template = self.template.sheet_enabled.then(|| filling::find_sheet(&names, &template)).transpose()?;
            book.renew(sheet, sheet_name(name)?, template)?;
            if let Some(template) = template.filter(|template| self.template.hidden && *template != sheet) {
                book.hide(template).and_then(|()| book.activate(sheet))?;
            }
        }
        self.make_sheet_active.then(|| book.activate(sheet)).transpose()?;
        Ok((sheet, is_new))
    }

    /// Gives the first column.
    fn go_to_start(&self, writer: &mut SheetWriter, appends: bool, cx: &Context) -> Result<u32> {
        let start = Some(cx.resolve(&self.starting_cell)).filter(|cell| !cell.is_empty()).unwrap_or("A1".into());
        let (top, left) = position(&start)
            .ok_or_else(|| Error::new(format_args!("the starting cell [{start}] is not a reference such as B3")))?;
        writer.row = if appends && self.append_lines { writer.end() } else { top };
        writer.row = writer.row.saturating_add_signed(if appends { self.append_offset } else { 0 });
        if self.row_writing_method == Method::Push {
            writer.push_down();
        }
        writer.row = writer.row.saturating_add(if appends { self.append_empty } else { 0 });
        Ok(left)
    }
}
