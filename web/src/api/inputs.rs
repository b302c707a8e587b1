//! The inputs that several subjects, or the pages too, read.

use samovar_server::RepoPath;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, ToSchema)]
pub(crate) struct Credentials {
    pub name: String,
    pub password: String,
}

#[derive(Deserialize, IntoParams, ToSchema)]
pub(crate) struct Name {
    pub name: String,
}

#[derive(Deserialize, IntoParams, ToSchema)]
pub(crate) struct Named {
    pub path: RepoPath,
}

#[derive(Deserialize, IntoParams, ToSchema)]
pub(crate) struct Folder {
    #[serde(default = "RepoPath::root")]
    pub path: RepoPath,
}

#[derive(Deserialize, IntoParams)]
pub(crate) struct AnyPath {
    pub path: Option<RepoPath>,
}

#[derive(Deserialize, IntoParams)]
pub(crate) struct Text {
    #[serde(default)]
    pub q: String,
}

#[derive(Deserialize, IntoParams)]
pub(crate) struct LogPlace {
    /// The `next` of an earlier call.
    #[serde(default)]
    pub from: i64,
}

#[derive(Deserialize, IntoParams)]
pub(crate) struct Download {
    #[serde(default = "RepoPath::root")]
    pub path: RepoPath,
    /// The latest, if not given.
    pub version: Option<i64>,
    /// With the passwords, not their placeholders. It takes an administrator.
    #[serde(default)]
    pub secrets: bool,
}

#[derive(Deserialize, ToSchema)]
pub(crate) struct CalendarDraft {
    /// ICS, CSV, or the text of the State Council's notice.
    pub text: String,
}
