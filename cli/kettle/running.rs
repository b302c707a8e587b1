//! The run that Pan or Kitchen has found: in this process, or on the Samovar server that is its repository.

use std::{io::Write, sync::Arc};

use samovar_carte::{protocol::words, repositories::ServerRepository};
use samovar_engine::{
    Documents, Error, Log, Request, Result, Run, Source, State,
    document::Kind,
    values::jiff::{Timestamp, tz::TimeZone},
};

use super::{
    launcher::{FAILED, Launch, NOTHING_RAN},
    listing,
};
use crate::follow::{Signals, TICK, follow, log_end};

const COULD_NOT_INITIALISE: u8 = 3;
/// A server that is restarting takes its runs up again, so it is asked this often before the run is given up.
const TRIES_TO_REACH_THE_SERVER: u32 = 600;

/// Returns the exit code.
pub fn here(launch: &Launch, source: Source, documents: Arc<dyn Documents>) -> Result<u8> {
    let Launch { kind, options, log, .. } = launch;
    if source.document.kind() != *kind {
        return Err(Error::new(format_args!("{} is not a {}", source.file.display(), words(*kind).tag)));
    }
    if options.is_on("listparam") {
        listing::parameters(
            launch,
            source.document.parameters().iter().map(|it| [it.name, it.default, it.description]),
        );
        return Ok(NOTHING_RAN);
    }
    if let Some(zip) = options.get("export") {
        return listing::export(launch, zip, &source, &*documents).map(|()| NOTHING_RAN);
    }
    let mut request = Request::new(source);
    let began = Timestamp::now();
    request.parameters = options.parameters.clone();
    request.options.arguments = options.arguments.clone();
    request.variables = launch.variables.clone();
    request.documents = documents;
    request.log = log.clone();
    request.options.safe_mode = options.is_on("safemode");
    let run = launch.engine.start(request);
    let outcome = follow(&run, &launch.display, log);
    log_times(began, log);
    Ok(match kind {
        _ if outcome.is_ok() => {
            log_steps(&run, log);
            0
        }
        Kind::Job => FAILED,
        Kind::Transformation if !outcome.stopped && !run.wait_until_prepared() => COULD_NOT_INITIALISE,
        Kind::Transformation => chosen_exit_code(&run).unwrap_or(FAILED),
    })
}

fn chosen_exit_code(run: &Run) -> Option<u8> {
    run.variables()?.get("KETTLE_TRANS_PAN_JVM_EXIT_CODE")?.trim().parse().ok()
}

pub fn on_server(launch: &Launch, server: &ServerRepository, path: &str) -> Result<u8> {
    let Launch { kind, options, log, .. } = launch;
    if options.is_on("listparam") {
        listing::parameters(launch, server.parameters(*kind, path)?.iter().map(|it| it.each_ref().map(String::as_str)));
        return Ok(NOTHING_RAN);
    }
    if options.get("export").is_some() {
        return Err(listing::stays_on_the_server("export"));
    }
    let signals = Signals::listen();
    let began = Timestamp::now();
    let mut failures = 0;
    let mut run =
        server.start(*kind, path, &options.parameters, &options.arguments, log.level(), options.is_on("safemode"))?;
    log.basic(format_args!("It is run {} on the server", run.id));
    let mut is_stopping = false;
    let succeeded = loop {
        is_stopping = is_stopping || (signals.has_come() && run.stop().is_ok());
        match run.news() {
            Ok((text, end)) => {
                copy(&text, launch);
                failures = 0;
                if let Some(succeeded) = end {
                    break succeeded;
                }
            }
            Err(_) if failures < TRIES_TO_REACH_THE_SERVER => failures += 1,
            Err(error) => {
                log.error(error.context(format_args!("run {} is out of sight, and may go on", run.id)));
                break false;
            }
        }
        std::thread::sleep(TICK);
    };
    log_end(succeeded, log);
    log_times(began, log);
    Ok(u8::from(!succeeded))
}

fn copy(text: &str, launch: &Launch) {
    for line in text.split_inclusive('\n') {
        let console: &mut dyn Write =
            if line.contains(" - ERROR (") { &mut std::io::stderr() } else { &mut std::io::stdout() };
        _ = console.write_all(line.as_bytes());
    }
    launch.log_file.iter().for_each(|mut file| _ = file.write_all(text.as_bytes()));
}

fn log_times(began: Timestamp, log: &Log) {
    let ended = Timestamp::now();
    let [start, stop] =
        [began, ended].map(|time| TimeZone::system().to_datetime(time).strftime("%Y/%m/%d %H:%M:%S%.3f").to_string());
    log.minimal(format_args!("Start={start}, Stop={stop}"));
    log.minimal(format_args!("Processing ended after {} seconds.", ended.duration_since(began).as_secs()));
}

fn log_steps(run: &Run, log: &Log) {
    let progress = run.progress();
    for step in progress.steps.iter().filter(|step| step.state == State::Finished) {
        let rows = step.counts.read.max(step.counts.written);
        let millis = step.ended_ms.unwrap_or_default() - step.started_ms;
        let name = &step.name;
        let copy = step.copy;
        let speed = rows * 1000 / millis.max(1) as u64;
        log.about(&progress.name)
            .basic(format_args!("Step {name}.{copy} ended successfully, processed {rows} lines. ( {speed} lines/s)"));
    }
}
