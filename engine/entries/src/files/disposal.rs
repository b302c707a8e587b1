//! What becomes of a file once it has been packed or unpacked.

use std::path::{Path, PathBuf};

use samovar_operators::folders;
use samovar_runtime::prelude::*;

use crate::shared;

/// What the options say becomes of the files.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Afterwards {
    #[serde(rename = "1")]
    Delete,
    #[serde(rename = "2")]
    Move,
    #[default]
    #[serde(rename = "0", other)]
    Keep,
}

impl Afterwards {
    pub fn effects(self, source: &str, move_folder: &str) -> Vec<Effect> {
        if self == Self::Keep { Vec::new() } else { Effect::folders([source, move_folder]) }
    }
}

pub enum Disposal {
    Keep,
    Delete,
    MoveTo(PathBuf),
}

impl Disposal {
    /// `folder` is where files are moved to.
    pub fn new(cx: &EntryContext, choice: Afterwards, folder: &str, makes_folder: bool) -> Result<Self> {
        Ok(match choice {
            Afterwards::Delete => Self::Delete,
            Afterwards::Move => {
                let folder = shared::path(cx, folder)?;
                folders::require_folder(&folder, makes_folder)?;
                Self::MoveTo(folder)
            }
            Afterwards::Keep => Self::Keep,
        })
    }

    pub fn apply(&self, file: &Path) -> Result<()> {
        match self {
            Self::Keep => Ok(()),
            Self::Delete => folders::delete_file(file),
            Self::MoveTo(folder) => folders::move_file(file, &shared::namesake(folder, file)),
        }
    }
}
