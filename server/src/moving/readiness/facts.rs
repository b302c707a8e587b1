//! What one document says for or against running it here.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use samovar_document::{Document, Element};
use samovar_runtime::preflight::Outline;
use samovar_runtime::{Effect, Engine, Found, Source, Unsupported, Variables, files};

use super::{Cause, Departure, DepartureInFile, Obstacle, has_variable};
use crate::RepoPath;
use crate::repository::SharedKind;

/// What the tags of local files and folders have in their names, and what those of other things have too.
const PATH_WORDS: [&str; 4] = ["file", "dir", "folder", "path"];
const OTHER_WORDS: [&str; 6] = ["mask", "wildcard", "ftp", "remote", "xpath", "field"];

pub(super) struct Facts {
    /// The document without its content: its kind, and its folder in Kettle.
    pub head: Document,
    pub obstacles: Vec<Obstacle>,
    pub departures: Vec<DepartureInFile>,
    pub outline: Arc<Outline>,
    /// Each a step or entry, and a file or folder that it names.
    places: Vec<(String, String)>,
}

impl Facts {
    /// `in_home` is the daemon's `shared.xml`.
    pub fn of(
        path: &RepoPath,
        document: Document,
        shared: &BTreeMap<RepoPath, Element>,
        in_home: &Element,
        engine: &Engine,
    ) -> Self {
        let source = Source { document: document.into(), file: path.as_str().into(), repository_folder: None };
        let document = &*source.document;
        let check = engine.check(document);
        let in_file = |found: &Found| DepartureInFile {
            file: path.clone(),
            departure: Departure::new(&found.place, &found.finding),
        };
        let departures = engine.departures(&source, &check).iter().map(in_file).collect();
        let obstacle = |cause, what: &str, place: &str| Obstacle {
            cause,
            what: what.into(),
            file: path.clone(),
            place: place.into(),
        };
        let is_of_connection = |found: &Unsupported| {
            let own = document.connection(&found.place);
            own.is_some_and(|own| samovar_databases::unsupported(own).contains(&found.what))
        };
        let of_steps = check.unsupported.iter().filter(|found| !is_of_connection(found));
        let mut obstacles: Vec<_> = of_steps
            .map(|found| (classified(found, document, engine), found))
            .map(|((cause, what), found)| obstacle(cause, what, &found.place))
            .collect();
        for name in check.connections.iter().filter(|name| !has_variable(name)) {
            let nearest = SharedKind::Connection.nearest(name, path, shared.keys()).map(|path| &shared[path]);
            let at_home = || {
                in_home
                    .children("connection")
                    .into_iter()
                    .find(|it| it.text_at("name").to_lowercase() == name.to_lowercase())
            };
            match nearest.or_else(at_home).or(document.connection(name)).map(samovar_databases::unsupported) {
                Some(found) => obstacles.extend(found.iter().map(|what| obstacle(Cause::Driver, what, name))),
                None => obstacles.push(obstacle(Cause::Connection, name, "")),
            }
        }
        let mut head = Element::new(document.root().name(), "");
        let folder = if document.kind() == samovar_document::Kind::Job { "directory" } else { "info/directory" };
        head.child_or_new(folder).set_text(document.directory());
        Self {
            head: Document::from_root(head).expect("it has a document's root tag"),
            obstacles,
            departures,
            outline: Outline::of(document, engine.catalog()).into(),
            places: places(document, engine),
        }
    }

    /// Windows paths that are not mapped, each as far as its first folder, and addresses of unknown kinds.
    pub fn unreachable_places(&self, path: &RepoPath, variables: &Variables) -> Vec<Obstacle> {
        let obstacle = |(place, name): &(String, String)| {
            let what = out_of_reach(&files::mapped(&variables.resolve(name), variables))?;
            Some(Obstacle { cause: Cause::Path, what, file: path.clone(), place: place.clone() })
        };
        self.places.iter().filter_map(obstacle).collect()
    }
}

/// A class is named without the step, so that its uses count together.
fn classified<'a>(found: &'a Unsupported, document: &Document, engine: &Engine) -> (Cause, &'a str) {
    let parts = [document.root().children("step"), document.root().children("entries/entry")].concat();
    let runs_script = |part: &&Element| {
        part.text_at("name") == found.place && engine.catalog().effects(document.kind(), part).contains(&Effect::Script)
    };
    match found.what.split_once('.') {
        _ if parts.iter().any(|part| part.text_at("type") == found.what) => (Cause::Step, &found.what),
        Some((_, class)) if !class.contains('=') && parts.iter().any(runs_script) => (Cause::Class, class),
        _ => (Cause::Option, &found.what),
    }
}

fn out_of_reach(name: &str) -> Option<String> {
    let path = name.strip_prefix("file:").map_or(name, |rest| rest.trim_start_matches('/')).replace('/', "\\");
    let is_windows =
        name.starts_with("\\\\") || matches!(path.as_bytes(), [drive, b':', b'\\', ..] if drive.is_ascii_alphabetic());
    if is_windows && !cfg!(windows) {
        let folder = path.rsplit_once('\\').map_or("", |(folder, _)| folder);
        let parts = if path.starts_with('\\') { 4 } else { 2 };
        return Some(folder.split('\\').take(parts).collect::<Vec<_>>().join("\\") + "\\");
    }
    let refusal = files::Location::parse(name, Path::new("/")).err()?;
    refusal.message().strip_prefix("Samovar does not support ").map(str::to_owned)
}

/// Those of a step that calls a document are left out: a call is followed.
fn places(document: &Document, engine: &Engine) -> Vec<(String, String)> {
    let transformation = document.transformation();
    let job = document.job();
    let mut places = Vec::new();
    let steps = transformation.steps.iter().filter(|step| step.runs).map(|step| step.element);
    let entries = job.entries.iter().zip(job.reachable()).filter(|(_, runs)| *runs).map(|(entry, _)| entry.element);
    for part in steps.chain(entries).filter(|part| engine.catalog().links(document.kind(), part).calls.is_empty()) {
        let mut pending: Vec<_> = part.elements().map(|element| (String::new(), element)).collect();
        while let Some((parent, element)) = pending.pop() {
            let tag = element.name().to_lowercase();
            let names_a_path = PATH_WORDS.iter().any(|word| tag.contains(word)) || (tag == "name" && parent == "file");
            let is_used =
                !OTHER_WORDS.iter().any(|word| tag.contains(word)) && (tag != "logfile" || part.flag_at("set_logfile"));
            if names_a_path && is_used && element.text().contains([':', '\\', '$', '%']) {
                places.push((part.text_at("name").into(), element.text().trim().into()));
            }
            pending.extend(element.elements().map(|child| (tag.clone(), child)));
        }
    }
    places
}
