//! The endpoints that make an object: from a posted document, a package, a file or a repository.

use std::{io::Cursor, path::PathBuf, sync::Arc};

use axum::http::StatusCode;
use samovar_runtime::{
    Error, Files, OrExplain, Result, Source,
    document::{Document, Kind},
    files,
};

use super::{
    Call, Carte, Reply,
    object::Object,
    work::{Origin, Work, documents_in, open_repository},
};
use crate::{
    Unpacked,
    package::CONFIGURATION_ENTRY,
    protocol::{self, Configuration, MAX_BODY_BYTES, words},
};

impl Carte {
    pub(super) fn add(&self, kind: Kind, call: &Call) -> Result<Reply> {
        let body = protocol::parse(&call.body, "the body")?;
        let tag = words(kind).tag;
        let root = body.child(tag).ok_or_else(|| Error::new(format_args!("the body has no <{tag}> below its root")))?;
        let configuration =
            body.child(&Configuration::tag_name(kind)).map(Configuration::read).transpose()?.unwrap_or_default();
        let document = Arc::new(Document::from_root(root.clone()).map_err(Error::new)?);
        let is_busy = |other: &Arc<Object>| other.kind() == kind && other.name == document.name() && other.is_busy();
        if call.endpoint == "addTrans" && self.objects.all().iter().any(is_busy) {
            return Err(Error::new(format_args!(
                "a transformation named [{}] is running or being prepared",
                document.name()
            )));
        }
        let source = Source { file: senders_file(&document, &configuration), document, repository_folder: None };
        let documents = documents_in(open_repository(&configuration, self.engine.home(), &self.variables()?)?);
        let object = self.hold(Work { source, origin: Origin::Posted, documents, configuration, package: None });
        let list = if kind == Kind::Job { "the list" } else { "Carte" };
        Ok(call.accept(
            format_args!("{} '{}' was added to {list} with id {}", words(kind).title, object.name, object.id),
            &object.id,
        ))
    }

    pub(super) fn add_package(&self, call: &Call) -> Result<Reply> {
        let package = Unpacked::new(Cursor::new(&call.body), &self.engine.home().folder().join("packages"))?;
        let source = package.source(call.get("load"))?;
        let read = |file| {
            Configuration::read(&protocol::parse(&std::fs::read(file).map_err(Error::new)?, CONFIGURATION_ENTRY)?)
        };
        let mut configuration = package.file(CONFIGURATION_ENTRY).map(read).transpose()?.unwrap_or_default();
        // A package holds all that it calls.
        configuration.repository.clear();
        let message = format!("zip:{}!{}", files::address(package.folder()), call.get("load"));
        let work =
            Work { source, origin: Origin::File, documents: Arc::new(Files), configuration, package: Some(package) };
        Ok(call.accept(message, &self.hold(work).id))
    }

    /// Clients read nothing but the HTTP status, so every failure has one.
    pub(super) fn execute_transformation(&self, call: &Call) -> Result<Reply> {
        let object = match self.load(Kind::Transformation, call.get("rep"), [call.get("user"), call.get("pass")], call)
        {
            Ok(work) => self.hold(work),
            Err(error) => return Ok(call.refuse(&error).with_status(StatusCode::NOT_FOUND)),
        };
        let output = self.run_to_the_end(&object).map(|output| Reply::new("text/plain;charset=UTF-8", output));
        Ok(output.unwrap_or_else(|error| call.refuse(&error).with_status(StatusCode::INTERNAL_SERVER_ERROR)))
    }

    fn run_to_the_end(&self, object: &Object) -> Result<Vec<u8>> {
        let output = tempfile::NamedTempFile::new().or_explain(|| "cannot make a temporary file")?;
        if !object.start(self, Some(output.path().into()))?.wait().is_ok() {
            return Err(Error::new(format_args!("{} failed or was stopped:\n{}", object.title(), object.log_text())));
        }
        if output.as_file().metadata().is_ok_and(|about| about.len() > MAX_BODY_BYTES as u64) {
            return Err(Error::new(format_args!("what it passed to the servlet is over {} MiB", MAX_BODY_BYTES >> 20)));
        }
        std::fs::read(output.path()).map_err(Error::new)
    }

    pub(super) fn execute_job(&self, call: &Call) -> Result<Reply> {
        match self.load(Kind::Job, call.get("rep"), [call.get("user"), call.get("pass")], call) {
            Ok(work) => self.launch(work, call),
            Err(error) => Ok(call.refuse(&error).with_status(StatusCode::NOT_FOUND)),
        }
    }

    pub(super) fn run_from_repository(&self, kind: Kind, call: &Call) -> Result<Reply> {
        match self.config.repository.as_str() {
            "" => Err(Error::new("the server's configuration names no <repository>")),
            repository => self.launch(
                self.load(kind, repository, self.config.repository_login.each_ref().map(String::as_str), call)?,
                call,
            ),
        }
    }

    fn launch(&self, work: Work, call: &Call) -> Result<Reply> {
        let object = self.hold(work);
        object.start(self, None)?;
        Ok(call.accept(format_args!("{} started", words(object.kind()).title), &object.id))
    }

    fn hold(&self, work: Work) -> Arc<Object> {
        self.objects.add(Object::new(work, self))
    }

    fn load(&self, kind: Kind, repository: &str, login: [&str; 2], call: &Call) -> Result<Work> {
        let variables = self.variables()?;
        let name = call.get(words(kind).short);
        if name.is_empty() {
            return Err(Error::new(format_args!("[{}] is not given", words(kind).short)));
        }
        let mut configuration = Configuration {
            level: call.get("level").parse().unwrap_or_default(),
            repository: repository.into(),
            repository_login: login.map(String::from),
            ..Configuration::default()
        };
        let repository = open_repository(&configuration, self.engine.home(), &variables)?;
        let (source, origin, package) = match &repository {
            Some(repository) => (repository.open(kind, name)?, Origin::Repository(name.into()), None),
            None => {
                let (source, package) =
                    Unpacked::read(&files::mapped(name, &variables), &std::env::current_dir().unwrap_or_default())?;
                (source, Origin::File, package)
            }
        };
        if source.document.kind() != kind {
            return Err(Error::new(format_args!("[{name}] is not a {}", words(kind).tag)));
        }
        let declared = source.document.parameters();
        (configuration.parameters, configuration.variables) =
            call.other_pairs().partition(|(name, _)| declared.iter().any(|it| it.name == name));
        Ok(Work { source, origin, documents: documents_in(repository), configuration, package })
    }
}

/// Where the document was on the sender's machine: its neighbours are here too if the two share their files.
fn senders_file(document: &Document, configuration: &Configuration) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let title = words(document.kind()).title;
    let variable = |name: &str| configuration.variables.get(name).filter(|value| !value.is_empty());
    let folders =
        [variable(&format!("Internal.{title}.Filename.Directory")), variable("Internal.Entry.Current.Directory")];
    let folder = folders
        .into_iter()
        .flatten()
        .filter(|it| it.starts_with("file:"))
        .find_map(|it| files::local_path(it, &here).ok());
    let name =
        variable(&format!("Internal.{title}.Filename.Name")).filter(|name| Kind::of_file(name).is_some()).cloned();
    let name = name.unwrap_or_else(|| format!("{}.{}", document.name(), document.kind().extension()));
    folder.unwrap_or(here).join(name.replace(['/', '\\'], "_"))
}
