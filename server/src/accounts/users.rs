//! Users and their groups. A user is disabled, never deleted, so that a name in the audit stays one person.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::logins::{end_logins, end_logins_and_tokens};
use super::{HolderKind, NewGrant, grants, passwords};
use crate::consent::Consent;
use crate::db::prelude::*;
use crate::disk::random_word;
use crate::entities::{grant, member, user};
use crate::error::checked_name;
use crate::named::named;
use crate::subjects::Accounts;
use crate::{Error, RepoPath, Result, Role, Server, Time};

/// The group of the users who came from a Kettle repository.
pub(super) const KETTLE_GROUP: &str = "kettle";

named! {
    /// Who checks a user's password.
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Source { Local = "local", Ldap = "ldap", OpenId = "openid" }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct User {
    pub name: String,
    pub source: Source,
    pub disabled: bool,
    pub groups: Vec<String>,
}

/// What is not given stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    pub name: String,
    /// A new one ends the user's logins.
    pub password: Option<String>,
    /// Disabling ends the user's logins and API tokens.
    pub disabled: Option<bool>,
    pub groups: Option<Vec<String>>,
}

/// Someone for whom a provider vouches.
pub(super) struct ExternalIdentity {
    /// The provider's lasting id for them.
    pub subject: String,
    pub name: String,
    pub groups: Vec<String>,
    /// With it, an OpenID provider can be asked about them later.
    pub refresh_token: Option<String>,
}

pub(super) async fn id_of_user(name: &str, on: &impl ConnectionTrait) -> Result<Option<i64>> {
    Ok(user::Entity::find().filter(user::Column::Name.eq(name)).values_of(user::Column::Id).one(on).await?)
}

async fn insert(name: &str, source: Source, subject: Option<&str>, tx: &Transaction) -> Result<i64> {
    let name = checked_name("name", name)?;
    if id_of_user(name, tx).await?.is_some() {
        return Err(Error::Exists(name.into()));
    }
    let row = user::ActiveModel {
        name: Set(name.into()),
        source: Set(source),
        subject: Set(subject.map(String::from)),
        created_at: Set(Time::now()),
        ..Default::default()
    };
    Ok(user::Entity::insert(row).exec(tx).await?.last_insert_id)
}

async fn update(id: i64, change: user::ActiveModel, tx: &Transaction) -> Result<()> {
    user::Entity::update_many().set(change).filter(user::Column::Id.eq(id)).exec(tx).await?;
    Ok(())
}

pub(super) async fn set_password(id: i64, hash: String, tx: &Transaction) -> Result<()> {
    if user::Entity::find_by_id(id).require_one(tx).await?.source != Source::Local {
        return Err(Error::invalid("password", "this user's provider keeps it"));
    }
    update(id, user::ActiveModel { password_hash: Set(Some(hash)), ..Default::default() }, tx).await
}

async fn set_groups(id: i64, groups: &[String], tx: &Transaction) -> Result<()> {
    let groups: BTreeSet<&str> = groups.iter().map(|group| checked_name("groups", group)).collect::<Result<_>>()?;
    member::Entity::delete_many().filter(member::Column::UserId.eq(id)).exec(tx).await?;
    let members = groups.into_iter().map(|group| member::Model { user_id: id, group_name: group.into() }).collect();
    insert_all(member::Entity, members, tx).await
}

/// Leaves out the groups whose names cannot be stored.
pub(super) async fn set_provider_groups(id: i64, mut groups: Vec<String>, tx: &Transaction) -> Result<()> {
    groups.retain(|group| checked_name("groups", group).is_ok());
    set_groups(id, &groups, tx).await
}

impl Server {
    /// Creates `admin` in a repository without an administrator. Returns the password if it had to make one up.
    pub async fn create_first_admin(&self, password: Option<String>) -> Result<Option<String>> {
        let tx = self.db.lock(Lock::Accounts).await?;
        if grant::Entity::find().filter(grant::Column::Role.eq(Role::Admin)).exists(&tx).await? {
            return Ok(None);
        }
        let given = password.filter(|password| !password.is_empty());
        let password = given.clone().unwrap_or_else(|| random_word(20));
        let id = insert("admin", Source::Local, None, &tx).await?;
        set_password(id, passwords::hash(&password).await?, &tx).await?;
        let grant = NewGrant {
            holder_kind: HolderKind::User,
            holder: "admin".into(),
            path: RepoPath::root(),
            role: Role::Admin,
            confirm: Consent::given(),
        };
        grants::insert(&grant, &grant.holder, &tx).await?;
        tx.commit().await?;
        Ok(given.is_none().then_some(password))
    }

