//! The JSON that `samovar run --capture` writes, for comparing a run with Kettle's.

use std::path::Path;

use samovar_engine::{
    Counts, OrExplain, Result, Run, State,
    values::{Batch, NANOS_PER_MILLI, Value, utc_text},
};
use serde_json::{Map, Value as Json, json};

/// How many rows of each step are kept.
pub const ROWS: usize = 300;

/// `run` is `None` when the file could not be loaded.
pub fn write(run: Option<&Run>, file: &Path) -> Result<()> {
    let capture = run.map_or_else(|| json!({"steps": {}, "failed": [], "entries": []}), describe);
    std::fs::write(file, capture.to_string()).or_explain(|| format!("cannot write {}", file.display()))
}

fn describe(run: &Run) -> Json {
    let progress = run.progress();
    let mut samples = run.samples();
    let mut steps = Map::new();
    let mut failed = Vec::new();
    for copies in progress.steps.chunk_by(|one, other| one.name == other.name) {
        let name = &copies[0].name;
        let mut counts = Counts::default();
        copies.iter().for_each(|copy| counts += copy.counts);
        let sample = samples.remove(name).unwrap_or_default();
        let mut step = stream(counts.written, &sample.written);
        step["rejected"] = stream(counts.rejected, &sample.rejected);
        steps.insert(name.clone(), step);
        failed.extend(copies.iter().any(|copy| copy.state == State::Failed).then_some(name));
    }
    let entries: Vec<Json> = progress.entries.iter().map(|entry| json!([entry.name, entry.result])).collect();
    json!({"steps": steps, "failed": failed, "entries": entries})
}

fn stream(count: u64, batches: &[Batch]) -> Json {
    let fields = batches.iter().take(1).flat_map(|batch| batch.layout().iter());
    let fields: Vec<Json> = fields.map(|field| json!([field.name, field.kind.name()])).collect();
    let rows: Vec<Json> = batches.iter().flat_map(Batch::rows).map(|row| row.values().map(value).collect()).collect();
    json!({"count": count, "fields": fields, "rows": rows})
}

pub fn value(value: Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::String(text) => text.into(),
        Value::Integer(number) => number.into(),
        Value::Number(number) if number.is_finite() => number.into(),
        Value::Number(number) => number.to_string().replace("inf", "Infinity").into(),
        Value::BigNumber(number) => number.to_plain_string().into(),
        Value::Boolean(flag) => flag.into(),
        Value::Date(millis) => utc_text(i128::from(millis) * NANOS_PER_MILLI).into(),
        Value::Timestamp(nanos) => utc_text(nanos).into(),
        Value::Binary(bytes) => hex::encode(bytes).into(),
    }
}
