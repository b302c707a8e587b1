//! Who is asking, and what they may do.

mod audit;
mod grants;
mod ldap;
mod logins;
mod openid;
mod passwords;
mod providers;
mod standing;
#[cfg(test)]
mod tests;
mod users;
mod visibility;

use std::sync::Arc;

pub(crate) use audit::record_change;
pub use audit::{AuditFilter, Change};
pub(crate) use grants::user_roles;
pub use grants::{Grant, HolderKind, NewGrant};
pub use ldap::Ldap;
pub use logins::{IssuedToken, NewToken, Token};
pub use openid::OpenId;
pub use passwords::MIN_PASSWORD_LENGTH;
pub(crate) use passwords::Throttle;
pub use providers::Providers;
pub use users::{Source, User, UserChange};
pub use visibility::HiddenPaths;

use crate::db::prelude::*;
use crate::named::named;
use crate::{Error, RepoPath, Result, Server};

named! {
    /// Granted on a folder, for all below it too. Editing does not include running.
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Role {
        /// Sees documents, runs and logs.
        Viewer = "viewer",
        /// Also starts, stops and schedules.
        Operator = "operator",
        /// Sees, and saves, publishes, moves and deletes.
        Editor = "editor",
        /// Does everything, grants roles, and exports with secrets.
        Admin = "admin",
        /// Tests a shared connection, browses its tables, and saves documents that use it.
        Connect = "connect",
    }
}

impl Role {
    pub(crate) fn includes(self, wanted: Self) -> bool {
        self == wanted || self == Self::Admin || (wanted == Self::Viewer && self != Self::Connect)
    }
}

struct Identity {
    user_id: i64,
    login_id: i64,
    name: String,
    csrf: String,
    roles: Vec<(RepoPath, Role)>,
}

/// One user with their rights; cheap to clone. What they can do is in [`crate::subjects`].
#[derive(Clone)]
pub struct Session {
    pub(crate) server: Server,
    who: Arc<Identity>,
}

impl Server {
    /// For the command line, whose user holds the database and the key as it is.
    pub fn as_system(&self, name: &str) -> Session {
        let roles = vec![(RepoPath::root(), Role::Admin)];
        let who = Identity { user_id: 0, login_id: 0, name: name.into(), csrf: String::new(), roles };
        Session { server: self.clone(), who: who.into() }
    }
}

impl Session {
    pub fn name(&self) -> &str {
        &self.who.name
    }

    /// What a page must send back to show that it came from this server.
    pub fn csrf(&self) -> &str {
        &self.who.csrf
    }

    pub(crate) fn roles(&self) -> &[(RepoPath, Role)] {
        &self.who.roles
    }

    pub fn may(&self, role: Role, path: &RepoPath) -> bool {
        self.folders(role).any(|folder| path.is_within(folder))
    }

    pub fn may_somewhere(&self, role: Role) -> bool {
        self.folders(role).next().is_some()
    }

    /// An administrator of the top folder is one of the installation.
    pub fn is_admin(&self) -> bool {
        self.may(Role::Admin, &RepoPath::root())
    }

    pub fn require(&self, role: Role, path: &RepoPath) -> Result<()> {
        if self.may(role, path) {
            Ok(())
        } else {
            Err(Error::Forbidden { role: role.as_str(), path: path.to_string() })
        }
    }

    pub fn require_admin(&self) -> Result<()> {
        self.require(Role::Admin, &RepoPath::root())
    }

    pub fn require_somewhere(&self, role: Role) -> Result<()> {
        if self.may_somewhere(role) { Ok(()) } else { self.require(role, &RepoPath::root()) }
    }

    fn folders(&self, role: Role) -> impl Iterator<Item = &RepoPath> {
        self.who.roles.iter().filter(move |(_, held)| held.includes(role)).map(|(folder, _)| folder)
    }

    /// The condition that the user may see the path.
    pub(crate) fn visible(&self, path: impl sea_orm::IntoSimpleExpr) -> Condition {
        in_folders(path, self.folders(Role::Viewer))
    }

    /// Commits a change together with its audit record, and wakes the daemon.
    pub(crate) async fn commit(
        &self,
        tx: Transaction,
        action: &str,
        path: &RepoPath,
        detail: impl Into<String>,
    ) -> Result<()> {
        record_change(self.name(), action, path, detail.into(), &tx).await?;
        tx.commit().await?;
        self.server.changed.notify_one();
        Ok(())
    }

    /// Writes an audit record for an action that changes nothing else in the repository.
    pub(crate) async fn record(&self, action: &str, path: &RepoPath, detail: impl Into<String>) -> Result<()> {
        self.commit(self.server.db.begin().await?, action, path, detail).await
    }
}
