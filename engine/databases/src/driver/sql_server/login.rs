//! Reaches an SQL Server, by its port or its instance's name, and logs in.

use samovar_runtime::{Error, Result};
use samovar_values::departures::{LOGIN_WITHOUT_TLS, UNDECODABLE_BYTES};
use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use crate::{
    Protection,
    definition::{Definition, Protocol},
    driver::{
        DriverContext,
        waiter::{Waiter, tuned},
    },
    options::Options,
};

pub(super) type Tds = tiberius::Client<Compat<TcpStream>>;

/// The port on which a server says where its instances listen.
const BROWSER_PORT: u16 = 1434;
const USUAL_PORT: u16 = 1433;

/// Unless TLS is asked for, only the login is encrypted, and even that is given up for a server with too old a TLS.
pub(super) fn log_in(definition: &Definition, around: &DriverContext, waiter: &mut Waiter) -> Result<Tds> {
    let time_limit = definition.options.timeout("loginTimeout", 1000).or(Some(Definition::LOGIN_TIMEOUT));
    let (mut config, requires_tls) = config(definition);
    config.lossy_utf16_decoding(around.warnings.is_accepted(&UNDECODABLE_BYTES));
    let result = match waiter.wait(time_limit, open(config.clone()))? {
        Err(error) if !requires_tls && is_handshake_failure(&error) => {
            if definition.protocol == Protocol::SqlServer {
                let note = format_args!("connection [{}] logs in without TLS, which failed: {error}", definition.name);
                around.warnings.note(&LOGIN_WITHOUT_TLS, Error::new(note))?;
            }
            config.encryption(EncryptionLevel::NotSupported);
            waiter.wait(time_limit, open(config))?
        }
        result => result,
    };
    result.map_err(|error| Error::new(super::describe(&error)))
}

fn is_handshake_failure(error: &tiberius::error::Error) -> bool {
    use std::io::ErrorKind::{ConnectionReset, InvalidData, UnexpectedEof};
    use tiberius::error::Error::{Io, Tls};
    matches!(error, Tls(_) | Io { kind: ConnectionReset | InvalidData | UnexpectedEof, .. })
}

/// What the options ask for. If that is nothing, the server may still demand TLS, and the driver does not tell.
pub(super) fn protection(options: &Options) -> Protection {
    let encrypts = options.is("encrypt", "true");
    let verifies = options.is("encrypt", "strict")
        || options.is("ssl", "authenticate")
        || encrypts && !options.is("trustServerCertificate", "true");
    if verifies {
        Protection::Verified
    } else if encrypts || options.is("ssl", "require") {
        Protection::Encrypted
    } else {
        Protection::Unknown
    }
}

/// The settings, and whether they ask for TLS.
fn config(definition: &Definition) -> (Config, bool) {
    let options = &definition.options;
    let mut config = Config::new();
    let (host, instance) =
        definition.host.split_once('\\').map_or((&*definition.host, None), |(host, instance)| (host, Some(instance)));
    config.host(host);
    config.port(definition.port);
    // For jTDS an instance overrules the port; for Microsoft's driver a port of its own overrules the instance.
    let instance = instance.or(options.get("instance")).or(options.get("instanceName"));
    if let Some(instance) = instance.filter(|_| definition.protocol == Protocol::Jtds || definition.port == USUAL_PORT)
    {
        config.instance_name(instance);
        config.port(BROWSER_PORT);
    }
    if !definition.database.is_empty() {
        config.database(&definition.database);
    }
    config.authentication(AuthMethod::sql_server(&definition.user, &definition.password));
    config.application_name(options.get("applicationName").or(options.get("appName")).unwrap_or("Samovar"));
    config.readonly(options.is("applicationIntent", "ReadOnly"));
    // The driver's own limits would cut short those that the options set.
    config.handshake_timeout(None);
    config.command_timeout(None);
    let is_strict = options.is("encrypt", "strict");
    let verifies = protection(options) == Protection::Verified;
    let requires_tls = protection(options) != Protection::Unknown;
    config.encryption(match requires_tls {
        true if is_strict => EncryptionLevel::Strict,
        true => EncryptionLevel::Required,
        false => EncryptionLevel::Off,
    });
    match options.get("serverCertificate") {
        _ if !verifies => config.trust_cert(),
        Some(file) => config.trust_cert_ca(file),
        None => {}
    }
    options.get("hostNameInCertificate").into_iter().for_each(|name| config.hostname_in_certificate(name));
    (config, requires_tls)
}

/// Azure sends a client on to another server, once.
async fn open(mut config: Config) -> tiberius::Result<Tds> {
    match connect(TcpStream::connect_named(&config).await?, config.clone()).await {
        Err(tiberius::error::Error::Routing { host, port }) => {
            config.host(host);
            config.port(port);
            connect(TcpStream::connect(config.get_addr()).await?, config).await
        }
        result => result,
    }
}

async fn connect(socket: TcpStream, config: Config) -> tiberius::Result<Tds> {
    tiberius::Client::connect(config, tuned(socket)?.compat_write()).await
}
