//! What a task is told, and what it reports.

use std::{collections::BTreeMap, path::PathBuf};

use samovar_runtime::{
    Level, OrExplain, Result, RunOptions, SortKey, StepProgress, WarningCounts, decode_batch, encode_batch,
    values::Batch,
};
use serde::{Deserialize, Serialize};

use crate::ranges::Route;

/// A task sets this variable to a word that no other try of any task has.
pub(crate) const ATTEMPT: &str = "Internal.Spark.Attempt";
/// And this one to its part of a Table input.
pub(crate) const RANGE: &str = "Internal.Spark.Range";

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Stage(Box<StageOrder>),
    Route(Route),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StageOrder {
    pub stage: usize,
    pub tasks: usize,
    pub xml: String,
    pub file: PathBuf,
    pub repository_folder: Option<String>,
    pub working_folder: PathBuf,
    pub variables: BTreeMap<String, String>,
    pub options: RunOptions,
    pub level: Level,
    pub batch_rows: usize,
    pub sample_rows: usize,
    /// The user's own steps, as against those that stand for other stages.
    pub steps: Vec<String>,
    /// Each step that is fed, with its fields.
    pub inlets: Vec<(String, Option<Packed>)>,
    /// Each step whose rows leave, with the keys to take samples of.
    pub outlets: Vec<(String, Vec<SortKey>)>,
    /// The source of which each task reads a part.
    pub split: Option<String>,
    /// Each task's value for [`RANGE`].
    pub ranges: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Report {
    pub stage: usize,
    pub task: usize,
    pub attempt: String,
    /// The step, if it is a step's, and the message.
    pub error: Option<(Option<String>, String)>,
    pub steps: Vec<StepProgress>,
    pub warnings: WarningCounts,
    /// The level, subject and text of each line.
    pub log: Vec<(Level, String, String)>,
    /// Each step's first written and rejected rows.
    pub samples: BTreeMap<String, [Vec<Packed>; 2]>,
    pub outlets: Vec<Sent>,
    pub files: Vec<PathBuf>,
}

/// What left through one outlet.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sent {
    pub fields: Option<Packed>,
    pub rows: usize,
    pub bytes: usize,
    /// Those of evenly spaced rows.
    pub keys: Vec<Packed>,
}

/// A batch within JSON.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Packed(String);

impl Packed {
    pub fn new(batch: &Batch) -> Result<Self> {
        encode_batch(batch).map(|bytes| Self(hex::encode(bytes)))
    }

    pub fn batch(&self) -> Result<Batch> {
        decode_batch(&hex::decode(&self.0).or_explain(|| "a task's rows are damaged")?)
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).or_explain(|| "cannot write to Spark")
}
