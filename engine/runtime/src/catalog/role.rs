//! The terms in which other code speaks of types of steps and entries.

use serde::Serialize;
use utoipa::ToSchema;

/// A section of the palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    BulkLoading,
    Conditions,
    DataWarehouse,
    FileManagement,
    FileTransfer,
    Flow,
    General,
    Input,
    Job,
    Joins,
    Lookup,
    Mail,
    Output,
    Scripting,
    Statistics,
    Transform,
    Utility,
    Validation,
    Xml,
}

/// What a type is good for, to code that has to make a step or entry, or to find one in a document. Code that makes
/// one may rely on the tags of the first type that has the role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = StepRole)]
pub enum Role {
    /// Passes its rows on as they are.
    PassThrough,
    /// Gives the rows that are fed to it from outside the transformation.
    Inlet,
    /// Gives the result rows that its transformation was started with.
    ReadResultRows,
    /// Makes its rows the transformation's result rows.
    WriteResultRows,
    /// Adds fields that hold the values of variables.
    ReadVariables,
    /// Changes the types and formats of fields.
    ChangeTypes,
    ReplaceNulls,
    Sort,
    /// Flags the differences between two sorted streams.
    CompareRows,
    LogRows,
    ReadLines,
    ReadSheet,
    ReadWholeFile,
    Query,
    Insert,
    Upsert,
    /// Inserts, updates and deletes rows by the flag of [`Role::CompareRows`].
    ApplyChanges,
    /// The entry at which a job begins.
    Start,
    /// An entry that is true when a table exists.
    CheckTable,
    RunSql,
    RunTransformation,
    RunJob,
    /// An entry that ends its job as true.
    Succeed,
}
