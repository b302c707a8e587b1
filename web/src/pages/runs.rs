//! The list of runs.

use askama::Template;
use samovar_server::runs::{Run, RunFilter, Status};
use samovar_server::subjects::Runs;

use super::{Caller, Query, Ui, or_empty, render, url_encoded};
use crate::failure::Reply;

const RUNS_IN_A_PAGE: u32 = 50;

#[derive(Template)]
#[template(path = "runs.html")]
struct RunsPage {
    ui: Ui,
    filter: RunFilter,
    runs: Vec<Run>,
}

impl RunsPage {
    const STATUSES: [Option<Status>; 8] = {
        use Status::*;
        [
            None,
            Some(Failed),
            Some(Running),
            Some(Paused),
            Some(Queued),
            Some(Succeeded),
            Some(Stopped),
            Some(Interrupted),
        ]
    };

    fn address(&self, status: &Option<Status>) -> String {
        format!("runs?path={}&status={}", url_encoded(or_empty(&self.filter.path)), status.map_or("", Status::as_str))
    }

    fn older(&self) -> Option<String> {
        let last = self.runs.get(RUNS_IN_A_PAGE as usize - 1)?;
        Some(format!("{}&before={}", self.address(&self.filter.status), last.id))
    }
}

pub(super) async fn list(Caller(runs): Caller<Runs>, ui: Ui, Query(filter): Query<RunFilter>) -> Reply {
    let filter = RunFilter { limit: Some(RUNS_IN_A_PAGE), ..filter };
    render(RunsPage { ui, runs: runs.runs(&filter).await?, filter })
}
