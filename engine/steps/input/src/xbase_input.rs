use std::{
    io::{BufReader, Read},
    ops::Range,
};

use samovar_files::{Location, StoredConverter, each_name};
use samovar_runtime::{files::Bytes, prelude::*, values::Charset};

/// Reads dBase (`.dbf`) files. Their fields come from the first file. Memos are not read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XBaseInput {
    /// The file.
    #[schemars(extend("control" = Control::File))]
    file_dbf: String,
    /// The incoming rows name the files instead.
    accept_filenames: bool,
    /// The field with the name.
    #[schemars(extend("control" = Control::Field, "needs" = "accept_filenames"))]
    accept_field: String,
    /// The most rows to read; 0 for all.
    limit: i64,
    /// The row's number is added.
    add_rownr: bool,
    /// The new field for the row's number.
    field_rownr: String,
    /// The file's name is added.
    #[schemars(extend("group" = Group::AddedFields))]
    include: bool,
    /// The new field for the file's name.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "include"))]
    include_field: String,
    /// The character set, such as `GBK`; ISO-8859-1 by default.
    #[schemars(extend("control" = Control::Encoding))]
    charset_name: Option<String>,
}

impl Declared for XBaseInput {
    const ABOUT: About = About::new("XBaseInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File).step_tags(&["accept_stepname"]);
    const NO_EFFECT: &[&str] = &["accept_stepname"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.accept_filenames, &self.accept_field);
        flow.drops_all();
        flow.reads_all(&Dataset::file(&self.file_dbf).unless(self.accept_filenames));
        flow.creates_if(self.add_rownr, &self.field_rownr);
        flow.creates_if(self.include, &self.include_field);
    }
}

impl ExternalStep for XBaseInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        if self.accept_filenames {
            cx.require_input("the files' names")?;
            return Ok(Vec::new());
        }
        Ok(vec![cx.locate_input(&cx.resolve(&self.file_dbf))?])
    }

    fn layout(&self, cx: &Context, _: &Layout) -> Result<Option<Layout>> {
        self.open(cx)?.first().map(|file| Ok(self.extended(&self.table(file, cx)?))).transpose()
    }

    fn run(&self, mut files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        each_name(&self.accept_field, "XBaseInput001", cx, io, |name, _, _| {
            cx.locate_input(name.unwrap_or_default()).map(|file| files.push(file))
        })?;
        let mut numbers = (1..=if self.limit > 0 { self.limit } else { i64::MAX }).peekable();
        for file in &files {
            let mut table = self.table(file, cx)?;
            let name = file.to_string();
            io.output.announce(&self.extended(&table))?;
            if !self.extended(&table).iter().map(|field| field.kind).eq(io
                .output
                .layout()
                .iter()
                .map(|field| field.kind))
            {
                return Err(Error::new(format_args!("[{file}] has other fields than the first file")));
            }
            cx.add_result_file(file.path());
            while let Some(values) =
                numbers.peek().and_then(|_| table.next(cx).or_explain(|| file.reading()).transpose()).transpose()?
            {
                cx.counters().input.add(1);
                let number = numbers.next().filter(|_| self.add_rownr).map(Value::from);
                io.push_row(values.iter().map(Value::borrowed).chain(number).chain([name.as_str().into()]))?;
            }
        }
        Ok(())
    }
}

impl XBaseInput {
    fn table(&self, file: &Location, cx: &Context) -> Result<Table> {
        let charset = cx.charset(self.charset_name.as_deref().unwrap_or("ISO-8859-1"))?;
        Table::open(file.open()?, charset, cx.conventions()).or_explain(|| format!("[{file}] is not a dBase file"))
    }

    fn extended(&self, table: &Table) -> Layout {
        let number = self.add_rownr.then(|| Field::new(&self.field_rownr, Type::Integer).with_size(10, 0));
        let name = self.include.then(|| Field::new(&self.include_field, Type::String).with_size(100, -1));
        Layout::default().with(table.columns.iter().map(|column| column.field.clone())).with(number).with(name)
    }
}

struct Table {
    bytes: BufReader<Bytes>,
    charset: Charset,
    columns: Vec<DbfColumn>,
    /// The name and the place of each column whose values cannot be given.
    unread: Vec<(String, Range<usize>)>,
    record: Vec<u8>,
    records_left: u32,
}

struct DbfColumn {
    code: u8,
    place: Range<usize>,
    field: Field,
    parser: Parser,
}

