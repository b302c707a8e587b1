//! Reaching a collection.

use std::time::Duration;

use bson::Document;
use mongodb::{
    Client,
    options::{ClientOptions, Credential, ReadPreference, ServerAddress, Tls, TlsOptions, WriteConcern},
};
use samovar_remote::{Waiter, password, port};
use samovar_runtime::prelude::*;

/// The server and the collection.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Server {
    /// The servers, between commas, each perhaps with its port.
    #[serde(alias = "mongo_host")]
    hostname: String,
    /// The port of those without; 27017 by default.
    #[serde(alias = "mongo_port")]
    #[schemars(extend("group" = Group::Server))]
    port: String,
    /// A single server is asked for the rest of its replica set.
    use_all_replica_members: bool,
    /// The connection is encrypted.
    use_ssl_socket_factory: bool,
    /// The user.
    #[serde(alias = "mongo_user")]
    #[schemars(extend("group" = Group::Server))]
    auth_user: String,
    /// The password.
    #[serde(alias = "mongo_password")]
    #[schemars(extend("control" = Control::Password, "group" = Group::Server))]
    auth_password: String,
    /// The database that knows the user; by default the collection's.
    #[serde(alias = "mongo_auth_database")]
    #[schemars(extend("group" = Group::Server))]
    auth_database: String,
    /// `SCRAM-SHA-1`, `SCRAM-SHA-256` or `PLAIN`; by default the server chooses.
    #[schemars(extend("group" = Group::Server))]
    auth_mech: String,
    /// Log in with Kerberos. Not supported.
    #[schemars(extend("group" = Group::Server))]
    auth_kerberos: bool,
    /// A `mongodb://` URI takes the place of the options above.
    use_connection_string: bool,
    /// The `mongodb://` URI.
    #[serde(rename = "connection_string")]
    uri: String,
    /// The milliseconds to wait for a connection.
    connect_timeout: String,
    /// The milliseconds to wait for an answer; empty for no limit.
    socket_timeout: String,
    /// Which members of a replica set are read.
    read_preference: Preference,
    /// The database.
    #[serde(alias = "mongo_db")]
    db_name: String,
    /// The collection.
    #[serde(alias = "mongo_collection")]
    pub collection: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Preference {
    #[default]
    Primary,
    PrimaryPreferred,
    Secondary,
    SecondaryPreferred,
    Nearest,
}

pub struct Collection {
    pub documents: mongodb::Collection<Document>,
    pub wait: Waiter,
}

impl Server {
    pub const NO_EFFECT: &[&str] = &["use_legacy_options"];

    pub fn unsupported(&self) -> Vec<String> {
        Vec::from_iter(self.auth_kerberos.then(|| "auth_kerberos".into()))
    }

    pub fn connect(&self, concern: Option<WriteConcern>, cx: &Context) -> Result<Collection> {
        let database = cx.resolve(&self.db_name);
        let collection = cx.resolve(&self.collection);
        if database.is_empty() || collection.is_empty() {
            return Err(Error::new("the database or the collection is not named"));
        }
        let wait = Waiter::new(cx.stop(), millis(&self.socket_timeout, cx)?);
        let login = Waiter::usual(cx.stop());
        let mut options = if self.use_connection_string {
            // The driver's own message may quote the URI, with its password.
            let parsed = login.until(ClientOptions::parse(password(&self.uri, cx)).into_future())?;
            parsed.map_err(|_| {
                Error::new("the connection string is not a valid mongodb:// URI; mongodb+srv:// is not supported")
            })?
        } else {
            self.options(&database, cx)?
        };
        options.write_concern = concern.or(options.write_concern);
        let connecting = async {
            let database = Client::with_options(options)?.database(&database);
            database.run_command(bson::doc! {"ping": 1}).await.map(|_| database.collection(&collection))
        };
        Ok(Collection {
            documents: login.until(connecting)?.map_err(explain).or_explain(|| "cannot connect to MongoDB")?,
            wait,
        })
    }

    fn options(&self, database: &str, cx: &Context) -> Result<ClientOptions> {
        let usual = port(&self.port, 27017, cx)?;
        let mut options = ClientOptions::default();
        let address =
            |host: &str| ServerAddress::parse(if host.contains(':') { host.into() } else { format!("{host}:{usual}") });
        options.hosts = cx
            .resolve(&self.hostname)
            .split(',')
            .map(str::trim)
            .map(address)
            .collect::<Result<_, _>>()
            .map_err(explain)?;
        options.direct_connection = Some(options.hosts.len() == 1 && !self.use_all_replica_members);
        options.connect_timeout = millis(&self.connect_timeout, cx)?;
        options.server_selection_timeout = options.connect_timeout;
        options.tls = self.use_ssl_socket_factory.then(|| Tls::Enabled(TlsOptions::default()));
        options.credential = self.credential(database, cx)?;
        options.selection_criteria = Some(self.preference().into());
        Ok(options)
    }

    fn credential(&self, database: &str, cx: &Context) -> Result<Option<Credential>> {
        let given = |option: &str| Some(cx.resolve(option)).filter(|text| !text.is_empty());
        let mut credential = Credential::default();
        credential.username = given(&self.auth_user);
        credential.password = Some(password(&self.auth_password, cx));
        credential.source = given(&self.auth_database).or(Some(database.into()));
        credential.mechanism = given(&self.auth_mech).map(|name| name.parse()).transpose().map_err(explain)?;
        Ok(credential.username.is_some().then_some(credential))
    }

    fn preference(&self) -> ReadPreference {
        match self.read_preference {
            Preference::Primary => ReadPreference::Primary,
            Preference::PrimaryPreferred => ReadPreference::PrimaryPreferred { options: None },
            Preference::Secondary => ReadPreference::Secondary { options: None },
            Preference::SecondaryPreferred => ReadPreference::SecondaryPreferred { options: None },
            Preference::Nearest => ReadPreference::Nearest { options: None },
        }
    }
}

impl Collection {
    pub fn on<T>(&self, work: impl IntoFuture<Output = mongodb::error::Result<T>>) -> Result<T> {
        self.wait.until(async { work.await })?.map_err(explain)
    }
}

/// Without the labels and the raw reply that the driver's error also prints.
fn explain(error: mongodb::error::Error) -> Error {
    Error::new(error.kind)
}

pub fn millis(option: &str, cx: &Context) -> Result<Option<Duration>> {
    Ok(cx
        .resolve_number("a time-out", option)?
        .filter(|millis| *millis > 0)
        .map(|millis| Duration::from_millis(millis as u64)))
}
