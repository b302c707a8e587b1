//! How a task in a worker finds documents, shared objects and side files: it asks its server for each, once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_document::{Document, Element};
use samovar_runtime::{Documents, Effect, Error, Files, OrExplain, Reference, Result, Source, files};
use samovar_workers::Link;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::librarian::{Opened, Spelling};
use super::{Ask, Found, Question, WorkerContext};
use crate::RepoPath;
use crate::daemon::path_at;
use crate::repository::{self, SharedKind, meanings, object_key};
use crate::secrets::{Redactor, passwords_in};

#[derive(Clone)]
enum Loaded {
    Document(RepoPath, Arc<Document>),
    Shared(Element),
}

/// `M` is the type of its task's messages.
pub(crate) struct RunDocuments<M> {
    link: Link<M>,
    context: Mutex<WorkerContext>,
    /// The file repository.
    folder: PathBuf,
    no_shell: bool,
    redactor: Arc<Redactor>,
    loaded: Mutex<HashMap<Ask, Option<Loaded>>>,
    /// The folder with each side file's draft, for those that have been asked about.
    drafts: Mutex<HashMap<RepoPath, Option<TempDir>>>,
}

impl<M: From<Question> + Serialize> RunDocuments<M> {
    /// `redactor` learns the passwords in all that is found.
    pub fn new(link: &Link<M>, context: WorkerContext, redactor: Arc<Redactor>) -> Self {
        Self {
            link: link.clone(),
            folder: context.files.clone(),
            no_shell: context.no_shell,
            context: context.into(),
            redactor,
            loaded: Mutex::default(),
            drafts: Mutex::default(),
        }
    }

    fn ask<A: DeserializeOwned>(&self, question: Question) -> Result<A> {
        self.link.ask(&question.into())
    }

    fn find(&self, ask: Ask) -> Result<Option<Loaded>> {
        if let Some(loaded) = self.loaded.lock().get(&ask) {
            return Ok(loaded.clone());
        }
        let found: Option<Found> = self.ask(Question::Find(ask.clone()))?;
        let loaded = found.map(|found| self.parse(found)).transpose().map_err(Error::new)?;
        self.loaded.lock().insert(ask, loaded.clone());
        Ok(loaded)
    }

    fn parse(&self, Found { path, content }: Found) -> crate::Result<Loaded> {
        self.redactor.add(passwords_in(&content));
        if let Some(kind) = SharedKind::of(&path) {
            return kind.parse(&path, &content).map(Loaded::Shared);
        }
        let document = repository::parse(&path, &content)?;
        Ok(Loaded::Document(path, document.into()))
    }

    pub fn source(&self, ask: Ask) -> Result<Option<Source>> {
        let Some(Loaded::Document(path, document)) = self.find(ask)? else { return Ok(None) };
        let repository_folder = Some(path.folder().to_string());
        self.allowed(Source { document, file: path.under(&self.folder), repository_folder }).map(Some)
    }

    fn allowed(&self, source: Source) -> Result<Source> {
        if !self.no_shell {
            return Ok(source);
        }
        let document = &source.document;
        let starts_process =
            |part: &&Element| self.link.catalog().effects(document.kind(), part).contains(&Effect::Process);
        let mut parts = ["step", "entries/entry"].into_iter().flat_map(|path| document.root().children(path));
        match parts.find(starts_process) {
            Some(part) => Err(Error::new(format_args!(
                "{} has {}, which is switched off here (--no-shell)",
                source.file.display(),
                part.text_at("type")
            ))),
            None => Ok(source),
        }
    }

    /// What the repository does not have, and did not import, may be an ordinary file on the daemon's host.
    fn by_name(&self, name: &str, caller: &Source) -> Result<Source> {
        let file = files::local_path(name, caller.folder())?;
        let paths = match (path_at(&self.folder, &file), path_at(&self.folder, &caller.file)) {
            (Some(path), _) => vec![path],
            (None, Some(caller_path)) => meanings(name, &caller_path, &caller.document),
            (None, None) => Vec::new(),
        };
        if let Some(found) = paths.iter().find_map(|path| self.source(Ask::Path(path.clone())).transpose()) {
            return found;
        }
        let unpublished =
            |path: &RepoPath| Error::new(format_args!("{path} is not published; upload it, and start the job again"));
        let imported: Option<RepoPath> =
            self.ask(Question::ImportedFrom { file: file.clone(), caller: self.user(caller) })?;
        if let Some(path) = imported {
            return self.source(Ask::Path(path.clone()))?.ok_or_else(|| unpublished(&path));
        }
        let respelled = if file.is_file() { None } else { self.respelled(&paths)? };
        if let Some(found) = respelled.and_then(|path| self.source(Ask::Path(path)).transpose()) {
            return found;
        }
        let is_on_disk = self.use_file(&file, files::climbs(name)).is_ok() && file.is_file();
        if let Some(path) = paths.last().filter(|_| !is_on_disk) {
            return Err(unpublished(path));
        }
        let source = Source::read(&file)?;
        self.redactor.add(passwords_in(source.document.to_xml().as_bytes()));
        self.allowed(source)
    }

