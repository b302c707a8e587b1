//! The conformance cases that need no database, run in stages and run locally.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use samovar_engine::{Engine, Place, Request, document::Document, values::Batch};
use samovar_spark::{ALLOW_EFFECTS, Driver, explain};
use serde_json::Value;
use walkdir::WalkDir;

use crate::{
    in_process::InProcess,
    support::{engine_on, request},
};

/// What a plan can say of a stage or of its inputs.
const KINDS: [&str; 9] = [
    "by row",
    "by byte range",
    "by file",
    "for each task",
    "range of the keys",
    "in one task",
    "on this machine",
    "whole, for every",
    "shuffled by",
];

#[derive(Clone)]
struct Case {
    folder: PathBuf,
    settings: Value,
    /// Kettle's own order differed from run to run.
    is_unordered: bool,
    /// The first Data grid has a twin, since no recording has streams that meet without a step that orders them.
    is_doubled: bool,
}

#[derive(Debug, PartialEq)]
struct Seen {
    is_ok: bool,
    rows: BTreeMap<String, [Vec<String>; 2]>,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

fn all_cases() -> Vec<Case> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/conformance/cases");
    let folders =
        WalkDir::new(top).min_depth(2).max_depth(2).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    let case = |folder: PathBuf| {
        let [settings, expected] =
            ["case.json", "expected.json"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
        let has = |name| folder.join(name).exists();
        let is_apt = has("main.ktr") && !has("main.kjb") && !has("setup.postgresql.sql") && !has("setup.mysql.sql");
        let settings = serde_json::from_str(&settings).unwrap();
        let is_unordered = expected.contains("\"unordered\"");
        (is_apt && !expected.contains("\"varying\"") && !expected.contains("files_vary")).then_some(Case {
            folder,
            settings,
            is_unordered,
            is_doubled: false,
        })
    };
    folders.filter_map(case).collect()
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = WalkDir::new(folder).into_iter().map(|it| it.unwrap().into_path()).filter(|path| path.is_file());
    files.map(|file| (file.strip_prefix(folder).unwrap().into(), fs::read(&file).unwrap())).collect()
}

fn sort_lines(file: &mut Vec<u8>) {
    let mut lines: Vec<&[u8]> = file.split_inclusive(|byte| *byte == b'\n').collect();
    lines.sort();
    *file = lines.concat();
}

fn with_twin_grid(document: &Document) -> Document {
    let graph = document.transformation();
    let mut root = document.root().clone();
    let grid = graph.steps.iter().find(|step| step.kind == "DataGrid").unwrap();
    let mut twin = grid.element.clone();
    twin.child_or_new("name").set_text("twin");
    root.push(twin);
    for hop in document.root().children("order/hop").into_iter().filter(|hop| hop.text_at("from") == grid.name) {
        let mut hop = hop.clone();
        hop.child_or_new("from").set_text("twin");
        root.child_or_new("order").push(hop);
    }
    Document::from_root(root).unwrap()
}

impl Case {
    fn request(&self, folder: &Path) -> Request {
        let mut request = request(&folder.join("main.ktr"));
        let pairs = |key| {
            self.settings[key]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, it)| (name.clone(), it.as_str().unwrap().to_owned()))
        };
        if self.is_doubled {
            request.source.document = with_twin_grid(&request.source.document).into();
        }
        request.parameters = pairs("params").collect();
        request.variables.extend(pairs("properties"));
        request.variables.set("user.timezone", self.settings["timezone"].as_str().unwrap_or("UTC"));
        request.variables.set(ALLOW_EFFECTS, "Y");
        request
    }

    fn has_step(&self, kind: &str) -> bool {
        self.request(&self.folder).source.document.transformation().steps.iter().any(|step| step.kind == kind)
    }

    fn plan(&self, engine: &Engine) -> String {
        samovar_engine::Source::read(&self.folder.join("main.ktr"))
            .and_then(|_| explain(engine, self.request(&self.folder)))
            .unwrap_or_default()
    }

    fn run(&self, engine: &Engine, place: Place, scratch: &Path) -> Seen {
        fs::remove_dir_all(scratch).unwrap();
        for (name, content) in files_in(&self.folder) {
            fs::create_dir_all(scratch.join(&name).parent().unwrap()).unwrap();
            fs::write(scratch.join(&name), content).unwrap();
        }
        let mut request = self.request(scratch);
        request.place = place;
        let run = engine.start(request);
        if !run.wait().is_ok() {
            return Seen { is_ok: false, rows: BTreeMap::new(), files: BTreeMap::new() };
        }
        let texts = |batches: &[Batch]| {
            let text =
                |row: samovar_engine::values::Row| format!("{:?} {:?}", row.batch.layout().names(), row.to_vec());
            let mut rows: Vec<_> = batches.iter().flat_map(Batch::rows).map(text).collect();
            rows[..if self.is_unordered { batches.iter().map(Batch::len).sum() } else { 0 }].sort();
            rows
        };
        let rows = run.samples().into_iter().map(|(step, it)| (step, [texts(&it.written), texts(&it.rejected)]));
        let mut files = files_in(scratch);
        // These hold the time at which they were written.
        files.iter_mut().filter(|(_, bytes)| bytes.starts_with(b"PK")).for_each(|(_, bytes)| bytes.clear());
        if self.is_doubled {
            // Two streams meet in no fixed order.
            files.values_mut().for_each(sort_lines);
        }
        Seen { is_ok: true, rows: rows.filter(|(_, rows)| rows.iter().any(|it| !it.is_empty())).collect(), files }
    }

    fn difference(&self, engine: &Engine) -> Option<String> {
        let scratch = tempfile::tempdir().unwrap();
        let [local, staged] =
            [Place::Here, Place::Spark(String::new())].map(|place| self.run(engine, place, scratch.path()));
        let step = local.rows.iter().find(|(step, rows)| staged.rows.get(*step) != Some(rows));
        let file = local
            .files
            .keys()
            .chain(staged.files.keys())
            .find(|file| local.files.get(*file) != staged.files.get(*file));
        let rows = step.map(|(step, rows)| format!("[{step}]: {rows:?} against {:?}", staged.rows.get(step)));
        (local != staged).then(|| {
            format!(
                "{:?}: {} against {}, {file:?}, {:.900}",
                self.folder.file_name().unwrap(),
                local.is_ok,
                staged.is_ok,
                rows.unwrap_or_default()
            )
        })
    }
}

