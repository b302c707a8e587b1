//! One step's first rows, from a run in which nothing is written.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_document::Document;
use samovar_runtime::values::{Batch, Conventions, Layout};
use samovar_runtime::{Catalog, Engine, Level, Log, LogLine, Request, Role, Stop, Tap};
use samovar_workers::{Link, STOP_GRACE, Task};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Unsaved;
use super::prepare::{Design, Prepared};
use crate::error::within;
use crate::repository::Preview;
use crate::runs::Params;
use crate::secrets::Redactor;
use crate::subjects::Designer;
use crate::work::Question;
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(60);
const ENOUGH_CHECK: Duration = Duration::from_millis(100);
const MOST_ROWS: i64 = 1000;
/// The values of one field, in all rows together, are cut to this.
const FIELD_CHARACTERS: usize = 2_000_000;
const LOG_LINES: usize = 200;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Sampling {
    pub step: String,
    /// Up to 1,000.
    pub rows: i64,
    #[serde(default)]
    pub params: Params,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Previewed {
    #[serde(flatten)]
    pub table: Preview,
    /// Warnings and errors.
    pub log: Vec<String>,
    #[schema(required)]
    pub error: Option<String>,
    /// The minute ran out before all rows had come.
    pub timed_out: bool,
}

/// Stops the run when it has its rows.
struct FirstRows {
    wanted: usize,
    batches: Mutex<Vec<Batch>>,
    has_enough: Stop,
}

impl Tap for FirstRows {
    fn layout(&self, layout: &Layout) -> samovar_runtime::Result<()> {
        self.rows(&Batch::nulls(layout, 0))
    }

    fn rows(&self, batch: &Batch) -> samovar_runtime::Result<()> {
        let mut batches = self.batches.lock();
        let room = self.wanted - batches.iter().map(Batch::len).sum::<usize>();
        batches.push(batch.slice(0, room.min(batch.len())));
        if batch.len() >= room {
            self.has_enough.stop();
        }
        Ok(())
    }
}

/// Steps that do not lead to `wanted` become dummies. They stay, because a step may deal or route its rows to them.
fn up_to(wanted: &str, document: &Document, catalog: &Catalog) -> Result<Document> {
    let graph = document.transformation();
    let mut root = document.root().clone();
    let wanted = graph.steps[graph.find(wanted).ok_or_else(|| Error::Missing(wanted.into()))?].name;
    for step in root.elements_mut().filter(|element| element.is_named("step")) {
        let name = step.text_at("name");
        if name != wanted && !graph.leads_to(name, wanted) {
            *step = catalog.new_step(Role::PassThrough, name).map_err(Error::internal)?;
        }
    }
    Document::from_root(root).map_err(Error::internal)
}

fn run(mut request: Request, redactor: &Redactor, sampling: Sampling, engine: &Engine, stop: &Stop) -> Previewed {
    let first =
        Arc::new(FirstRows { wanted: sampling.rows as usize, batches: Mutex::default(), has_enough: stop.child() });
    let lines = Arc::new(Mutex::new(Vec::new()));
    let conventions = Conventions::from_variables(|it| request.variables.get(it));
    let heard = lines.clone();
    let keep = move |line: &LogLine| {
        let mut lines = heard.lock();
        if lines.len() < LOG_LINES {
            lines.push(line.to_string());
        }
    };
    request.log = Log::new(keep, Level::Minimal);
    request.parameters = sampling.params.0;
    request.taps.push((sampling.step, first.clone()));
    let run = engine.start(request);
    let stopped = run.clone();
    let _stopper = first.has_enough.on_stop(move || stopped.stop());
    // A step that is stuck must not keep the rows from the user. Its worker ends once they have been sent.
    let began = Instant::now();
    while run.wait_for(ENOUGH_CHECK).is_none() && !first.has_enough.is_stopped() && began.elapsed() < TIMEOUT {}
    let timed_out = run.outcome().is_none() && !first.has_enough.is_stopped();
    run.stop();
    let outcome = run.wait_for(STOP_GRACE).filter(|_| !timed_out);
    if run.outcome().is_none() {
        stop.stop();
    }
    let batches = first.batches.lock();
    let shown = |text: &str| redactor.redact(text);
    // A step with several outlets may announce other fields than it then writes.
    let start = batches.iter().position(|batch| !batch.is_empty()).unwrap_or(0);
    let log = lines.lock().iter().map(|line| shown(line)).collect();
    Previewed {
        table: Preview::of_first(&batches[start..], &conventions, FIELD_CHARACTERS / first.wanted, shown),
        log,
        error: outcome.and_then(|outcome| Some(shown(&outcome.error.as_ref()?.to_string()))),
        timed_out,
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    design: Design,
    sampling: Sampling,
}

impl Task for Sample {
    const NAME: &'static str = "preview";

    type Message = Question;
    type Output = Result<Previewed, String>;

    fn perform(self, engine: &Engine, link: &Link<Question>) -> Self::Output {
        let prepared = self.design.request(|document| up_to(&self.sampling.step, &document, engine.catalog()), link);
        let (request, redactor) = prepared.map_err(|error| error.to_string())?;
        Ok(run(request, &redactor, self.sampling, &engine.clone().with_processes(false), link.stop()))
    }
}

impl Designer {
    pub async fn preview_step(&self, unsaved: Unsaved, sampling: Sampling, stop: &Stop) -> Result<Previewed> {
        let step = sampling.step.clone();
        let path = unsaved.path.clone();
        let engine = self.server.engine.clone();
        let adapt = move |document| up_to(&step, &document, engine.catalog());
        let Prepared { design, workplace, .. } = self.prepare(unsaved, adapt).await?;
        within("rows", sampling.rows, 1..=MOST_ROWS)?;
        self.session.record("file.preview", &path, sampling.step.clone()).await?;
        let timeout = TIMEOUT + 3 * STOP_GRACE;
        self.server.perform(&Sample { design, sampling }, workplace, timeout, stop).await?.map_err(Error::Remote)
    }
}
