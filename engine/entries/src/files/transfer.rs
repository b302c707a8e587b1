//! What Copy files and Move files share: which files go where.

use std::path::{Path, PathBuf};

use samovar_operators::folders::{self, Wildcard};
use samovar_runtime::{files::Location, prelude::*};

use super::remote_copy;
use crate::shared;

/// The files to copy or move.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Transfer {
    /// The first three fields of each result row take the place of the list.
    arg_from_previous: bool,
    /// Files in subfolders go too.
    include_subfolders: bool,
    /// With subfolders and no wildcard, empty folders go too.
    #[serde(rename = "copy_empty_folders", alias = "move_empty_folders")]
    empty_folders: bool,
    /// The destination names a file, and not a folder.
    destination_is_a_file: bool,
    /// The destination's folder is made if it is missing.
    create_destination_folder: bool,
    /// The new files are added to the result files.
    #[serde(rename = "add_result_filesname")]
    pub adds_to_result: bool,
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file, or a folder.
    source_filefolder: String,
    /// Where it goes.
    destination_filefolder: String,
    /// For a folder, a regular expression that a file's whole name must match.
    wildcard: String,
}

/// What one line asks for, as pairs of source and destination.
#[derive(Default)]
pub struct Plan {
    pub files: Vec<(PathBuf, PathBuf)>,
    /// Each before those inside it.
    pub folders: Vec<(PathBuf, PathBuf)>,
}

impl Transfer {
    /// Lines without a source or a destination are left out, as in Kettle.
    pub fn lines(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<[String; 3]>> {
        let own = self.lines.iter().map(|line| [&line.source_filefolder, &line.destination_filefolder, &line.wildcard]);
        let mut lines = shared::lines(cx, self.arg_from_previous.then_some(outcome), own)?;
        lines.retain(|[source, destination, _]| !source.is_empty() && !destination.is_empty());
        Ok(lines)
    }

    /// The files of a line that has a side on another machine, each with its destination; none for any other line.
    pub fn remote_plan(
        &self,
        cx: &EntryContext,
        [source, destination, wildcard]: &[String; 3],
    ) -> Result<Option<Vec<(Location, Location)>>> {
        let source = cx.locate(without_marker(source))?;
        let destination = cx.locate(without_marker(destination))?;
        if source.remote().is_none() && destination.remote().is_none() {
            return Ok(None);
        }
        let files = remote_copy::files(&source, &Wildcard::new(wildcard)?, self.include_subfolders)?;
        if self.destination_is_a_file || destination.facts().is_some_and(|facts| !facts.is_folder) {
            let is_file = source.facts().is_some_and(|facts| !facts.is_folder);
            let refusal = Error::new(format_args!("the folder {source} cannot go to a file"));
            return is_file.then_some(Some(vec![(source, destination)])).ok_or(refusal);
        }
        if destination.facts().is_none() && !self.create_destination_folder {
            return Err(Error::new(format_args!(
                "there is no folder {destination}; make it, or switch on the option that does"
            )));
        }
        let pair = |(file, inside): (Location, String)| {
            Ok((file, cx.locate(&format!("{}/{}", destination.uri(), inside.replace('%', "%25")))?))
        };
        files.into_iter().map(pair).collect::<Result<_>>().map(Some)
    }

    pub fn plan(&self, cx: &EntryContext, [source, destination, wildcard]: &[String; 3], flat: bool) -> Result<Plan> {
        let source = cx.path(without_marker(source))?;
        let destination = cx.path(without_marker(destination))?;
        let files = Wildcard::new(wildcard)?.files(&source, self.include_subfolders)?;
        let folder = if self.destination_is_a_file { folders::parent(&destination) } else { &destination };
        folders::require_folder(folder, self.create_destination_folder)?;
        if self.destination_is_a_file && source.is_dir() {
            return Err(Error::new(format_args!("the folder {} cannot go to a file", source.display())));
        }
        let pair = |path: PathBuf| {
            let inside = path.strip_prefix(&source).ok().filter(|_| !flat && source.is_dir()).map(Path::to_owned);
            let target = if destination.is_dir() {
                inside.map_or_else(|| shared::namesake(&destination, &path), |inside| destination.join(inside))
            } else {
                destination.clone()
            };
            (path, target)
        };
        let wants_folders =
            self.include_subfolders && self.empty_folders && wildcard.is_empty() && source.is_dir() && !flat;
        let all = if wants_folders { folders::list(&source, true)? } else { Vec::new() };
        Ok(Plan {
            files: files.into_iter().map(pair).collect(),
            folders: all.into_iter().filter(|path| path.is_dir()).map(pair).collect(),
        })
    }

    pub fn effects(&self, removes_sources: bool) -> Vec<Effect> {
        if self.arg_from_previous {
            return vec![Effect::Other];
        }
        let sources = self.lines.iter().filter(|_| removes_sources).map(|line| &line.source_filefolder);
        Effect::folders(sources.chain(self.lines.iter().map(|line| &line.destination_filefolder)))
    }
}

/// Some releases of Spoon put a marker such as `EMPTY_SOURCE_URL-0-` before a path.
fn without_marker(name: &str) -> &str {
    let marked = name.strip_prefix("EMPTY_SOURCE_URL-").or_else(|| name.strip_prefix("EMPTY_DEST_URL-"));
    marked.and_then(|rest| rest.split_once('-')).map_or(name, |(_, path)| path)
}
