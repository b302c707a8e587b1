use samovar_files::{NameOptions, Names};
use samovar_runtime::{decrypt_password, prelude::*};

use crate::{
    book::{self, Book, Content, password_hash, sheet_name},
    claim::Claim,
    content::ContentMaker,
    looks::{Customs, Look, excel_format},
    sheet_writer::SheetWriter,
    xls::Xls,
};

/// Writes rows to .xls files, and passes them on. A sheet has up to 65,536 rows.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExcelOutput {
    /// The file's name. The header does not count in a split.
    #[schemars(extend("inject" = {
        "add_date": "DATE_IN_FILENAME", "add_time": "TIME_IN_FILENAME", "split": "STEP_NR_IN_FILENAME",
        "SpecifyFormat": "DATE_FORMAT_SPECIFIED",
    }))]
    file: NameOptions,
    #[serde(rename = "./file")]
    sheet: SheetOptions,
    /// An existing file gets the rows at the end of its last sheet, without a header.
    #[schemars(extend("inject" = "APPEND"))]
    append: bool,
    /// The first row has the fields' names.
    #[schemars(extend("inject" = "HEADER_ENABLED", "start" = "Y"))]
    header: bool,
    /// The last row has the fields' names.
    #[schemars(extend("inject" = "FOOTER_ENABLED"))]
    footer: bool,
    /// The files are added to the result. On when the tag is missing.
    #[schemars(extend("inject" = "FILENAME_TO_RESULT"))]
    add_to_result_filenames: OnByDefault,
    /// A new file starts as a copy of a template, and the rows follow those of its first sheet.
    #[serde(rename = "template/enabled")]
    #[schemars(extend("inject" = "TEMPLATE", "group" = Group::Style))]
    has_template: bool,
    /// The template's file.
    #[serde(rename = "template/filename")]
    #[schemars(extend("inject" = "TEMPLATE_FILENAME", "control" = Control::FileName, "group" = Group::Style))]
    template: String,
    /// The fields to write; without any, all as they arrive.
    #[serde(rename = "fields/field")]
    fields: Vec<OutputField>,
    /// The fonts and colours.
    #[schemars(extend("inject" = {
        "header_font_name": "HEADER_FONT_NAME", "header_font_size": "HEADER_FONT_SIZE",
        "header_font_bold": "HEADER_FONT_BOLD", "header_font_italic": "HEADER_FONT_ITALIC",
        "header_font_underline": "HEADER_FONT_UNDERLINE", "header_font_orientation": "HEADER_FONT_ORIENTATION",
        "header_font_color": "HEADER_FONT_COLOR", "header_background_color": "HEADER_BACKGROUND_COLOR",
        "header_row_height": "HEADER_ROW_HEIGHT", "header_alignment": "HEADER_ALIGNMENT", "header_image": "HEADER_IMAGE",
        "row_font_name": "ROW_FONT_NAME", "row_font_size": "ROW_FONT_SIZE", "row_font_color": "ROW_FONT_COLOR",
        "row_background_color": "ROW_BACKGROUND_COLOR",
    }))]
    custom: Customs,
    /// A null leaves its cell out, and is not an empty text.
    #[serde(rename = "file/nullisblank")]
    #[schemars(extend("inject" = "NULL_AS_BLANK"))]
    null_is_blank: bool,
}

/// What both writers say about their sheet.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SheetOptions {
    /// The sheet's name.
    #[schemars(extend("inject" = "SHEET_NAME", "start" = "Sheet1"))]
    pub sheetname: String,
    /// Without rows no file is made.
    #[schemars(extend("inject" = "DONT_OPEN_NEW_FILE"))]
    pub do_not_open_newfile_init: bool,
    /// Columns are as wide as their texts.
    #[schemars(extend("inject" = "AUTOSIZE_COLUMNS"))]
    pub autosizecolums: bool,
    /// The sheet is protected against changes.
    #[schemars(extend("inject" = "PROTECT"))]
    protect_sheet: bool,
    /// The password that protects the sheet.
    #[schemars(extend("inject" = "PASSWORD", "control" = Control::Password))]
    password: String,
}

impl SheetOptions {
    pub fn protection(&self, cx: &Context) -> Option<u16> {
        self.protect_sheet.then(|| password_hash(&decrypt_password(&cx.resolve(&decrypt_password(&self.password)))))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OutputField {
    /// The field.
    #[schemars(extend("inject" = "NAME", "control" = Control::Field))]
    name: String,
    /// A Java number or date pattern, which becomes the cells' format.
    #[schemars(extend("inject" = "FORMAT", "control" = Control::Mask))]
    format: Option<String>,
}

impl Declared for ExcelOutput {
    const ABOUT: About = About::new("ExcelOutput", Category::Output);
    const FORM: Form = Form::new()
        .icon(Icon::Sheet)
        .start(&[("file/extention", "xls"), ("file/splitevery", "0")])
        .fills(&[Fill::new("fields/field", &["name"])]);
    const NO_EFFECT: &[&str] = &[
        "encoding",
        "fields/field/type",
        "file/create_parent_folder",
        "file/usetempfiles",
        "file/tempdirectory",
        "template/append",
    ];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.file.name)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.writes_or_all(&self.file.dataset(), self.fields.iter().map(|field| (&*field.name, &*field.name)));
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter((!self.custom.header_image.is_empty()).then(|| "custom/header_image".into()))
    }

