//! Building a transformation from XML snippets, and reading its rows as text.
#![allow(dead_code, reason = "each module uses its own share of these")]

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use samovar_engine::{
    KettleHome, Level, Log, LogLine, Memory, Outcome, Request, Run, Sample, Source,
    values::{Batch, Conventions, Formatter},
};
use tempfile::TempDir;

/// A transformation in the making, with a folder of its own that relative file names start in.
pub struct Flow {
    folder: TempDir,
    steps: String,
    hops: String,
    error_hops: String,
    extra: String,
    last: Option<String>,
    variables: Vec<(String, String)>,
    parameters: BTreeMap<String, String>,
    batch_rows: usize,
    memory: usize,
    sample_rows: usize,
    strict: bool,
    starts_processes: bool,
}

/// `<tag>text</tag>` for each `tag=text` between semicolons.
pub fn tags(pairs: &str) -> String {
    let pairs = pairs.split(';').filter_map(|pair| pair.split_once('='));
    pairs.map(|(tag, text)| format!("<{0}>{1}</{0}>", tag.trim(), escape(text))).collect()
}

/// An `<item>` of [`tags`] for each of `items`, inside the outer tags of a path such as `fields/field`.
pub fn list(path: &str, items: &[&str]) -> String {
    let (outer, item) = path.rsplit_once('/').unwrap_or(("", path));
    let items: String = items.iter().map(|pairs| format!("<{item}>{}</{item}>", tags(pairs))).collect();
    outer.rsplit('/').filter(|tag| !tag.is_empty()).fold(items, |inner, tag| format!("<{tag}>{inner}</{tag}>"))
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

impl Flow {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            steps: String::new(),
            hops: String::new(),
            error_hops: String::new(),
            extra: String::new(),
            last: None,
            variables: vec![("user.timezone".into(), "UTC".into())],
            parameters: BTreeMap::new(),
            batch_rows: 8192,
            memory: 1 << 30,
            sample_rows: 1_000_000,
            strict: false,
            starts_processes: true,
        }
    }

    /// Adds a step with no hop.
    pub fn step(mut self, name: &str, kind: &str, options: &str) -> Self {
        self.steps += &format!("<step><name>{name}</name><type>{kind}</type>{options}</step>\n");
        self.last = Some(name.into());
        self
    }

    /// Adds a step, and a hop to it from the step before.
    pub fn then(self, name: &str, kind: &str, options: &str) -> Self {
        let from = self.last.clone().unwrap();
        self.step(name, kind, options).hop(&from, name)
    }

    /// Adds a Data grid. Fields are `name:Type` or `name:Type:mask`, and `|` parts both them and a row's cells.
    pub fn grid(self, name: &str, fields: &str, rows: &[impl AsRef<str>]) -> Self {
        let field = |field: &str| {
            let parts = ["name", "type", "format"].into_iter().zip(field.splitn(3, ':'));
            format!(
                "<field>{}</field>",
                parts.map(|(tag, text)| format!("<{tag}>{}</{tag}>", escape(text))).collect::<String>()
            )
        };
        let line = |row: &str| {
            format!(
                "<line>{}</line>",
                row.split('|').map(|cell| format!("<item>{}</item>", escape(cell))).collect::<String>()
            )
        };
        let fields: String = fields.split('|').map(field).collect();
        let lines: String = rows.iter().map(|row| line(row.as_ref())).collect();
        self.step(name, "DataGrid", &format!("<fields>{fields}</fields><data>{lines}</data>"))
    }

    pub fn hop(mut self, from: &str, to: &str) -> Self {
        self.hops += &format!("<hop><from>{from}</from><to>{to}</to><enabled>Y</enabled></hop>\n");
        self
    }

    /// Sends the last step's rejected rows to a Dummy named `Rejected`; `settings` are [`tags`].
    pub fn rejecting(mut self, settings: &str) -> Self {
        let source = self.last.clone().unwrap();
        self.error_hops +=
            &list("error", &[&format!("source_step={source};target_step=Rejected;is_enabled=Y;{settings}")]);
        Self { last: Some(source), ..self.then("Rejected", "Dummy", "") }
    }

    /// Adds XML to the root, such as `<info>` or a `<connection>`.
    pub fn xml(mut self, xml: &str) -> Self {
        self.extra += xml;
        self
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn parameter(mut self, name: &str, value: &str) -> Self {
        self.parameters.insert(name.into(), value.into());
        self
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.folder.path().join(name), content).unwrap();
        self
    }

    pub fn batch_rows(self, batch_rows: usize) -> Self {
        Self { batch_rows, ..self }
    }

    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Keeps no step's rows, as in users' runs, where a plan may leave out fields.
    pub fn unwatched(self) -> Self {
        Self { sample_rows: 0, ..self }
    }

    /// Asks for Kettle's result in the named departures.
    pub fn accepting(self, names: &str) -> Self {
        self.variable("SAMOVAR_AS_KETTLE", names)
    }

    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    pub fn without_processes(self) -> Self {
        Self { starts_processes: false, ..self }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn to_xml(&self) -> String {
        let Self { steps, hops, error_hops, extra, .. } = self;
        format!(
            "<transformation>{extra}<order>{hops}</order>{steps}<step_error_handling>{error_hops}</step_error_handling></transformation>"
        )
    }

    pub fn start(self) -> Ran {
        let xml = self.to_xml();
        self.file("main.ktr", xml).start_file("main.ktr")
    }

    /// Starts a file of the folder, such as a job, with this flow's settings.
    pub fn start_file(self, name: &str) -> Ran {
        let log = Arc::new(Mutex::new(String::new()));
        let sink = log.clone();
        let mut request = Request::new(Source::read(&self.folder().join(name)).unwrap());
        request.variables = self.variables.iter().cloned().collect();
        request.parameters = self.parameters.clone();
        request.log = Log::new(move |line: &LogLine| *sink.lock().unwrap() += &format!("{line}\n"), Level::Basic);
        request.working_folder = self.folder().into();
        request.sample_rows = self.sample_rows;
        request.options.strict = self.strict;
        let memory = Memory::new(self.memory);
        let engine = samovar_engine::engine().with_home(KettleHome::at(self.folder())).with_memory(memory.clone());
        let run = engine
            .with_processes(self.starts_processes)
            .with_batch_rows(self.batch_rows.try_into().unwrap())
            .start(request);
        Ran { run, log, memory, folder: self.folder }
    }

    pub fn run(self) -> Ran {
        self.start().ended()
    }
}

