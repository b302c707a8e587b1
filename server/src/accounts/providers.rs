//! The settings of the directory and the OpenID provider, which are stored encrypted.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Ldap, OpenId};
use crate::db::prelude::*;
use crate::secrets::{hide, keep};
use crate::settings::{self, Settings, check_url};
use crate::subjects::{Accounts, Anonymous};
use crate::{Error, RepoPath, Result, Server};

/// One that is left out, or has no address, is switched off.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Providers {
    pub ldap: Option<Ldap>,
    pub openid: Option<OpenId>,
}

impl Server {
    pub(super) async fn stored_providers(&self) -> Result<Providers> {
        let sealed = settings::read("providers", &self.db).await?;
        sealed.map_or_else(|| Ok(Providers::default()), |sealed| self.key.open_json(&sealed))
    }
}

impl Anonymous {
    /// Whether the login form should offer it.
    pub async fn has_openid(&self) -> bool {
        self.server.stored_providers().await.is_ok_and(|providers| providers.openid.is_some())
    }
}

impl Accounts {
    pub async fn providers(&self) -> Result<Providers> {
        self.session.require_admin()?;
        let mut providers = self.server.stored_providers().await?;
        if let Some(ldap) = &mut providers.ldap {
            hide(&mut ldap.bind_password);
        }
        if let Some(openid) = &mut providers.openid {
            hide(&mut openid.client_secret);
        }
        Ok(providers)
    }

    pub async fn save_providers(&self, mut new: Providers) -> Result<()> {
        self.session.require_admin()?;
        let old = self.server.stored_providers().await.unwrap_or_default();
        new.ldap.take_if(|ldap| ldap.url.is_empty());
        new.openid.take_if(|openid| openid.issuer.is_empty());
        if let Some(ldap) = &mut new.ldap {
            ldap.check()?;
            keep(&mut ldap.bind_password, &old.ldap.unwrap_or_default().bind_password);
        }
        if let Some(openid) = &mut new.openid {
            check_url("issuer", &openid.issuer, &["https", "http"])?;
            keep(&mut openid.client_secret, &old.openid.unwrap_or_default().client_secret);
            if Settings::load(&self.server.db).await?.public_url.is_empty() {
                return Err(Error::invalid("public_url", "set it first: the provider sends people back there"));
            }
        }
        let addresses = [new.ldap.as_ref().map(|it| it.url.as_str()), new.openid.as_ref().map(|it| it.issuer.as_str())];
        let detail = addresses.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let tx = self.server.db.lock(Lock::Settings).await?;
        settings::write("providers", &self.server.key.seal_json(&new)?, &tx).await?;
        self.session.commit(tx, "providers.save", &RepoPath::root(), detail).await
    }
}
