//! `samovar explain`, the options for Spark, and the command that its tasks run.

use std::{
    io::{self, BufWriter, Read, Write},
    path::PathBuf,
    process::ExitCode,
};

use samovar_engine::{Request, Result, Source, Stop, Variables};
use samovar_spark::{ALLOW_EFFECTS, SPLIT_BY};

use crate::config::Config;
use crate::{
    run::{CANNOT_LOAD, name_and_value},
    settings::EngineSettings,
};

#[derive(clap::Args)]
pub struct SparkOptions {
    /// On Spark, let steps whose side effects cannot be staged run on this machine
    #[arg(long)]
    allow_effects: bool,
    /// On Spark, read a Table input in ranges of this whole-number column; repeat it for more steps
    #[arg(long, value_name = "STEP=COLUMN", value_parser = name_and_value)]
    split: Vec<(String, String)>,
}

impl SparkOptions {
    pub fn apply(&self, variables: &Variables) {
        if self.allow_effects {
            variables.set(ALLOW_EFFECTS, "Y");
        }
        if !self.split.is_empty() {
            let pairs: Vec<_> = self.split.iter().map(|(step, column)| format!("{step}={column}")).collect();
            variables.set(SPLIT_BY, pairs.join(";"));
        }
    }
}

#[derive(clap::Args)]
pub struct Explain {
    /// A .ktr file
    file: PathBuf,
    /// A value for one of the file's parameters
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    parameters: Vec<(String, String)>,
    #[command(flatten)]
    on_spark: SparkOptions,
}

pub fn explain(arguments: &Explain, config: &Config) -> ExitCode {
    let plan = || -> Result<String> {
        let engine = config.plain_engine();
        let mut request = Request::new(Source::read(&arguments.file)?);
        request.variables = engine.home().variables()?;
        request.parameters = arguments.parameters.iter().cloned().collect();
        arguments.on_spark.apply(&request.variables);
        samovar_spark::explain(&engine, request)
    };
    match plan() {
        Ok(plan) => _ = io::stdout().write_all(plan.as_bytes()),
        Err(error) => {
            eprintln!("{error}");
            return CANNOT_LOAD.into();
        }
    }
    ExitCode::SUCCESS
}

pub fn work(settings: &EngineSettings, config: &Config) -> ExitCode {
    let stop = Stop::default();
    let done = io::pipe().map_err(samovar_engine::Error::new).and_then(|(input, mut relay)| {
        let stopped = stop.clone();
        // Spark's worker keeps this process's input open for as long as it wants the result.
        std::thread::spawn(move || {
            _ = io::copy(&mut io::stdin().by_ref(), &mut relay);
            stopped.stop();
        });
        samovar_spark::work(settings.engine(config), input, BufWriter::new(io::stdout()), &stop)
    });
    done.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
