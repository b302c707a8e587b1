//! Reaches a PostgreSQL server, with TLS where it is wanted, and logs in.

use std::{io, sync::Arc};

use bytes::BytesMut;
use postgres_protocol::{
    authentication::{md5_hash, sasl},
    message::{backend::Message, frontend},
};
use samovar_runtime::{Error, OrExplain, Result};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};

use super::wire::{Socket, Wire, describe};
use crate::{
    definition::Definition,
    driver::{
        DriverContext,
        waiter::{Waiter, tuned},
    },
    tls::{Tls, TlsMode},
};

/// What a server says when `pg_hba.conf` has only a `hostnossl` line for the client.
const NOT_ADMITTED: &str = "(SQLSTATE 28000)";

pub(super) struct Address {
    host: String,
    port: u16,
    pub tls: Tls,
}

impl Address {
    /// Where TLS is only preferred, it is given up for a server that has none, or one too old for rustls.
    pub async fn open(&mut self) -> io::Result<Box<dyn Socket>> {
        let mut socket = self.reach().await?;
        if self.tls.mode == TlsMode::Off {
            return Ok(Box::new(socket));
        }
        let mut request = BytesMut::new();
        frontend::ssl_request(&mut request);
        socket.write_all(&request).await?;
        let is_optional = self.tls.mode == TlsMode::Preferred;
        let plain = match socket.read_u8().await? {
            b'S' => {
                let name = ServerName::try_from(self.host.clone()).map_err(io::Error::other)?;
                match TlsConnector::from(Arc::new(self.tls.client_config()?)).connect(name, socket).await {
                    Err(_) if is_optional => self.reach().await?,
                    secured => return Ok(Box::new(secured?)),
                }
            }
            _ if is_optional => socket,
            _ => return Err(io::Error::other("the connection asks for TLS, which the server does not offer")),
        };
        self.tls.mode = TlsMode::Off;
        Ok(Box::new(plain))
    }

    async fn reach(&self) -> io::Result<TcpStream> {
        TcpStream::connect((self.host.as_str(), self.port)).await.and_then(tuned)
    }
}

/// A connection that is ready for queries, and the server's version.
pub(super) fn log_in(definition: &Definition, around: &DriverContext) -> Result<(Wire, String)> {
    let mut tls = Tls::of_postgresql(&definition.options)?;
    let mut wire = greet(definition, around, tls.clone())?;
    let version = match authenticate(&mut wire, definition) {
        Err(refusal) if wire.tls_mode() == TlsMode::Preferred && refusal.message().ends_with(NOT_ADMITTED) => {
            tls.mode = TlsMode::Off;
            wire = greet(definition, around, tls)?;
            authenticate(&mut wire, definition).or_explain(|| format!("{refusal}; without TLS"))?
        }
        version => version?,
    };
    wire.time_limit = definition.options.timeout("socketTimeout", 1000);
    Ok((wire, version))
}

fn greet(definition: &Definition, around: &DriverContext, tls: Tls) -> Result<Wire> {
    let address = Address { host: definition.host.clone(), port: definition.port, tls };
    let time_limit =
        definition.options.timeout("loginTimeout", 1000).or(definition.options.timeout("connectTimeout", 1000));
    let mut wire = Wire::open(address, Waiter::new(&around.stop), time_limit.or(Some(Definition::LOGIN_TIMEOUT)))?;
    let zone = around.clock.posix_zone();
    let settings = [
        ("user", Some(definition.user.as_str())),
        ("database", Some(definition.database.as_str())),
        ("client_encoding", Some("UTF8")),
        ("DateStyle", Some("ISO")),
        ("TimeZone", Some(zone.as_str())),
        ("application_name", definition.options.get("ApplicationName").or(Some("Samovar"))),
        ("search_path", definition.options.get("currentSchema")),
        ("options", definition.options.get("options")),
    ];
    let given = settings.into_iter().filter_map(|(name, value)| Some((name, value.filter(|value| !value.is_empty())?)));
    frontend::startup_message(given, &mut wire.outgoing).map_err(super::unsendable)?;
    Ok(wire)
}

fn authenticate(wire: &mut Wire, definition: &Definition) -> Result<String> {
    let password = definition.password.as_bytes();
    let mut scram = sasl::ScramSha256::new(password, sasl::ChannelBinding::unsupported());
    let mut version = String::new();
    let mut unproven = false;
    loop {
        let message = wire.next().map_err(hint_at_login_methods)?;
        let out = &mut wire.outgoing;
        let answered = match message {
            Message::AuthenticationCleartextPassword => frontend::password_message(password, out),
            Message::AuthenticationMd5Password(body) => {
                frontend::password_message(md5_hash(definition.user.as_bytes(), password, body.salt()).as_bytes(), out)
            }
            Message::AuthenticationSasl(_) => {
                unproven = true;
                frontend::sasl_initial_response(sasl::SCRAM_SHA_256, scram.message(), out)
            }
            Message::AuthenticationSaslContinue(body) => {
                scram.update(body.data()).and_then(|()| frontend::sasl_response(scram.message(), out))
            }
            Message::AuthenticationSaslFinal(body) => scram.finish(body.data()).map(|()| unproven = false),
            Message::AuthenticationOk if unproven => Err(io::Error::other("the server did not finish SCRAM")),
            Message::AuthenticationOk | Message::NoticeResponse(_) => Ok(()),
            Message::ParameterStatus(body) if body.name().is_ok_and(|name| name == "server_version") => {
                body.value().map(|value| version = value.to_owned())
            }
            Message::ParameterStatus(_) => Ok(()),
            Message::BackendKeyData(body) => {
                wire.backend = (body.process_id(), body.secret_key());
                Ok(())
            }
            Message::ReadyForQuery(_) => return Ok(version),
            Message::ErrorResponse(body) => return Err(Error::new(describe(&body))),
            _ => return Err(hint_at_login_methods(Error::new("the server asks for another way to log in"))),
        };
        answered.map_err(|error| Error::new(format!("the login failed: {error}")))?;
    }
}

fn hint_at_login_methods(error: Error) -> Error {
    error.context("logging in by trust, password, md5 or scram-sha-256")
}
