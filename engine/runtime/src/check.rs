//! Finding what Samovar cannot run in a document, without running it.

use std::fmt::{self, Display};

use samovar_document::{Document, Element, Kind, OptionError, StepNode};
use samovar_values::Departure;

use crate::{Catalog, Declaration, Reference, Source, catalog::Facts};

/// Tags that every step has, and that the runtime reads or that only place it on the canvas.
const STEP_TAGS: [&str; 12] = [
    "name",
    "type",
    "description",
    "distribute",
    "custom_distribution",
    "copies",
    "partitioning",
    "cluster_schema",
    "remotesteps",
    "target_step_partitioning",
    "GUI",
    "attributes",
];
const ENTRY_TAGS: [&str; 10] =
    ["name", "type", "description", "parallel", "draw", "nr", "xloc", "yloc", "attributes", "attributes_kjc"];

/// A step type, entry type or option that Samovar does not implement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    /// A type such as `MongoDbInput`, or an option such as `TextFileOutput.compression=Snappy`.
    pub what: String,
    /// The step or entry; empty for a setting of the document.
    pub place: String,
    pub line: u32,
}

impl Display for Unsupported {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: Samovar does not support {}", self.line, self.what)?;
        if self.place.is_empty() { Ok(()) } else { write!(out, ", used by [{}]", self.place) }
    }
}

/// A departure from Kettle that shows without any row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub departure: &'static Departure,
    /// The field or the option that meets it.
    pub detail: String,
}

impl Finding {
    pub fn new(departure: &'static Departure, detail: impl Display) -> Self {
        Self { departure, detail: detail.to_string() }
    }
}

impl Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Departure { name, cause, kettle, samovar, .. } = self.departure;
        write!(out, "{}: {cause}; Kettle {kettle}, and Samovar {samovar} [{name}]", self.detail)
    }
}

/// A [`Finding`] with its step or entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub finding: Finding,
    pub place: String,
    pub line: u32,
}

impl Display for Found {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: [{}]: {}", self.line, self.place, self.finding)
    }
}

/// A tag that is set on a supported step or entry, and that its declaration neither reads nor declares harmless.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unread {
    /// The type of step or entry.
    pub kind: &'static str,
    pub place: String,
    pub path: String,
    pub value: String,
}

/// What was found in one document. Steps and entries that can never run are left out.
#[derive(Clone, Debug, Default)]
pub struct Check {
    pub unsupported: Vec<Unsupported>,
    /// The departures from Kettle that the options alone show.
    pub departures: Vec<Found>,
    /// The documents that it calls, with their variables not yet replaced.
    pub calls: Vec<Reference>,
    /// Those of them that it runs in this process.
    pub local_calls: Vec<Reference>,
    /// The connections that its steps or entries use.
    pub connections: Vec<String>,
    /// What a second run would add its rows to again, with variables not yet replaced.
    pub appends_to: Vec<String>,
}

/// What one step or entry names.
#[derive(Clone, Debug, Default)]
pub struct Links {
    pub calls: Vec<Reference>,
    /// The steps whose rows it reads apart from its main input.
    pub streams: Vec<String>,
}

/// A step or entry that can run, with what its type makes of its options.
struct Part<'a> {
    element: &'a Element,
    loaded: Option<(&'a Declaration, Result<Facts, OptionError>)>,
}

impl Catalog {
    pub(crate) fn check(&self, document: &Document) -> Check {
        let mut check = Check::default();
        let observed = self.observers.iter().flat_map(|observer| observer.unsupported(document));
        check.refuse("", document.settings(), observed);
        for step in document.transformation().steps.iter().filter(|step| step.runs) {
            check.refuse(step.name, step.element, unsupported_placement(step));
        }
        for part in self.parts(document) {
            check.add(part);
        }
        for name in check.connections.clone() {
            if let Some(connection) = document.connection(&name) {
                let found = self.observers.iter().flat_map(|observer| observer.unsupported_connection(connection));
                check.refuse(&name, connection, found);
            }
        }
        check
    }

    /// `element` is a step or an entry of a document of this kind. One that is not supported has none.
    pub fn links(&self, kind: Kind, element: &Element) -> Links {
        let links = |(_, Facts { calls, streams, .. })| Links { calls, streams };
        self.facts(kind, element).map(links).unwrap_or_default()
    }

