//! Doing a run on a slave server or a cluster, while it looks like any other to whoever started it.

mod cluster;
mod follow;
mod gate;
mod member;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use gate::{Delivery, Gate};
use member::{Member, Parcel};
use samovar_runtime::{Dispatcher, Error, Execution, OnSlave, OrExplain, Outcome, Place, Result};
use serde::{Deserialize, Serialize};

use crate::{Package, SlaveServer, slave::Fault};

/// How long a stop is kept for a server that does not answer.
const LONGEST_ABSENCE: Duration = Duration::from_secs(3600);
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(3);

/// Give it to [`samovar_runtime::Engine::with_dispatcher`].
pub struct Dispatch;

/// All that is needed to follow a run that has been posted. The server stores it, so its shape lasts.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Ticket {
    /// In a cluster the master is first.
    members: Vec<Member>,
    ports: Option<cluster::Ports>,
}

impl Dispatcher for Dispatch {
    fn run(&self, execution: &Arc<Execution>) -> Result<Outcome> {
        match &execution.request().place {
            Place::Slave(slave) => on_slave(execution, slave),
            Place::Cluster(cluster) => cluster::run(execution, cluster),
            Place::Rejoined { ticket, lines } => rejoin(execution, &Ticket::read(ticket)?, lines),
            other => Err(Error::unsupported(format_args!("the place {other:?}"))),
        }
    }
}

/// Takes a run whose end has been recorded off its servers' lists, which would hold it for a day. One that `may_go_on`
/// is stopped first, and a server that is out of reach is asked again until it is back.
pub fn remove_from_slaves(ticket: &str, may_go_on: bool) -> Result<()> {
    let mut members = Ticket::read(ticket)?.members;
    let began = Instant::now();
    while may_go_on && began.elapsed() < LONGEST_ABSENCE {
        members.retain(|member| matches!(member.dismiss(), Err(Fault::Silence(_))));
        if members.is_empty() {
            break;
        }
        std::thread::sleep(ASK_AGAIN_AFTER);
    }
    members.iter().try_for_each(Member::remove)
}

fn on_slave(execution: &Execution, slave: &OnSlave) -> Result<Outcome> {
    let parcel = Arc::new(Parcel::of(execution, execution.source(), &[], slave.exports)?);
    let ticket = Ticket { members: vec![post_to_first(&parcel, slave, execution)?], ports: None };
    let member = &ticket.members[0];
    execution.log().basic(format_args!("Running on {}, with the id {}", member.server, member.id));
    ticket.announce(execution).and_then(|()| member.prepare(execution.stop())).inspect_err(|_| _ = member.stop())?;
    member.start().inspect_err(|_| _ = member.stop())?;
    if !slave.waits {
        return Ok(Outcome { success: true, ..Outcome::default() });
    }
    follow::follow(&ticket.members, execution, slave.passes_stop_on, &[]).inspect(|_| ticket.clean_up())
}

/// Posting starts nothing, so a server that did not answer can be passed over without the work being done twice.
fn post_to_first(parcel: &Arc<Parcel>, slave: &OnSlave, execution: &Execution) -> Result<Member> {
    let mut servers = slave.servers.iter().map(|server| SlaveServer::read(server, execution.variables())).peekable();
    while let Some(server) = servers.next() {
        match parcel.clone().post(&server, execution) {
            Err(Fault::Silence(error)) if servers.peek().is_some() => execution.log().warning(error),
            posted => return Ok(posted?),
        }
    }
    Err(Error::new("no slave server is chosen"))
}

fn rejoin(execution: &Execution, ticket: &Ticket, lines: &[u64]) -> Result<Outcome> {
    // A server learns which passwords to hide in the log from the documents that it hands out.
    _ = Package::of(execution.source(), execution.variables(), &*execution.request().documents, execution.engine());
    execution.commit_unseen();
    for member in &ticket.members {
        execution.log().basic(format_args!("Picking up the run on {}, with the id {}", member.server, member.id));
    }
    follow::follow(&ticket.members, execution, true, lines)
        .inspect(|_| ticket.clean_up())
        .inspect_err(|_| ticket.clean_up())
}

impl Ticket {
    fn read(text: &str) -> Result<Self> {
        serde_json::from_str(text).or_explain(|| "the record of a remote run cannot be read")
    }

    fn announce(&self, execution: &Execution) -> Result<()> {
        execution.commit_unseen();
        let Some(watcher) = execution.request().watcher.as_ref().filter(|_| execution.parent().is_none()) else {
            return Ok(());
        };
        let servers: Vec<&str> = self.members.iter().map(|member| member.server.name.as_str()).collect();
        watcher.dispatched(&servers.join(", "), &serde_json::to_string(self).map_err(Error::new)?)
    }

    /// As far as the servers answer: one that has gone holds nothing any more.
    fn clean_up(&self) {
        std::thread::scope(|scope| self.members.iter().for_each(|member| _ = scope.spawn(|| member.clean_up())));
        self.ports.iter().for_each(|ports| _ = ports.free());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run may be on its slave while the daemon is upgraded.
    #[test]
    fn a_ticket_of_the_first_release_is_read() {
        let server = r#"{"name":"东区","host":"etl1","port":"8081","web_app":"","user":"u","password":"p",
            "proxy_host":"","proxy_port":"","non_proxy_hosts":"","is_master":true,"uses_tls":false}"#;
        let ticket = Ticket::read(&format!(
            r#"{{"members":[{{"server":{server},"kind":"job","name":"每日","id":"7","base":"/files"}}],
            "ports":{{"master":{server},"transformation":"t","run_id":"8"}}}}"#
        ));
        let Ticket { members, ports } = ticket.unwrap();
        assert_eq!(members[0].server.to_string(), "the slave server [东区] at etl1:8081");
        assert_eq!((&*members[0].id, &*members[0].server.password, ports.is_some()), ("7", "p", true));
    }
}
