//! Database connections: one trait for drivers, one for dialects, and the set-based reading and writing over them.
//!
//! This crate knows no particular step. Start with [`Database::connect`]. Its calls block, so async code must make
//! them on a thread that may.

mod binding;
mod catalog;
mod classes;
mod clock;
mod copying;
mod database;
mod definition;
mod dialect;
mod driver;
mod keyed;
mod keys;
mod lasting;
mod location;
mod lookup;
mod names;
mod observer;
mod options;
mod preloaded;
mod running;
mod script;
mod sessions;
mod table;
mod tls;
mod url;
pub mod values;
mod writer;

pub use catalog::Object;
pub use classes::Assignments;
pub use copying::{CopiedColumn, CopyPlan, CopySource};
pub use database::Database;
pub use definition::{attribute, unsupported};
pub use dialect::ObjectKind;
pub use driver::{Call, Direction, Matches, Sink};
pub use keyed::{Fate, KeyedTable, Procedure, Target};
pub use keys::{Condition, Key, Keys};
pub use lasting::appends_to;
pub use location::Location;
pub use lookup::Lookup;
pub use names::Names;
pub use observer::Databases;
pub use preloaded::Preloaded;
pub use running::{Affected, read_script};
pub use script::{Syntax, begins_with};
pub use table::{Duplicates, Table};
pub use tls::{Protection, choose_tls_provider};
pub use writer::Writer;
