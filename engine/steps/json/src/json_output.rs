use samovar_files::{NameOptions, Names, Opening, TextFile};
use samovar_runtime::{prelude::*, values::java_hash};

use crate::tree::{write_list, write_string, write_value};

/// Writes blocks of rows as `{"name":[{…},{…}]}`, to files or to a field. A block's row has its last row's fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JsonOutput {
    /// Where the blocks go.
    #[schemars(extend("inject" = "OPERATION"))]
    operation_type: Destination,
    /// The name of the array.
    #[serde(rename = "jsonBloc")]
    #[schemars(extend("inject" = "JSON_BLOC_NAME", "start" = "data"))]
    block_name: String,
    /// The rows in a block, each of which gets a numbered file. 0 or nothing stands for all, and only with 0 has the file no number.
    #[serde(rename = "nrRowsInBloc")]
    #[schemars(extend("inject" = "NR_ROWS_IN_BLOC", "start" = "1"))]
    block_rows: String,
    /// The new field for a block.
    #[serde(rename = "outputValue")]
    #[schemars(extend("inject" = "OUTPUT_VALUE", "control" = Control::Field, "start" = "outputValue"))]
    result_field: String,
    /// Each field is an object of its own, as before Kettle 4.3.
    #[schemars(extend("inject" = "COMPATIBILITY_MODE"))]
    compatibility_mode: bool,
    /// The file's name.
    #[schemars(extend("inject" = {"name": "FILE_NAME"}))]
    file: NameOptions,
    /// An existing file is continued.
    #[serde(rename = "file/append")]
    #[schemars(extend("inject" = "APPEND"))]
    append: bool,
    /// Without rows no file is made.
    #[serde(rename = "file/DoNotOpenNewFileInit")]
    #[schemars(extend("inject" = "DONT_CREATE_AT_START"))]
    waits_for_row: bool,
    /// The text is the reply to Carte's `executeTrans`, and no file is written.
    #[serde(rename = "file/servlet_output")]
    #[schemars(extend("inject" = "PASS_TO_SERVLET"))]
    servlet_output: bool,
    /// The character set, such as `UTF-8`.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding, "start" = "UTF-8"))]
    encoding: String,
    /// The files are added to the result.
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    addtoresult: bool,
    /// The members of a row's object. They come in Kettle's order, which follows their names.
    #[serde(rename = "fields/field")]
    fields: Vec<Member>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Member {
    /// The field.
    #[schemars(extend("inject" = "JSON_FIELDNAME", "control" = Control::Field))]
    name: String,
    /// The member's name; by default the field's.
    #[schemars(extend("inject" = "JSON_ELEMENTNAME"))]
    element: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Destination {
    #[default]
    OutputValue,
    WriteToFile,
    Both,
}

impl Declared for JsonOutput {
    const ABOUT: About = About::new("JsonOutput", Category::Output);
    const FORM: Form = Form::new()
        .icon(Icon::Braces)
        .start(&[("file/extention", "json")])
        .fills(&[Fill::new("fields/field", &["name"])]);
    const NO_EFFECT: &[&str] = &["file/create_parent_folder"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.file.name)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        if !matches!(self.operation_type, Destination::OutputValue) {
            let file = self.file.dataset().unless(self.servlet_output);
            flow.writes(&file);
            for member in &self.fields {
                flow.writes_column(&file, member.element.as_deref().unwrap_or(&member.name), &member.name);
            }
        }
        if !matches!(self.operation_type, Destination::WriteToFile) {
            flow.adds(&self.result_field, self.fields.iter().map(|member| &member.name));
        }
    }

    fn appends_to(&self) -> Option<String> {
        self.append.then(|| self.file.name.clone())
    }
}

/// A member's name, its column, and how that is written as text.
type Cell = (String, usize, Formatter);

impl TaskStep for JsonOutput {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let cells = self.cells(input, cx)?;
        let width = input.len();
        let size: u64 = cx.resolve(&self.block_rows).trim().parse().unwrap_or(0);
        // Kettle numbers the files unless the setting itself, before variables are replaced, is 0 or less.
        let is_numbered = !self.block_rows.parse().is_ok_and(|rows: i64| rows <= 0);
        let names = Names { split: is_numbered.into(), ..Names::with_any_partition(&self.file, cx)? };
        let layout = input.with(self.has_field().then(|| Field::new(cx.resolve(&self.result_field), Type::String)));
        Ok(Task::new(&layout, move |io| {
            let mut block = Block { step: self, cx, names, part: 0, rows: 0, text: String::new(), file: None };
            if self.has_file() && !self.waits_for_row {
                block.open()?;
            }
            while let Some(batch) = io.read()? {
                for row in batch.rows() {
                    block.add(row, &cells)?;
                    if block.rows == size {
                        block.finish(row.values(), io)?;
                    }
                }
                (!self.has_field()).then(|| io.push(batch)).transpose()?;
            }
            (block.rows > 0).then(|| block.finish(std::iter::repeat_n(Value::Null, width), io)).transpose()?;
            block.file.map_or(Ok(()), TextFile::close)
        }))
    }
}

