//! What a step needs of its rows, and so how its work may be shared out.
//!
//! Where sharing needs other options than the user's, the step hands over a function that sets them in its XML.

use samovar_document::Element;
use samovar_values::Layout;

/// What is known of a step's main input before a run.
#[derive(Clone, Copy, Default)]
pub struct MainInput<'a> {
    /// No hop leads to the step.
    pub is_absent: bool,
    pub layout: Option<&'a Layout>,
}

/// How a step's work may be shared among tasks. Its [`crate::Effect`]s may still forbid that.
#[derive(Clone, Debug)]
pub enum Distribution {
    /// A [`crate::MapStep`] is then [`Distribution::RowWise`]. Any other step may not be run twice or in parts.
    Unstated,
    /// What it does with a row depends on no other.
    RowWise,
    /// Row-wise, once it has all the rows of its named streams.
    Lookup,
    /// A source of which each task reads a part.
    Split(SplitUnit),
    Sort(Vec<SortKey>),
    /// It needs all the rows that agree in these fields, in any order.
    ByKey(Vec<String>),
    /// It keeps the first of the rows that agree in these fields, so only its output's order needs all rows.
    FirstByKey(Vec<String>),
    /// It compares neighbouring rows by these keys.
    AfterSort(Vec<GroupKey>),
    /// It merges two sorted streams.
    Join([JoinSide; 2]),
    /// It combines each row of the step `main`, or else of its first hop, with all the rows of its other hops.
    Product {
        main: String,
        set_main: fn(&mut Element, &str),
    },
    /// It needs all its rows in order, and may be run again.
    Whole,
    /// Like [`Distribution::Whole`], with the reason.
    WholeBecause(&'static str),
    /// It must run once, in the process that leads the run, for this reason.
    Leader(&'static str),
    /// It watches other steps, so all must run in one process.
    WatchesSteps,
    /// It chooses its hops, or reaches other documents, in ways that only a run shows.
    Inseparable,
    /// It writes a file that cannot be put together from parts.
    WholeFile,
    /// It writes lines, so parts of its file may be laid end to end.
    TextFile(TextSink),
    /// It only inserts, so its rows may go through a staging table.
    Table(TableSink),
}

impl Distribution {
    /// For a step that reads or changes the run's own results, variables or state.
    pub const PART_OF_THE_RUN: Self = Self::Leader("it works on the run itself");

    /// For a source whose rows depend on those before them.
    pub const COUNTS_ROWS: Self = Self::WholeBecause("it numbers, limits or repeats its rows");

    /// For a step that reads whole files, from its list or as its rows name them.
    pub fn of_file_reader(counts_rows: bool, input: MainInput) -> Self {
        match (input.is_absent, counts_rows) {
            (true, false) => Self::Split(SplitUnit::File),
            (true, true) => Self::COUNTS_ROWS,
            (false, false) => Self::RowWise,
            (false, true) => Self::Whole,
        }
    }

    /// For a step that takes neighbouring rows with equal keys as a group. Without keys all rows are one group.
    pub fn of_sorted_groups(keys: &[String]) -> Self {
        if keys.is_empty() {
            return Self::Whole;
        }
        Self::AfterSort(keys.iter().map(|name| GroupKey { name: name.clone(), ignore_case: false }).collect())
    }
}

/// The unit by which a source is split.
#[derive(Clone, Debug)]
pub enum SplitUnit {
    Row,
    RowGroup,
    File,
    /// `share` makes each copy of the step read its own range.
    ByteRange {
        share: fn(&mut Element),
    },
    /// It needs a key, which the user names.
    KeyRange(QuerySource),
}

/// A query that can be narrowed to a range of a key.
#[derive(Clone, Debug)]
pub struct QuerySource {
    pub connection: String,
    pub sql: String,
    pub replaces_variables: bool,
    /// The most rows. It may hold variables.
    pub limit: String,
    /// Gives the step another query, whose variables are replaced.
    pub set_sql: fn(&mut Element, &str),
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct SortKey {
    pub name: String,
    pub descending: bool,
    pub ignore_case: bool,
    /// The strength of the locale's collator, if that orders the texts.
    pub collator: Option<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupKey {
    pub name: String,
    pub ignore_case: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JoinSide {
    pub step: String,
    pub keys: Vec<String>,
}

/// A text file with nothing in it but a header and lines. Its texts may hold variables.
#[derive(Clone, Debug)]
pub struct TextSink {
    /// The file's name, without its extension.
    pub name: String,
    pub encoding: String,
    /// The lines after which a new file is started.
    pub split_every: String,
    /// A text to end the file with.
    pub ending: String,
    pub has_header: bool,
    pub creates_folder: bool,
    pub adds_to_result: bool,
    /// Makes the step write under another name, in a folder that it creates, and not add that file to the result.
    pub redirect: fn(&mut Element, &str),
}

/// A table whose rows' fate does not depend on the table itself. Its names may hold variables.
#[derive(Clone, Debug)]
pub struct TableSink {
    pub connection: String,
    pub schema: String,
    pub table: String,
    pub columns: Vec<String>,
    pub truncates: bool,
    /// Makes the step add its rows to another table, with one more field that goes to the column of its name.
    pub redirect: fn(step: &mut Element, table: &str, field: &str),
}

/// What becomes of a step that is started afresh for each batch of a Single threader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InBatches {
    /// It would lose what it keeps between batches.
    KeepsState,
    /// It does the same as in one long run.
    Restarts,
    /// In Kettle it gives its results at the end of each batch, so it has to start afresh.
    EndsWithBatch,
}
