//! How and where one run is done.

use crate::db::prelude::*;
use std::fmt;

use samovar_runtime::Level;
use serde::{Deserialize, Serialize};
use utoipa::PartialSchema;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct RunOptions {
    /// The job's own, if not given.
    pub target: Option<Target>,
    /// One of Kettle's log levels, such as `Basic` or `Debug`.
    #[schema(value_type = String)]
    pub level: Level,
    /// Positional arguments, as on Kitchen's command line.
    pub arguments: Vec<String>,
    /// Fails a step where streams with different fields meet.
    pub safe_mode: bool,
    /// Runs the latest saved versions and publishes nothing. It is not retried, raises no alert and fires no schedule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Trial {
    pub breakpoints: Vec<Breakpoint>,
    /// The version of the document itself; the latest when the trial is asked for, if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i64>,
}

/// Pauses the run at each row of a step that meets a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Breakpoint {
    pub step: String,
    /// A `<condition>`, as Filter rows has it.
    pub condition: String,
}

/// `daemon`, `auto`, `cluster`, `spark`, `slave:NAME` or `group:NAME`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType)]
#[serde(try_from = "String", into = "String")]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub enum Target {
    #[default]
    Daemon,
    /// The daemon when Samovar supports all of the job, and otherwise the least loaded Kettle.
    Auto,
    /// A transformation, on the cluster that its steps name.
    Cluster,
    /// On the Spark that the daemon's machine is configured for.
    Spark,
    Slave(String),
    /// The least loaded of the slaves in a group.
    Group(String),
}

impl PartialSchema for Target {
    fn schema() -> RefOr<Schema> {
        let description = "`daemon`, `auto`, `cluster`, `spark`, `slave:NAME` or `group:NAME`.";
        ObjectBuilder::new().schema_type(Type::String).description(Some(description)).into()
    }
}

impl ToSchema for Target {}

impl TryFrom<String> for Target {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.split_once(':').map_or((text.trim(), ""), |(kind, name)| (kind.trim(), name.trim())) {
            ("daemon", "") => Ok(Self::Daemon),
            ("auto", "") => Ok(Self::Auto),
            ("cluster", "") => Ok(Self::Cluster),
            ("spark", "") => Ok(Self::Spark),
            ("slave", name) if (1..=500).contains(&name.len()) => Ok(Self::Slave(name.into())),
            ("group", name) if (1..=500).contains(&name.len()) => Ok(Self::Group(name.into())),
            _ => Err("a target is daemon, auto, cluster, spark, slave:NAME or group:NAME"),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Daemon => out.write_str("daemon"),
            Self::Auto => out.write_str("auto"),
            Self::Cluster => out.write_str("cluster"),
            Self::Spark => out.write_str("spark"),
            Self::Slave(name) => write!(out, "slave:{name}"),
            Self::Group(name) => write!(out, "group:{name}"),
        }
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}
