//! An API token of someone from a login provider works only while that provider still knows them.
//!
//! The provider is asked when a token is used, so no daemon is needed, and tokens that rest cost nothing.

use super::logins::end_logins_and_tokens;
use super::users::set_provider_groups;
use super::{Source, record_change};
use crate::db::prelude::*;
use crate::entities::user;
use crate::{Error, RepoPath, Result, Server, Time};

/// A search is cheap. A refresh has the provider sign and store new tokens.
const LDAP_CHECK_SECONDS: i64 = 10;
const OPENID_CHECK_SECONDS: i64 = 60;
/// A provider that is silent holds up one request in this time.
const RETRY_SECONDS: i64 = 60;
/// How long tokens work while the provider cannot be asked.
const UNCONFIRMED_SECONDS: i64 = 30 * 86_400;

/// What a provider says of a user.
pub(super) enum Standing {
    /// The directory has them, in these groups.
    Listed(Vec<String>),
    Removed,
    /// The OpenID provider has taken their refresh token, and gives this one for the next time.
    Refreshed(String),
    /// The OpenID provider refuses their refresh token. It says the same of one that has only expired.
    Refused,
    /// There is no provider, or no refresh token, to ask.
    Unknown,
}

/// A time far ahead was set by a clock that was wrong.
fn is_due(user: &user::Model) -> bool {
    let now = Time::now();
    user.check_at <= now || user.check_at > now.plus_seconds(2 * RETRY_SECONDS)
}

impl Server {
    /// Fails for a user whose provider has dropped them, or has not confirmed them for long.
    pub(super) async fn require_standing(&self, user_id: i64) -> Result<()> {
        let user = user::Entity::find_by_id(user_id).require_one(&self.db).await?;
        let mut confirmed_at = user.confirmed_at;
        if is_due(&user) {
            // In a task of its own, or a client that hangs up would escape the answer.
            let server = self.clone();
            tokio::spawn(async move { server.check_standing(user).await }).await.map_err(Error::internal)??;
            confirmed_at = user::Entity::find_by_id(user_id).require_one(&self.db).await?.confirmed_at;
        }
        if confirmed_at.plus_seconds(UNCONFIRMED_SECONDS) > Time::now() { Ok(()) } else { Err(Error::NotConfirmed) }
    }

    /// Only one request asks, since a refresh token may be good for one use.
    async fn check_standing(&self, user: user::Model) -> Result<()> {
        let claim = user::Entity::update_many()
            .set(user::ActiveModel { check_at: Set(Time::now().plus_seconds(RETRY_SECONDS)), ..Default::default() })
            .filter(user::Column::Id.eq(user.id))
            .filter(user::Column::CheckAt.eq(user.check_at));
        if claim.exec(&self.db).await?.rows_affected == 0 {
            return Ok(());
        }
        match self.ask_provider(&user).await {
            Ok(standing) => self.record_standing(&user, standing).await,
            Err(error) => {
                tracing::warn!("cannot ask the login provider about {}: {error}", user.name);
                Ok(())
            }
        }
    }

    async fn ask_provider(&self, user: &user::Model) -> Result<Standing> {
        let providers = self.stored_providers().await?;
        match (user.source, providers.ldap, providers.openid, &user.refresh_token) {
            (Source::Ldap, Some(ldap), _, _) => ldap.standing(user.subject.as_ref().unwrap_or(&user.name)).await,
            (Source::OpenId, _, Some(openid), Some(sealed)) => {
                let token: String = self.key.open_json(&hex::decode(sealed).map_err(Error::internal)?)?;
                openid.standing(&token).await
            }
            _ => Ok(Standing::Unknown),
        }
    }

    async fn record_standing(&self, user: &user::Model, standing: Standing) -> Result<()> {
        let tx = self.db.lock(Lock::Accounts).await?;
        let now = Time::now();
        // A login since the question was asked has the later word.
        let update = |confirmed_at: Time, seconds: i64, refresh_token: Option<String>| {
            let change = user::ActiveModel {
                confirmed_at: Set(confirmed_at),
                check_at: Set(now.plus_seconds(seconds)),
                refresh_token: Set(refresh_token),
                ..Default::default()
            };
            user::Entity::update_many()
                .set(change)
                .filter(user::Column::Id.eq(user.id))
                .filter(user::Column::ConfirmedAt.eq(user.confirmed_at))
        };
        match standing {
            Standing::Unknown => {}
            Standing::Listed(groups) => {
                update(now, LDAP_CHECK_SECONDS, None).exec(&tx).await?;
                set_provider_groups(user.id, groups, &tx).await?;
            }
            Standing::Refreshed(token) => {
                update(now, OPENID_CHECK_SECONDS, Some(self.sealed_refresh_token(&token)?)).exec(&tx).await?;
            }
            Standing::Removed => {
                update(Time(0), RETRY_SECONDS, None).exec(&tx).await?;
                end_logins_and_tokens(user.id, &tx).await?;
                record_change("provider", "token.revoke", &RepoPath::root(), user.name.clone(), &tx).await?;
            }
            Standing::Refused => {
                update(Time(0), RETRY_SECONDS, None).exec(&tx).await?;
                record_change("provider", "token.suspend", &RepoPath::root(), user.name.clone(), &tx).await?;
            }
        }
        tx.commit().await
    }

    pub(super) fn sealed_refresh_token(&self, token: &str) -> Result<String> {
        self.key.seal_json(&token).map(hex::encode)
    }
}
