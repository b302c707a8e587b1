//! The tables, files and columns that one document reads and writes, and which columns feed which.
//!
//! It is read from what the steps declare and from their SQL. No database is asked, and no file is opened.

mod fields;
mod findings;
mod place;
mod replay;
mod sql;
mod walk;

use samovar_runtime::{Engine, document::Document};

/// Stands for all the columns of a table or file, whatever their names are.
pub const ALL: &str = "*";

/// The longest name that is kept, in characters.
const MAX_NAME: usize = 300;

/// A name of a table, file, schema or column as a footprint has it: trimmed, and in lower case.
pub fn key(name: &str) -> String {
    name.trim().to_lowercase().chars().take(MAX_NAME).collect()
}

/// What one document touches. Each list is sorted, and has nothing twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub accesses: Vec<Access>,
    pub flows: Vec<Flow>,
    pub columns: Vec<ColumnUse>,
}

impl Footprint {
    /// What the document calls is not followed: each document has a footprint of its own.
    pub fn of(engine: &Engine, document: &Document) -> Self {
        walk::footprint(engine.catalog(), document)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PlaceKind {
    Table,
    File,
    Connection,
}

/// A step or entry reads or writes a table or a file, or uses a connection.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub kind: PlaceKind,
    /// The name in lower case, without its schema or folder.
    pub place: String,
    /// In lower case; empty where none is written.
    pub schema: String,
    /// The connection's name; empty for a file.
    pub connection: String,
    pub writes: bool,
    pub step: String,
}

/// A column of a table or a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column {
    /// The table's or file's name in lower case, without its schema or folder.
    pub place: String,
    /// In lower case; empty where none is written.
    pub schema: String,
    /// The connection's name; empty for a file.
    pub connection: String,
    /// In lower case, or [`ALL`].
    pub column: String,
}

/// The values of one column feed another. From [`ALL`] to [`ALL`], each column feeds the one of its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flow {
    pub from: Column,
    pub to: Column,
    /// The steps that query, change, rename or write the values, in order.
    pub steps: Vec<String>,
}

/// A step or entry writes a column, or depends on it, be it only in a condition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ColumnUse {
    /// The table's or file's name in lower case, without its schema or folder.
    pub place: String,
    /// In lower case; empty where none is written.
    pub schema: String,
    /// The connection's name; empty for a file.
    pub connection: String,
    /// In lower case, or [`ALL`].
    pub column: String,
    pub writes: bool,
    pub step: String,
}
