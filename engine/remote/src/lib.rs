//! Clients for HTTP, FTP, SSH, S3 and WebHDFS, and the file systems on them.
//!
//! Every call blocks its caller, and waits through a [`Waiter`], so that a stop or a time-out ends it.

mod addresses;
mod ftp;
pub mod http;
#[cfg(feature = "ssh")]
mod known_hosts;
mod s3;
#[cfg(feature = "ssh")]
mod sftp;
#[cfg(feature = "ssh")]
mod ssh;
pub mod tcp;
pub mod tls;
mod wait;
mod web_files;
mod web_hdfs;

pub use ftp::{Ftp, FtpLogin, Security};
use samovar_runtime::{
    Scope, decrypt_password,
    files::{Facts, Remote, RemoteFiles},
    prelude::*,
};
#[cfg(feature = "ssh")]
pub use sftp::{AfterPut, Sftp, SftpServer};
#[cfg(feature = "ssh")]
pub use ssh::{Said, Ssh, SshLogin};
pub use wait::Waiter;

/// The clients of this crate, for a catalog.
pub struct Clients;

impl RemoteFiles for Clients {
    fn reach(&self, address: &str, scope: &Scope) -> Result<Remote> {
        addresses::reach(address, scope)
    }
}

/// The password in an option, which may be obscured, or a variable whose value is.
pub fn password(option: &str, scope: &Scope) -> String {
    decrypt_password(&scope.resolve(&decrypt_password(option)))
}

/// The port in an option that may hold variables.
pub fn port(option: &str, usual: u16, scope: &Scope) -> Result<u16> {
    match scope.resolve(option).trim() {
        "" | "0" => Ok(usual),
        text => text.parse().map_err(|_| Error::new(format_args!("[{text}] is not a port"))),
    }
}

/// A name in a folder of a server; an empty folder is the one that the login starts in.
pub fn inside(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{}/{name}", folder.replace('\\', "/").trim_end_matches('/')) }
}

/// A variable, or else an environment variable, that is not empty.
fn setting(name: &str, scope: &Scope) -> Option<String> {
    scope.variables().get(name).or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
}

/// Whether a name that a server lists stays inside its folder.
fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\'])
}

const FOLDER: Facts = Facts { is_folder: true, is_writable: true, size: 0, modified: None };

fn file_facts(size: u64, modified: Option<i64>) -> Facts {
    Facts { is_folder: false, size, modified, ..FOLDER }
}