    pub(crate) fn facts(&self, kind: Kind, element: &Element) -> Option<(&Declaration, Facts)> {
        self.read(kind, element).map(|instance| (instance.declaration, instance.facts()))
    }

    pub(crate) fn audit(&self, document: &Document) -> Vec<Unread> {
        let common: &[&str] = if document.kind() == Kind::Job { &ENTRY_TAGS } else { &STEP_TAGS };
        let mut unread = Vec::new();
        for Part { element, loaded } in self.parts(document) {
            let Some((declaration, _)) = loaded else { continue };
            let tags = (declaration.unread)(element).unwrap_or_default().into_iter();
            let tags =
                tags.filter(|tag| !common.iter().chain(declaration.no_effect).any(|known| covers(known, &tag.path)));
            let kind = declaration.about.id;
            let place = element.text_at("name");
            unread.extend(tags.map(|tag| Unread { kind, place: place.to_owned(), path: tag.path, value: tag.value }));
        }
        unread
    }

    fn parts<'a>(&'a self, document: &'a Document) -> Vec<Part<'a>> {
        let steps = document.transformation().steps.into_iter().filter(|step| step.runs).map(|step| Part {
            element: step.element,
            loaded: self
                .step(step.kind)
                .map(|kind| (&kind.declaration, (kind.load)(step.element).map(|loaded| loaded.0))),
        });
        let job = document.job();
        let entries = job.entries.iter().zip(job.reachable()).filter(|(_, reached)| *reached).map(|(entry, _)| Part {
            element: entry.element,
            loaded: self
                .entry(entry.kind)
                .map(|kind| (&kind.declaration, (kind.load)(entry.element).map(|loaded| loaded.0))),
        });
        steps.chain(entries).collect()
    }
}

impl Check {
    pub(crate) fn refusals(&self, source: &Source) -> impl Iterator<Item = String> {
        self.unsupported.iter().map(|found| format!("{}: {found}", source.file.display()))
    }

    fn add(&mut self, Part { element, loaded }: Part) {
        let name = element.text_at("name");
        let kind = element.text_at("type");
        match loaded {
            None if kind.is_empty() => self.refuse(name, element, ["a step or entry without a type".to_owned()]),
            None => self.refuse(name, element, [kind.to_owned()]),
            Some((_, Err(option))) => self.refuse(name, element, [format!("{kind}.{option}")]),
            Some((_, Ok(facts))) => {
                self.refuse(name, element, facts.unsupported.iter().map(|option| format!("{kind}.{option}")));
                let found = |finding| Found { finding, place: name.to_owned(), line: element.line() };
                self.departures.extend(facts.departures.into_iter().map(found));
                add_new(&mut self.local_calls, facts.calls.iter().filter(|_| !facts.calls_elsewhere).cloned());
                add_new(&mut self.calls, facts.calls);
                add_new(&mut self.connections, facts.connections);
                add_new(&mut self.appends_to, facts.appends_to);
            }
        }
    }

    fn refuse(&mut self, place: &str, element: &Element, found: impl IntoIterator<Item = String>) {
        let found = found.into_iter().map(|what| Unsupported { what, place: place.to_owned(), line: element.line() });
        add_new(&mut self.unsupported, found);
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn covers(known: &str, path: &str) -> bool {
    path.split_at_checked(known.len())
        .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(known) && (rest.is_empty() || rest.starts_with('/')))
}

fn unsupported_placement(step: &StepNode) -> Vec<String> {
    let mut found = Vec::new();
    let method = step.partitioning.map(|partitioning| partitioning.method);
    if let Some(method) = method.filter(|method| !["ModPartitioner", "Mod", "Mirror"].contains(method)) {
        found.push(format!("partitioning={method}"));
    }
    match step.element.text_at("custom_distribution") {
        "" => {}
        other => found.push(format!("custom_distribution={other}")),
    }
    let sockets = ["input", "output"].map(|way| step.element.children(&format!("remotesteps/{way}/remotestep")));
    if sockets.iter().flatten().any(|socket| socket.flag_at("encrypted_streams")) {
        found.push("remotesteps/encrypted_streams".into());
    }
    found
}
