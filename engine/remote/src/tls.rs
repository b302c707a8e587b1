//! Which servers' certificates are trusted: this machine's, and those in a trust store.

use std::sync::Arc;

use samovar_runtime::{Scope, prelude::*};
use samovar_trust::Trust;
use tokio::net::TcpStream;
use tokio_rustls::{
    TlsConnector,
    client::TlsStream,
    rustls::{
        ClientConfig,
        pki_types::{CertificateDer, ServerName, pem::PemObject},
    },
};

use crate::Waiter;

/// The variable that names a trust store for every step, as it does for Java.
const TRUST_STORE: &str = "javax.net.ssl.trustStore";
const JKS_MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];

/// `store` is a step's own trust store, or empty. With `trusts_any`, no certificate is checked.
pub fn config(store: &str, trusts_any: bool, scope: &Scope) -> Result<ClientConfig> {
    let named = [Some(scope.resolve(store)), scope.variables().get(TRUST_STORE)]
        .into_iter()
        .flatten()
        .find(|name| !name.is_empty());
    let own = named.map(|name| read_store(&name, scope)).transpose()?;
    let trust = if trusts_any { Ok(Trust::anyone()) } else { Trust::machine(own.unwrap_or_default()) };
    Ok(trust.and_then(Trust::client).or_explain(|| "cannot set up TLS")?.with_no_client_auth())
}

pub fn secure(stream: TcpStream, host: &str, scope: &Scope, wait: &Waiter) -> Result<TlsStream<TcpStream>> {
    let name = ServerName::try_from(host.to_owned()).map_err(Error::new)?;
    wait.on(TlsConnector::from(Arc::new(config("", false, scope)?)).connect(name, stream))
}

fn read_store(name: &str, scope: &Scope) -> Result<Vec<CertificateDer<'static>>> {
    let file = scope.path(name)?;
    let bytes = std::fs::read(&file).or_explain(|| format!("cannot read the trust store {}", file.display()))?;
    let found = match bytes.strip_prefix(&JKS_MAGIC) {
        Some(rest) => Jks(rest).certificates(),
        None => CertificateDer::pem_slice_iter(&bytes).collect::<Result<_, _>>().ok(),
    };
    found.filter(|certificates| !certificates.is_empty()).ok_or_else(|| {
        Error::new(format_args!(
            "the trust store {} has no certificates as JKS or PEM; `keytool -list -rfc` prints any store as PEM",
            file.display()
        ))
    })
}

/// The rest of a Java key store. Its certificates are not encrypted, so its password is not needed.
struct Jks<'a>(&'a [u8]);

impl<'a> Jks<'a> {
    fn certificates(mut self) -> Option<Vec<CertificateDer<'static>>> {
        const PRIVATE_KEY: usize = 1;
        let _version = self.number(4)?;
        let entries = self.number(4)?;
        let mut found = Vec::new();
        for _ in 0..entries {
            let kind = self.number(4)?;
            let _alias = self.sized(2)?;
            let _time = self.0.split_off(..8)?;
            let chain = if kind == PRIVATE_KEY { self.sized(4).and_then(|_| self.number(4))? } else { 1 };
            for _ in 0..chain {
                let _format = self.sized(2)?;
                let certificate = self.sized(4)?;
                found.push(certificate.to_vec().into());
            }
        }
        Some(found)
    }

    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.0.split_off(..bytes)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    fn sized(&mut self, size_bytes: usize) -> Option<&'a [u8]> {
        let size = self.number(size_bytes)?;
        self.0.split_off(..size)
    }
}
