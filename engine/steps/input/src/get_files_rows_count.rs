use std::io::{BufRead, BufReader};

use samovar_files::{FileList, Location, each_name};
use samovar_runtime::prelude::*;

use crate::delimited::READ_BYTES;

/// Counts the lines of files: of all the listed ones together, or of the one that each row names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetFilesRowsCount {
    #[serde(rename = ".")]
    files: FileList,
    /// The incoming rows name the files instead.
    #[schemars(extend("group" = Group::AddedFields))]
    filefield: bool,
    /// The field with the name.
    #[serde(rename = "filename_Field")]
    #[schemars(extend("control" = Control::Field))]
    name_field: String,
    /// The new field for the count.
    #[schemars(extend("control" = Control::Field))]
    rows_count_fieldname: String,
    /// The number of files is added.
    files_count: bool,
    /// The new field for the number of files.
    #[schemars(extend("control" = Control::Field))]
    files_count_fieldname: String,
    /// What ends a line.
    rowseparator_format: Separator,
    /// A text whose first byte does.
    row_separator: String,
    /// A last line without an end counts too.
    #[serde(rename = "smartCount")]
    is_smart: bool,
    /// The files are added to the result. On when the tag is missing.
    isaddresult: OnByDefault,
}

/// Kettle once had `CR` and `LF` the wrong way round, and still reads them so.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Separator {
    #[default]
    #[serde(alias = "CR")]
    LineFeed,
    #[serde(alias = "LF")]
    CarriageReturn,
    CrLf,
    Tab,
    Custom,
}

impl Declared for GetFilesRowsCount {
    const ABOUT: About = About::new("GetFilesRowsCount", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.filefield {
            flow.uses([&self.name_field]);
        } else {
            flow.drops_all();
            flow.reads(&self.files.dataset());
        }
        flow.creates([&self.rows_count_fieldname]);
        flow.creates_if(self.files_count, &self.files_count_fieldname);
    }
}

impl TaskStep for GetFilesRowsCount {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names =
            [&self.rows_count_fieldname].into_iter().chain(self.files_count.then_some(&self.files_count_fieldname));
        let passed = if self.filefield { input.clone() } else { Layout::default() };
        let layout = passed.with(names.map(|name| Field::new(cx.resolve(name), Type::Integer).with_size(10, 0)));
        Ok(Task::new(&layout, move |io| if self.filefield { self.count_each(cx, io) } else { self.count_all(cx, io) }))
    }
}

impl GetFilesRowsCount {
    fn count_each(&self, cx: &Context, io: &mut Io) -> Result<()> {
        let mut files = 0i64;
        each_name(&self.name_field, "GetFilesRowsCount001", cx, io, |name, row, io| {
            files += 1;
            let lines = self.count(&cx.locate_input(name.unwrap_or_default())?, cx)?;
            io.push_row(row.values().chain([lines.into(), files.into()]))
        })
    }

    fn count_all(&self, cx: &Context, io: &mut Io) -> Result<()> {
        let files = self.files.find(cx)?.files;
        if files.is_empty() {
            return Err(Error::new("none of the step's files is found"));
        }
        let lines = files.iter().map(|file| self.count(file, cx)).sum::<Result<i64>>()?;
        io.push_row([lines.into(), (files.len() as i64).into()])
    }

    fn separator(&self, cx: &Context) -> Result<u8> {
        Ok(match self.rowseparator_format {
            Separator::LineFeed | Separator::CrLf => b'\n',
            Separator::CarriageReturn => b'\r',
            Separator::Tab => b'\t',
            Separator::Custom => cx
                .resolve(&self.row_separator)
                .bytes()
                .next()
                .ok_or_else(|| Error::new("the row separator is empty"))?,
        })
    }

    /// What is not a file has no lines.
    fn count(&self, file: &Location, cx: &Context) -> Result<i64> {
        cx.counters().input.add(1);
        if self.isaddresult.is_on() {
            cx.add_result_file(file.path());
        }
        if file.facts().is_none_or(|facts| facts.is_folder) {
            return Ok(0);
        }
        let separator = self.separator(cx)?;
        let mut bytes = BufReader::with_capacity(READ_BYTES, file.open()?);
        let mut count = 0;
        let mut last = separator;
        let mut has_open_line = false;
        while let block @ [.., end] = bytes.fill_buf().or_explain(|| file.reading())? {
            cx.stop().check()?;
            let ends_line = |at: &usize| {
                self.rowseparator_format != Separator::CrLf
                    || at.checked_sub(1).map_or(last, |before| block[before]) == b'\r'
            };
            count += memchr::memchr_iter(separator, block).filter(ends_line).count() as i64;
            has_open_line = *end != separator || !ends_line(&(block.len() - 1));
            last = *end;
            bytes.consume(bytes.buffer().len());
        }
        Ok(count + i64::from(self.is_smart && has_open_line))
    }
}