impl Table {
    fn open(bytes: Bytes, charset: Charset, conventions: &Conventions) -> Result<Self> {
        let mut bytes = BufReader::new(bytes);
        let mut start = [0; 32];
        bytes.read_exact(&mut start).map_err(Error::new)?;
        let size = |at: usize| usize::from(u16::from_le_bytes([start[at], start[at + 1]]));
        let mut header = vec![0; size(8).saturating_sub(32)];
        let mut columns = Vec::new();
        let mut offset = 1;
        bytes.read_exact(&mut header).map_err(Error::new)?;
        let mut unread = Vec::new();
        for about in header.as_chunks::<32>().0.iter().take_while(|about| about[0] != b'\r') {
            let name = charset.decode(about[..11].split(|byte| *byte == 0).next().unwrap_or_default());
            let end = offset + usize::from(about[16]);
            // The type 0 is FoxPro's own record of nulls.
            if !b"CNFILD0".contains(&about[11]) {
                unread.push((name.to_string(), offset..end));
            }
            columns.extend(DbfColumn::new(&name, about, offset, conventions)?);
            offset = end;
        }
        if columns.is_empty() || offset > size(10) {
            return Err(Error::new("its fields do not fit its records"));
        }
        let records_left = u32::from_le_bytes([start[4], start[5], start[6], start[7]]);
        Ok(Self { bytes, charset, columns, unread, record: vec![0; size(10)], records_left })
    }

    /// The next record that is not deleted.
    fn next(&mut self, cx: &Context) -> Result<Option<Vec<Value<'static>>>> {
        while self.records_left > 0 {
            self.bytes
                .read_exact(&mut self.record)
                .or_explain(|| format!("its last {} records are missing", self.records_left))?;
            self.records_left -= 1;
            if self.record[0] != b'*' {
                for (name, place) in &self.unread {
                    if self.record[place.clone()].iter().any(|byte| !b" 0\0".contains(byte)) {
                        cx.refuse(&departures::UNREAD_DBF_COLUMN, Error::new(format_args!("column [{name}]")))?;
                    }
                }
                let values = self
                    .columns
                    .iter()
                    .map(|column| column.value(&self.record[column.place.clone()], self.charset, cx));
                return values.collect::<Result<_>>().map(Some);
            }
        }
        Ok(None)
    }
}

impl DbfColumn {
    /// None for a type that Kettle leaves out too.
    fn new(name: &str, about: &[u8; 32], offset: usize, conventions: &Conventions) -> Result<Option<Self>> {
        let code = about[11];
        let length = about[16];
        let field = match code {
            b'C' | b'M' => Field::new(name, Type::String).with_size(length.into(), -1),
            b'N' | b'F' | b'I' => Field::new(name, Type::Number).with_size(length.into(), about[17].into()),
            b'L' => Field::new(name, Type::Boolean),
            b'D' => Field::new(name, Type::Date),
            _ => return Ok(None),
        };
        let parser = Parser::new(
            &Field { lenient_dates: true, ..Field::new(&field.name, Type::Date).with_mask("yyyyMMdd") },
            conventions,
        )?;
        Ok(Some(Self { code, place: offset..offset + usize::from(length), field, parser }))
    }

    fn value(&self, bytes: &[u8], charset: Charset, cx: &Context) -> Result<Value<'static>> {
        if let (b'I', Ok(whole)) = (self.code, bytes.try_into()) {
            return Ok(f64::from(i32::from_le_bytes(whole)).into());
        }
        let (text, is_damaged) = charset.decode_checked(bytes);
        if is_damaged && self.code != b'M' {
            let error = Error::new(format_args!("field [{}] is not {}", self.field.name, charset.name()));
            cx.refuse(&departures::UNDECODABLE_BYTES, error)?;
        }
        let bare = text.trim_matches([' ', '\0', '?', '*']);
        let text = text.trim_end_matches([' ', '\0']);
        Ok(match self.code {
            b'C' | b'M' => text.to_owned().into(),
            b'L' if text == "?" && !cx.accepts(&departures::UNSET_LOGICAL, &self.field.name) => Value::Null,
            b'L' => bare.starts_with(['Y', 'y', 'T', 't']).into(),
            _ if bare.is_empty() => Value::Null,
            b'D' if bare.bytes().all(|digit| digit == b'0') => Value::Null,
            b'D' => self.parser.parse(bare)?.into_owned(),
            _ => self.number(bare, cx)?,
        })
    }

    fn number(&self, text: &str, cx: &Context) -> Result<Value<'static>> {
        let number: f64 = text.parse().or_explain(|| format!("[{text}] in [{}] is not a number", self.field.name))?;
        // The conversion of a long one sees whether it loses digits.
        if number.abs() > 1e15
            && let Ok(exact) = text.parse()
        {
            return StoredConverter::new(&self.field).convert(Value::BigNumber(exact), cx);
        }
        Ok(number.into())
    }
}
