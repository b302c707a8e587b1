//! The table of files and folders that an input step has.

use samovar_operators::folders::Wildcard;
use samovar_runtime::{ListShape, files::Location, prelude::*};

/// Folders below this depth are a circle of links.
const MAX_DEPTH: usize = 32;

/// The files to read. The lists go side by side, one item for each line of the table.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("shape" = ListShape::SideBySide))]
pub struct FileList {
    /// A file, or a folder when the line has a wildcard.
    #[serde(rename = "file/name")]
    #[schemars(extend("inject" = "FILENAME", "control" = Control::File))]
    names: Vec<String>,
    /// A Java regular expression that matches all of the name of each file to take from the folder.
    #[serde(rename = "file/filemask")]
    #[schemars(extend("inject" = "FILEMASK"))]
    masks: Vec<String>,
    /// A Java regular expression for the names of the files to leave out.
    #[serde(rename = "file/exclude_filemask")]
    #[schemars(extend("inject" = "EXCLUDE_FILEMASK"))]
    exclusions: Vec<String>,
    /// The step fails when the line finds nothing.
    #[serde(rename = "file/file_required")]
    #[schemars(extend("inject" = "FILE_REQUIRED"))]
    required: Vec<bool>,
    /// The folders below are searched too.
    #[serde(rename = "file/include_subfolders")]
    #[schemars(extend("inject" = "INCLUDE_SUBFOLDERS"))]
    subfolders: Vec<bool>,
}

/// What a search takes.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    #[default]
    AllFiles,
    OnlyFiles,
    OnlyFolders,
}

/// What a list found.
#[derive(Default)]
pub struct Listed {
    pub files: Vec<Location>,
    /// The required lines that found nothing.
    pub missing: Vec<Location>,
}

impl Listed {
    /// The files, unless a required one is missing.
    pub fn complete(self) -> Result<Vec<Location>> {
        if self.missing.is_empty() {
            return Ok(self.files);
        }
        let names: Vec<_> = self.missing.iter().map(|place| format!("[{place}]")).collect();
        Err(Error::new(format_args!("required files are missing: nothing is found at {}", names.join(", "))))
    }
}

impl FileList {
    pub fn find(&self, cx: &Context) -> Result<Listed> {
        self.find_by(cx, |search| search)
    }

    /// Like [`Self::find`], with each line's search changed.
    pub fn find_by(&self, cx: &Context, change: impl Fn(Search) -> Search) -> Result<Listed> {
        let mut listed = Listed::default();
        for (line, name) in self.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let text = |texts: &[String]| texts.get(line).map(|text| cx.resolve(text)).unwrap_or_default();
            let mut search = Search::new(&text(&self.masks), &text(&self.exclusions))?;
            search.is_deep = self.subfolders.get(line) == Some(&true);
            let search = change(search);
            let place = cx.locate_input(&cx.resolve(name))?;
            let found = search.find(&place, cx)?;
            match (found.is_empty(), self.required.get(line)) {
                (true, Some(true)) => listed.missing.push(place),
                (true, _) => cx.log().basic(format_args!("No file is found at [{place}]")),
                (false, _) => listed.files.extend(found),
            }
            if search.lists_folder {
                listed.files.sort_by_cached_key(Location::to_string);
            }
        }
        Ok(listed)
    }

    /// For a line with a wildcard, its folder stands for the files.
    pub fn dataset(&self) -> Dataset {
        Dataset::Files(self.names.clone())
    }
}

/// How one name leads to files.
pub struct Search {
    wildcard: Wildcard,
    /// The name is a folder to look in, and not itself what is wanted.
    pub lists_folder: bool,
    pub is_deep: bool,
    wanted: Wanted,
}

impl Search {
    pub fn new(mask: &str, exclusion: &str) -> Result<Self> {
        let lists_folder = !mask.is_empty() || !exclusion.is_empty();
        Ok(Self {
            wildcard: Wildcard::excluding(mask, exclusion)?,
            lists_folder,
            is_deep: false,
            wanted: Wanted::OnlyFiles,
        })
    }

    pub fn taking(self, wanted: Wanted) -> Self {
        Self { wanted, ..self }
    }

    /// What is found at `place`, in the order of the paths.
    pub fn find(&self, place: &Location, cx: &Context) -> Result<Vec<Location>> {
        let mut found = Vec::new();
        match place.facts() {
            Some(_) if !self.lists_folder => found.push(place.clone()),
            Some(facts) if facts.is_folder => self.look_in(place, 0, &mut found, cx)?,
            // A `gz:` address stands for a folder with one file.
            Some(_) if !place.is_plain() && self.wildcard.matches(&place.short_name())? => found.push(place.clone()),
            _ => {}
        }
        found.sort_by_cached_key(Location::to_string);
        Ok(found)
    }

    fn look_in(&self, folder: &Location, depth: usize, found: &mut Vec<Location>, cx: &Context) -> Result<()> {
        cx.stop().check()?;
        if depth > MAX_DEPTH {
            return Err(Error::new(format_args!(
                "[{folder}] is more than {MAX_DEPTH} folders deep; look for a link to a folder above it"
            )));
        }
        for child in folder.children()? {
            let Some(is_folder) = child.facts().map(|facts| facts.is_folder) else { continue };
            if is_folder && self.is_deep {
                self.look_in(&child, depth + 1, found, cx)?;
            }
            let unwanted = if is_folder { Wanted::OnlyFiles } else { Wanted::OnlyFolders };
            if self.wanted != unwanted && self.wildcard.matches(&child.short_name())? {
                found.push(child);
            }
        }
        Ok(())
    }
}
