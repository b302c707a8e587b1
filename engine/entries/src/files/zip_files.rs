use std::{
    io::BufWriter,
    path::{Component, Path, PathBuf},
};

use samovar_operators::{
    archive::Packing,
    folders::{self, Wildcard, file_name},
};
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use super::disposal::{Afterwards, Disposal};
use crate::shared::{self, Stamp, stamped};

/// Packs files into a zip archive, which takes its name only when it is whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ZipFiles {
    /// A file, or a folder.
    sourcedirectory: String,
    /// For a folder, a regular expression that a file's whole name must match.
    wildcard: String,
    /// A regular expression that a file's whole name must not match.
    wildcardexclude: String,
    /// Files in subfolders are packed too.
    include_subfolders: bool,
    /// The archive.
    #[schemars(extend("control" = Control::File))]
    zipfilename: String,
    #[serde(rename = ".")]
    stamp: Stamp,
    /// The first four fields of each result row give the source, both wildcards and the archive.
    isfromprevious: bool,
    /// For a file from a result row, how many parts of its path are kept; 0 for all.
    #[schemars(extend("start" = "1"))]
    stored_source_path_depth: String,
    /// 0 none, 1 usual, 2 smallest, 3 quickest.
    #[schemars(extend("start" = "1"))]
    compressionrate: Compression,
    /// When the archive is there already: 0 use another name, 1 add to it, 2 do nothing, 3 fail; otherwise replace it.
    #[schemars(extend("start" = "2"))]
    ifzipfileexists: IfExists,
    /// What becomes of the packed files: 0 nothing, 1 deleted, 2 moved.
    afterzip: Afterwards,
    /// Where they are moved.
    movetodirectory: String,
    /// The folder to move to is made if it is missing.
    #[serde(rename = "createMoveToDirectory")]
    makes_move_folder: bool,
    /// The archive is added to the result files.
    addfiletoresult: bool,
}

/// How hard the files are compressed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Compression {
    #[serde(rename = "0")]
    None,
    #[serde(rename = "2")]
    Smallest,
    #[serde(rename = "3")]
    Quickest,
    #[default]
    #[serde(rename = "1", other)]
    Usual,
}

/// What happens when the archive is there already.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum IfExists {
    #[serde(rename = "0")]
    AddTime,
    #[serde(rename = "1")]
    Append,
    #[serde(rename = "2")]
    Skip,
    #[serde(rename = "3")]
    Fail,
    #[default]
    #[serde(rename = "-1", other)]
    Replace,
}

impl Declared for ZipFiles {
    const ABOUT: About = About::new("ZIP_FILE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::Archive).spellings(&[("add_date", "adddate"), ("add_time", "addtime")]);
    // Kettle makes the folder either way.
    const NO_EFFECT: &[&str] = &["createparentfolder"];

    fn effects(&self) -> Vec<Effect> {
        if self.isfromprevious {
            return vec![Effect::Other];
        }
        let mut effects = vec![Effect::file(&self.zipfilename)];
        effects.extend(self.afterzip.effects(&self.sourcedirectory, &self.movetodirectory));
        effects
    }
}

impl Entry for ZipFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let disposal = Disposal::new(cx, self.afterzip, &self.movetodirectory, self.makes_move_folder)?;
        let stamp = if self.isfromprevious { String::new() } else { self.stamp.text(cx, Timestamp::now())? };
        let own = [[&self.sourcedirectory, &self.wildcard, &self.wildcardexclude, &self.zipfilename]];
        for [source, include, exclude, archive] in shared::lines(cx, self.isfromprevious.then_some(outcome), own)? {
            let archive = shared::given_path(cx, &archive)?;
            let archive = archive.with_file_name(stamped(&file_name(&archive), &stamp, true));
            let archive = self.pack(
                cx,
                &shared::given_path(cx, &source)?,
                &Wildcard::excluding(&include, &exclude)?,
                archive,
                &disposal,
            )?;
            if self.addfiletoresult {
                shared::add_result_file(cx, outcome, archive);
            }
        }
        Ok(true)
    }
}

impl ZipFiles {
    /// Gives the archive's path.
    fn pack(
        &self,
        cx: &EntryContext,
        source: &Path,
        wildcard: &Wildcard,
        mut archive: PathBuf,
        disposal: &Disposal,
    ) -> Result<PathBuf> {
        let mut files = wildcard.files(source, self.include_subfolders)?;
        files.retain(|file| *file != archive);
        match self.ifzipfileexists {
            _ if !archive.exists() => {}
            IfExists::AddTime => {
                let stamp = cx.time_text("'_'yyyyMMdd'_'HHmmssSSS", Timestamp::now())?;
                archive.set_file_name(stamped(&file_name(&archive), &stamp, true));
            }
            IfExists::Skip => return Ok(archive),
            IfExists::Fail => return Err(Error::new(format_args!("{} is there already", archive.display()))),
            IfExists::Append | IfExists::Replace => {}
        }
        if files.is_empty() && (self.include_subfolders || Wildcard::default().files(source, false)?.is_empty()) {
            return Err(Error::new(format_args!("{} holds no file to pack", source.display())));
        }
        let files = files
            .into_iter()
            .map(|file| Ok((self.inner_name(cx, source, &file)?, file)))
            .collect::<Result<Vec<_>>>()?;
        let keep = (self.ifzipfileexists == IfExists::Append && archive.exists()).then_some(archive.as_path());
        let level = match self.compressionrate {
            Compression::None => Some(0),
            Compression::Usual => None,
            Compression::Smallest => Some(9),
            Compression::Quickest => Some(1),
        };
        folders::replace_file(&archive, |out| {
            let mut buffered = BufWriter::new(&*out);
            Packing { files: &files, keep, level }.write(&mut buffered, cx)?;
            // The sources may be deleted next.
            buffered.into_inner().map_err(Error::new)?.sync_all().map_err(Error::new)
        })?;
        files.iter().try_for_each(|(_, file)| disposal.apply(file)).map(|()| archive)
    }

    fn inner_name(&self, cx: &EntryContext, source: &Path, file: &Path) -> Result<String> {
        let parts: Vec<_> = file.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let kept = match self.isfromprevious {
            _ if source != file => file.components().count() - source.components().count(),
            true => cx.resolve_setting("the depth", &self.stored_source_path_depth)?.unwrap_or(1).max(0) as usize,
            false => 1,
        };
        let parts = &parts[if kept == 0 { 0 } else { parts.len().saturating_sub(kept) }..];
        shared::require_text_name(&PathBuf::from_iter(parts), cx)?;
        Ok(parts.iter().map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
    }
}
