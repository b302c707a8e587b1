//! Lineage against the recorded runs of the conformance cases: their steps' fields, their files and their tables.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;
use samovar_engine::{
    Role,
    document::{Document, Element},
};
use samovar_lineage::{ALL, Footprint, key};
use serde_json::Value;

type Names = BTreeSet<String>;

struct Case {
    folder: PathBuf,
    document: Document,
    recorded: Value,
}

/// The transformations that ended well.
fn cases() -> Vec<Case> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/conformance/cases");
    let inside = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let case = |folder: PathBuf| {
        let document = Document::parse(&fs::read(folder.join("main.ktr")).ok()?).ok()?;
        let recorded: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).ok()?).unwrap();
        (recorded["exit"] == 0 && !folder.join("main.kjb").exists()).then_some(Case { folder, document, recorded })
    };
    inside(top).flat_map(inside).filter_map(case).collect()
}

/// The columns that are written, by their places.
fn written(footprint: &Footprint) -> BTreeMap<&str, Names> {
    let mut places = BTreeMap::<&str, Names>::new();
    for column in footprint.columns.iter().filter(|column| column.writes) {
        places.entry(&column.place).or_default().insert(column.column.clone());
    }
    places
}

#[derive(Default)]
struct Tally {
    /// The comparisons in which lineage named every column.
    exact: usize,
    faults: Vec<String>,
}

impl Tally {
    /// Lineage must name all of `required`, unless it says that it cannot, and nothing outside `allowed`.
    fn compare(&mut self, case: &Case, what: &str, named: &Names, required: &Names, allowed: &Names) {
        let is_vague = |name: &&String| *name == ALL || name.contains("${");
        let is_exact = !named.iter().any(|name| is_vague(&name));
        let invented: Vec<_> = named.difference(allowed).filter(|name| !is_vague(name)).collect();
        let missed: Vec<_> = required.difference(named).filter(|_| is_exact).collect();
        self.exact += usize::from(is_exact);
        if !invented.is_empty() || !missed.is_empty() {
            let name = case.folder.file_name().unwrap().display();
            self.faults.push(format!("{name} [{what}]: invented {invented:?}, missed {missed:?}"));
        }
    }

    fn finish(self, least: usize) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
        assert!(self.exact >= least, "only {} could be compared", self.exact);
    }
}

/// A table output is put after each step, and must be said to write the fields that the step was seen to give.
#[test]
fn each_step_gives_the_fields_that_it_was_recorded_with() {
    let engine = samovar_engine::engine();
    let mut tally = Tally::default();
    for case in cases() {
        let mut root = case.document.root().clone();
        let mut probes = Vec::new();
        for (step, rows) in
            case.recorded["steps"].as_object().into_iter().flatten().filter(|(_, rows)| rows["count"] != 0)
        {
            let Some(fields) = rows["fields"].as_array() else { continue };
            let table = format!("probe{}", probes.len());
            let mut probe = engine.catalog().new_step(Role::Insert, &table).unwrap();
            probe.push(Element::new("table", &table));
            root.push(probe);
            let hop = [Element::new("from", step), Element::new("to", &table), Element::flag("enabled", true)];
            root.child_or_new("order").push(Element::holding("hop", hop));
            probes.push((step, table, fields.iter().map(|field| key(field[0].as_str().unwrap())).collect::<Names>()));
        }
        let footprint = Footprint::of(&engine, &Document::from_root(root).unwrap());
        let mut written = written(&footprint);
        for (step, table, fields) in probes {
            tally.compare(&case, step, &written.remove(table.as_str()).unwrap_or_default(), &fields, &fields);
        }
    }
    tally.finish(1500);
}