/// A run that has been started.
pub struct Ran {
    pub run: Run,
    pub memory: Memory,
    pub folder: TempDir,
    log: Arc<Mutex<String>>,
}

impl Ran {
    pub fn ended(self) -> Self {
        assert!(self.run.wait_for(Duration::from_secs(120)).is_some(), "the run hangs:\n{}", self.log());
        self
    }

    pub fn outcome(&self) -> &Outcome {
        self.run.wait()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// The rows that a step wrote in a run that succeeded, as `1|a|null`, each value in its field's mask.
    pub fn rows(&self, step: &str) -> Vec<String> {
        assert!(self.outcome().is_ok(), "the run failed:\n{}", self.log());
        self.samples().get(step).into_iter().flat_map(|sample| &sample.written).flat_map(texts).collect()
    }

    /// The names of the fields that a step wrote.
    pub fn fields(&self, step: &str) -> Vec<String> {
        self.samples()[step].written[0].layout().names()
    }

    /// The first error of a run that failed.
    pub fn error(&self) -> String {
        self.outcome().error.as_ref().unwrap_or_else(|| panic!("the run did not fail:\n{}", self.log())).to_string()
    }

    /// The name of the departure that the run failed on.
    pub fn refusal(&self) -> &'static str {
        let departure = self.outcome().error.as_ref().and_then(|error| error.departure());
        departure.unwrap_or_else(|| panic!("the run did not fail on a departure:\n{}", self.log())).name
    }

    /// The counts of an ended run's warnings, each as `name=3`.
    pub fn counted(&self) -> Vec<String> {
        self.outcome();
        self.run.progress().warnings.iter().map(|(name, count)| format!("{name}={count}")).collect()
    }

    /// The log's warnings, without their time.
    pub fn warnings(&self) -> Vec<String> {
        self.log().lines().filter(|line| line.contains("WARNING")).map(|line| line[22..].to_owned()).collect()
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(file)).unwrap()
    }

    fn samples(&self) -> BTreeMap<String, Sample> {
        self.run.samples()
    }
}

pub fn texts(batch: &Batch) -> Vec<String> {
    let conventions = Conventions::from_variables(|name| (name == "user.timezone").then(|| "UTC".into()));
    let formatters: Vec<_> = batch.layout().iter().map(|field| Formatter::new(field, &conventions).unwrap()).collect();
    let cell = |(formatter, value): (&Formatter, _)| formatter.text(&value).unwrap_or("null".into());
    batch.rows().map(|row| formatters.iter().zip(row.values()).map(cell).collect::<Vec<_>>().join("|")).collect()
}