    /// Finds or makes their user. A name that someone else has is refused, so that no provider can take an account over.
    pub(super) async fn admit(&self, source: Source, identity: ExternalIdentity) -> Result<i64> {
        let tx = self.db.lock(Lock::Accounts).await?;
        let known = user::Entity::find()
            .filter(user::Column::Source.eq(source))
            .filter(user::Column::Subject.eq(&identity.subject));
        let id = match known.values_of(user::Column::Id).one(&tx).await? {
            Some(id) => id,
            None => insert(&identity.name, source, Some(&identity.subject), &tx).await?,
        };
        set_provider_groups(id, identity.groups, &tx).await?;
        let refresh_token = identity.refresh_token.map(|token| self.sealed_refresh_token(&token)).transpose()?;
        let confirmation = user::ActiveModel {
            confirmed_at: Set(Time::now()),
            check_at: Set(Time(0)),
            refresh_token: Set(refresh_token),
            ..Default::default()
        };
        update(id, confirmation, &tx).await?;
        tx.commit().await?;
        Ok(id)
    }
}

impl Accounts {
    pub async fn users(&self) -> Result<Vec<User>> {
        self.session.require_admin()?;
        let members = member::Entity::find().order_by_asc(member::Column::GroupName).all(&self.server.db).await?;
        let mut users = Vec::new();
        for user in user::Entity::find().order_by_asc(user::Column::Name).all(&self.server.db).await? {
            let memberships = members.iter().filter(|member| member.user_id == user.id);
            let groups = memberships.map(|member| member.group_name.clone()).collect();
            users.push(User { name: user.name, source: user.source, disabled: user.disabled.0, groups });
        }
        Ok(users)
    }

    /// Adds those who are not here yet, with no role, and returns their names. A password that is too short for this
    /// server, such as Kettle's own guest/guest, is not taken over.
    pub(crate) async fn add_kettle_users(&self, users: Vec<samovar_kettle_repository::User>) -> Result<Vec<String>> {
        let mut taken: BTreeSet<String> = self.users().await?.into_iter().map(|user| user.name).collect();
        taken.insert("admin".into());
        let mut added = Vec::new();
        for user in users {
            let Ok(name) = checked_name("name", &user.login) else { continue };
            if !taken.insert(name.into()) {
                continue;
            }
            let change = UserChange {
                name: name.into(),
                password: Some(user.password).filter(|it| it.chars().count() >= passwords::MIN_PASSWORD_LENGTH),
                disabled: Some(!user.enabled),
                groups: Some(vec![KETTLE_GROUP.into()]),
            };
            let hash = match &change.password {
                Some(password) => Some(passwords::hash(password).await?),
                None => None,
            };
            let tx = self.server.db.lock(Lock::Accounts).await?;
            let id = insert(&change.name, Source::Local, None, &tx).await?;
            apply(id, &change, hash, &tx).await?;
            self.session.commit(tx, "user.add", &RepoPath::root(), change.summary()).await?;
            added.push(user.login);
        }
        Ok(added)
    }

    pub async fn save_user(&self, change: &UserChange, is_new: bool) -> Result<()> {
        self.session.require_admin()?;
        let password = change.password.as_deref().or(is_new.then_some(""));
        let hash = if let Some(password) = password { Some(passwords::hash_new(password).await?) } else { None };
        let tx = self.server.db.lock(Lock::Accounts).await?;
        let id = if is_new {
            insert(&change.name, Source::Local, None, &tx).await?
        } else {
            id_of_user(&change.name, &tx).await?.ok_or_else(|| Error::Missing(change.name.clone()))?
        };
        apply(id, change, hash, &tx).await?;
        grants::keep_an_admin(&tx).await?;
        self.session
            .commit(tx, if is_new { "user.add" } else { "user.change" }, &RepoPath::root(), change.summary())
            .await
    }
}

async fn apply(id: i64, change: &UserChange, hash: Option<String>, tx: &Transaction) -> Result<()> {
    if let Some(hash) = hash {
        set_password(id, hash, tx).await?;
        end_logins(id, None, tx).await?;
    }
    if let Some(groups) = &change.groups {
        set_groups(id, groups, tx).await?;
    }
    if let Some(disabled) = change.disabled {
        update(id, user::ActiveModel { disabled: Set(Flag(disabled)), ..Default::default() }, tx).await?;
    }
    if change.disabled == Some(true) {
        end_logins_and_tokens(id, tx).await?;
    }
    Ok(())
}

impl UserChange {
    fn summary(&self) -> String {
        let parts = [
            Some(self.name.clone()),
            self.password.as_ref().map(|_| "password set".into()),
            self.disabled.map(|disabled| if disabled { "disabled" } else { "enabled" }.into()),
            self.groups.as_ref().map(|groups| format!("groups: {}", groups.join(", "))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
