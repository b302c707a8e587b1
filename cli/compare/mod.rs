//! `samovar compare`: one job or transformation, here and in Kettle.

mod bag;
mod destinations;
mod files;
mod lines;
mod other;
mod probes;
mod report;
mod side;
mod tables;
mod tally;
mod workbooks;
mod writes;

use std::{path::PathBuf, process::ExitCode};

use samovar_engine::{Engine, Error, Files, Place, Request, Result, Scope, Source, document::Kind};

use crate::config::Config;
use crate::{
    follow::{Signals, TICK},
    run::{CANNOT_LOAD, name_and_value},
    settings::EngineSettings,
};
use destinations::Plan;
use other::Other;
use probes::Probes;
pub use probes::last_steps;
use report::Report;
use side::Side;
use writes::Leave;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .ktr or .kjb file
    file: PathBuf,
    /// The Carte, as http://USER:PASSWORD@HOST:PORT; the login is cluster:cluster if none is given
    #[arg(long, value_name = "URL", env = "SAMOVAR_COMPARE_CARTE", hide_env_values = true)]
    carte: Option<String>,
    /// Kettle's folder on this machine, with kitchen.sh and pan.sh. It is used in place of a Carte
    #[arg(long, value_name = "DIR")]
    kettle: Option<PathBuf>,
    /// A value for one of the file's parameters
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    parameters: Vec<(String, String)>,
    /// Another value for Kettle's run, such as its own place to write to
    #[arg(long = "carte-param", visible_alias = "kettle-param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    other_parameters: Vec<(String, String)>,
    /// Compare the folder that Samovar writes to with the one that Kettle writes to; repeat it for more
    #[arg(long, value_name = "HERE=THERE", value_parser = folders)]
    files: Vec<[PathBuf; 2]>,
    /// Compare the tables of two connections. One name stands for both, with each run's parameters; repeat it for more
    #[arg(long, value_name = "HERE[=THERE]", value_parser = names)]
    tables: Vec<[String; 2]>,
    /// Compare only this table, which may have another name in Kettle's run; repeat it for more
    #[arg(long, value_name = "HERE[=THERE]", value_parser = names, requires = "tables")]
    table: Vec<[String; 2]>,
    /// A column or field that differs from run to run, also as TABLE.COLUMN; repeat it for more
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Where both runs may write: connection:NAME, folder:DIR or step:NAME; repeat it for more
    #[arg(long, value_name = "PLACE")]
    may_write: Vec<Leave>,
    /// How many rows of each last step to compare. A Carte keeps only its latest lines of log, which carry them
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    rows: u16,
    /// The order of those rows, of a file's lines and of a sheet's rows does not count
    #[arg(long)]
    any_order: bool,
    #[command(flatten)]
    settings: EngineSettings,
}

fn names(text: &str) -> Result<[String; 2], &'static str> {
    match text.split_once('=').unwrap_or((text, text)) {
        ("", _) | (_, "") => Err("a name is empty"),
        (here, there) => Ok([here.into(), there.into()]),
    }
}

fn folders(text: &str) -> Result<[PathBuf; 2], &'static str> {
    let (here, there) = text.split_once('=').ok_or("write it as HERE=THERE")?;
    let here = writes::folder(here)?;
    let there = writes::folder(there)?;
    if here.starts_with(&there) || there.starts_with(&here) {
        return Err("the two folders must be apart");
    }
    Ok([here, there])
}

pub fn main(arguments: &Arguments, config: &Config) -> ExitCode {
    match compare(arguments, &arguments.settings.engine(config)) {
        Ok(report) => {
            println!("{}", report.summary());
            u8::from(!report.is_clean()).into()
        }
        Err(error) => {
            eprintln!("ERROR: {error}");
            CANNOT_LOAD.into()
        }
    }
}

/// Kettle's run is first, and one ends before the other begins.
fn compare(arguments: &Arguments, engine: &Engine) -> Result<Report> {
    let mut source = Source::read(&arguments.file)?;
    let kind = source.document.kind();
    let other = Other::choose(arguments.kettle.as_deref(), arguments.carte.as_deref(), kind)?;
    let has_probes = kind == Kind::Transformation && matches!(other, Other::Carte(_));
    if has_probes {
        source = probes::unlogged(&source)?;
    }
    let request = |more: &[(String, String)]| request(&source, arguments.parameters.iter().chain(more), engine);
    let here = request(&[])?;
    let there = request(&arguments.other_parameters)?;
    if let Some(refusal) = engine.unsupported_in_all(&source, &here.variables, &Files).first() {
        return Err(Error::new(refusal));
    }

    let plans = [Plan::of(&here, engine), Plan::of(&there, engine)];
    let databases = tables::find_databases(&plans, arguments)?;
    let unseen = writes::check(&plans, &databases, arguments)?;
    other.check_health()?;

    let scope = stopped_by_signals(engine.scope(request(&[])?));
    let mut probes = None;
    if has_probes {
        probes =
            Some(Probes::on(&source, &engine.survey(request(&[])?, scope.stop())?, arguments.rows, engine.catalog())?);
    }
    let there = other.run(there, probes.as_ref(), &scope)?;
    let here = Side::run(here, Place::Here, probes.as_ref(), &scope)?;

    let mut report = Report::new(other.place());
    side::compare(&here, &there, kind, arguments, &mut report);
    for folders in &arguments.files {
        files::compare(folders, arguments.any_order, &scope, &mut report)?;
    }
    for connections in databases {
        tables::compare(connections, arguments, &scope, &mut report)?;
    }
    for what in unseen {
        report.left_out(what);
    }
    Ok(report)
}

fn request<'a>(
    source: &Source,
    parameters: impl Iterator<Item = &'a (String, String)>,
    engine: &Engine,
) -> Result<Request> {
    let mut request = Request::new(source.clone());
    request.parameters = parameters.cloned().collect();
    request.variables = engine.home().variables()?;
    let declared = source.document.parameters();
    match request.parameters.keys().find(|name| declared.iter().all(|parameter| parameter.name != *name)) {
        Some(name) => Err(Error::new(format_args!("the file declares no parameter [{name}]"))),
        None => Ok(request),
    }
}

fn stopped_by_signals(scope: Scope) -> Scope {
    let signals = Signals::listen();
    let stop = scope.stop().clone();
    std::thread::spawn(move || {
        while !signals.has_come() {
            std::thread::sleep(TICK);
        }
        stop.stop();
    });
    scope
}
