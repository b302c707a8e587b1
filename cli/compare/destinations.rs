//! Where one run would write, found by following its calls with the variables that are known.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use samovar_databases::attribute;
use samovar_engine::{
    Effect, Engine, Error, Reference, Request, Result, Role, Scope, Source, Variables,
    document::{Element, Kind},
    files, has_variable,
    preflight::{Hints, IssueKind, Lookup, OnDisk, Outline, Preflight, Project},
};

use super::writes::real_path;

/// What tells one database from another. It holds no password, except in a URL, so it is never shown.
#[derive(Clone, PartialEq)]
pub struct DatabaseId {
    server: String,
    port: String,
    database: String,
    url: String,
    /// Only on Oracle, where each user has tables of their own.
    user: String,
}

/// A connection with the variables that it has in one run.
pub struct Connection {
    pub name: String,
    pub database: DatabaseId,
    pub scope: Scope,
}

#[derive(PartialEq)]
pub enum Destination {
    Folder(PathBuf),
    /// `database` is `None` where only a run can tell.
    Connection {
        name: String,
        database: Option<DatabaseId>,
    },
    Unknown,
}

#[derive(PartialEq)]
pub struct Write {
    pub document: String,
    /// The step or entry; `None` for a log table.
    pub step: Option<String>,
    pub destination: Destination,
}

#[derive(Default)]
pub struct Plan {
    pub writes: Vec<Write>,
    /// By their names in lower case. Of several with one name, it has the first that a step or entry uses.
    connections: BTreeMap<String, Connection>,
}

impl Plan {
    pub fn of(request: &Request, engine: &Engine) -> Self {
        let mut documents = OnDisk::new(engine.catalog());
        let top = documents.add(request.source.clone());
        let mut walk = Walk {
            engine,
            documents,
            top_parameters: request.parameters.clone().into_iter().filter(|(_, value)| !value.is_empty()).collect(),
            given: HashMap::new(),
            caller: None,
            plan: Self::default(),
            unused: BTreeMap::new(),
        };
        let preflight = Preflight::of(&top, request.variables.clone(), &mut walk);
        for issue in preflight.issues.iter().filter(|issue| issue.kind != IssueKind::Unsupported) {
            let source = walk.documents.source(&issue.document).clone();
            let is_call =
                |element: &&Element| !engine.catalog().links(source.document.kind(), element).calls.is_empty();
            if parts(&source).iter().copied().filter(is_call).any(|part| part.text_at("name") == issue.place) {
                walk.add(&source, Some(&issue.place), Destination::Unknown);
            }
        }
        for (name, connection) in walk.unused {
            walk.plan.connections.entry(name).or_insert(connection);
        }
        walk.plan
    }

    pub fn connection(&self, name: &str) -> Result<&Connection> {
        self.connections.get(&name.to_lowercase()).ok_or_else(|| {
            Error::new(format_args!("the files have no connection [{name}], or only a run can tell where it leads"))
        })
    }
}

/// The steps or entries, in the document's order.
fn parts(source: &Source) -> Vec<&Element> {
    match source.document.kind() {
        Kind::Job => source.document.job().entries.iter().map(|entry| entry.element).collect(),
        Kind::Transformation => source.document.transformation().steps.iter().map(|step| step.element).collect(),
    }
}

type Parameters = BTreeMap<String, String>;

struct Caller {
    document: PathBuf,
    is_job_entry: bool,
    hints: Hints,
    variables: Variables,
}

struct Walk<'a> {
    engine: &'a Engine,
    documents: OnDisk<'a>,
    top_parameters: Parameters,
    /// What each document was given at its latest visit.
    given: HashMap<PathBuf, Parameters>,
    /// The step or entry that was reached last, which is the caller of a document that is being entered.
    caller: Option<Caller>,
    plan: Plan,
    /// The connections that documents define, whether they use them or not.
    unused: BTreeMap<String, Connection>,
}

