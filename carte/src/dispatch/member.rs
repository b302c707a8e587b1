//! A document on its way to one server, and then its object there.

use std::{path::PathBuf, sync::Arc, time::Duration};

use samovar_runtime::{
    Execution, Result, Source, Stop, Variables,
    document::{Element, Kind},
};
use serde::{Deserialize, Serialize};

use super::gate::{self, Delivery};
use crate::{
    Package, SlaveServer,
    package::self_contained,
    protocol::{Configuration, Status, words},
    slave::{Body, Fault, QUICK, xml_body},
};

/// An order that is not answered is given again, or matters no more.
const ORDERING: Duration = Duration::from_secs(3);
const POSTING: Duration = Duration::from_secs(120);
/// Steps log in to their databases meanwhile.
const PREPARING: Duration = Duration::from_secs(600);

pub(super) struct Parcel {
    kind: Kind,
    name: String,
    /// The entry to run, if the body is a zip.
    entry: Option<String>,
    base: PathBuf,
    body: Body,
}

impl Parcel {
    /// `source` is the run's own document, or a part that was split from it.
    pub fn of(execution: &Execution, source: &Source, variables: &[(&str, String)], exports: bool) -> Result<Self> {
        let kind = source.document.kind();
        let name = source.name();
        let documents = &*execution.request().documents;
        let mut configuration = Configuration::of(execution.request());
        let settings = execution.engine().settings().machine_variables();
        configuration.variables.retain(|name, value| !settings.contains(&(name.clone(), value.clone())));
        configuration.variables.extend(variables.iter().map(|(name, value)| ((*name).to_owned(), value.clone())));
        let configuration = configuration.write(kind);
        let package = exports.then(|| Package::of(source, execution.variables(), documents, execution.engine()));
        if let Some(package) = package.transpose()?.filter(|package| !package.is_one_file()) {
            let body = ("binary/zip", package.zip(Some(&configuration))?);
            return Ok(Self { kind, name, entry: Some(package.entry()), base: package.base, body });
        }
        let root = self_contained(source, documents, execution.engine())?;
        let body = xml_body(&Element::holding(&format!("{}_configuration", words(kind).tag), [root, configuration]));
        Ok(Self { kind, name, entry: None, base: PathBuf::new(), body })
    }

    /// A stop need not wait for the answer, since what is only posted does nothing.
    pub fn post(self: Arc<Self>, server: &SlaveServer, execution: &Execution) -> Result<Member, Fault> {
        let server = server.clone();
        let variables = execution.variables().clone();
        execution.stop().abandoning(move || Ok(self.send(&server, &variables))).map_err(Fault::Refusal)?
    }

    fn send(&self, server: &SlaveServer, variables: &Variables) -> Result<Member, Fault> {
        // One that may not have it is passed over, as one that does not answer is.
        let delivery = Delivery { server, is_zip: self.entry.is_some(), body: &self.body.1, variables };
        gate::admit(&delivery).map_err(Fault::Silence)?;
        let words = words(self.kind);
        let body = Some(self.body.clone());
        let reply = match &self.entry {
            Some(entry) => server.ask("registerPackage", &[("type", words.short), ("load", entry)], body, POSTING)?,
            None => server.ask(&format!("register{}", words.suffix), &[], body, POSTING)?,
        };
        let kind = self.kind;
        let name = self.name.clone();
        let base = self.base.clone();
        Ok(Member { server: server.clone(), kind, name, id: reply.text_at("id").to_owned(), base })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Member {
    pub server: SlaveServer,
    pub kind: Kind,
    name: String,
    pub id: String,
    /// The folder here that the top of its package stands for.
    pub base: PathBuf,
}

impl Member {
    fn ask(&self, endpoint: &str, more: &[(&str, &str)], time_limit: Duration) -> Result<Element, Fault> {
        self.server.ask(endpoint, &[&[("name", &*self.name), ("id", &*self.id)], more].concat(), None, time_limit)
    }

    fn order(&self, verb: &str) -> Result<(), Fault> {
        self.ask(&format!("{verb}{}", words(self.kind).suffix), &[], ORDERING).map(drop)
    }

    pub fn prepare(&self, stop: &Stop) -> Result<()> {
        let member = self.clone();
        let prepare = move || Ok(member.ask("prepareExec", &[], PREPARING).map(drop)?);
        if self.kind == Kind::Job { stop.check() } else { stop.abandoning(prepare) }
    }

    pub fn start(&self) -> Result<()> {
        self.ask(if self.kind == Kind::Job { "startJob" } else { "startExec" }, &[], 3 * QUICK)?;
        Ok(())
    }

    /// With the log's lines after number `from`.
    pub fn status(&self, from: u64) -> Result<Status, Fault> {
        let endpoint = format!("{}Status", words(self.kind).short);
        let reply = self.ask(&endpoint, &[("from", &from.to_string()), ("progress", "Y")], QUICK)?;
        Status::read(self.kind, &reply).map_err(Fault::Refusal)
    }

    /// Pauses, or ends a pause. Kettle can do that for transformations only.
    pub fn toggle_pause(&self) -> Result<()> {
        Ok(self.order("pause")?)
    }

    pub fn stop(&self) -> Result<()> {
        Ok(self.order("stop")?)
    }

    pub fn clean_up(&self) -> Result<()> {
        if self.kind == Kind::Job { Ok(()) } else { Ok(self.order("cleanup")?) }
    }

    pub fn remove(&self) -> Result<()> {
        Ok(self.order("remove")?)
    }

    /// Stops it and removes it.
    pub fn dismiss(&self) -> Result<(), Fault> {
        self.order("stop").and_then(|()| self.order("remove"))
    }
}