#[test]
fn the_header_of_a_written_file_has_the_named_columns() {
    let engine = samovar_engine::engine();
    let mut tally = Tally::default();
    for case in cases() {
        let footprint = Footprint::of(&engine, &case.document);
        let written = written(&footprint);
        let steps = case.document.transformation().steps;
        let writers = steps.iter().filter(|step| step.kind == "TextFileOutput" && step.element.flag_at("header"));
        for step in writers.filter(|step| !step.element.flag_at("file/append")) {
            let Some(access) = footprint.accesses.iter().find(|access| access.step == step.name) else { continue };
            let files = case.recorded["files"].as_object().into_iter().flatten();
            let mut own = files.filter(|(path, _)| key(path.rsplit('/').next().unwrap()) == access.place);
            let Some(header) = own.next().and_then(|(_, file)| file["text"].as_str()?.split(['\r', '\n']).next())
            else {
                continue;
            };
            let separator = step.element.text_at("separator");
            if separator.is_empty()
                || separator.contains('$')
                || header.is_empty()
                || step.element.text_at("format") == "None"
            {
                continue;
            }
            let enclosure = step.element.text_at("enclosure");
            let bare =
                |name: &str| key(name.trim_start_matches('\u{feff}').trim_matches(|letter| enclosure.contains(letter)));
            let columns: Names = header.split(separator).map(bare).collect();
            tally.compare(&case, &access.place, &written[access.place.as_str()], &columns, &columns);
        }
    }
    tally.finish(30);
}

/// The columns of a table in a case's setup, each with whether the database fills it by itself. `None` for a table that
/// the setup does not create.
fn definition(setup: &str, table: &str) -> Option<Vec<(String, bool)>> {
    let create =
        Regex::new(&format!(r#"(?s)create table (\S+\.)?["`]?{}["`]? ?\((.*?)\)[^,()]*;"#, regex::escape(table)))
            .unwrap();
    let brackets = Regex::new(r"\([^()]*\)").unwrap();
    let list = brackets.replace_all(create.captures(setup)?.get(2)?.as_str(), "").into_owned();
    let column = |line: &str| {
        let name =
            if line.starts_with(['"', '`']) { line[1..].split(['"', '`']).next()? } else { line.split(' ').next()? };
        let is_constraint = ["primary ", "unique", "constraint ", "foreign ", "check", "key "]
            .iter()
            .any(|word| line.starts_with(word));
        let fills_itself = ["default", "serial", "auto_increment", "generated"].iter().any(|word| line.contains(word));
        (!is_constraint).then(|| (name.to_owned(), fills_itself))
    };
    Some(list.split(',').map(str::trim).filter_map(column).collect())
}

/// A column of a table that began empty was written if it ended with a value.
#[test]
fn the_columns_that_a_run_filled_in_a_table_are_named() {
    let engine = samovar_engine::engine();
    let mut tally = Tally::default();
    for case in cases() {
        let footprint = Footprint::of(&engine, &case.document);
        let written = written(&footprint);
        for (name, table) in case.recorded["tables"].as_object().into_iter().flatten() {
            let (database, name) = name.split_once(':').unwrap();
            let name = key(name.rsplit('.').next().unwrap());
            let setup = fs::read_to_string(case.folder.join(format!("setup.{database}.sql"))).unwrap().to_lowercase();
            let Some(columns) = definition(&setup, &name) else { continue };
            let Some(named) = written.get(name.as_str()) else { continue };
            let had_rows =
                Regex::new(&format!(r#"insert into \S*{}\b"#, regex::escape(&name))).unwrap().is_match(&setup);
            let rows: Vec<Vec<&str>> = table["rows"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|row| row.as_str().unwrap().split('\t').collect())
                .collect();
            let mut filled = Names::new();
            for (position, (column, fills_itself)) in columns.iter().enumerate() {
                let has_value = rows.iter().any(|row| row.len() == columns.len() && row[position] != "NULL");
                if has_value && !had_rows && !fills_itself {
                    filled.insert(column.clone());
                }
            }
            tally.compare(&case, &name, named, &filled, &columns.into_iter().map(|(column, _)| column).collect());
        }
    }
    tally.finish(80);
}
