//! A clustered run: the transformation is split, and its parts are posted, prepared, started, watched and cleaned up.

mod lookups;
mod placement;
mod schema;
mod split;

use std::{path::Path, sync::Arc};

use samovar_runtime::{
    CLUSTER_RUN_ID, ClusterStage, Error, Execution, OnCluster, OrExplain, Outcome, Result, Source,
    document::{Document, Kind},
};
use schema::Cluster;
use serde::{Deserialize, Serialize};
use split::Socket;

use super::{
    Ticket,
    follow::follow,
    member::{Member, Parcel},
};
use crate::{SlaveServer, slave::QUICK};

/// The ports that the master has given out for one run.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ports {
    master: SlaveServer,
    transformation: String,
    run_id: String,
}

impl Ports {
    fn allocate(&self, socket: &Socket, cluster: &Cluster) -> Result<u16> {
        let from = &cluster.servers[socket.from.server];
        let to = &cluster.servers[socket.to.server];
        let query = [
            ("rangeStart", &*cluster.base_port.to_string()),
            ("id", &self.run_id),
            ("host", &from.host),
            ("trans", &self.transformation),
            ("sourceSlave", &from.name),
            ("sourceStep", socket.from.step),
            ("sourceCopy", &socket.from.copy.to_string()),
            ("targetSlave", &to.name),
            ("targetStep", socket.to.step),
            ("targetCopy", &socket.to.copy.to_string()),
        ];
        self.master
            .ask("allocateSocket", &query, None, QUICK)?
            .text()
            .trim()
            .parse()
            .or_explain(|| "the master gave no port")
    }

    pub fn free(&self) -> Result<()> {
        let query = [("name", &*self.transformation), ("id", &self.run_id), ("sockets", "Y")];
        self.master.ask("cleanupTrans", &query, None, QUICK)?;
        Ok(())
    }
}

pub(super) fn run(execution: &Execution, wish: &OnCluster) -> Result<Outcome> {
    if execution.document().kind() == Kind::Job {
        return Err(Error::new("only a transformation can run clustered; choose that in the job's entries"));
    }
    let cluster = Cluster::of(execution)?;
    let run_id = uuid::Uuid::new_v4().to_string();
    let ports = Ports { master: cluster.servers[0].clone(), transformation: execution.name(), run_id };
    let mut ticket =
        Ticket { members: Vec::new(), ports: (wish.last_stage >= ClusterStage::Post).then(|| ports.clone()) };
    let outcome = go_through_stages(execution, wish, &cluster, &ports, &mut ticket);
    if outcome.is_err() || wish.last_stage == ClusterStage::CleanUp {
        ticket.clean_up();
    }
    outcome
}

fn go_through_stages(
    execution: &Execution,
    wish: &OnCluster,
    cluster: &Cluster,
    ports: &Ports,
    ticket: &mut Ticket,
) -> Result<Outcome> {
    let does = |stage| wish.last_stage >= stage;
    let mut unasked = 0;
    let parts = split::split(execution, cluster, |socket| {
        unasked += 1;
        if does(ClusterStage::Post) {
            ports.allocate(socket, cluster)
        } else {
            Ok(cluster.base_port.saturating_add(unasked - 1))
        }
    })?;
    wish.show_in.as_ref().map_or(Ok(()), |folder| show(&parts, folder, execution))?;
    if does(ClusterStage::Post) {
        let launched = post(parts, execution, cluster, &ports.run_id, ticket).and_then(|()| {
            let mut members = ticket.members.iter();
            members.clone().filter(|_| does(ClusterStage::Prepare)).try_for_each(|it| it.prepare(execution.stop()))?;
            if does(ClusterStage::Start) { members.try_for_each(Member::start) } else { Ok(()) }
        });
        launched.inspect_err(|_| ticket.members.iter().for_each(|member| _ = member.stop()))?;
    }
    if does(ClusterStage::Watch) {
        follow(&ticket.members, execution, true, &[])
    } else {
        Ok(Outcome { success: true, ..Outcome::default() })
    }
}

fn post(
    parts: Vec<Document>,
    execution: &Execution,
    cluster: &Cluster,
    run_id: &str,
    ticket: &mut Ticket,
) -> Result<()> {
    for (index, part) in parts.into_iter().enumerate() {
        let source = Source { document: Arc::new(part), ..execution.source().clone() };
        let variables = [cluster.variables(index), vec![(CLUSTER_RUN_ID, run_id.to_owned())]].concat();
        let parcel = Parcel::of(execution, &source, &variables, source.repository_folder.is_some())?;
        let member = Arc::new(parcel).post(&cluster.servers[index], execution)?;
        execution.log().basic(format_args!(
            "Posted [{}] to {}, with the id {}",
            source.name(),
            member.server,
            member.id
        ));
        ticket.members.push(member);
    }
    ticket.announce(execution)
}

fn show(parts: &[Document], folder: &Path, execution: &Execution) -> Result<()> {
    std::fs::create_dir_all(folder).or_explain(|| folder.display())?;
    for (index, part) in parts.iter().enumerate() {
        let file = folder.join(if index == 0 { "master.ktr".into() } else { format!("slave-{index}.ktr") });
        std::fs::write(&file, part.to_xml()).or_explain(|| format!("cannot write {}", file.display()))?;
        execution.log().basic(format_args!("[{}] is in {}", part.name(), file.display()));
    }
    Ok(())
}