impl JsonOutput {
    fn has_file(&self) -> bool {
        self.operation_type != Destination::OutputValue
    }

    fn has_field(&self) -> bool {
        self.operation_type != Destination::WriteToFile
    }

    fn cells(&self, input: &Layout, cx: &Context) -> Result<Vec<Cell>> {
        let mut cells: Vec<Cell> = Vec::new();
        for member in &self.fields {
            let name = cx.resolve(member.element.as_ref().unwrap_or(&member.name));
            let index = input.index(&member.name)?;
            if let Some(earlier) = cells.iter().position(|(other, ..)| !self.compatibility_mode && *other == name) {
                let (_, earlier_index, _) = cells.remove(earlier);
                if earlier_index != index {
                    cx.refuse(
                        &departures::REPEATED_KEY,
                        Error::new(format_args!("two fields are written as [{name}]")),
                    )?;
                }
            }
            cells.push((name, index, Formatter::new(&input[index], cx.conventions())?));
        }
        // The order of a Java hash table, which has 16 slots or more and is at most three quarters full.
        let slots = if self.compatibility_mode { 1 } else { (cells.len() * 4).div_ceil(3).next_power_of_two().max(16) };
        let hash = |name: &str| java_hash(&Field::new("", Type::String), &name.into(), cx.conventions()) as u32;
        cells.sort_by_key(|(name, ..)| (hash(name) ^ (hash(name) >> 16)) as usize % slots);
        Ok(cells)
    }
}

struct Block<'a> {
    step: &'a JsonOutput,
    cx: &'a Context,
    names: Names,
    part: u64,
    rows: u64,
    /// All of the block, or what is not yet in the file when no field needs it.
    text: String,
    file: Option<TextFile>,
}

impl Block<'_> {
    fn open(&mut self) -> Result<()> {
        if self.file.is_none() {
            let JsonOutput { encoding, append, addtoresult, .. } = self.step;
            let opening =
                Opening { encoding: encoding.clone(), append: *append, adds_to_result: *addtoresult, zip_entry: None };
            self.file = Some(match self.step.servlet_output {
                true => TextFile::reply(encoding, self.cx)?,
                false => TextFile::open(&self.names.of(self.part)?, &opening, self.cx)?,
            });
        }
        Ok(())
    }

    fn add(&mut self, row: Row, cells: &[Cell]) -> Result<()> {
        for (name, index, _) in cells {
            if let Column::Number(numbers) = row.batch.column(*index)
                && numbers.value(row.index).is_infinite()
                && !row.get(*index).is_null()
            {
                let error = Error::new(format_args!("[{name}] is infinite, and would be written as null"));
                self.cx.refuse(&departures::DIGITS_NOT_STORED, error.at_row(row.index))?;
            }
        }
        if self.rows == 0 {
            self.text.push('{');
            write_string(&self.cx.resolve(&self.step.block_name), &mut self.text);
            self.text.push_str(":[");
        }
        for (place, object) in cells.chunks(if self.step.compatibility_mode { 1 } else { usize::MAX }).enumerate() {
            self.text.extend((self.rows > 0 || place > 0).then_some(','));
            write_list(['{', '}'], object, &mut self.text, |(name, index, formatter), out| {
                write_string(name, out);
                out.push(':');
                write_value(&row.get(*index), formatter, out);
            });
        }
        self.rows += 1;
        self.cx.counters().output.add(1);
        if self.step.has_field() { Ok(()) } else { self.write().map(|()| self.text.clear()) }
    }

    fn write(&mut self) -> Result<()> {
        self.open()?;
        self.file.as_mut().map_or(Ok(()), |file| file.write(&self.text, self.cx))
    }

    fn finish<'v>(&mut self, row: impl Iterator<Item = Value<'v>>, io: &mut Io) -> Result<()> {
        self.text.push_str("]}");
        if self.step.has_file() {
            self.write().and_then(|()| self.file.take().map_or(Ok(()), TextFile::close))?;
        }
        let text = std::mem::take(&mut self.text);
        self.part += 1;
        self.rows = 0;
        if self.step.has_field() { io.push_row(row.chain([text.into()])) } else { Ok(()) }
    }
}
