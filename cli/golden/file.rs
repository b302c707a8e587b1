//! A golden file: how to run a transformation, and the rows that its steps then give.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use samovar_engine::{Engine, Error, OrExplain, Request, Result, Source, document::Kind, values::Batch};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{capture, compare::last_steps};

pub const SUFFIX: &str = ".golden.json";
/// Of each step. Those beyond are only counted.
const KEPT_ROWS: usize = 10_000;
const SHOWN_DIFFERENCES: usize = 10;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Golden {
    /// From the golden file's folder.
    pub transformation: String,
    pub parameters: BTreeMap<String, String>,
    pub ignore: BTreeSet<String>,
    pub any_order: bool,
    pub steps: BTreeMap<String, Rows>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rows {
    count: u64,
    /// Each with its type.
    fields: Vec<(String, String)>,
    rows: Vec<Vec<Value>>,
}

impl Golden {
    pub fn read(file: &Path) -> Result<Self> {
        if !file.is_file() {
            return Err(Error::new("there is no golden file; make one with samovar test FILE.ktr --record"));
        }
        serde_json::from_slice(&std::fs::read(file).map_err(Error::new)?).or_explain(|| "it is no golden file")
    }

    /// A row to a line, so that a change shows well in version control.
    pub fn text(&self) -> String {
        let step = |(name, Rows { count, fields, rows }): (&String, &Rows)| {
            let rows: Vec<_> = rows.iter().map(|row| format!("\n      {}", json!(row))).collect();
            format!(
                "\n    {}: {{\"count\": {count}, \"fields\": {}, \"rows\": [{}\n    ]}}",
                json!(name),
                json!(fields),
                rows.join(",")
            )
        };
        let Self { transformation, parameters, ignore, any_order, steps } = self;
        let settings = [
            ("transformation", json!(transformation)),
            ("parameters", json!(parameters)),
            ("ignore", json!(ignore)),
            ("any_order", json!(any_order)),
        ];
        let settings = settings.map(|(name, value)| format!("  \"{name}\": {value},\n")).concat();
        format!("{{\n{settings}  \"steps\": {{{}\n  }}\n}}\n", steps.iter().map(step).collect::<Vec<_>>().join(","))
    }

    /// As a preview runs it: a step that writes only passes its rows on. `file` is where this golden file is.
    pub fn run_again(&self, file: &Path, engine: &Engine) -> Result<BTreeMap<String, Rows>> {
        let mut request = Request::new(Source::read(&file.with_file_name(&self.transformation))?);
        let document = request.source.document.clone();
        if document.kind() == Kind::Job {
            return Err(Error::unsupported("golden files of jobs; record their transformations"));
        }
        if let Some(name) = self.parameters.keys().find(|name| document.parameters().iter().all(|it| it.name != *name))
        {
            return Err(Error::new(format_args!("the transformation declares no parameter [{name}]")));
        }
        request.parameters = self.parameters.clone();
        request.variables = engine.home().variables()?;
        request.working_folder = request.source.folder().into();
        request.options.is_preview = true;
        request.sample_rows = KEPT_ROWS;
        let run = engine.start(request);
        if !run.wait().is_ok() {
            return Err(run.wait().error.clone().unwrap_or_else(|| Error::new("the transformation failed")));
        }
        let progress = run.progress();
        let mut samples = run.samples();
        let names = if self.steps.is_empty() { last_steps(&document) } else { self.steps.keys().cloned().collect() };
        let rows = |name: String| {
            let copies = progress.steps.iter().filter(|step| step.name == name).map(|step| step.counts.written);
            let count = copies.reduce(|sum, more| sum + more);
            let count = count.ok_or_else(|| Error::new(format_args!("no step [{name}] has run")))?;
            let rows = self
                .rows(count, &samples.remove(&name).unwrap_or_default().written)
                .or_explain(|| format!("[{name}]"))?;
            Ok((name, rows))
        };
        names.into_iter().map(rows).collect()
    }

    fn rows(&self, count: u64, batches: &[Batch]) -> Result<Rows> {
        if self.any_order && count > KEPT_ROWS as u64 {
            return Err(Error::new(format_args!("over {KEPT_ROWS} rows cannot be compared in any order; sort them")));
        }
        let counts = |name: &String| !self.ignore.contains(name);
        let fields = batches.iter().take(1).flat_map(|batch| batch.layout().iter()).filter(|field| counts(&field.name));
        let mut rows = Vec::new();
        for batch in batches {
            let cells = |row: samovar_engine::values::Row| {
                let cells = batch.layout().iter().zip(row.values()).filter(|(field, _)| counts(&field.name));
                cells.map(|(_, value)| capture::value(value)).collect::<Vec<_>>()
            };
            rows.extend(batch.rows().map(cells));
        }
        if self.any_order {
            rows.sort_by_cached_key(|row| json!(row).to_string());
        }
        Ok(Rows { count, fields: fields.map(|field| (field.name.clone(), field.kind.name().into())).collect(), rows })
    }

    pub fn differences(&self, now: &BTreeMap<String, Rows>) -> Vec<String> {
        let of_step = |(name, golden): (&String, &Rows)| {
            let lines = golden.differences(&now[name]);
            lines.into_iter().map(|line| format!("[{name}] {line}")).collect::<Vec<_>>()
        };
        self.steps.iter().flat_map(of_step).collect()
    }
}

impl Rows {
    fn differences(&self, now: &Self) -> Vec<String> {
        let mut lines =
            Vec::from_iter((self.count != now.count).then(|| format!("gives {} rows, not {}", now.count, self.count)));
        if self.fields != now.fields && self.count.min(now.count) > 0 {
            let list = |rows: &Self| {
                rows.fields.iter().map(|(name, kind)| format!("{name} {kind}")).collect::<Vec<_>>().join(", ")
            };
            lines.push(format!("has the fields ({}), not ({})", list(now), list(self)));
            return lines;
        }
        // Reading a number from JSON may be off in its last digit, so both are read.
        let as_read = |value: &Value| serde_json::from_str::<Value>(&value.to_string()).unwrap_or_default();
        let rows = self.rows.iter().zip(&now.rows).zip(1..);
        let cells = rows.flat_map(|((golden, now), number)| {
            golden.iter().zip(now).zip(&self.fields).map(move |cell| (number, cell))
        });
        let mut differing = cells.filter(|(_, ((golden, now), _))| golden != now && **golden != as_read(now));
        let shown = differing.by_ref().take(SHOWN_DIFFERENCES);
        lines.extend(
            shown.map(|(number, ((golden, now), (field, _)))| format!("row {number}: {field} is {now}, not {golden}")),
        );
        lines.extend(
            Some(differing.count()).filter(|more| *more > 0).map(|more| format!("and {more} more values differ")),
        );
        lines
    }
}
