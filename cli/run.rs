//! `samovar run`.

use std::{path::PathBuf, process::ExitCode};

use samovar_carte::Unpacked;
use samovar_engine::{ClusterStage, Engine, Error, Level, Log, OnCluster, OnSlave, Place, Request, Result, Source};

use crate::config::Config;
use crate::{capture, follow::follow, progress::Display, settings::EngineSettings, spark::SparkOptions};

/// Kettle's exit code for a file that cannot be loaded.
pub const CANNOT_LOAD: u8 = 7;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .ktr or .kjb file
    file: String,
    /// A value for one of the file's parameters
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    parameters: Vec<(String, String)>,
    /// A positional argument for the file; repeat it for more
    #[arg(long = "arg", value_name = "VALUE")]
    arguments: Vec<String>,
    /// Write each step's first rows, or the job's entries, as JSON
    #[arg(long, value_name = "OUT.json")]
    capture: Option<PathBuf>,
    /// Nothing, Error, Minimal, Basic, Detailed, Debug or Rowlevel
    #[arg(long, default_value = "Basic")]
    level: Level,
    /// Run it, with all that it calls, on this slave server of the file or of shared.xml
    #[arg(long, value_name = "NAME", conflicts_with_all = ["cluster", "capture"])]
    slave: Option<String>,
    /// Run a transformation on the cluster that its steps name, as far as this stage
    #[arg(long, value_name = "STAGE", num_args = 0..=1, require_equals = true, default_missing_value = "clean-up", conflicts_with = "capture")]
    cluster: Option<Stage>,
    /// Write the transformations that are generated for the master and the slaves to this folder
    #[arg(long, value_name = "DIR", requires = "cluster")]
    show_split: Option<PathBuf>,
    /// Run transformations on Apache Spark, such as at yarn, k8s://…, spark://HOST:7077 or local[4]
    #[arg(long, value_name = "MASTER", conflicts_with_all = ["slave", "cluster"])]
    spark: Option<String>,
    #[command(flatten)]
    on_spark: SparkOptions,
    #[command(flatten)]
    settings: EngineSettings,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    Split,
    Post,
    Prepare,
    Start,
    Watch,
    CleanUp,
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

pub fn main(arguments: &Arguments, config: &Config) -> ExitCode {
    let display = Display::new();
    let engine = arguments.settings.engine(config);
    let log = display.log(arguments.level).about("Samovar");
    let run = Unpacked::read(&arguments.file, &std::env::current_dir().unwrap_or_default())
        .and_then(|(source, package)| Ok((engine.start(request(source, &engine, arguments, &log)?), package)));
    let mut code = match &run {
        Ok((run, _)) => u8::from(!follow(run, &display, &log).is_ok()),
        Err(error) => {
            log.at_level(Level::Error).error(error);
            CANNOT_LOAD
        }
    };
    let run = run.as_ref().ok().map(|(run, _)| run);
    if let Some(Err(error)) = arguments.capture.as_ref().map(|file| capture::write(run, file)) {
        log.error(error);
        code = code.max(1);
    }
    code.into()
}

fn request(source: Source, engine: &Engine, arguments: &Arguments, log: &Log) -> Result<Request> {
    let mut request = Request::new(source);
    request.place = place(&request.source, engine, arguments)?;
    request.variables = engine.home().variables()?;
    arguments.on_spark.apply(&request.variables);
    request.parameters = arguments.parameters.iter().cloned().collect();
    request.options.arguments = arguments.arguments.clone();
    request.log = log.clone();
    request.sample_rows = if arguments.capture.is_some() { capture::ROWS } else { 0 };
    log.minimal("Start of run.");
    Ok(request)
}

fn place(source: &Source, engine: &Engine, arguments: &Arguments) -> Result<Place> {
    if let Some(master) = &arguments.spark {
        return Ok(Place::Spark(master.clone()));
    }
    if let Some(name) = &arguments.slave {
        let shared = engine.home().shared_objects(None)?.unwrap_or_default();
        let mut all = source
            .document
            .settings()
            .children("slaveservers/slaveserver")
            .into_iter()
            .chain(shared.children("slaveserver"));
        let server = all.find(|server| server.text_at("name").to_lowercase() == name.to_lowercase());
        let server = server
            .ok_or_else(|| Error::new(format_args!("neither the file nor shared.xml has a slave server [{name}]")))?;
        return Ok(Place::Slave(OnSlave::new(vec![server.clone()])));
    }
    let Some(stage) = arguments.cluster else { return Ok(Place::Here) };
    let mut cluster = OnCluster::default();
    cluster.show_in = arguments.show_split.clone();
    cluster.last_stage = match stage {
        Stage::Split => ClusterStage::Split,
        Stage::Post => ClusterStage::Post,
        Stage::Prepare => ClusterStage::Prepare,
        Stage::Start => ClusterStage::Start,
        Stage::Watch => ClusterStage::Watch,
        Stage::CleanUp => ClusterStage::CleanUp,
    };
    Ok(Place::Cluster(cluster))
}
