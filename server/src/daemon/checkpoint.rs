//! Where a job can go on, with its variables and results there, in a form that can be stored and sent.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_runtime::values::{Batch, Field, Layout, Type, Value};
use samovar_runtime::{Checkpoint, Counts, FileRole, Outcome, ResultFile, Resumption, Turn};
use serde::{Deserialize, Serialize};

use crate::db::prelude::*;
use crate::entities::checkpoint;
use crate::runs::{Commits, Places};
use crate::secrets::Redactor;
use crate::{Result, Server};

/// Results beyond this are not kept, and the job cannot be resumed there.
const MAX_RESULT_BYTES: usize = 2 << 20;
/// About what one result file takes.
const FILE_BYTES: usize = 128;
const ROLES: [FileRole; 5] =
    [FileRole::General, FileRole::Log, FileRole::ErrorLine, FileRole::Error, FileRole::Warning];

/// One way in which a job can go on.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Point {
    pub entry: String,
    pub places: Vec<String>,
    pub repeats: Commits,
    pub saved: Saved,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Saved {
    entry: String,
    copy: u32,
    variables: BTreeMap<String, String>,
    #[serde(default)]
    left_variables: BTreeMap<String, BTreeMap<String, String>>,
    #[serde(flatten)]
    previous: SavedOutcome,
    #[serde(default)]
    is_parallel: bool,
    #[serde(default)]
    turn: Option<SavedTurn>,
    /// The entries that are to run after this one and all that follows it.
    #[serde(default)]
    then: Vec<Saved>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedTurn {
    number: usize,
    so_far: SavedOutcome,
    job: Vec<Saved>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedOutcome {
    success: bool,
    errors: u64,
    exit_status: i32,
    entry_number: u64,
    lines: Counts,
    files_retrieved: u64,
    files: Vec<SavedFile>,
    rows: Vec<Rows>,
    #[serde(default)]
    has_new_rows: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedFile {
    path: PathBuf,
    role: usize,
    texts: [String; 3],
    time: i64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Rows {
    fields: Vec<SavedField>,
    values: Vec<Vec<Option<String>>>,
}

/// What decides how a field's values are written as text.
#[derive(Clone, Serialize, Deserialize)]
struct SavedField {
    kind: Type,
    size: (i32, i32),
    zero_filled: bool,
    zone: Option<String>,
    texts: [String; 7],
}

impl SavedField {
    fn of(field: &Field) -> Self {
        let Field { name, mask, decimal, grouping, currency, encoding, locale, .. } = field.clone();
        let zone = field.zone.as_ref().and_then(|zone| zone.iana_name()).map(str::to_owned);
        let texts = [name, mask, decimal, grouping, currency, encoding, locale];
        Self { kind: field.kind, size: (field.length, field.precision), zero_filled: field.zero_filled, zone, texts }
    }

    fn restore(self) -> Field {
        let [name, mask, decimal, grouping, currency, encoding, locale] = self.texts;
        let zone = self.zone.and_then(|name| jiff::tz::TimeZone::get(&name).ok());
        let plain = Field::new(name, self.kind).with_size(self.size.0, self.size.1);
        Field { mask, decimal, grouping, currency, encoding, locale, zone, zero_filled: self.zero_filled, ..plain }
    }
}

fn text(value: Value) -> Option<String> {
    Some(match value {
        Value::Null => return None,
        Value::String(text) => text.into(),
        Value::Integer(number) | Value::Date(number) => number.to_string(),
        Value::Number(number) => format!("{number:e}"),
        Value::BigNumber(number) => {
            format!("{}e{}", number.as_bigint_and_exponent().0, -number.fractional_digit_count())
        }
        Value::Boolean(flag) => flag.to_string(),
        Value::Timestamp(nanos) => nanos.to_string(),
        Value::Binary(bytes) => hex::encode(bytes),
    })
}

fn value(kind: Type, text: String) -> Option<Value<'static>> {
    Some(match kind {
        Type::None | Type::String => Value::String(text.into()),
        Type::Integer => Value::Integer(text.parse().ok()?),
        Type::Date => Value::Date(text.parse().ok()?),
        Type::Number => Value::Number(text.parse().ok()?),
        Type::BigNumber => Value::BigNumber(text.parse().ok()?),
        Type::Boolean => Value::Boolean(text.parse().ok()?),
        Type::Timestamp => Value::Timestamp(text.parse().ok()?),
        Type::Binary => Value::Binary(hex::decode(text).ok()?.into()),
    })
}

impl Rows {
    fn of(batch: &Batch) -> Self {
        let values = batch.rows().map(|row| row.values().map(text).collect()).collect();
        Self { fields: batch.layout().iter().map(SavedField::of).collect(), values }
    }

    fn restore(self) -> Batch {
        let layout = Layout::default().with(self.fields.into_iter().map(SavedField::restore));
        let cell =
            |(field, text): (&Field, Option<String>)| text.and_then(|text| value(field.kind, text)).unwrap_or_default();
        Batch::from_rows(&layout, self.values.into_iter().map(|row| layout.iter().zip(row).map(cell)))
    }
}

impl SavedOutcome {
    fn of(outcome: &Outcome) -> Self {
        let file = |(path, file): (&PathBuf, &ResultFile)| SavedFile {
            path: path.clone(),
            role: ROLES.iter().position(|known| *known == file.role).unwrap_or(0),
            texts: [file.parent.clone(), file.origin.clone(), file.comment.clone()],
            time: file.time.as_millisecond(),
        };
        Self {
            success: outcome.success,
            errors: outcome.errors,
            exit_status: outcome.exit_status,
            entry_number: outcome.entry_number,
            lines: outcome.lines,
            files_retrieved: outcome.files_retrieved,
            files: outcome.files.iter().map(file).collect(),
            rows: outcome.rows.iter().map(Rows::of).collect(),
            has_new_rows: outcome.has_new_rows,
        }
    }

    fn restore(self) -> Arc<Outcome> {
        let file = |SavedFile { path, role, texts: [parent, origin, comment], time }| {
            (path, ResultFile { role: ROLES[role], parent, origin, comment, time: crate::Time(time).timestamp() })
        };
        Arc::new(Outcome {
            success: self.success,
            errors: self.errors,
            exit_status: self.exit_status,
            entry_number: self.entry_number,
            lines: self.lines,
            files_retrieved: self.files_retrieved,
            files: self.files.into_iter().map(file).collect(),
            rows: self.rows.into_iter().map(Rows::restore).collect(),
            has_new_rows: self.has_new_rows,
            ..Outcome::default()
        })
    }
}

impl Saved {
    fn of(checkpoint: &Checkpoint) -> Self {
        let turn = |turn: &Turn| SavedTurn {
            number: turn.number,
            so_far: SavedOutcome::of(&turn.so_far),
            job: turn.job.iter().map(Self::of).collect(),
        };
        Self {
            entry: checkpoint.entry.clone(),
            copy: checkpoint.copy,
            variables: (*checkpoint.variables.all()).clone(),
            left_variables: checkpoint.left_variables.clone(),
            previous: SavedOutcome::of(&checkpoint.previous),
            is_parallel: checkpoint.is_parallel,
            turn: checkpoint.turn.as_ref().map(turn),
            then: Vec::new(),
        }
    }

    /// This entry, and those that are to run after it.
    pub fn restore(self) -> Vec<Checkpoint> {
        let turn = |turn: SavedTurn| Turn {
            number: turn.number,
            so_far: turn.so_far.restore(),
            job: turn.job.into_iter().flat_map(Self::restore).collect(),
        };
        let first = Checkpoint {
            entry: self.entry,
            copy: self.copy,
            variables: self.variables.into_iter().collect(),
            left_variables: self.left_variables,
            previous: self.previous.restore(),
            is_parallel: self.is_parallel,
            turn: self.turn.map(turn),
        };
        std::iter::once(first).chain(self.then.into_iter().flat_map(Self::restore)).collect()
    }
}

impl Point {
    /// None when its results are too large to keep.
    pub fn of(resumption: Resumption, redactor: &Redactor) -> Option<Self> {
        let (first, rest) = resumption.checkpoints.split_first()?;
        if result_bytes(&resumption.checkpoints) > MAX_RESULT_BYTES {
            return None;
        }
        Some(Self {
            places: places(&resumption.checkpoints),
            saved: Saved { then: rest.iter().map(Saved::of).collect(), ..Saved::of(first) },
            entry: resumption.entry,
            repeats: Commits::of(resumption.repeats, redactor),
        })
    }
}

pub(super) fn checkpoint_rows(run_id: i64, points: &[Point], server: &Server) -> Result<Vec<checkpoint::ActiveModel>> {
    let mut rows = Vec::new();
    for point in points {
        rows.push(checkpoint::ActiveModel {
            run_id: Set(run_id),
            entry: Set(point.entry.clone()),
            places: Set(Some(Places(point.places.clone()))),
            repeats: Set(Some(point.repeats.clone())),
            content: Set(server.key.seal_json(&point.saved)?),
            ..Default::default()
        });
    }
    Ok(rows)
}

fn result_bytes(checkpoints: &[Checkpoint]) -> usize {
    let of_outcome = |it: &Outcome| it.rows.iter().map(Batch::bytes).sum::<usize>() + it.files.len() * FILE_BYTES;
    let of_turn = |turn: &Turn| of_outcome(&turn.so_far) + result_bytes(&turn.job);
    checkpoints.iter().map(|it| of_outcome(&it.previous) + it.turn.as_ref().map_or(0, of_turn)).sum()
}

/// Such as `Each file #3 › Load`, for the third row of a loop.
fn places(checkpoints: &[Checkpoint]) -> Vec<String> {
    let mut all = Vec::new();
    for Checkpoint { entry, turn, .. } in checkpoints {
        let own = match turn {
            Some(turn) if turn.number > 0 => format!("{entry} #{}", turn.number + 1),
            _ => entry.clone(),
        };
        match turn.as_ref().filter(|turn| !turn.job.is_empty()) {
            Some(turn) => all.extend(places(&turn.job).iter().map(|inner| format!("{own} › {inner}"))),
            None => all.push(own),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_every_type_come_back_as_they_were() {
        let row = [
            Value::String("茶".into()),
            Value::Integer(i64::MIN),
            Value::Number(0.1 + 0.2),
            Value::BigNumber("1.500".parse().unwrap()),
            Value::Boolean(true),
            Value::Date(-5),
            Value::Timestamp(1_000_000_007),
            Value::Binary(vec![0, 255].into()),
        ];
        let layout = Layout::default().with(row.iter().map(|value| Field::new("f", value.kind()).with_mask("#")));
        let batch = Batch::from_rows(&layout, [row.to_vec(), vec![Value::Null; 8]]);
        let restored = Rows::of(&batch).restore();
        assert_eq!(restored, batch);
        assert_eq!(text(restored.row(0).get(3)).unwrap(), "1500e-3");
    }
}
