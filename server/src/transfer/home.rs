//! A `.kettle` folder: `kettle.properties` becomes variables, and `shared.xml` shared objects.

use std::io::Read;
use std::path::Path;

use samovar_document::Element;
use samovar_kettle_repository::{SHARED_FILES, file_name};
use samovar_runtime::parse_properties;

use super::bundle::read_up_to;
use super::{Bundle, limits};
use crate::settings::VariableChange;
use crate::subjects::Transfer;
use crate::{Error, RepoPath, Result};

/// The rest is Spoon's own, or says where a repository is.
pub(super) const FILES: [&str; 2] = [PROPERTIES, "shared.xml"];
const PROPERTIES: &str = "kettle.properties";

pub fn is_kettle_home(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real.is_dir() && (real.ends_with(".kettle") || path.ends_with(".kettle")))
}

impl Bundle {
    pub(super) fn add_from_home(&mut self, name: &str, content: impl Read) -> Result<()> {
        if !FILES.contains(&name) {
            return Ok(());
        }
        let content = read_up_to(content, limits::FILE_BYTES, name)?;
        if name == PROPERTIES {
            self.variables = parse_properties(&content).map_err(|error| Error::unreadable(name, error))?;
            // Spoon writes out all of Kettle's own settings, also those that nobody has set.
            self.variables.retain(|(name, value)| !(value.is_empty() && name.starts_with("KETTLE_")));
            return Ok(());
        }
        let root = Element::parse(&content).map_err(|error| Error::unreadable(name, error))?;
        for (tag, extension) in SHARED_FILES {
            for object in root.children(tag) {
                self.add(&file_name(object.text_at("name"), extension), object.to_xml().as_bytes())?;
            }
        }
        Ok(())
    }
}

impl Transfer {
    /// Returns the names of those that were new or changed.
    pub(super) async fn import_variables(
        &self,
        folder: &RepoPath,
        variables: Vec<(String, String)>,
        refused: &mut Vec<Error>,
    ) -> Result<Vec<String>> {
        let stored = self.server.stored_variables().await?;
        let mut changed = Vec::new();
        for (name, value) in variables.into_iter().collect::<std::collections::BTreeMap<_, _>>() {
            let old = stored.iter().find(|old| old.folder == *folder && old.name == name);
            if old.map(|old| self.server.value_of(old)).transpose()?.as_ref() == Some(&value) {
                continue;
            }
            let change = VariableChange { folder: folder.clone(), name: name.clone(), value, secret: None, new: false };
            match self.session.variables().save_variable(change).await {
                Ok(()) => changed.push(name),
                Err(error @ Error::Invalid { .. }) => refused.push(Error::unreadable(PROPERTIES, error)),
                Err(error) => return Err(error),
            }
        }
        Ok(changed)
    }
}