    fn appends_to(&self) -> Option<String> {
        self.append.then(|| self.file.name.clone())
    }
}

struct OutputColumn {
    index: usize,
    name: String,
    maker: ContentMaker,
    look: Look,
}

impl TaskStep for ExcelOutput {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names = Names::new(&self.file, cx)?;
        let columns = self.columns(input, cx)?;
        Ok(Task::new(input, move |io| {
            let mut open = None;
            let mut count = 0u64;
            while let Some(batch) = io.read()? {
                for row in batch.rows() {
                    if count > 0 && count.is_multiple_of(names.split) {
                        self.finish(open.take(), &columns, cx)?;
                    }
                    let part = count.checked_div(names.split).unwrap_or(0);
                    let sheet = if let Some(sheet) = &mut open {
                        sheet
                    } else {
                        open.insert(self.start(&names.of(part)?, &columns, cx)?)
                    };
                    self.write(row, &columns, sheet, cx).map_err(|error| error.at_row(row.index))?;
                    count += 1;
                }
                cx.counters().output.add(batch.len());
                io.push(batch)?;
            }
            match count {
                0 if !self.sheet.do_not_open_newfile_init => self.start(&names.of(0)?, &[], cx)?.save(),
                _ => self.finish(open, &columns, cx),
            }
        }))
    }
}

impl ExcelOutput {
    fn columns(&self, input: &Layout, cx: &Context) -> Result<Vec<OutputColumn>> {
        let column = |index: usize, name: &str, format: Option<&str>| {
            let maker = ContentMaker::new(&input[index], format.is_some() || self.has_template, cx)?;
            let format = match input[index].kind {
                kind if kind.is_temporal() => Some(excel_format(format.unwrap_or("M/d/yy H:mm"), true)),
                kind => kind.is_numeric().then(|| excel_format(format.unwrap_or("#,###.00"), false)),
            };
            let look = Look { format, ..self.custom.row(cx) };
            Ok(OutputColumn { index, name: name.into(), maker, look })
        };
        match self.fields.is_empty() {
            true => input.iter().enumerate().map(|(index, field)| column(index, &field.name, None)).collect(),
            false => self
                .fields
                .iter()
                .map(|own| column(input.index(&own.name)?, &own.name, own.format.as_deref()))
                .collect(),
        }
    }

    fn start(&self, name: &str, columns: &[OutputColumn], cx: &Context) -> Result<SheetWriter> {
        let draft = samovar_files::draft(name, false, cx)?;
        let own_name = cx.resolve(&self.sheet.sheetname);
        let claim = Claim::new(draft.target())?;
        let appends = self.append && draft.target().facts().is_some();
        let mut book: Box<dyn Book> = match (appends, self.has_template) {
            (true, _) => book::open(draft.target())?,
            (_, true) => book::open(&cx.locate_input(&cx.resolve(&self.template))?)?,
            _ => Box::new(Xls::blank("Sheet1")),
        };
        let sheet = if self.has_template { 0 } else { book.sheet_names().len() - 1 };
        if !own_name.is_empty() && !book.sheet_names().contains(&own_name) {
            book.rename(sheet, sheet_name(&own_name)?)?;
        }
        if self.add_to_result_filenames.is_on() {
            cx.add_result_file(draft.target().path());
        }
        let destination = cx.commits().to_file(draft.target(), self.append);
        let mut sheet = SheetWriter::new(book, sheet, draft, claim, destination)?;
        sheet.row = (0..columns.len() as u32).map(|column| sheet.end_of_column(column)).max().unwrap_or(0);
        sheet.trimmings.protection = self.sheet.protection(cx);
        if self.header && !appends && !columns.is_empty() {
            sheet.set_height(self.custom.header_height(cx));
            self.write_names(columns, &mut sheet, cx)?;
        }
        Ok(sheet)
    }

    fn write_names(&self, columns: &[OutputColumn], sheet: &mut SheetWriter, cx: &Context) -> Result<()> {
        let style = sheet.styled(None, &self.custom.header(cx))?;
        for (OutputColumn { name, .. }, place) in columns.iter().zip(0..) {
            if self.sheet.autosizecolums {
                sheet.fit(place, name);
            }
            sheet.put(place, Content::Text(name.clone()), style)?;
        }
        sheet.next_row()
    }

    /// A Boolean is written as its text.
    fn write(&self, row: Row, columns: &[OutputColumn], sheet: &mut SheetWriter, cx: &Context) -> Result<()> {
        for (OutputColumn { index, maker, look, .. }, place) in columns.iter().zip(0..) {
            let value = row.get(*index);
            let content = match value {
                Value::Null if self.null_is_blank => continue,
                Value::Null | Value::Boolean(_) => Content::Text(maker.formatter.text(&value).unwrap_or_default()),
                _ => maker.content(&value, sheet.book.epoch(), cx),
            };
            if self.sheet.autosizecolums {
                sheet.fit(place, &maker.formatter.cow(&value).unwrap_or_default());
            }
            let style =
                sheet.column_style(place).filter(|_| self.has_template).map_or_else(|| sheet.styled(None, look), Ok)?;
            sheet.put(place, content, style)?;
        }
        sheet.next_row()
    }

    fn finish(&self, sheet: Option<SheetWriter>, columns: &[OutputColumn], cx: &Context) -> Result<()> {
        let Some(mut sheet) = sheet else { return Ok(()) };
        if self.footer {
            self.write_names(columns, &mut sheet, cx)?;
        }
        sheet.save()
    }
}
