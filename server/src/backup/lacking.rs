//! Names the secrets that this process's key cannot read, as after a restore without the original key.

use crate::db::prelude::*;
use crate::entities::{channel, document, followed, schedule};
use crate::repository::{Content, SharedKind, Stored, missing_places};
use crate::schedules::Schedule;
use crate::subjects::Backups;
use crate::transfer::DOCUMENTS_PER_READ;
use crate::{Result, Server};

impl Backups {
    /// One line for each password that the latest version of a file lacks.
    pub async fn lacking_in_files(&self) -> Result<Vec<String>> {
        self.session.require_admin()?;
        let documents = Stored::all(document::live(), &self.server.db).await?;
        let mut lines = Vec::new();
        for some in documents.chunks(DOCUMENTS_PER_READ) {
            for (path, content) in self.server.open_latest(some).await? {
                let Content::Lacking(content) = content else { continue };
                if SharedKind::of(&path).is_some() {
                    lines.push(format!("{path}: the password, and all else but the name"));
                } else {
                    lines.extend(missing_places(&content).iter().map(|place| format!("{path}: {place}")));
                }
            }
        }
        Ok(lines)
    }

    /// One line for each secret that is lacking, in a file or elsewhere.
    pub async fn lacking_secrets(&self) -> Result<Vec<String>> {
        let mut lines = self.lacking_in_files().await?;
        let schedules = Schedule::select().filter(document::is_live()).order_by_asc(schedule::Column::Id);
        for Schedule { id, path, params, .. } in Schedule::all(schedules, &self.server.db).await? {
            let lacking = params.0.iter().filter(|(_, stored)| self.server.key.open_value(stored).is_err());
            lines.extend(lacking.map(|(name, _)| format!("{path}: the parameter {name} of the schedule {id}")));
        }
        for variable in self.server.stored_variables().await? {
            if self.server.value_of(&variable).is_err() {
                lines.push(format!("{}: the variable {}", variable.folder, variable.name));
            }
        }
        for (name, sealed) in self.server.sealed_settings().await? {
            if self.server.key.open(&sealed).is_err() {
                lines.push(name);
            }
        }
        Ok(lines)
    }
}

impl Server {
    /// The settings that are encrypted as a whole, each after the words that name it.
    pub(crate) async fn sealed_settings(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut sealed = Vec::new();
        for channel in channel::Entity::find().order_by_asc(channel::Column::Name).all(&self.db).await? {
            sealed.push((format!("the alert channel {}", channel.name), channel.content));
        }
        for import in followed::Entity::find().order_by_asc(followed::Column::Folder).all(&self.db).await? {
            sealed.push((format!("the Kettle repository that is imported to {}", import.folder), import.content));
        }
        if let Some(providers) = crate::settings::read("providers", &self.db).await? {
            sealed.push(("the settings of the login providers".into(), providers));
        }
        Ok(sealed)
    }
}
