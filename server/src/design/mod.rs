//! The engine's help for the designer. It works on text that has not been saved, in the web role's workers.

mod inspect;
mod prepare;
mod preview;
mod tables;

pub use samovar_databases::CopyPlan;
use samovar_document::Element;
pub use samovar_runtime::Palette;
use samovar_runtime::values::{Field, Layout, Type};
use samovar_workers::TaskKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use inspect::Inspection;
pub use preview::{Previewed, Sampling};
pub use tables::{CopyQuestion, TableFacts, TableQuestion};

use crate::repository::{Comparison, Stored, parse};
use crate::subjects::Designer;
use crate::{RepoPath, Result, Role, blocking};

pub(crate) fn tasks() -> Vec<TaskKind> {
    [vec![TaskKind::of::<inspect::Survey>(), TaskKind::of::<preview::Sample>()], tables::tasks()].concat()
}

/// A job or transformation as the designer has it.
#[derive(Clone, Deserialize, ToSchema)]
pub struct Unsaved {
    /// Where it is, or will be, in the repository.
    pub path: RepoPath,
    /// Its XML, which may hold placeholders for the saved file's passwords.
    pub content: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Opened {
    #[serde(flatten)]
    pub file: Stored,
    /// The latest version's XML, with placeholders for passwords.
    pub tree: Element,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct FieldShape {
    pub name: String,
    #[serde(rename = "type")]
    #[schema(value_type = String)]
    pub kind: Type,
    /// -1 for none, as is the precision.
    pub length: i32,
    pub precision: i32,
}

impl FieldShape {
    fn all_of(layout: &Layout) -> Vec<Self> {
        let shape =
            |&Field { ref name, kind, length, precision, .. }| Self { name: name.clone(), kind, length, precision };
        layout.iter().map(shape).collect()
    }
}

impl Designer {
    /// Made once, since that reads every declaration and its texts.
    pub fn palette(&self) -> &Palette {
        self.server.palette.get_or_init(|| self.server.engine.catalog().palette())
    }

    pub async fn open_document(&self, path: &RepoPath) -> Result<Opened> {
        self.session.require(Role::Viewer, path)?;
        let file = self.server.runnable(path).await?;
        let key = self.server.key.clone();
        let content = self.server.content_of(path, file.id, file.latest_version, &self.server.db).await?.readable();
        blocking(move || Ok(Opened { tree: parse(&file.path, &key.mask(&file.path, &content))?.root().clone(), file }))
            .await
    }

    /// What saving would change in the latest version.
    pub async fn compare_unsaved(&self, Unsaved { path, content }: Unsaved) -> Result<Comparison> {
        let latest = self.session.repository().content(&path, None).await?;
        blocking(move || Ok(Comparison::of(&latest, content.as_bytes()))).await
    }
}
