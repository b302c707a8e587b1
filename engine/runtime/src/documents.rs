//! How a document names another, and where the engine finds it.

use std::{
    fmt::{self, Display},
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use samovar_document::{Document, Element, Kind, MAX_DOCUMENT_BYTES};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, OrExplain, Result, Variables, files};

/// A document and its place.
#[derive(Clone, Debug)]
pub struct Source {
    pub document: Arc<Document>,
    /// The absolute path of its file, which gives the `Internal.*.Filename.*` variables.
    pub file: PathBuf,
    /// Its folder in the repository that it came from, such as `/sales`.
    pub repository_folder: Option<String>,
}

impl Source {
    /// Loads a file; the error names it, with the line and the cause.
    pub fn read(file: &Path) -> Result<Self> {
        let place = || file.display();
        let mut bytes = Vec::new();
        File::open(file)
            .and_then(|file| file.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes))
            .or_explain(place)?;
        let document = Arc::new(Document::parse(&bytes).or_explain(place)?);
        let file = files::tidy(&std::path::absolute(file).or_explain(place)?);
        Ok(Self { document, file, repository_folder: None })
    }

    /// The document's name, or its file's when it has none.
    pub fn name(&self) -> String {
        match self.document.name() {
            "" => self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            name => name.to_owned(),
        }
    }

    /// Sets the `Internal.*` variables that tell where it is.
    pub fn introduce(&self, variables: &Variables) {
        let kind = if self.document.kind() == Kind::Job { "Job" } else { "Transformation" };
        let folder = files::address(self.folder());
        let file = self.file.file_name().unwrap_or_default();
        let repository_folder = self.repository_folder.as_deref().unwrap_or(self.document.directory());
        variables.set(format!("Internal.{kind}.Name"), self.name());
        variables.set(format!("Internal.{kind}.Filename.Name"), file.to_string_lossy());
        variables.set(format!("Internal.{kind}.Filename.Directory"), &folder);
        variables.set(format!("Internal.{kind}.Repository.Directory"), repository_folder);
        variables.set("Internal.Entry.Current.Directory", folder);
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }
}

/// Which of a caller's settings name the document that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Specification {
    /// Not stated, as in files from Kettle 3: the file name if there is one.
    #[default]
    #[serde(rename = "")]
    Unstated,
    #[serde(rename = "filename")]
    FileName,
    #[serde(rename = "rep_name", alias = "REPOSITORY_BY_NAME")]
    RepositoryName,
    #[serde(rename = "rep_ref", alias = "REPOSITORY_BY_REFERENCE")]
    ObjectId,
}

/// A call to another document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// A path or a `file:` address.
    File(String),
    /// A name in a repository folder. The folder may also be a file address, from `Internal.Entry.Current.Directory`.
    Named { kind: Kind, folder: String, name: String },
    /// An object id in Kettle's repository, with the name that Kettle saves beside it, which may be out of date.
    Id { kind: Kind, id: String, named: Option<Box<Reference>> },
}

impl Specification {
    /// The reference that a caller's settings make.
    pub fn reference(self, kind: Kind, file: &str, folder: &str, name: &str, id: &str) -> Reference {
        match self {
            Self::ObjectId if !id.is_empty() => {
                let named = (!name.is_empty()).then(|| Self::RepositoryName.reference(kind, "", folder, name, ""));
                Reference::Id { kind, id: id.to_owned(), named: named.map(Box::new) }
            }
            Self::FileName | Self::Unstated if !file.is_empty() => Reference::File(file.to_owned()),
            _ if name.is_empty() => Reference::File(file.to_owned()),
            _ => Reference::Named { kind, folder: folder.to_owned(), name: name.to_owned() },
        }
    }
}

impl Reference {
    /// The same reference with its variables replaced.
    pub fn resolved(&self, variables: &Variables) -> Self {
        match self {
            Self::File(name) => Self::File(files::mapped(&variables.resolve(name), variables).into()),
            Self::Named { kind, folder, name } => {
                Self::Named { kind: *kind, folder: variables.resolve(folder), name: variables.resolve(name) }
            }
            Self::Id { .. } => self.clone(),
        }
    }
}

