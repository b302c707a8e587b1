//! The date and time in the name of a file that an entry makes.

use std::path::{Path, PathBuf};

use samovar_runtime::{prelude::*, values::jiff::Timestamp};

/// What is added to a name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::FileName))]
pub struct Stamp {
    /// Adds `_yyyyMMdd` to the name.
    #[serde(alias = "adddate")]
    pub add_date: bool,
    /// Adds `_HHmmssSSS` to the name.
    #[serde(alias = "addtime")]
    pub add_time: bool,
    /// The date and time are added to the name in a format of your own.
    #[serde(rename = "SpecifyFormat")]
    pub has_format: bool,
    /// A Java date pattern.
    #[serde(rename = "date_time_format")]
    #[schemars(extend("control" = Control::Mask, "needs" = "SpecifyFormat"))]
    pub format: String,
}

impl Stamp {
    pub fn text(&self, cx: &EntryContext, time: Timestamp) -> Result<String> {
        let parts = [(self.add_date, "'_'yyyyMMdd"), (self.add_time, "'_'HHmmssSSS")];
        let usual: String = parts.iter().filter(|(is_wanted, _)| *is_wanted).map(|(_, mask)| *mask).collect();
        match if self.has_format && !self.format.is_empty() { &self.format } else { &usual } {
            mask if mask.is_empty() => Ok(String::new()),
            mask => cx.time_text(mask, time),
        }
    }
}

/// A file's name with `stamp` at its end, or before its extension.
pub fn stamped(name: &str, stamp: &str, before_extension: bool) -> String {
    let (stem, extension) = name.split_at(name.rfind('.').filter(|_| before_extension).unwrap_or(name.len()));
    format!("{stem}{stamp}{extension}")
}

/// Like [`stamped`], for the last part of a path. A name that is not UTF-8 keeps its bytes.
pub fn stamped_path(path: &Path, stamp: &str, before_extension: bool) -> PathBuf {
    let name = path.file_name().unwrap_or_default();
    if let Some(name) = name.to_str() {
        return path.with_file_name(stamped(name, stamp, before_extension));
    }
    let extension = path.extension().filter(|_| before_extension);
    let mut stamped = extension.and(path.file_stem()).unwrap_or(name).to_owned();
    stamped.push(stamp);
    if let Some(extension) = extension {
        stamped.push(".");
        stamped.push(extension);
    }
    path.with_file_name(stamped)
}
