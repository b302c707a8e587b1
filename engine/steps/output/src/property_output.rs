use std::{collections::BTreeMap, fmt::Write as _, io::Write, path::PathBuf};

use samovar_files::{Location, NameOptions, Names, each_name, make_parent, properties, replace_file};
use samovar_operators::text::JavaText;
use samovar_runtime::{
    prelude::*,
    values::{Charset, jiff::Timestamp},
};

/// Writes keys and values to a Java properties file, sorted by key. Of equal rows only the first is passed on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PropertyOutput {
    /// The field with the key.
    #[schemars(extend("control" = Control::Field))]
    keyfield: String,
    /// The field with the value.
    #[schemars(extend("control" = Control::Field))]
    valuefield: String,
    /// A comment for the top of the file.
    #[schemars(extend("control" = Control::Lines))]
    comment: String,
    /// The file's name.
    file: NameOptions,
    /// Each row names its own file.
    #[serde(rename = "fileNameInField")]
    file_name_in_field: bool,
    /// The field with the file's name.
    #[serde(rename = "fileNameField")]
    #[schemars(extend("control" = Control::Field, "needs" = "fileNameInField"))]
    file_name_field: String,
    /// The keys that the file has are kept, unless a row gives them.
    #[serde(rename = "file/append")]
    append: bool,
    /// The file is added to the result.
    #[serde(rename = "file/addtoresult")]
    adds_to_result: bool,
}

impl Declared for PropertyOutput {
    const ABOUT: About = About::new("PropertyOutput", Category::Output);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] = &["file/create_parent_folder"];

    fn effects(&self) -> Vec<Effect> {
        vec![if self.file_name_in_field { Effect::Other } else { Effect::file(&self.file.name) }]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        let file = self.file.dataset().unless(self.file_name_in_field);
        flow.uses_if(self.file_name_in_field, &self.file_name_field);
        flow.writes(&file);
        flow.writes_column(&file, "key", &self.keyfield);
        flow.writes_column(&file, "value", &self.valuefield);
    }
}

impl TaskStep for PropertyOutput {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            let names = Names::new(&self.file, cx)?;
            let mut files = BTreeMap::<PathBuf, BTreeMap<String, String>>::new();
            each_name(&self.keyfield, "PROPSOUTPUTO001", cx, io, |key, row, io| {
                let key = key.ok_or_else(|| Error::new("the key is null"))?;
                let name = if self.file_name_in_field {
                    cx.text(row, &cx.resolve(&self.file_name_field))?
                } else {
                    names.of(0)?
                };
                let file = files.entry(cx.path(&name)?).or_default();
                let value = cx.text(row, &self.valuefield)?;
                match file.get(key) {
                    Some(first) if *first == value => return Ok(()),
                    Some(_) => {
                        return cx.refuse(&departures::REPEATED_KEY, Error::new(format_args!("the key [{key}]")));
                    }
                    None => file.insert(key.into(), value),
                };
                cx.counters().output.add(1);
                io.push_row(row.values())
            })?;
            files.into_iter().try_for_each(|(path, file)| self.write(path, file, cx))
        }))
    }
}

impl PropertyOutput {
    fn write(&self, path: PathBuf, new: BTreeMap<String, String>, cx: &Context) -> Result<()> {
        let mut values = BTreeMap::new();
        if self.append && path.exists() {
            values.extend(properties::read(&Location::from(path.clone()), Charset::UTF_8, cx)?);
        }
        values.extend(new);
        let now = Value::Date(Timestamp::now().as_millisecond());
        let comment = cx.resolve(&self.comment);
        let time = JavaText::new(&Field::new("", Type::Date), cx.conventions())?.text(&now);
        let mut text: String =
            comment.lines().chain(time.as_deref()).map(|line| format!("#{}\n", escaped(line, ""))).collect();
        for (key, value) in values {
            let value = escaped(&value, "\\=:#!");
            _ = writeln!(
                text,
                "{}={}{value}",
                escaped(&key, "\\=:#! "),
                if value.starts_with(' ') { "\\" } else { "" }
            );
        }
        make_parent(&path)?;
        if self.adds_to_result {
            cx.add_result_file(&path);
        }
        replace_file(&path, |file| file.write_all(text.as_bytes()).map_err(Error::new))
    }
}

/// ASCII, with a backslash before each of `signs`.
fn escaped(text: &str, signs: &str) -> String {
    text.encode_utf16().fold(String::new(), |mut out, unit| {
        match u8::try_from(unit).map(char::from) {
            Ok(letter) if signs.contains(letter) => out.extend(['\\', letter]),
            Ok(letter @ ' '..='~') => out.push(letter),
            Ok(letter @ ('\t' | '\n' | '\r')) => out.extend(letter.escape_default()),
            _ => _ = write!(out, "\\u{unit:04X}"),
        }
        out
    })
}
