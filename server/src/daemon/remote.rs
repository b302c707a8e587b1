//! Runs on slaves outlive their daemon. Each has a ticket in the repository, by which the next daemon picks it up.

use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use super::claim::Claimed;
use crate::db::prelude::*;
use crate::entities::{document, log_chunk, run};
use crate::jobs::Rules;
use crate::runs::{Progress, Run};
use crate::{Result, Server};

/// How the thread that attends to a run's worker stores its ticket.
pub(super) struct TicketStore {
    server: Server,
    run_id: i64,
    runtime: Handle,
}

impl TicketStore {
    pub fn new(server: &Server, run_id: i64) -> Self {
        Self { server: server.clone(), run_id, runtime: Handle::current() }
    }

    /// Blocks. The slave is told to start only after this, so no run there goes unrecorded.
    pub fn store(&self, servers: &str, ticket: &str) -> Result<()> {
        let sealed = hex::encode(self.server.key.seal_json(&ticket)?);
        let change =
            run::ActiveModel { place: Set(Some(servers.into())), ticket: Set(Some(sealed)), ..Default::default() };
        self.runtime.block_on(async {
            self.server.agree_to_slaves_of_run(self.run_id, servers).await?;
            run::update(self.run_id, change, &self.server.db).await
        })
    }
}

/// A run that is on its slave already, and how much of its log is stored.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct UnderWay {
    pub ticket: String,
    pub lines: Vec<u64>,
    pub next_chunk: i64,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "run::Entity")]
struct Stored {
    ticket: String,
    #[sea_orm(from_expr = "document::Column::Rules")]
    rules: Rules,
    progress: Option<Progress>,
    #[sea_orm(from_expr = "last_chunk()")]
    last_chunk: Option<i64>,
}

/// The number of the last chunk of a run's log.
fn last_chunk() -> Expr {
    let chunks = log_chunk::Entity::find().filter(same(log_chunk::Column::RunId, run::Column::Id));
    chunks.subquery_of(log_chunk::Column::Number.max()).into()
}

pub(super) async fn pick_up(ids: Vec<i64>, server: &Server) -> Result<Vec<Claimed>> {
    let mut claimed = Vec::new();
    for run in Run::with_ids(ids, &server.db).await? {
        let stored = run::Entity::find_by_id(run.id).inner_join(document::Entity).filter(run::is_under_way());
        let Some(Stored { ticket, rules, progress, last_chunk }) = stored.into_partial_model().one(&server.db).await?
        else {
            continue;
        };
        // One that cannot be opened fails its run, and not the daemon's turn.
        let ticket = hex::decode(ticket).ok().and_then(|sealed| server.key.open_json(&sealed).ok()).unwrap_or_default();
        let lines = progress.unwrap_or_default().relayed;
        let next_chunk = last_chunk.map_or(0, |last| last + 1);
        claimed.push(Claimed { run, rules, checkpoint: None, under_way: Some(UnderWay { ticket, lines, next_chunk }) });
    }
    Ok(claimed)
}

/// Once its end is stored. A run that was given up for lost `may_go_on` there.
pub(super) fn forget(ticket: String, may_go_on: bool) {
    _ = std::thread::Builder::new().spawn(move || _ = samovar_carte::remove_from_slaves(&ticket, may_go_on));
}
