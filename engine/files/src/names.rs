//! The names of the files that a step writes: a stem, then the date, copy, partition and part, then the extension.

use samovar_runtime::{prelude::*, values::jiff::Timestamp};

/// How a file's name is made.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NameOptions {
    /// The name, without its extension.
    #[schemars(extend("inject" = "FILENAME", "control" = Control::FileName))]
    pub name: String,
    /// The extension, without a dot.
    #[schemars(extend("inject" = "EXTENSION"))]
    pub extention: String,
    /// `_yyyyMMdd` is added to the name.
    #[schemars(extend("inject" = "INC_DATE_IN_FILENAME", "group" = Group::FileName))]
    add_date: bool,
    /// `_HHmmss` is added.
    #[schemars(extend("inject" = "INC_TIME_IN_FILENAME", "group" = Group::FileName))]
    add_time: bool,
    /// The date and time are added to the name in a format of your own.
    #[serde(rename = "SpecifyFormat")]
    #[schemars(extend("inject" = "SPECIFY_DATE_FORMAT", "group" = Group::FileName))]
    specify_format: bool,
    /// The format of the date and time in the name, such as `yyyyMMdd`.
    #[schemars(extend("inject" = "DATE_FORMAT"))]
    #[schemars(extend("control" = Control::Mask, "group" = Group::FileName, "needs" = "SpecifyFormat"))]
    date_time_format: String,
    /// The number of the step's copy is added.
    #[schemars(extend("inject" = "INC_STEPNR_IN_FILENAME", "group" = Group::FileName))]
    split: bool,
    /// The id of its partition is added.
    #[schemars(extend("inject" = "INC_PARTNR_IN_FILENAME", "group" = Group::FileName))]
    haspartno: bool,
    /// A new file, with a number in its name, is started after this many lines.
    #[schemars(extend("inject" = "SPLIT_EVERY", "group" = Group::FileName))]
    pub splitevery: String,
}

impl NameOptions {
    /// The file, without the dates and numbers that a run adds to its name.
    pub fn dataset(&self) -> Dataset {
        Dataset::file_with_extension(&self.name, &self.extention)
    }
}

/// The names of one step copy's files.
pub struct Names {
    pub stem: String,
    /// The lines in a part; 0 for one file.
    pub split: u64,
    /// What follows the stem. The time in it is that of the step's start.
    pub suffix: String,
    /// With its dot.
    pub extension: String,
}

impl Names {
    pub fn new(file: &NameOptions, cx: &Context) -> Result<Self> {
        Self::in_partition(file, cx.partition(), cx)
    }

    /// For the steps that Kettle lets write `null` as the partition when they have none.
    pub fn with_any_partition(file: &NameOptions, cx: &Context) -> Result<Self> {
        Self::in_partition(file, cx.partition().or(Some("null")), cx)
    }

    fn in_partition(file: &NameOptions, partition: Option<&str>, cx: &Context) -> Result<Self> {
        let part = |is_on, text: &str| if is_on { format!("_{text}") } else { String::new() };
        let is_custom = file.specify_format && !file.date_time_format.is_empty();
        let mask = if is_custom {
            file.date_time_format.clone()
        } else {
            part(file.add_date, "yyyyMMdd") + &part(file.add_time, "HHmmss")
        };
        let mut suffix = if mask.is_empty() { String::new() } else { cx.time_text(&mask, Timestamp::now())? };
        suffix += &part(file.split, &cx.copy().to_string());
        suffix += &part(file.haspartno && partition.is_some(), partition.unwrap_or_default());
        let extension =
            Some(cx.resolve(&file.extention)).filter(|text| !text.is_empty()).map(|text| format!(".{text}"));
        let split = cx.resolve(&file.splitevery).trim().parse().unwrap_or(0);
        Ok(Self { stem: cx.resolve(&file.name), split, suffix, extension: extension.unwrap_or_default() })
    }

    /// A name without its extension. `part` counts only if the step splits its rows.
    pub fn bare(&self, stem: &str, part: impl std::fmt::Display) -> Result<String> {
        if stem.is_empty() {
            return Err(Error::new("the file's name is empty"));
        }
        Ok(if self.split > 0 { format!("{stem}{}_{part}", self.suffix) } else { format!("{stem}{}", self.suffix) })
    }

    /// The whole name of one part.
    pub fn of(&self, part: u64) -> Result<String> {
        Ok(self.bare(&self.stem, part)? + &self.extension)
    }
}