/// With the kinds that their plans have.
fn cases_with_stages(engine: &Engine) -> Vec<(Case, Vec<&'static str>)> {
    let with_kinds = |case: Case| {
        let plan = case.plan(engine);
        plan.contains("task").then(|| (case, Vec::from_iter(KINDS.into_iter().filter(|kind| plan.contains(kind)))))
    };
    let mut cases: Vec<_> = all_cases().into_iter().filter_map(with_kinds).collect();
    let calculators = cases.iter().filter(|(case, kinds)| kinds == &["by row"] && case.has_step("Calculator"));
    let doubled = calculators.take(5).map(|(case, _)| Case { is_doubled: true, is_unordered: true, ..case.clone() });
    cases.extend(Vec::from_iter(doubled.filter_map(with_kinds)));
    cases
}

fn assert_same<'a>(cases: impl Iterator<Item = &'a Case>, engine: &Engine) {
    let differences: Vec<_> = cases.filter_map(|case| case.difference(engine)).collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
fn staged_runs_give_the_results_of_local_ones() {
    let engine = engine_on(InProcess::default()).with_batch_rows(2.try_into().unwrap());
    let cases = cases_with_stages(&engine);
    assert!(cases.len() > 300, "{}", cases.len());
    assert_same(cases.iter().map(|(case, _)| case), &engine);
}

/// `SPARK_CASES` says how many cases to take of each mixture of kinds.
#[test]
#[ignore = "needs PySpark"]
fn two_executors_give_the_results_of_local_runs() {
    let binary = std::env::var_os("SAMOVAR_BINARY").unwrap().into();
    let engine = engine_on(Driver::new("local-cluster[2,1,1024]", Some(binary)));
    let cases = cases_with_stages(&engine);
    let mut mixtures = BTreeMap::<_, Vec<_>>::new();
    cases.iter().for_each(|(case, kinds)| mixtures.entry(kinds).or_default().push(case));
    assert!(KINDS.iter().all(|kind| mixtures.keys().any(|kinds| kinds.contains(kind))), "{:?}", mixtures.keys());
    let each: usize = std::env::var("SPARK_CASES").map_or(1, |count| count.parse().unwrap());
    let chosen: Vec<_> =
        mixtures.values().flat_map(|all| all.iter().step_by(all.len().div_ceil(each)).copied()).collect();
    println!("{} cases, of {} mixtures", chosen.len(), mixtures.len());
    assert_same(chosen.into_iter(), &engine);
}
