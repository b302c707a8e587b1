//! What a step copy and a job entry both have: a name, variables, a log, and a way to run other documents.

use std::{
    borrow::Cow,
    fmt::Display,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use jiff::Timestamp;
use samovar_document::Element;
use samovar_values::{
    Charset, Conventions, Departure, Field, Formatter, Note, Policy, Row, Type, Value,
    departures::{UNDECODABLE_BYTES, UNENCODABLE_CHARACTER, UNREADABLE_SETTING},
};

use crate::{
    Commits, Error, Execution, FileRole, Level, Log, Memory, Outcome, Reference, Request, Result, ResultFile, Run,
    Source, Stop, Variables, Warnings, files,
};

/// The surroundings of one step copy or one run of a job entry.
pub struct Scope {
    execution: Arc<Execution>,
    name: String,
    variables: Variables,
    log: Log,
    conventions: OnceLock<Conventions>,
    warnings: Arc<Warnings>,
    commits: Commits,
    pub(crate) may_feed_database: bool,
}

impl Scope {
    /// A scope with a copy of the run's variables as they are now.
    pub fn new(execution: &Arc<Execution>, name: &str, log_subject: &str) -> Self {
        let log = execution.log.about(log_subject);
        Self {
            execution: execution.clone(),
            name: name.to_owned(),
            variables: execution.variables().clone(),
            warnings: Arc::new(execution.warnings_in(log.clone())),
            log,
            conventions: OnceLock::new(),
            commits: execution.commits.clone(),
            may_feed_database: true,
        }
    }

    /// The same surroundings with a copy of the variables, for something that must own them.
    pub fn fork(&self) -> Self {
        let variables = self.variables.clone();
        let log = self.log.clone();
        Self {
            execution: self.execution.clone(),
            name: self.name.clone(),
            variables,
            log,
            conventions: self.conventions.clone(),
            warnings: self.warnings.clone(),
            commits: self.commits.clone(),
            may_feed_database: self.may_feed_database,
        }
    }

    /// False only for a step whose rows cannot reach a step with a connection.
    pub fn may_feed_database(&self) -> bool {
        self.may_feed_database
    }

    /// What judges departures and notes here. A map's function keeps a clone of it.
    pub fn warnings(&self) -> &Arc<Warnings> {
        &self.warnings
    }

    /// See [`Warnings::accepts`].
    pub fn accepts(&self, departure: &'static Departure, detail: impl Display) -> bool {
        self.warnings.accepts(departure, detail)
    }

    /// See [`Warnings::refuse`].
    pub fn refuse(&self, departure: &'static Departure, error: Error) -> Result<()> {
        self.warnings.refuse(departure, error)
    }

    /// See [`Warnings::note`].
    pub fn note(&self, note: &'static Note, error: Error) -> Result<()> {
        self.warnings.note(note, error)
    }

    /// Where it reports the rows that it makes lasting.
    pub fn commits(&self) -> &Commits {
        &self.commits
    }

    pub(crate) fn with_commits(self, commits: Commits) -> Self {
        Self { commits, ..self }
    }

    pub(crate) fn at_level(self, level: Level) -> Self {
        Self { log: self.log.at_level(level), ..self }
    }

    /// The step's or entry's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The transformation or job that it is part of.
    pub fn execution(&self) -> &Arc<Execution> {
        &self.execution
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    pub fn stop(&self) -> &Stop {
        &self.execution.stop
    }

    pub fn memory(&self) -> &Memory {
        self.execution.engine.memory()
    }

    /// How many rows a batch should have.
    pub fn batch_rows(&self) -> usize {
        self.execution.engine.batch_rows()
    }

    /// The zone, locale and `KETTLE_*` switches that conversions follow.
    pub fn conventions(&self) -> &Conventions {
        self.conventions.get_or_init(|| Conventions {
            policy: Policy::new(self.warnings.clone()),
            ..Conventions::from_variables(|name| self.variables.get(name))
        })
    }

    /// `text` with its variables replaced.
    pub fn resolve(&self, text: &str) -> String {
        self.variables.resolve(text)
    }

    /// The whole number in an option that may hold variables; `None` when it is empty.
    pub fn resolve_number(&self, option: &str, text: &str) -> Result<Option<i64>> {
        let text = self.resolve(text);
        let number = Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
        number.map_err(|_| Error::new(format_args!("{option} must be a whole number, and is [{text}]")))
    }

    /// Like [`Self::resolve_number`], where Kettle takes a text that is no number for an empty option.
    pub fn resolve_setting(&self, option: &str, text: &str) -> Result<Option<i64>> {
        match self.resolve_number(option, text) {
            Ok(number) => Ok(number),
            Err(error) => self.refuse(&UNREADABLE_SETTING, error).map(|()| None),
        }
    }

    /// Like [`Self::resolve_setting`], where an empty option means 0.
    pub fn resolve_count(&self, option: &str, text: &str) -> Result<i64> {
        Ok(self.resolve_setting(option, text)?.unwrap_or(0))
    }

    /// Where relative file names start.
    pub fn working_folder(&self) -> &Path {
        &self.execution.request.working_folder
    }

    /// The local path for a file name whose variables have been replaced.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        self.exact_path(&self.mapped(name)?)
    }

    /// The file for what a step passes to the servlet.
    pub fn reply_file(&self) -> Result<&Path> {
        let missing = || Error::new("it passes its output to the servlet, which only Carte's executeTrans has");
        self.execution.request.reply_file.as_deref().ok_or_else(missing)
    }

    /// Like [`Self::path`], for something that may be in an archive or on another machine.
    pub fn locate(&self, name: &str) -> Result<files::Location> {
        files::Location::reach(&self.mapped(name)?, self, Self::exact_path)
    }

    /// Like [`Self::path`], for something that is only read. It is found in any letter case, if only one file fits.
    pub fn input_path(&self, name: &str) -> Result<PathBuf> {
        self.respelled_path(&self.mapped(name)?)
    }

    /// Like [`Self::locate`], for something that is only read. It is found as by [`Self::input_path`].
    pub fn locate_input(&self, name: &str) -> Result<files::Location> {
        files::Location::reach(&self.mapped(name)?, self, Self::respelled_path)
    }

    fn exact_path(&self, name: &str) -> Result<PathBuf> {
        self.execution.path(name, self.working_folder())
    }

    /// The spelling is settled first, because a server refuses the use of a folder that it does not have.
    fn respelled_path(&self, name: &str) -> Result<PathBuf> {
        let documents = &self.execution.request.documents;
        let path = files::local_path(name, self.working_folder())?;
        let found = documents.in_any_case(&path)?;
        if found != path {
            self.log.detailed(format_args!("Reading {} for {}", found.display(), path.display()));
        }
        if let Some(draft) = documents.use_file(&found, files::climbs(name))? {
            return Ok(draft);
        }
        // The server may have shown a folder just now, with files that jobs have made.
        files::in_any_case(&found)
    }

    fn mapped<'a>(&self, name: &'a str) -> Result<Cow<'a, str>> {
        self.execution.require_online()?;
        if name.is_empty() {
            Err(Error::new("a file's name is empty"))
        } else {
            Ok(files::mapped(name, &self.variables))
        }
    }

    /// The character set in an option that may hold variables; the running one when it is empty.
    pub fn charset(&self, option: &str) -> Result<Charset> {
        self.conventions().charset(&self.resolve(option)).map_err(Error::new)
    }

    /// The text of `bytes`, which must be of that character set. `what` names them in an error.
    pub fn decode<'a>(&self, charset: Charset, bytes: &'a [u8], what: impl Display) -> Result<Cow<'a, str>> {
        let (text, is_damaged) = charset.decode_checked(bytes);
        if is_damaged {
            self.refuse(&UNDECODABLE_BYTES, Error::new(format_args!("{what} is not all {}", charset.name())))?;
        }
        Ok(text)
    }

    /// The bytes of `text`, all of which that character set must have. `what` names it in an error.
    pub fn encode<'a>(&self, charset: Charset, text: &'a str, what: impl Display) -> Result<Cow<'a, [u8]>> {
        let (bytes, has_lost) = charset.encode_all_checked(text);
        if has_lost {
            let error = Error::new(format_args!("{what} cannot be written in {}", charset.name()));
            self.refuse(&UNENCODABLE_CHARACTER, error)?;
        }
        Ok(bytes)
    }

    /// The text of a row's field; empty for null. It looks the field up each time, so it is for slow work.
    pub fn text(&self, row: Row, field: &str) -> Result<String> {
        self.text_at(row, row.batch.layout().index(field)?)
    }

    /// Like [`Self::text`], for a field's position.
    pub fn text_at(&self, row: Row, index: usize) -> Result<String> {
        Ok(Formatter::new(&row.batch.layout()[index], self.conventions())?.text(&row.get(index)).unwrap_or_default())
    }

    /// A time in a Java date pattern, as it goes into a file's name.
    pub fn time_text(&self, mask: &str, time: Timestamp) -> Result<String> {
        let formatter = Formatter::new(&Field::new("time", Type::Date).with_mask(mask), self.conventions())?;
        Ok(formatter.text(&Value::Date(time.as_millisecond())).unwrap_or_default())
    }

    /// The `<connection>` with this name, which may itself be a variable.
    pub fn connection(&self, name: &str) -> Result<Element> {
        if name.is_empty() {
            return Err(Error::new("no database connection is chosen"));
        }
        self.execution
            .definition("connection", name)
            .or_else(|_| self.execution.definition("connection", &self.resolve(name)))
    }

    /// The record of a file that this step or entry read or made.
    pub fn result_file(&self, role: FileRole) -> ResultFile {
        let parent = self.execution.name();
        let origin = self.name.clone();
        ResultFile { role, parent, origin, comment: String::new(), time: Timestamp::now() }
    }

    /// The document that `reference` names, once its variables are replaced.
    pub fn load(&self, reference: &Reference) -> Result<Source> {
        let variables = self.variables.clone();
        // A call starts at the document's own folder, also where the variables name that of its caller.
        if self.execution.request.keeps_callers_place {
            self.execution.source().introduce(&variables);
        }
        self.execution.load(&reference.resolved(&variables))
    }

    /// A request for a called document, which inherits this scope's variables, arguments, log and settings.
    pub fn request(&self, source: Source) -> Request {
        let own = &self.execution.request;
        Request {
            variables: self.variables.clone(),
            options: own.options.clone(),
            log: self.log.clone(),
            documents: own.documents.clone(),
            working_folder: own.working_folder.clone(),
            reply_file: own.reply_file.clone(),
            watcher: own.watcher.clone(),
            ..Request::new(source)
        }
    }

    /// Runs a called document to its end. It stops when this run does.
    pub fn run(&self, request: Request) -> Outcome {
        self.call(request).run()
    }

    /// Like [`Self::run`], on a thread of its own. Wait for it before the step or entry ends.
    pub fn start(&self, request: Request) -> Run {
        Run::spawn(self.call(request))
    }

    pub(crate) fn call(&self, request: Request) -> Arc<Execution> {
        Execution::new(self.execution.engine.clone(), request, Some(self))
    }
}
