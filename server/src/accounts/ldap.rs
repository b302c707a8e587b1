//! Logging in through a directory: find the user's entry, then bind as it.

use std::time::Duration;

use ldap3::{LdapConnAsync, LdapConnSettings, LdapError, Scope, SearchEntry, ldap_escape};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::standing::Standing;
use super::users::ExternalIdentity;
use crate::settings::check_url;
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(15);
const INVALID_CREDENTIALS: u32 = 49;
/// Active Directory keeps an account's flags in this attribute.
const ACCOUNT_FLAGS: &str = "userAccountControl";
const ACCOUNT_DISABLED: u32 = 2;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ldap {
    /// Such as `ldaps://directory.example.com`.
    pub url: String,
    /// Switches an `ldap://` connection to TLS before any password is sent.
    pub start_tls: bool,
    /// The account that searches; anonymous when empty.
    pub bind_dn: String,
    pub bind_password: String,
    /// Users and groups are looked for below it.
    pub base_dn: String,
    /// The attribute that holds the login name; `sAMAccountName` in Active Directory.
    pub name_attribute: String,
    /// Finds a user's groups, whose `cn` is their name here. `{dn}` and `{name}` stand for the user.
    pub group_filter: String,
}

impl Default for Ldap {
    fn default() -> Self {
        Self {
            url: String::new(),
            start_tls: false,
            bind_dn: String::new(),
            bind_password: String::new(),
            base_dn: String::new(),
            name_attribute: "uid".into(),
            group_filter: "(|(member={dn})(uniqueMember={dn})(memberUid={name}))".into(),
        }
    }
}

fn first(entry: &SearchEntry, attribute: &str) -> Option<String> {
    entry.attrs.iter().find(|(name, _)| name.eq_ignore_ascii_case(attribute))?.1.first().cloned()
}

fn is_disabled(user: &SearchEntry) -> bool {
    first(user, ACCOUNT_FLAGS).and_then(|flags| flags.parse::<u32>().ok()).is_some_and(|it| it & ACCOUNT_DISABLED != 0)
}

async fn in_time<T>(answer: impl Future<Output = Result<T, LdapError>>) -> Result<T> {
    let answer = tokio::time::timeout(TIMEOUT, answer).await;
    let answer = answer.map_err(|_| Error::Provider("the directory does not answer".into()))?;
    answer.map_err(|error| Error::Provider(error.to_string()))
}

impl Ldap {
    pub(super) fn check(&self) -> Result<()> {
        check_url("url", &self.url, &["ldaps", "ldap"])?;
        let parses = |field, filter: String| {
            ldap3::parse_filter(filter).map_err(|_| Error::invalid(field, "it makes no filter"))
        };
        parses("name_attribute", format!("({}=a)", self.name_attribute))?;
        parses("group_filter", self.group_filter.clone()).map(drop)
    }

    pub(super) async fn identify(&self, name: &str, password: &str) -> Result<ExternalIdentity> {
        // A bind without a password is an anonymous one, and succeeds.
        if password.is_empty() {
            return Err(Error::WrongPassword);
        }
        in_time(self.ask(name, password)).await?.ok_or(Error::WrongPassword)
    }

    /// Needs no password of theirs: it searches as for a login.
    pub(super) async fn standing(&self, name: &str) -> Result<Standing> {
        in_time(async {
            let mut ldap = self.connect().await?;
            Ok(match &self.users_named(name, &mut ldap).await?[..] {
                [] => Standing::Removed,
                [user] if is_disabled(user) => Standing::Removed,
                [user] => Standing::Listed(self.identity(user, name, &mut ldap).await?.groups),
                _ => Standing::Unknown,
            })
        })
        .await
    }

    async fn ask(&self, name: &str, password: &str) -> Result<Option<ExternalIdentity>, LdapError> {
        let mut ldap = self.connect().await?;
        let Ok([user]) = <[_; 1]>::try_from(self.users_named(name, &mut ldap).await?) else { return Ok(None) };
        let identity = self.identity(&user, name, &mut ldap).await?;
        let bound = ldap.simple_bind(&user.dn, password).await?;
        if bound.rc == INVALID_CREDENTIALS {
            return Ok(None);
        }
        bound.success().map(|_| Some(identity))
    }

    /// As the account that searches.
    async fn connect(&self) -> Result<ldap3::Ldap, LdapError> {
        let settings = LdapConnSettings::new().set_starttls(self.start_tls);
        let (connection, mut ldap) = LdapConnAsync::with_settings(settings, &self.url).await?;
        tokio::spawn(connection.drive());
        ldap.simple_bind(&self.bind_dn, &self.bind_password).await?.success()?;
        Ok(ldap)
    }

    async fn users_named(&self, name: &str, ldap: &mut ldap3::Ldap) -> Result<Vec<SearchEntry>, LdapError> {
        let filter = format!("({}={})", self.name_attribute, ldap_escape(name));
        self.search(ldap, &filter, &[&self.name_attribute, ACCOUNT_FLAGS]).await
    }

    async fn identity(
        &self,
        user: &SearchEntry,
        typed: &str,
        ldap: &mut ldap3::Ldap,
    ) -> Result<ExternalIdentity, LdapError> {
        let name = first(user, &self.name_attribute).unwrap_or_else(|| typed.into());
        let filter = self.group_filter.replace("{dn}", &ldap_escape(&user.dn)).replace("{name}", &ldap_escape(&name));
        let groups = self.search(ldap, &filter, &["cn"]).await?.iter().filter_map(|group| first(group, "cn")).collect();
        Ok(ExternalIdentity { subject: name.to_lowercase(), name, groups, refresh_token: None })
    }

    async fn search(
        &self,
        ldap: &mut ldap3::Ldap,
        filter: &str,
        attributes: &[&str],
    ) -> Result<Vec<SearchEntry>, LdapError> {
        let (entries, _) = ldap.search(&self.base_dn, Scope::Subtree, filter, attributes).await?.success()?;
        Ok(entries.into_iter().map(SearchEntry::construct).collect())
    }
}
