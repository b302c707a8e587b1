//! Logins, which are signed, expire and can be ended; and API tokens.

use std::net::IpAddr;

use jsonwebtoken::{DecodingKey, EncodingKey, Header, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::users::set_password;
use super::{Identity, Source, grants, passwords, record_change};
use crate::db::prelude::*;
use crate::disk::{random_word, sha256};
use crate::entities::{login, user};
use crate::error::{checked_name, within};
use crate::subjects::{Anonymous, OwnAccount};
use crate::{Error, RepoPath, Result, Session, Time};

const LOGIN_SECONDS: i64 = 12 * 60 * 60;
const TOKEN_PREFIX: &str = "samovar_";

#[derive(Serialize, Deserialize)]
struct Claims {
    jti: String,
    exp: i64,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "login::Entity")]
struct Login {
    id: i64,
    user_id: i64,
    csrf: String,
    #[sea_orm(from_expr = "user::Column::Name")]
    name: String,
    #[sea_orm(from_expr = "user::Column::Source")]
    source: Source,
}

/// An API token, without its text.
#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "login::Entity")]
pub struct Token {
    pub id: i64,
    pub label: String,
    pub created_at: Time,
    pub expires_at: Time,
}

#[derive(Deserialize, ToSchema)]
pub struct NewToken {
    /// What it is for.
    pub label: String,
    /// How long it lasts; a year if not given.
    pub days: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct IssuedToken {
    pub id: i64,
    /// Its text, which is not stored.
    pub token: String,
}

fn is_api_token() -> Expr {
    login::Column::Label.is_not_null()
}

async fn insert(key: String, user_id: i64, label: Option<&str>, expires_at: Time, tx: &Transaction) -> Result<i64> {
    // API tokens stay, or a clock that was wrong for a moment would end them for good.
    let expired = login::Entity::delete_many().filter(login::Column::ExpiresAt.lt(Time::now()));
    expired.filter(not(is_api_token())).exec(tx).await?;
    let row = login::ActiveModel {
        login_key: Set(key),
        user_id: Set(user_id),
        label: Set(label.map(String::from)),
        csrf: Set(random_word(32)),
        created_at: Set(Time::now()),
        expires_at: Set(expires_at),
        ..Default::default()
    };
    Ok(login::Entity::insert(row).exec(tx).await?.last_insert_id)
}

/// Ends a user's logins, and leaves their API tokens.
pub(super) async fn end_logins(user_id: i64, except: Option<i64>, tx: &Transaction) -> Result<()> {
    login::Entity::delete_many()
        .filter(login::Column::UserId.eq(user_id))
        .filter(not(is_api_token()))
        .apply_if(except, |logins, id| logins.filter(login::Column::Id.ne(id)))
        .exec(tx)
        .await?;
    Ok(())
}

pub(super) async fn end_logins_and_tokens(user_id: i64, tx: &Transaction) -> Result<()> {
    login::Entity::delete_many().filter(login::Column::UserId.eq(user_id)).exec(tx).await?;
    Ok(())
}

/// A disabled user is told no more than one with a wrong password.
async fn name_of_enabled_user(id: i64, on: &impl ConnectionTrait) -> Result<String> {
    let enabled = user::Entity::find_by_id(id).filter(user::Column::Disabled.eq(false));
    enabled.values_of(user::Column::Name).one(on).await?.ok_or(Error::WrongPassword)
}

impl Anonymous {
    /// Returns a token for [`Self::authenticate`].
    pub async fn log_in(&self, name: &str, password: &str, client: IpAddr) -> Result<String> {
        let user_id = self.identify_throttled(name, password, client).await?;
        self.begin_login(user_id, client).await
    }

    /// For a client that sends its password, or an API token in place of that, with every request.
    pub async fn authenticate_once(&self, name: &str, password: &str, client: IpAddr) -> Result<Session> {
        if password.starts_with(TOKEN_PREFIX) {
            return self.authenticate(password).await;
        }
        let user_id = self.identify_throttled(name, password, client).await?;
        let who = Identity {
            user_id,
            login_id: 0,
            name: name_of_enabled_user(user_id, &self.server.db).await?,
            csrf: random_word(32),
            roles: grants::roles_of(user_id, &self.server.db).await?,
        };
        Ok(Session { server: self.server.clone(), who: who.into() })
    }

    async fn identify_throttled(&self, name: &str, password: &str, client: IpAddr) -> Result<i64> {
        let name = name.trim();
        self.server.throttle.check(client, name)?;
        let identified = self.identify(name, password).await;
        // Guesses that were sent together must not all be answered.
        self.server.throttle.check(client, name)?;
        if matches!(identified, Ok(_) | Err(Error::WrongPassword)) {
            self.server.throttle.note(client, name, identified.is_ok());
        }
        if identified.is_err() {
            tracing::warn!("a login from {client} was refused");
        }
        identified
    }

