//! The options with which both steps reach the brokers.

use std::{collections::BTreeMap, time::Duration};

use rskafka::client::{Credentials, SaslConfig};
use samovar_remote::{password, tls};
use samovar_runtime::prelude::*;

use crate::{
    cluster::Cluster,
    connection::{Address, Login},
};

const LOGIN_OPTIONS: [&str; 5] =
    ["security.protocol", "sasl.mechanism", "sasl.jaas.config", "ssl.truststore.location", "ssl.truststore.password"];
const USUAL_TIMEOUT_MILLIS: u64 = 60_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Brokers {
    /// The brokers to start from, as `host:port` between commas.
    direct_bootstrap_servers: String,
    /// `DIRECT`. A named `CLUSTER` is not supported.
    #[schemars(extend("start" = "DIRECT"))]
    connection_type: ConnectionType,
    #[schemars(skip)]
    advanced_config: BTreeMap<String, String>,
}

/// How the brokers are named.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum ConnectionType {
    #[serde(rename = "CLUSTER")]
    Cluster,
    #[default]
    #[serde(rename = "DIRECT", other)]
    Direct,
}

impl Brokers {
    /// What is set and not implemented. `is_known` judges the name and value of a setting that is not about the login.
    pub fn unsupported(&self, is_known: impl Fn(&str, &str) -> bool) -> Vec<String> {
        let is_fine =
            |name: &str, value: &str| value.is_empty() || LOGIN_OPTIONS.contains(&name) || is_known(name, value);
        let unknown = self.advanced_config.iter().filter(|(name, value)| !is_fine(name, value));
        let cluster = (self.connection_type == ConnectionType::Cluster).then(|| "connectionType=CLUSTER".into());
        unknown.map(|(name, _)| format!("advancedConfig/{name}")).chain(cluster).collect()
    }

    pub fn servers(&self, cx: &Context) -> String {
        cx.resolve(&self.direct_bootstrap_servers)
    }

    /// The setting `timeout_option` says how long a request is tried again.
    pub fn cluster(&self, client_id: &str, timeout_option: &str, cx: &Context) -> Result<Cluster> {
        let servers = self.servers(cx);
        let bootstrap =
            servers.split(',').filter(|server| !server.trim().is_empty()).map(Address::parse).collect::<Result<_>>()?;
        let timeout = self.duration(timeout_option, USUAL_TIMEOUT_MILLIS, cx);
        Ok(Cluster::new(bootstrap, self.login(client_id, cx)?, timeout, cx.stop()))
    }

    pub fn duration(&self, name: &str, usual_millis: u64, cx: &Context) -> Duration {
        Duration::from_millis(self.option(name, cx).parse().unwrap_or(usual_millis))
    }

    pub fn option(&self, name: &str, cx: &Context) -> String {
        self.advanced_config.get(name).map(|value| password(value, cx)).unwrap_or_default()
    }

    fn login(&self, client_id: &str, cx: &Context) -> Result<Login> {
        let protocol = self.option("security.protocol", cx).to_uppercase();
        let client_id = if client_id.is_empty() { "samovar" } else { client_id }.into();
        let mut login = Login { client_id, tls: None, sasl: None };
        if protocol.ends_with("SSL") {
            login.tls = Some(tls::config(&self.option("ssl.truststore.location", cx), false, cx)?.into());
        }
        if protocol.starts_with("SASL") {
            login.sasl = Some(self.sasl(cx)?);
        }
        Ok(login)
    }

    fn sasl(&self, cx: &Context) -> Result<SaslConfig> {
        let login = self.option("sasl.jaas.config", cx);
        let quoted = |key: &str| Some(login.split_once(key)?.1.split('"').nth(1)?.to_owned());
        let (user, password) = quoted("username")
            .zip(quoted("password"))
            .ok_or_else(|| Error::new("sasl.jaas.config has no user and password"))?;
        let credentials = Credentials::new(user, password);
        Ok(match &*self.option("sasl.mechanism", cx) {
            "PLAIN" => SaslConfig::Plain(credentials),
            "SCRAM-SHA-256" => SaslConfig::ScramSha256(credentials),
            "SCRAM-SHA-512" => SaslConfig::ScramSha512(credentials),
            other => return Err(Error::unsupported(format_args!("sasl.mechanism={other}"))),
        })
    }
}
