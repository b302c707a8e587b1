//! One task: a stage's part of the transformation, between blocks.

use std::{
    collections::BTreeMap,
    io::{Read, Write},
    num::NonZeroUsize,
    sync::Arc,
};

use parking_lot::Mutex;
use samovar_runtime::{
    Engine, Feed, Level, Log, LogLine, Part, Request, Run, Scope, SortKey, Source, Stop, Tap, decode_batch,
    document::Document, encode_batch, prelude::*,
};

use crate::{
    blocks::{Block, BlockWriter, CONTROL, read_blocks},
    order::{ATTEMPT, Order, Packed, RANGE, Report, Sent, StageOrder, to_json},
    ranges::Sampler,
};

/// A task that logs each row must not fill the memory of the process that leads the run.
const MAX_LOG_LINES: usize = 1000;
/// The run's own log has these once, for all tasks.
const SUMMARIES: [&str; 4] =
    ["Finished processing (", "Dispatching started", "Errors detected!", "Transformation detected one or more"];

/// Does the order that `input` begins with. A step's failure is in the report; an error here makes Spark try again.
pub fn work(engine: Engine, input: impl Read, output: impl Write + Send + 'static, stop: &Stop) -> Result<()> {
    let mut blocks = read_blocks(input)?;
    let first = blocks.next().ok_or_else(|| Error::new("Spark has sent no order"))??;
    let mut writer = BlockWriter::new(output)?;
    match serde_json::from_slice(&first.data).or_explain(|| "cannot read the order")? {
        Order::Route(route) => route.deal(blocks, |block| writer.write(block)).and_then(|()| writer.finish()),
        Order::Stage(order) => order.run_as_task(engine, first.task, blocks, Arc::new(Mutex::new(writer)), stop),
    }
}

pub(crate) fn is_summary(line: &LogLine) -> bool {
    SUMMARIES.iter().any(|start| line.text.starts_with(start))
}

impl StageOrder {
    fn run_as_task<W: Write + Send + 'static>(
        &self,
        engine: Engine,
        task: i64,
        blocks: impl Iterator<Item = Result<Block>>,
        writer: Arc<Mutex<BlockWriter<W>>>,
        stop: &Stop,
    ) -> Result<()> {
        let engine = NonZeroUsize::new(self.batch_rows).into_iter().fold(engine, Engine::with_batch_rows);
        let attempt = uuid::Uuid::new_v4().simple().to_string();
        let lines = Arc::default();
        let mut request = Request::new(self.source()?);
        request.variables = self.variables.clone().into_iter().collect();
        request.variables.set(ATTEMPT, &attempt);
        self.ranges.get(task as usize).inspect(|range| request.variables.set(RANGE, *range));
        request.working_folder = self.working_folder.clone();
        request.options = self.options.clone();
        request.log = keeping(Arc::clone(&lines), self.level);
        let scope = engine.scope(request);
        let mut request = scope.request(self.source()?);
        request.part = self.split.clone().map(|step| Part { step, number: task as usize, of: self.tasks });
        let outlet = |((_, keys), port): (&(String, Vec<SortKey>), i64)| {
            Arc::new(Outlet { port, task, keys: keys.clone(), writer: writer.clone(), state: Mutex::default() })
        };
        let outlets: Vec<_> = self.outlets.iter().zip(0..).map(outlet).collect();
        request.taps =
            self.outlets.iter().zip(&outlets).map(|((step, _), it)| (step.clone(), it.clone() as _)).collect();
        let ours = scope.stop().clone();
        let _stopper = stop.on_stop(move || ours.stop());
        let run = self.run(request, &scope, blocks)?;
        stop.check()?;
        let outlets = outlets.iter().map(|outlet| outlet.sent()).collect::<Result<_>>()?;
        let report = Report {
            task: task as usize,
            attempt,
            log: lines.lock().clone(),
            outlets,
            warnings: run.progress().warnings,
            ..self.report(&run)?
        };
        let mut writer = writer.lock();
        writer.write(&Block { port: CONTROL, task, source: task, number: 0, data: to_json(&report)?.into() })?;
        writer.finish()
    }

    pub fn source(&self) -> Result<Source> {
        let document = Arc::new(Document::parse(self.xml.as_bytes()).map_err(Error::new)?);
        Ok(Source { document, file: self.file.clone(), repository_folder: self.repository_folder.clone() })
    }

    /// Feeds the blocks in, which come port by port, and waits for the end.
    pub fn run(&self, mut request: Request, scope: &Scope, blocks: impl Iterator<Item = Result<Block>>) -> Result<Run> {
        let feeds: Vec<Feed> = self.inlets.iter().map(|_| Feed::new(scope)).collect();
        for ((step, fields), feed) in self.inlets.iter().zip(&feeds) {
            fields.as_ref().map(Packed::batch).transpose()?.inspect(|empty| feed.announce(empty.layout()));
            request.feeds.push((step.clone(), feed.clone()));
        }
        request.sample_rows = self.sample_rows;
        let run = scope.start(request);
        let mut closed = 0;
        let feed = |block: Result<Block>| {
            let Block { port, data, .. } = block?;
            feeds[closed..port as usize].iter().for_each(Feed::close);
            closed = port as usize;
            feeds[closed].send(decode_batch(&data)?).map(drop)
        };
        let fed = { blocks }.try_for_each(feed).inspect_err(|_| run.stop());
        feeds.iter().for_each(Feed::close);
        run.wait();
        fed.map(|()| run)
    }

    pub fn report(&self, run: &Run) -> Result<Report> {
        let outcome = run.wait();
        let mut steps = run.progress().steps;
        let mut samples = BTreeMap::new();
        steps.retain(|step| self.steps.contains(&step.name));
        for (step, sample) in run.samples().into_iter().filter(|(step, _)| self.steps.contains(step)) {
            let pack =
                |batches: &[Batch]| batches.iter().map(|it| Packed::new(&without_attempt(it))).collect::<Result<_>>();
            samples.insert(step, [pack(&sample.written)?, pack(&sample.rejected)?]);
        }
        let error = outcome.error.as_ref().map(|error| (error.step().map(str::to_owned), error.to_string()));
        let files = outcome.files.keys().cloned().collect();
        Ok(Report { stage: self.stage, error, steps, samples, files, ..Report::default() })
    }
}