impl Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(name) => out.write_str(name),
            Self::Named { kind, folder, name } => {
                write!(out, "{}/{name}.{}", folder.trim_end_matches('/'), kind.extension())
            }
            Self::Id { id, .. } => write!(out, "object {id}"),
        }
    }
}

/// Where a run finds the documents that it calls. A repository implements this.
pub trait Documents: Send + Sync {
    /// The document that `caller` names. Variables in `reference` have been replaced.
    fn load(&self, reference: &Reference, caller: &Source) -> Result<Source>;

    /// Like [`Self::load`], and a name that leads nowhere may mean the one file that differs from it only in letter case.
    fn find(&self, reference: &Reference, caller: &Source) -> Result<Source> {
        self.load(reference, caller).or_else(|error| {
            for file in places(reference, caller).unwrap_or_default() {
                let found = self.in_any_case(&file)?;
                if found != file {
                    return self.load(&Reference::File(files::address(&found)), caller);
                }
            }
            Err(error)
        })
    }

    /// Like [`files::in_any_case`]. A repository also knows files that the run does not see on the disk yet.
    fn in_any_case(&self, file: &Path) -> Result<PathBuf> {
        files::in_any_case(file)
    }

    /// Whether it is a repository, even for a run that starts at a file outside it.
    fn is_repository(&self) -> bool {
        false
    }

    /// A shared `connection`, `slaveserver`, `partitionschema` or `clusterschema`, which wins over a document's own.
    fn shared(&self, _tag: &str, _name: &str, _user: &Source) -> Result<Option<Element>> {
        Ok(None)
    }

    /// The names for which [`Self::shared`] has something.
    fn shared_names(&self, _tag: &str, _user: &Source) -> Vec<String> {
        Vec::new()
    }

    /// The files that a repository keeps in and below the folder of `source`. They go with it to a slave.
    fn neighbours(&self, _source: &Source) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Is called before a run uses a local file or folder, which a server may first have to show to it, or may refuse.
    /// `is_relative` says that the name led there by `..`. A trial may get a draft to read in the file's place.
    fn use_file(&self, _file: &Path, _is_relative: bool) -> Result<Option<PathBuf>> {
        Ok(None)
    }
}

/// Documents in plain files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Files;

impl Documents for Files {
    fn load(&self, reference: &Reference, caller: &Source) -> Result<Source> {
        let candidates = places(reference, caller)?;
        Source::read(candidates.iter().find(|file| file.is_file()).unwrap_or(&candidates[0]))
    }
}

/// The files that a reference may mean, the likeliest first. There is at least one.
fn places(reference: &Reference, caller: &Source) -> Result<Vec<PathBuf>> {
    let name = reference.to_string();
    let in_tree = || repository_root(caller).map(|root| files::tidy(&root.join(name.trim_start_matches('/'))));
    match reference {
        Reference::Id { named: Some(named), .. } => places(named, caller),
        Reference::Id { id, .. } => {
            Err(Error::new(format_args!("object {id} can be found only in a repository; call it by name")))
        }
        _ if name.is_empty() => Err(Error::new("no transformation or job is named")),
        Reference::File(_) if caller.repository_folder.is_none() => {
            Ok(vec![files::local_path(&name, &std::env::current_dir().unwrap_or_default())?])
        }
        Reference::File(_) => {
            let from_here = files::local_path(&name, &std::env::current_dir().unwrap_or_default())?;
            Ok([from_here, files::local_path(&name, caller.folder())?].into())
        }
        Reference::Named { .. } => {
            let from_top = caller.repository_folder.as_deref().and_then(|folder| top_above(caller, folder));
            let from_top = from_top.map(|top| files::tidy(&top.join(name.trim_start_matches('/'))));
            Ok(in_tree().into_iter().chain(from_top).chain([files::local_path(&name, caller.folder())?]).collect())
        }
    }
}

/// The top of the file repository that `source` lies in, if its folders end with those that the document says it is in.
fn repository_root(source: &Source) -> Option<&Path> {
    top_above(source, source.document.directory())
}

/// The folder from which `folder` leads to that of `source`.
fn top_above<'a>(source: &'a Source, folder: &str) -> Option<&'a Path> {
    let inside = Path::new(folder.trim_matches('/'));
    source.folder().ends_with(inside).then(|| source.folder().ancestors().nth(inside.components().count())).flatten()
}
