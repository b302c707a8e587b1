//! The folders' variables.

use samovar_runtime::values::departures::AS_KETTLE;
use samovar_runtime::{Variables, accepted_departures, has_variable};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::entities::variable;
use crate::error::checked_name;
use crate::secrets::{HIDDEN, is_secret_name};
use crate::subjects::FolderVariables;
use crate::{Error, RepoPath, Result, Role, Server};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Variable {
    pub folder: RepoPath,
    pub name: String,
    pub value: String,
    pub secret: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VariableChange {
    /// It is set for the jobs in and below this folder; a nearer one wins.
    #[serde(default = "RepoPath::root")]
    pub folder: RepoPath,
    pub name: String,
    #[serde(default)]
    pub value: String,
    /// Encrypted, and never shown again. A name that ends in password, token or the like always is. A secret stays
    /// one, unless this is false and the value is new.
    pub secret: Option<bool>,
    /// It must not exist yet: if its name is taken, the answer is 409.
    #[serde(default)]
    pub new: bool,
}

#[derive(PartialEq, DerivePartialModel)]
#[sea_orm(entity = "variable::Entity")]
pub(crate) struct StoredVariable {
    pub folder: RepoPath,
    pub name: String,
    #[sea_orm(from_expr = "is_set(variable::Column::Secret)")]
    pub secret: bool,
    pub content: Vec<u8>,
}

impl StoredVariable {
    /// Outer folders first.
    pub async fn all(on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        let all = variable::Entity::find().order_by_asc(variable::Column::Folder).order_by_asc(variable::Column::Name);
        Ok(all.into_partial_model().all(on).await?)
    }
}

fn is_variable(folder: &RepoPath, name: &str) -> Condition {
    all![variable::Column::Folder.eq(folder), variable::Column::Name.eq(name)]
}

/// The variables that can be known before a run, without the secret ones.
pub(crate) struct KnownVariables {
    from_properties: Variables,
    /// Outer folders first.
    stored: Vec<Variable>,
}

impl KnownVariables {
    pub fn of_job(&self, path: &RepoPath) -> Variables {
        let variables = self.from_properties.clone();
        for variable in self.stored.iter().filter(|variable| path.is_within(&variable.folder)) {
            variables.set(&variable.name, &variable.value);
        }
        variables
    }
}

impl Server {
    /// Outer folders first.
    pub(crate) async fn stored_variables(&self) -> Result<Vec<StoredVariable>> {
        StoredVariable::all(&self.db).await
    }

    pub(crate) async fn known_variables(&self) -> Result<KnownVariables> {
        let mut stored = Vec::new();
        for variable in self.stored_variables().await?.into_iter().filter(|variable| !variable.secret) {
            let value = self.value_of(&variable)?;
            stored.push(Variable { folder: variable.folder, name: variable.name, value, secret: false });
        }
        Ok(KnownVariables { from_properties: self.engine.home().variables().map_err(Error::internal)?, stored })
    }

    pub(crate) fn value_of(&self, variable: &StoredVariable) -> Result<String> {
        let bytes = if variable.secret { self.key.open(&variable.content)? } else { variable.content.clone() };
        String::from_utf8(bytes).map_err(Error::internal)
    }
}

impl FolderVariables {
    /// Those of the folders that the user may see, with secret values hidden.
    pub async fn variables(&self) -> Result<Vec<Variable>> {
        let shown = |stored: StoredVariable| {
            let value = if stored.secret { HIDDEN.into() } else { self.server.value_of(&stored)? };
            Ok(Variable { folder: stored.folder, name: stored.name, value, secret: stored.secret })
        };
        let stored = self.server.stored_variables().await?.into_iter();
        stored.filter(|variable| self.session.may(Role::Viewer, &variable.folder)).map(shown).collect()
    }

    pub async fn save_variable(&self, change: VariableChange) -> Result<()> {
        let VariableChange { folder, name, mut value, secret, new } = change;
        self.session.require(Role::Editor, &folder)?;
        let name = checked_name("name", &name)?;
        if name == AS_KETTLE && !has_variable(&value) {
            accepted_departures(&value).map_err(|error| Error::invalid("value", error))?;
        }
        let tx = self.server.db.lock(Lock::Settings).await?;
        let stored = variable::Entity::find().filter(is_variable(&folder, name));
        let stored: Option<StoredVariable> = stored.into_partial_model().one(&tx).await?;
        if new && stored.is_some() {
            return Err(Error::NameTaken(name.into()));
        }
        let old_secret = stored.filter(|stored| stored.secret);
        let mut is_secret =
            secret.unwrap_or(old_secret.is_some()) || is_secret_name(name) || value.starts_with("Encrypted ");
        if let Some(old) = old_secret.as_ref().filter(|_| value == HIDDEN) {
            value = self.server.value_of(old)?;
            is_secret = true;
        }
        let content = if is_secret { self.server.key.seal(value.as_bytes())? } else { value.into_bytes() };
        variable::Entity::delete_many().filter(is_variable(&folder, name)).exec(&tx).await?;
        let row = variable::ActiveModel {
            folder: Set(folder.clone()),
            name: Set(name.into()),
            secret: Set(Flag(is_secret)),
            content: Set(content),
            ..Default::default()
        };
        insert_all(variable::Entity, vec![row], &tx).await?;
        let detail = if old_secret.is_some() && !is_secret { format!("{name}; no longer secret") } else { name.into() };
        self.session.commit(tx, "variable.save", &folder, detail).await
    }

    pub async fn delete_variable(&self, folder: &RepoPath, name: &str) -> Result<()> {
        self.session.require(Role::Editor, folder)?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        require_found(variable::Entity::delete_many().filter(is_variable(folder, name)).exec(&tx).await?, name)?;
        self.session.commit(tx, "variable.delete", folder, name).await
    }
}
