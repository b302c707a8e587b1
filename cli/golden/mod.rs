//! `samovar test`: records the rows of a transformation in a golden file, and checks them later.

mod file;
mod junit;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use samovar_engine::{Engine, Error, OrExplain, Result, document::Kind};
use walkdir::WalkDir;

use crate::config::Config;
use crate::{run::name_and_value, settings::EngineSettings};
use file::{Golden, SUFFIX};

#[derive(clap::Args)]
pub struct Arguments {
    /// Transformations, golden files, or folders to search for golden files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Write the rows that come now as the right ones. Settings that are not given stay as the golden file has them
    #[arg(long)]
    record: bool,
    /// A name for one of several golden files of a transformation: FILE.NAME.golden.json
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// A value for one of its parameters
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value, requires = "record")]
    parameters: Vec<(String, String)>,
    /// A step whose rows count; repeat it for more [default: those that no hop leaves]
    #[arg(long = "step", value_name = "NAME", requires = "record")]
    steps: Vec<String>,
    /// A field that differs from run to run, such as a time; repeat it for more
    #[arg(long, value_name = "FIELD", requires = "record")]
    ignore: Vec<String>,
    /// The order of the rows does not count
    #[arg(long, requires = "record")]
    any_order: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "OUT.xml", conflicts_with = "record")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    settings: EngineSettings,
}

/// One golden file's result: how the rows differ, or why there are none.
struct Verdict {
    file: PathBuf,
    time: Duration,
    differences: Result<Vec<String>>,
}

impl Verdict {
    fn has_passed(&self) -> bool {
        self.differences.as_ref().is_ok_and(Vec::is_empty)
    }
}

pub fn main(arguments: &Arguments, config: &Config) -> ExitCode {
    let engine = arguments.settings.engine(config);
    let mut verdicts = Vec::new();
    for (file, transformation) in arguments.paths.iter().flat_map(|path| golden_files(path, arguments.case.as_deref()))
    {
        let began = Instant::now();
        let differences = match arguments.record {
            true => record(&file, transformation, arguments, &engine).map(|()| Vec::new()),
            false => Golden::read(&file).and_then(|golden| Ok(golden.differences(&golden.run_again(&file, &engine)?))),
        };
        let verdict = Verdict { file, time: began.elapsed(), differences };
        let word = if !verdict.has_passed() {
            "FAILED"
        } else if arguments.record {
            "recorded"
        } else {
            "ok"
        };
        println!("{word:<9}{}", verdict.file.display());
        let lines = verdict.differences.clone().unwrap_or_else(|error| vec![error.to_string()]);
        lines.iter().for_each(|line| println!("           {line}"));
        verdicts.push(verdict);
    }
    let passed = verdicts.iter().filter(|verdict| verdict.has_passed()).count();
    println!("{passed} of {} {}", verdicts.len(), if arguments.record { "recorded" } else { "passed" });
    if let Some(Err(error)) = arguments.junit.as_ref().map(|file| junit::write(&verdicts, file)) {
        eprintln!("ERROR: {error}");
        return ExitCode::FAILURE;
    }
    u8::from(passed < verdicts.len()).into()
}

/// Each with its transformation's file name, if that was given. A path that yields none stands for itself, and fails.
fn golden_files(path: &Path, case: Option<&str>) -> Vec<(PathBuf, Option<String>)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if Kind::of_file(&name).is_some() {
        let extension = case.map_or(SUFFIX[1..].to_owned(), |case| format!("{case}{SUFFIX}"));
        return vec![(
            path.with_file_name(format!("{}.{extension}", &name[..name.len() - ".ktr".len()])),
            Some(name.into()),
        )];
    }
    let files = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().flatten();
    let found: Vec<_> = files
        .map(|entry| (entry.into_path(), None))
        .filter(|(file, _)| file.to_string_lossy().ends_with(SUFFIX))
        .collect();
    if found.is_empty() { vec![(path.into(), None)] } else { found }
}

fn record(file: &Path, transformation: Option<String>, arguments: &Arguments, engine: &Engine) -> Result<()> {
    let mut golden = match transformation {
        Some(transformation) if !file.exists() => Golden { transformation, ..Golden::default() },
        _ => Golden::read(file)?,
    };
    let is_secret = |(name, value): &&(String, String)| samovar_engine::Variables::shown(name, value) != value;
    if let Some((name, _)) = arguments.parameters.iter().find(is_secret) {
        return Err(Error::new(format_args!("the golden file would hold [{name}]; set that in kettle.properties")));
    }
    golden.parameters.extend(arguments.parameters.iter().cloned());
    golden.ignore.extend(arguments.ignore.iter().cloned());
    golden.any_order |= arguments.any_order;
    if !arguments.steps.is_empty() {
        golden.steps = arguments.steps.iter().map(|name| (name.clone(), Default::default())).collect();
    }
    golden.steps = golden.run_again(file, engine)?;
    std::fs::write(file, golden.text()).or_explain(|| format!("cannot write {}", file.display()))
}
