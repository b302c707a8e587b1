//! Roles, granted to users and groups on folders.

use sea_orm::PartialModelTrait;
use sea_orm::sea_query::UnionType;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::users::{KETTLE_GROUP, id_of_user};
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{document, folder, grant, member, user};
use crate::error::checked_name;
use crate::named::named;
use crate::subjects::Accounts;
use crate::{Error, RepoPath, Result, Role};

named! {
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum HolderKind { User = "user", Group = "group" }
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "grant::Entity")]
pub struct Grant {
    pub id: i64,
    pub holder_kind: HolderKind,
    /// The name of the user or group.
    pub holder: String,
    pub path: RepoPath,
    pub role: Role,
}

#[derive(Deserialize, ToSchema)]
pub struct NewGrant {
    pub holder_kind: HolderKind,
    /// The name of the user or group.
    pub holder: String,
    /// A folder; for the connect role also one connection, such as `/warehouse.kdb`.
    pub path: RepoPath,
    pub role: Role,
    #[serde(default)]
    pub confirm: Consent,
}

/// A role that a user has, by a grant to them or to one of their groups.
#[derive(DerivePartialModel)]
#[sea_orm(entity = "grant::Entity")]
pub(crate) struct UserRole {
    #[sea_orm(from_expr = "user::Column::Id")]
    pub user_id: i64,
    pub path: RepoPath,
    pub role: Role,
}

fn summary(holder_kind: HolderKind, holder: &str, role: Role) -> String {
    format!("{holder_kind} {holder}: {role}")
}

/// The roles that meet a condition on the grant or on the user.
pub(crate) async fn user_roles(condition: Condition, on: &impl ConnectionTrait) -> Result<Vec<UserRole>> {
    let to_user = grant::Entity::belongs_to(user::Entity).from(grant::Column::Holder).to(user::Column::Name);
    let to_group = grant::Entity::belongs_to(member::Entity).from(grant::Column::Holder).to(member::Column::GroupName);
    let to_member = member::Entity::belongs_to(user::Entity).from(member::Column::UserId).to(user::Column::Id);
    let of_users = grant::Entity::find()
        .join(JoinType::InnerJoin, to_user.into())
        .filter(grant::Column::HolderKind.eq(HolderKind::User));
    let of_groups = grant::Entity::find()
        .join(JoinType::InnerJoin, to_group.into())
        .join(JoinType::InnerJoin, to_member.into())
        .filter(grant::Column::HolderKind.eq(HolderKind::Group));
    let [mut query, of_groups] =
        [of_users, of_groups].map(|grants| UserRole::select_cols(grants.filter(condition.clone()).select_only()));
    QueryTrait::query(&mut query).union(UnionType::All, of_groups.into_query());
    Ok(query.into_model().all(on).await?)
}

pub(super) async fn roles_of(user_id: i64, db: &Database) -> Result<Vec<(RepoPath, Role)>> {
    let roles = user_roles(all![user::Column::Id.eq(user_id)], db).await?;
    Ok(roles.into_iter().map(|held| (held.path, held.role)).collect())
}

/// Needs the accounts' lock, and comes after the change.
pub(super) async fn keep_an_admin(tx: &Transaction) -> Result<()> {
    let is_admin = all![
        grant::Column::Role.eq(Role::Admin),
        grant::Column::Path.eq(RepoPath::root()),
        user::Column::Disabled.eq(false)
    ];
    if user_roles(is_admin, tx).await?.is_empty() { Err(Error::LastAdmin) } else { Ok(()) }
}

pub(super) async fn insert(grant: &NewGrant, holder: &str, tx: &Transaction) -> Result<i64> {
    let row = grant::ActiveModel {
        holder_kind: Set(grant.holder_kind),
        holder: Set(holder.into()),
        path: Set(grant.path.clone()),
        role: Set(grant.role),
        ..Default::default()
    };
    Ok(grant::Entity::insert(row).exec(tx).await?.last_insert_id)
}

impl Accounts {
    /// Those on the folders that the user administers.
    pub async fn grants(&self) -> Result<Vec<Grant>> {
        self.session.require_somewhere(Role::Admin)?;
        let grants = grant::Entity::find()
            .filter(in_folders(grant::Column::Path, self.session.folders(Role::Admin)))
            .order_by_asc(grant::Column::Path)
            .order_by_asc(grant::Column::Holder);
        Ok(grants.into_partial_model().all(&self.server.db).await?)
    }

    pub async fn grant(&self, new: &NewGrant) -> Result<i64> {
        self.session.require(Role::Admin, &new.path)?;
        let holder = checked_name("holder", &new.holder)?;
        if !self.has_path(&new.path).await? {
            return Err(Error::NoDocument(new.path.to_string()));
        }
        if new.holder_kind == HolderKind::Group {
            new.confirm.require(self.effects_of_granting_to(holder).await?)?;
        }
        let tx = self.server.db.lock(Lock::Accounts).await?;
        if new.holder_kind == HolderKind::User && id_of_user(holder, &tx).await?.is_none() {
            return Err(Error::Missing(holder.into()));
        }
        grant::Entity::delete_many()
            .filter(grant::Column::HolderKind.eq(new.holder_kind))
            .filter(grant::Column::Holder.eq(holder))
            .filter(grant::Column::Path.eq(&new.path))
            .filter(grant::Column::Role.eq(new.role))
            .exec(&tx)
            .await?;
        let id = insert(new, holder, &tx).await?;
        self.session.commit(tx, "grant.add", &new.path, summary(new.holder_kind, &new.holder, new.role)).await?;
        Ok(id)
    }

    /// Whether it is a file or a folder.
    async fn has_path(&self, path: &RepoPath) -> Result<bool> {
        let files = document::live().filter(in_folders(document::Column::Path, [path]));
        let folders = folder::Entity::find().filter(in_folders(folder::Column::Path, [path]));
        Ok(*path == RepoPath::root() || files.exists(&self.server.db).await? || folders.exists(&self.server.db).await?)
    }

    /// A group without members is likely misspelt, unless a provider or an import from Kettle is still to fill it.
    async fn effects_of_granting_to(&self, group: &str) -> Result<Effects> {
        let mut effects = Effects::default();
        let members = member::Entity::find().filter(member::Column::GroupName.eq(group));
        if !members.exists(&self.server.db).await? {
            let providers = self.server.stored_providers().await?;
            let may_be_filled = group == KETTLE_GROUP || providers.ldap.is_some() || providers.openid.is_some();
            let risk = if may_be_filled { Risk::Expected } else { Risk::Surprising };
            effects.add(risk, Effect::GrantsToEmptyGroup(group.into()));
        }
        Ok(effects)
    }

    pub async fn revoke(&self, id: i64) -> Result<()> {
        let grant = self.grants().await?.into_iter().find(|grant| grant.id == id);
        let grant = grant.ok_or_else(|| Error::Missing(format!("#{id}")))?;
        let tx = self.server.db.lock(Lock::Accounts).await?;
        grant::Entity::delete_by_id(id).exec(&tx).await?;
        keep_an_admin(&tx).await?;
        self.session
            .commit(tx, "grant.revoke", &grant.path, summary(grant.holder_kind, &grant.holder, grant.role))
            .await
    }
}