impl Walk<'_> {
    fn add(&mut self, source: &Source, step: Option<&str>, destination: Destination) {
        let write = Write { document: source.name(), step: step.map(str::to_owned), destination };
        if !self.plan.writes.contains(&write) {
            self.plan.writes.push(write);
        }
    }

    /// `None` if the connection is not defined, or only a run can tell where it leads.
    fn connection(&self, name: &str, schema: &str, source: &Source, variables: &Variables) -> Option<Connection> {
        let mut request = Request::new(source.clone());
        request.parameters = (*variables.all()).clone();
        request.variables = variables.clone();
        // Its sessions are read-only, and give each value exactly or fail.
        request.options.is_preview = true;
        request.options.strict = true;
        let scope = self.engine.scope(request);
        let element = scope.connection(name).ok()?;
        let known = |text: &str| Some(variables.resolve(text.trim())).filter(|text| !has_variable(text));
        let kind = element.text_at("type").to_ascii_uppercase();
        let is_schema_a_database = ["MYSQL", "MARIADB"].contains(&kind.as_str()) && !schema.is_empty();
        let database = DatabaseId {
            server: known(element.text_at("server"))?.to_lowercase().replace("127.0.0.1", "localhost"),
            port: known(element.text_at("port"))?,
            database: known(if is_schema_a_database { schema } else { element.text_at("database") })?,
            url: known(if kind == "GENERIC" { attribute(&element, "CUSTOM_URL") } else { "" })?,
            user: known(if kind == "ORACLE" { element.text_at("username") } else { "" })?.to_lowercase(),
        };
        Some(Connection { name: element.text_at("name").into(), database, scope })
    }

    /// `None` for an effect that stays within the run.
    fn destination(&self, effect: &Effect, source: &Source, variables: &Variables) -> Option<Destination> {
        Some(match effect {
            Effect::File(name) => {
                let folder = fixed_path(name, variables).and_then(|file| file.parent().map(Path::to_owned));
                folder.map_or(Destination::Unknown, Destination::Folder)
            }
            Effect::Folder(name) | Effect::FaultFolder(name) => {
                fixed_path(name, variables).map_or(Destination::Unknown, Destination::Folder)
            }
            Effect::Database { connection, schema } => Destination::Connection {
                name: connection.clone(),
                database: self.connection(connection, schema, source, variables).map(|found| found.database),
            },
            Effect::Process | Effect::RewritesCalled | Effect::Other => Destination::Unknown,
            // A job that a step runs is followed, and has effects of its own.
            Effect::Variables | Effect::RunsJob | Effect::Script => return None,
        })
    }

    /// Sets the parameters that a document gets from the command line or by "pass all", and returns all that it is given.
    fn pass_parameters(&self, source: &Source, variables: &Variables) -> Parameters {
        let Some(caller) = &self.caller else {
            variables.extend(self.top_parameters.clone());
            return self.top_parameters.clone();
        };
        let mut given = Parameters::new();
        for parameter in source.document.parameters() {
            let name = parameter.name;
            let value = if caller.hints.passed.iter().any(|(listed, _)| listed == name) {
                variables.get(name)
            } else if caller.hints.passes_only_listed {
                // What it holds then differs between Kettle's releases.
                Some(format!("${{{name}}}"))
            } else if caller.is_job_entry {
                // A Job entry passes on what its own job was given, and any other caller its variables.
                self.given[&caller.document].get(name).cloned()
            } else {
                caller.variables.get(name)
            };
            variables.set(name, value.as_deref().unwrap_or(parameter.default));
            given.extend(value.map(|value| (name.to_owned(), value)));
        }
        given
    }
}