fn without_attempt(batch: &Batch) -> Batch {
    let own =
        Vec::from_iter((0..batch.layout().len()).filter(|&it| batch.layout()[it].name != crate::sinks::ATTEMPT_COLUMN));
    batch.select(&batch.layout().select(&own), &own)
}

fn keeping(lines: Arc<Mutex<Vec<(Level, String, String)>>>, level: Level) -> Log {
    let keep = move |line: &LogLine| {
        let mut lines = lines.lock();
        if !is_summary(line) && (lines.len() < MAX_LOG_LINES || line.level == Level::Error) {
            lines.push((line.level, line.subject.to_string(), line.text.clone()));
            if lines.len() == MAX_LOG_LINES {
                lines.push((Level::Minimal, "Spark".into(), "The rest of this task's log is left out".into()));
            }
        }
    };
    Log::new(keep, level)
}

/// Turns the rows for another stage into blocks.
struct Outlet<W: Write> {
    port: i64,
    task: i64,
    keys: Vec<SortKey>,
    writer: Arc<Mutex<BlockWriter<W>>>,
    state: Mutex<(Sent, Sampler)>,
}

impl<W: Write> Outlet<W> {
    fn sent(&self) -> Result<Sent> {
        let (sent, sampler) = &*self.state.lock();
        Ok(Sent { keys: sampler.finish()?, ..sent.clone() })
    }
}

impl<W: Write + Send> Tap for Outlet<W> {
    fn layout(&self, layout: &Layout) -> Result<()> {
        let fields = (!layout.is_empty()).then(|| Packed::new(&Batch::nulls(layout, 0))).transpose()?;
        self.state.lock().0.fields = fields;
        Ok(())
    }

    fn rows(&self, batch: &Batch) -> Result<()> {
        let (sent, sampler) = &mut *self.state.lock();
        let data = encode_batch(batch)?;
        let Self { port, task, .. } = *self;
        let block = Block { port, task, source: task, number: sent.rows as i64, data };
        sampler.add(batch, &self.keys);
        sent.rows += batch.len();
        sent.bytes += block.data.len();
        self.writer.lock().write(&block)
    }
}
