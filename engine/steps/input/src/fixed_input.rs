use std::{
    fmt::{self, Display},
    io::{BufRead, BufReader, Read},
};

use samovar_files::Location;
use samovar_operators::FieldOptions;
use samovar_runtime::{files::Bytes, prelude::*, values::Charset};

use crate::delimited::{MAX_RECORD_BYTES, READ_BYTES, require_decoded};

/// Reads a file whose fields have fixed widths in bytes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FixedInput {
    /// The file.
    #[schemars(extend("inject" = "FILENAME", "control" = Control::File))]
    filename: String,
    /// The first record is passed over.
    #[schemars(extend("inject" = "HEADER_PRESENT", "start" = "Y"))]
    header: bool,
    /// A line break follows each record.
    #[schemars(extend("inject" = "LINE_FEED_PRESENT", "start" = "Y"))]
    line_feed: bool,
    /// Each copy of the step reads its own share of the records, and not all of them.
    #[schemars(extend("inject" = "RUNNING_IN_PARALLEL"))]
    parallel: bool,
    /// The character set, such as `UTF-8` or `GBK`.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding))]
    encoding: String,
    /// The file is added to the result.
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    add_to_result_filenames: bool,
    /// The fields, from left to right.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "NAME", "type": "TYPE", "width": "WIDTH", "format": "FORMAT", "length": "LENGTH",
        "precision": "PRECISION", "currency": "CURRENCY", "decimal": "DECIMAL", "group": "GROUP", "trim_type": "TRIM_TYPE",
    }))]
    fields: Vec<FixedField>,
    /// An empty cell counts as nothing in Calculator's A + B, and does not make the sum null.
    #[schemars(extend("inject" = "LAZY_CONVERSION"))]
    lazy_conversion: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FixedField {
    #[serde(rename = ".")]
    options: FieldOptions,
    /// The field's width in bytes.
    width: u32,
}

impl Declared for FixedInput {
    const ABOUT: About = About::new("FixedInput", Category::Input);
    const FORM: Form =
        Form::new().icon(Icon::File).start(&[("line_width", "80"), ("buffer_size", "50000"), ("file_type", "UNIX")]);
    const NO_EFFECT: &[&str] = &["buffer_size", "line_width", "file_type"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn reads_a_share(&self) -> bool {
        self.parallel
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.reads_columns(&Dataset::file(&self.filename), self.fields.iter().map(|field| &field.options.name));
    }
}

impl ExternalStep for FixedInput {
    type Opened = (Location, BufReader<Bytes>);

    fn open(&self, cx: &Context) -> Result<Self::Opened> {
        if !(1..=MAX_RECORD_BYTES).contains(&self.width()) {
            return Err(Error::new(format_args!(
                "the fields' widths must add up to between 1 and {MAX_RECORD_BYTES} bytes"
            )));
        }
        let file = cx.locate_input(&cx.resolve(&self.filename))?;
        let bytes = BufReader::with_capacity(READ_BYTES, file.open()?);
        if self.add_to_result_filenames {
            cx.add_result_file(file.path());
        }
        Ok((file, bytes))
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        let field = |own: &FixedField| Field { is_lazy: self.lazy_conversion, ..own.options.field() };
        Ok(Some(Layout::default().with(self.fields.iter().map(field))))
    }

    fn run(&self, (file, mut bytes): Self::Opened, cx: &Context, io: &mut Io) -> Result<()> {
        let layout = io.output.layout();
        let parsers = layout.iter().map(|field| Parser::new(field, cx.conventions())).collect::<Result<Vec<_>, _>>()?;
        let charset = cx.charset(&self.encoding)?;
        let mut record = Vec::new();
        let mark = bytes.fill_buf().or_explain(|| file.reading()).map(Charset::of_mark)?;
        bytes.consume(mark.filter(|(marked, _)| *marked == charset).map_or(0, |(_, length)| length));
        for number in 1.. {
            let place = || fmt::from_fn(|out| write!(out, "[{file}] record {number}"));
            let Some(is_aligned) = self.read_record(&mut bytes, &mut record).or_explain(place)? else { break };
            if !is_aligned {
                cx.refuse(&departures::LINE_WIDTH, Error::new(place()))?;
            }
            let is_ours = !self.parallel || number % cx.share().1 == cx.share().0;
            cx.counters().input.add(is_ours.into());
            if is_ours && (number > 1 || !self.header) {
                io.push_row(self.values(&record, charset, &parsers, &layout, place(), cx)?)?;
            }
        }
        Ok(())
    }
}

impl FixedInput {
    fn width(&self) -> usize {
        self.fields.iter().map(|field| field.width as usize).sum()
    }

    /// Whether the record is whole and ends its line; none at the end of the file.
    fn read_record(&self, bytes: &mut impl BufRead, record: &mut Vec<u8>) -> std::io::Result<Option<bool>> {
        let is_break = |byte: &u8| b"\r\n".contains(byte);
        record.clear();
        let read = bytes.take(self.width() as u64).read_to_end(record)?;
        let mut breaks = 0;
        while self.line_feed && breaks < 2 && bytes.fill_buf()?.first().is_some_and(is_break) {
            bytes.consume(1);
            breaks += 1;
        }
        let is_last = bytes.fill_buf()?.is_empty();
        if read == 0 || (read < self.width() && record.iter().all(is_break)) {
            return Ok(None);
        }
        // A last line may lack the blanks that would fill its last field.
        let last_field = self.width() - self.fields.last().map_or(0, |field| field.width as usize);
        let is_whole = read == self.width() || read > last_field;
        // The last width may count a byte of the line's end, which trimming then takes off.
        let trims_end =
            self.fields.last().is_some_and(|field| matches!(field.options.trim_type, Trim::Right | Trim::Both));
        let text = if trims_end { record.trim_ascii_end() } else { &record[..] };
        let has_line_end = breaks > 0 || is_last || record.last() == Some(&b'\n');
        let ends_line = has_line_end && !text.iter().any(is_break);
        Ok(Some(is_whole && (!self.line_feed || ends_line)))
    }

    fn values<'a>(
        &self,
        mut record: &'a [u8],
        charset: Charset,
        parsers: &[Parser],
        layout: &Layout,
        place: impl Display,
        cx: &Context,
    ) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::with_capacity(parsers.len());
        for (index, field) in self.fields.iter().enumerate() {
            let cell = record.split_off(..record.len().min(field.width as usize)).unwrap_or_default();
            let (text, is_damaged) = charset.decode_checked(cell);
            if is_damaged {
                let decoded = require_decoded(&text, &layout[index], charset, &place, cx.warnings());
                decoded.map_err(|fault| Error::new(fault.description).context(&place))?;
            }
            values.push(parsers[index].parse_cow(&text).or_explain(|| &place)?);
        }
        Ok(values)
    }
}