    async fn identify(&self, name: &str, password: &str) -> Result<i64> {
        let local =
            user::Entity::find().filter(user::Column::Name.eq(name)).filter(user::Column::Source.eq(Source::Local));
        let local = local.one(&self.server.db).await?;
        // Read for every name, so that the time does not tell which names exist.
        let providers = self.server.stored_providers().await;
        if let Some(user) = local {
            passwords::verify(password, user.password_hash).await?;
            return Ok(user.id);
        }
        let Some(ldap) = providers?.ldap else {
            passwords::verify(password, None).await?;
            return Err(Error::WrongPassword);
        };
        self.server.admit(Source::Ldap, ldap.identify(name, password).await?).await
    }

    pub(super) async fn begin_login(&self, user_id: i64, client: IpAddr) -> Result<String> {
        let key = random_word(32);
        let expires_at = Time::now().plus_seconds(LOGIN_SECONDS);
        let tx = self.server.db.lock(Lock::Accounts).await?;
        let name = name_of_enabled_user(user_id, &tx).await?;
        insert(key.clone(), user_id, None, expires_at, &tx).await?;
        record_change(&name, "login", &RepoPath::root(), client.to_string(), &tx).await?;
        tx.commit().await?;
        self.sign("logins", &Claims { jti: key, exp: expires_at.timestamp().as_second() })
    }

    pub(super) fn sign(&self, purpose: &str, claims: &impl Serialize) -> Result<String> {
        let key = EncodingKey::from_secret(&self.server.key.derived(purpose));
        key.and_then(|key| jsonwebtoken::encode(&Header::default(), claims, &key)).map_err(Error::internal)
    }

    pub(super) fn verified<T: DeserializeOwned>(&self, purpose: &str, token: &str) -> Result<T> {
        let key = DecodingKey::from_secret(&self.server.key.derived(purpose));
        let token = key.and_then(|key| jsonwebtoken::decode::<T>(token, &key, &Validation::default()));
        Ok(token.map_err(|_| Error::NotLoggedIn)?.claims)
    }

    /// Takes a login's token or an API token. Rights are read anew each time, so a change holds at once.
    pub async fn authenticate(&self, token: &str) -> Result<Session> {
        let is_api_token = token.starts_with(TOKEN_PREFIX);
        let key = if is_api_token { sha256(token.as_bytes()) } else { self.verified::<Claims>("logins", token)?.jti };
        let login = login::Entity::find()
            .inner_join(user::Entity)
            .filter(login::Column::LoginKey.eq(key))
            .filter(login::Column::ExpiresAt.gt(Time::now()))
            .filter(user::Column::Disabled.eq(false))
            .into_partial_model()
            .one(&self.server.db)
            .await?;
        let Login { id, user_id, name, csrf, source } = login.ok_or(Error::NotLoggedIn)?;
        if is_api_token && source != Source::Local {
            self.server.require_standing(user_id).await?;
        }
        let roles = grants::roles_of(user_id, &self.server.db).await?;
        let who = Identity { user_id, login_id: id, name, csrf, roles };
        Ok(Session { server: self.server.clone(), who: who.into() })
    }
}

impl OwnAccount {
    pub async fn log_out(&self) -> Result<()> {
        login::Entity::delete_by_id(self.session.who.login_id).exec(&self.server.db).await?;
        Ok(())
    }

    /// Also ends the user's other logins.
    pub async fn change_password(&self, current: &str, new: &str) -> Result<()> {
        let Identity { user_id, login_id, .. } = *self.session.who;
        let hash = passwords::hash_new(new).await?;
        let stored = user::Entity::find_by_id(user_id).require_one(&self.server.db).await?.password_hash;
        passwords::verify(current, stored).await.map_err(|_| Error::invalid("current", "it is not your password"))?;
        let tx = self.server.db.lock(Lock::Accounts).await?;
        set_password(user_id, hash, &tx).await?;
        end_logins(user_id, Some(login_id), &tx).await?;
        self.session.commit(tx, "password.change", &RepoPath::root(), "").await
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let tokens =
            login::Entity::find().filter(login::Column::UserId.eq(self.session.who.user_id)).filter(is_api_token());
        Ok(tokens.order_by_asc(login::Column::Id).into_partial_model().all(&self.server.db).await?)
    }

    /// It has the rights of its user.
    pub async fn add_token(&self, new: &NewToken) -> Result<IssuedToken> {
        let label = checked_name("label", &new.label)?;
        let days = new.days.unwrap_or(365);
        within("days", days, 1..=3650)?;
        let token = format!("{TOKEN_PREFIX}{}", random_word(40));
        let expires_at = Time::now().plus_seconds(days * 86_400);
        let tx = self.server.db.lock(Lock::Accounts).await?;
        let id = insert(sha256(token.as_bytes()), self.session.who.user_id, Some(label), expires_at, &tx).await?;
        self.session.commit(tx, "token.add", &RepoPath::root(), label).await?;
        Ok(IssuedToken { id, token })
    }

    pub async fn delete_token(&self, id: i64) -> Result<()> {
        let tx = self.server.db.lock(Lock::Accounts).await?;
        let deletion = login::Entity::delete_many()
            .filter(login::Column::Id.eq(id))
            .filter(login::Column::UserId.eq(self.session.who.user_id))
            .filter(is_api_token());
        require_found(deletion.exec(&tx).await?, format!("#{id}"))?;
        self.session.commit(tx, "token.delete", &RepoPath::root(), format!("#{id}")).await
    }
}