/// `None` unless the name is local and absolute. A relative name starts from another folder in Kettle.
fn fixed_path(name: &str, variables: &Variables) -> Option<PathBuf> {
    let name = variables.resolve(name);
    // Spoon puts a mark such as `EMPTY_DEST_URL-0-` before the names of Copy files.
    let marked = name.strip_prefix("EMPTY_DEST_URL-").or(name.strip_prefix("EMPTY_SOURCE_URL-"));
    let name = marked.and_then(|rest| rest.split_once('-')).map_or(name.as_str(), |(_, name)| name);
    let name = files::mapped(name, variables);
    let path = files::local_path(&name, Path::new("")).ok()?;
    (path.is_absolute() && !has_variable(&name)).then(|| real_path(&path))
}

/// The connections of the document's log tables.
fn log_connections(source: &Source) -> Vec<&str> {
    let settings = source.document.settings();
    let holders = settings.children("log").into_iter().chain([settings]);
    let logs =
        holders.flat_map(Element::elements).filter(|log| log.name() == "log" || log.name().ends_with("-log-table"));
    let tables = logs.map(|log| (log.text_at("connection"), log.text_at("table")));
    let of_old_job = (settings.text_at("logconnection"), settings.text_at("logtable"));
    let tables = tables.chain([of_old_job]).filter(|(connection, table)| !connection.is_empty() && !table.is_empty());
    tables.map(|(connection, _)| connection).collect()
}

impl Project for Walk<'_> {
    type Id = PathBuf;

    fn outline(&mut self, document: &PathBuf) -> Arc<Outline> {
        Outline::whole(&self.documents.source(document).document, self.engine.catalog()).into()
    }

    fn introduce(&self, document: &PathBuf, variables: &Variables) {
        self.documents.introduce(document, variables);
    }

    fn enter(&mut self, document: &PathBuf, variables: &Variables) {
        let source = self.documents.source(document).clone();
        let given = self.pass_parameters(&source, variables);
        self.given.insert(document.clone(), given);
        for connection in log_connections(&source) {
            if let Some(destination) = self.destination(&Effect::database(connection, ""), &source, variables) {
                self.add(&source, None, destination);
            }
        }
        for name in source.document.root().children("connection").into_iter().map(|element| element.text_at("name")) {
            if let Some(connection) = self.connection(name, "", &source, variables) {
                self.unused.entry(name.to_lowercase()).or_insert(connection);
            }
        }
    }

    fn reach(&mut self, document: &PathBuf, index: usize, variables: &Variables, is_doubtful: bool) {
        let source = self.documents.source(document).clone();
        let element = parts(&source)[index];
        let name = element.text_at("name");
        let nothing_known = Variables::default();
        let sure = if is_doubtful { &nothing_known } else { variables };
        let links = self.engine.catalog().links(source.document.kind(), element);
        for effect in self.engine.catalog().effects(source.document.kind(), element) {
            if let Some(destination) = self.destination(&effect, &source, sure) {
                self.add(&source, Some(name), destination);
            }
        }
        // A call on a slave server is not followed, and the variables in a call's name may have changed.
        let is_unsure = |call: &Reference| is_doubtful && has_variable(&call.to_string().replace("${Internal.", ""));
        let is_local = |call: &Reference| self.engine.check(&source.document).local_calls.contains(call);
        if links.calls.iter().any(|call| is_unsure(call) || !is_local(call)) {
            self.add(&source, Some(name), Destination::Unknown);
        }
        let Some(instance) = self.engine.catalog().read(source.document.kind(), element) else { return };
        for name in instance.connections() {
            if let Some(connection) = self.connection(&name, "", &source, variables) {
                self.plan.connections.entry(connection.name.to_lowercase()).or_insert(connection);
            }
        }
        self.caller = Some(Caller {
            document: document.clone(),
            is_job_entry: instance.declaration.about.role == Some(Role::RunJob),
            hints: instance.hints(),
            variables: variables.clone(),
        });
    }

    fn find(&mut self, call: &Reference, variables: &Variables, caller: &PathBuf) -> Lookup<PathBuf> {
        self.documents.find(call, variables, caller)
    }

    fn read(&self, name: &str, user: &PathBuf) -> Option<Vec<u8>> {
        self.documents.read(name, user)
    }
}
