//! Handing a message to an SMTP server.

use std::time::Duration;

use lettre::{
    Message, SmtpTransport, Transport,
    transport::smtp::{
        authentication::Credentials,
        client::{Tls, TlsParameters},
    },
};
use samovar_runtime::{Scope, decrypt_password, prelude::*};

use crate::letter::Lookup;

/// A server that is silent for this long fails the message, and does not stall the job.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Where mail is sent. In the step, each text names a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::Server))]
pub struct Server {
    /// The SMTP server's name.
    server: String,
    /// The SMTP server's port; by default 25, or 465 for SSL.
    port: String,
    /// Log in.
    use_auth: bool,
    /// The user.
    #[schemars(extend("needs" = "use_auth"))]
    auth_user: String,
    /// The password.
    #[schemars(extend("control" = Control::Password, "needs" = "use_auth"))]
    auth_password: String,
    /// Encrypt the connection. The server's certificate must be one that this machine trusts.
    use_secure_auth: bool,
    /// `TLS` for STARTTLS; otherwise the connection is encrypted from its start.
    #[schemars(extend("start" = "SSL"))]
    secureconnectiontype: Security,
}

/// When the connection becomes encrypted.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Security {
    #[serde(rename = "TLS")]
    StartTls,
    #[default]
    #[serde(rename = "SSL", other)]
    FromTheStart,
}

impl Server {
    pub fn send(&self, message: Message, lookup: &Lookup, scope: &Scope) -> Result<()> {
        let host = lookup(&self.server)?.trim().to_owned();
        if host.is_empty() {
            return Err(Error::new("no SMTP server is named"));
        }
        let starts_plain = self.secureconnectiontype == Security::StartTls;
        let port = match lookup(&self.port)?.trim() {
            "" if self.use_secure_auth && !starts_plain => 465,
            "" => 25,
            text => text.parse().map_err(|_| Error::new(format_args!("[{text}] is not a port")))?,
        };
        let sending = format!("cannot send mail through {host}:{port}");
        let mut builder = SmtpTransport::builder_dangerous(&host).port(port).timeout(Some(TIMEOUT));
        if self.use_secure_auth {
            let parameters = TlsParameters::new(host).or_explain(|| &sending)?;
            builder = builder.tls(if starts_plain { Tls::Required(parameters) } else { Tls::Wrapper(parameters) });
        }
        if self.use_auth {
            let password = decrypt_password(&lookup(&decrypt_password(&self.auth_password))?);
            builder = builder.credentials(Credentials::new(lookup(&self.auth_user)?, password));
        }
        scope.stop().abandoning(move || builder.build().send(&message).map(drop).or_explain(|| sending))
    }

    /// In the step, each of these names a field.
    pub fn settings(&self) -> [&String; 4] {
        [&self.server, &self.port, &self.auth_user, &self.auth_password]
    }
}