    /// The one file or folder of the repository that fits any of these paths when letter case is ignored.
    fn respelled(&self, meanings: &[RepoPath]) -> Result<Option<RepoPath>> {
        let Some(name) = meanings.last() else { return Ok(None) };
        match self.ask(Question::Spelling(meanings.to_vec()))? {
            Spelling::Unknown => Ok(None),
            Spelling::Only(path) => Ok(Some(path)),
            Spelling::Both(one, other) => Err(files::ambiguous_case(name, one, other)),
            Spelling::Several => Err(Error::new(format_args!(
                "there is no {name}, and several paths differ from it only in letter case; spell the name exactly"
            ))),
        }
    }

    /// Has the server show the file, and returns the folder that holds a copy of its draft.
    fn open_in_repository(&self, path: &RepoPath, is_relative: bool) -> Result<Option<TempDir>> {
        let Opened { visible, draft } = self.ask(Question::Open { path: path.clone(), is_relative })?;
        self.context.lock().visible.push(visible.under(&self.folder));
        let Some(Found { content, .. }) = draft else { return Ok(None) };
        let copying = || format!("cannot copy the draft of {path}");
        let folder = tempfile::tempdir().or_explain(copying)?;
        std::fs::write(folder.path().join(path.name()), content).or_explain(copying)?;
        Ok(Some(folder))
    }

    fn user(&self, source: &Source) -> RepoPath {
        path_at(&self.folder, &source.file).unwrap_or_else(RepoPath::root)
    }
}

fn kind_of(tag: &str) -> Option<SharedKind> {
    SharedKind::ALL.iter().copied().find(|kind| kind.as_str() == tag)
}

impl<M: From<Question> + Serialize> Documents for RunDocuments<M> {
    fn load(&self, reference: &Reference, caller: &Source) -> Result<Source> {
        match reference {
            Reference::Id { id, .. } if id.starts_with('/') => self.by_name(id, caller),
            Reference::Id { kind, id, named } => match (self.source(Ask::Object(object_key(*kind, id)))?, named) {
                (Some(source), _) => Ok(source),
                (None, Some(named)) => self.load(named, caller),
                (None, None) => Err(Error::new(format_args!("no published document has the object id {id}"))),
            },
            Reference::File(name) if name.is_empty() => Files.load(reference, caller),
            _ => self.by_name(&reference.to_string(), caller),
        }
    }

    fn in_any_case(&self, file: &Path) -> Result<PathBuf> {
        if file.exists() {
            return Ok(file.into());
        }
        match self.respelled(path_at(&self.folder, file).as_slice())? {
            Some(path) => Ok(path.under(&self.folder)),
            None => files::in_any_case(file),
        }
    }

    fn neighbours(&self, source: &Source) -> Vec<PathBuf> {
        let Some(path) = path_at(&self.folder, &source.file) else { return Vec::new() };
        let paths: Vec<RepoPath> = self.ask(Question::Neighbours(path.folder())).unwrap_or_default();
        paths.iter().map(|path| path.under(&self.folder)).collect()
    }

    fn use_file(&self, file: &Path, is_relative: bool) -> Result<Option<PathBuf>> {
        let context = self.context.lock();
        let is_hidden = context.is_hidden(file);
        if !is_hidden && !context.reads_drafts {
            return Ok(None);
        }
        drop(context);
        let Some(path) = path_at(&self.folder, file) else {
            let refusal = format!("{} is in the server's data folder, which jobs cannot use", file.display());
            return if is_hidden { Err(Error::new(refusal)) } else { Ok(None) };
        };
        let mut drafts = self.drafts.lock();
        if !drafts.contains_key(&path) {
            drafts.insert(path.clone(), self.open_in_repository(&path, is_relative || !is_hidden)?);
        }
        Ok(drafts[&path].as_ref().map(|folder| folder.path().join(path.name())))
    }

    fn shared_names(&self, tag: &str, user: &Source) -> Vec<String> {
        let Some(kind) = kind_of(tag) else { return Vec::new() };
        self.ask(Question::SharedNames { kind, user: self.user(user) }).unwrap_or_default()
    }

    fn shared(&self, tag: &str, name: &str, user: &Source) -> Result<Option<Element>> {
        let Some(kind) = kind_of(tag) else { return Ok(None) };
        Ok(match self.find(Ask::Shared { kind, name: name.into(), user: self.user(user) })? {
            Some(Loaded::Shared(element)) => Some(element),
            _ => None,
        })
    }
}
