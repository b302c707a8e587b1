//! What steps and job entries run in: hops, variables, logs, stopping, spilling and the job walker.
//!
//! This crate knows no particular step, database or server. Callers start with [`Engine`]; a step starts with
//! [`MapStep`], [`TaskStep`] or [`ExternalStep`], and a job entry with [`Entry`].

mod arrow;
mod catalog;
mod check;
mod control;
mod documents;
mod engine;
mod error;
mod execution;
pub mod files;
mod home;
mod job;
mod log;
mod memory;
pub mod network;
mod observer;
mod outcome;
mod period;
mod pinned;
mod place;
pub mod preflight;
mod progress;
mod row_meta;
mod run_options;
mod scope;
mod sessions;
mod settings;
mod sniff;
mod socket;
mod spill;
mod stop;
mod trail;
mod transformation;
mod variables;
mod warnings;
mod watcher;

pub use catalog::*;
pub use check::{Check, Finding, Found, Links, Unread, Unsupported};
pub use documents::{Documents, Files, Reference, Source, Specification};
pub use engine::{Engine, Request, Run};
pub use error::{Error, OrExplain, Result};
pub use execution::Execution;
pub use home::{KettleHome, RunConfiguration, decrypt_password, encrypt_password, parse_properties};
pub use job::{Entry, EntryContext, StartTimer, Timer};
pub use log::{Level, Log, LogLine, LogSink};
pub use memory::{Lender, MachineMemory, Memory, MemoryGauge, Reservation};
pub use observer::Observer;
pub use outcome::{FileRole, Outcome, ResultFile};
pub use period::{LoggedRun, Period};
pub use pinned::Pinned;
pub use place::{ClusterStage, Dispatcher, OnCluster, OnSlave, Part, Place};
pub use progress::{Counter, Counters, Counts, EntryProgress, Progress, SessionWait, State, StepProgress};
pub use row_meta::{read_row_meta, write_row_meta};
pub use run_options::RunOptions;
pub use samovar_document as document;
pub use samovar_values as values;
pub use scope::Scope;
pub use sessions::{Quota, Sessions};
pub use settings::{Settings, WEBHDFS_URL};
pub use sniff::Side;
pub use socket::{CLUSTER_RUN_ID, RowSocket, RowWriter, decode_batch, encode_batch};
pub use spill::{BatchFile, BatchQueue, SpillReader, SpillWriter};
pub use stop::{Entered, Stop, StopGuard};
pub use trail::{Checkpoint, Commit, Commits, Destination, InDoubt, Resumption, Store, Trail, Turn, WriteMode};
pub use transformation::{
    Context, Emit, ExternalStep, Feed, Input, Io, Map, MapStep, Outlet, Output, Rejection, Sample, StepFields, Stream,
    Tap, Target, Task, TaskStep, is_in_pool,
};
pub use variables::{Variables, has_variable};
pub use warnings::{WarningCounts, Warnings, accepted_departures};
pub use watcher::Watcher;

/// What nearly every step and entry uses.
pub mod prelude {
    pub use samovar_values::{
        Batch, BatchBuilder, Column, ColumnBuilder, Comparator, Conventions, Converter, Field, Formatter, Layout,
        Parser, Row, Trim, Type, Value, departures,
    };
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use crate::{
        About, Category, Context, Control, Dataflow, Dataset, Declared, Distribution, Effect, Emit, Entry,
        EntryContext, Error, ExternalStep, Fill, Finding, Form, Group, HopRole, Icon, InBatches, Io, KeyUse, MainInput,
        Map, MapStep, OnByDefault, OrExplain, Outcome, Page, Rejection, Result, Store, Stream, Task, TaskStep,
        WriteMode,
    };
}
