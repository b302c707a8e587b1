//! From an address such as `sftp://user:password@host/folder/file` to its server.

use std::{collections::HashMap, fs::File, sync::Arc};

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use samovar_runtime::{
    Scope, decrypt_password,
    files::{Facts, FileSystem, Remote},
    prelude::*,
};

use crate::{
    Ftp, FtpLogin, Security,
    http::{Client, parse_url},
    s3::S3,
    setting,
    web_files::WebFile,
    web_hdfs::WebHdfs,
};

/// A run's connections, by their server and login.
#[derive(Default)]
struct Connections(Mutex<HashMap<[String; 3], Arc<dyn FileSystem>>>);

/// The names of files go into rows and logs without their passwords, so the outermost run remembers those.
#[derive(Default)]
struct Passwords(Mutex<HashMap<String, String>>);

struct Address {
    scheme: String,
    user: String,
    password: Option<String>,
    /// The host and port; for S3, the bucket.
    server: String,
    root: String,
    path: String,
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

impl Address {
    fn parse(text: &str) -> Self {
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let scheme = scheme.to_lowercase();
        let (authority, path) = split_authority(rest);
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password)));
        let mut root = if user.is_empty() { format!("{scheme}://{host}") } else { format!("{scheme}://{user}@{host}") };
        let path = if scheme.starts_with("http") { path.split(['?', '#']).next().unwrap_or_default() } else { path };
        let path = decoded(path);
        let mut parts = Vec::new();
        for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
            if part == ".." { _ = parts.pop() } else { parts.push(part) }
        }
        // Kettle writes `s3://s3/bucket/key` as well as `s3://bucket/key`.
        let has_placeholder = scheme.starts_with("s3") && matches!(host, "s3" | "s3n" | "s3a") && !parts.is_empty();
        let server = if has_placeholder { parts.remove(0) } else { host }.to_owned();
        if has_placeholder {
            root = format!("{root}/{server}");
        }
        let password = password.map(|password| decrypt_password(&decoded(password)));
        Self { scheme, user: decoded(user), password, server, root, path: format!("/{}", parts.join("/")) }
    }

    fn host_and_port(&self, usual: u16, scope: &Scope) -> Result<(String, u16)> {
        let (host, port) =
            self.server.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((&self.server, ""));
        // What is no port may be a piece of a password.
        let port = crate::port(port, usual, scope).map_err(|_| Error::new("the address has no valid port"))?;
        Ok((host.trim_matches(['[', ']']).into(), port))
    }

    fn connect(&self, password: &str, scope: &Scope) -> Result<Arc<dyn FileSystem>> {
        match &*self.scheme {
            "ftp" | "ftps" => Ok(self.rooted(self.ftp(password, scope)?, scope)),
            #[cfg(feature = "ssh")]
            "sftp" => Ok(self.rooted(self.sftp(password, scope)?, scope)),
            "s3" | "s3n" | "s3a" => Ok(Arc::new(S3::new(&self.server, &self.user, password, scope)?)),
            "hdfs" | "webhdfs" | "swebhdfs" => Ok(Arc::new(self.web_hdfs(scope)?)),
            other => Err(Error::unsupported(format_args!("files at {other}: addresses in this build"))),
        }
    }

    fn ftp(&self, password: &str, scope: &Scope) -> Result<Ftp> {
        let (host, port) = self.host_and_port(21, scope)?;
        let security = match (&*self.scheme, port) {
            ("ftp", _) => Security::None,
            (_, 990) => Security::Implicit,
            _ => Security::Explicit,
        };
        let [user, password] =
            if self.user.is_empty() { ["anonymous"; 2] } else { [&self.user, password] }.map(String::from);
        let charset = scope.variables().get("vfs.ftp.ControlEncoding").map(|name| scope.charset(&name)).transpose()?;
        Ftp::connect(FtpLogin { host, port, user, password, security, charset, ..FtpLogin::default() }, scope)
    }

    #[cfg(feature = "ssh")]
    fn sftp(&self, password: &str, scope: &Scope) -> Result<crate::Sftp> {
        use crate::SshLogin;
        let (host, port) = self.host_and_port(22, scope)?;
        let mut login = SshLogin::new(&host, port, &self.user, password, scope)?;
        if let Some(key) = SshLogin::option("identity", &host, scope) {
            login = login.with_key(
                &key,
                &SshLogin::option("authkeypassphrase", &host, scope).unwrap_or_default(),
                scope,
            )?;
        }
        crate::Sftp::connect(login, scope.stop())
    }

    fn web_hdfs(&self, scope: &Scope) -> Result<WebHdfs> {
        let server = match &*self.scheme {
            "webhdfs" => format!("http://{}", self.server),
            "swebhdfs" => format!("https://{}", self.server),
            _ => setting(samovar_runtime::WEBHDFS_URL, scope)
                .unwrap_or(format!("http://{}:9870", self.host_and_port(0, scope)?.0)),
        };
        let user =
            Some(self.user.clone()).filter(|user| !user.is_empty()).or_else(|| setting("HADOOP_USER_NAME", scope));
        Ok(WebHdfs {
            client: Client::usual("", "", scope)?,
            server: parse_url(&server)?,
            user: user.unwrap_or_default(),
        })
    }

    /// As in Kettle, paths start in the login's folder unless a variable says otherwise.
    fn rooted(&self, system: impl FileSystem + 'static, scope: &Scope) -> Arc<dyn FileSystem> {
        match scope.variables().get(&format!("vfs.{}.UserDirIsRoot", self.scheme)) {
            Some(setting) if setting.eq_ignore_ascii_case("false") => Arc::new(system),
            _ => Arc::new(FromHome(system)),
        }
    }
}

/// Users leave `/` in a password or an S3 key as it is, so the login ends at an `@` that follows a `:`, unless what
/// precedes the first slash is a host with its port.
fn split_authority(rest: &str) -> (&str, &str) {
    let first = rest.split('/').next().unwrap_or_default();
    let is_cut =
        !first.contains(['@', '[']) && first.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let host = rest.find('@').filter(|_| is_cut).unwrap_or(0);
    rest.split_at(rest[host..].find('/').map_or(rest.len(), |slash| host + slash))
}

/// Reaches the server of an address, and asks it what is there.
pub fn reach(text: &str, scope: &Scope) -> Result<Remote> {
    let address = Address::parse(text);
    let passwords = scope.execution().lineage().last().unwrap_or(scope.execution()).extension::<Passwords>();
    let password = match &address.password {
        Some(password) => passwords.0.lock().entry(address.root.clone()).insert_entry(password.clone()).get().clone(),
        None => passwords.0.lock().get(&address.root).cloned().unwrap_or_default(),
    };
    let system: Arc<dyn FileSystem> = if address.scheme.starts_with("http") {
        Arc::new(WebFile { client: Client::usual(&address.user, &password, scope)?, url: text.into() })
    } else {
        let key = [address.root.clone(), password.clone(), setting("AWS_ACCESS_KEY_ID", scope).unwrap_or_default()];
        let connections = scope.execution().extension::<Connections>();
        let known = connections.0.lock().get(&key).cloned();
        let system = known.map_or_else(|| address.connect(&password, scope), Ok)?;
        connections.0.lock().entry(key).or_insert(system).clone()
    };
    let Address { root, path, .. } = address;
    let facts = system.facts(&path).or_explain(|| format!("cannot reach [{root}{path}]"))?;
    Ok(Remote { system, root, path, facts })
}

/// A server's files, with `/` for the folder that the login starts in.
struct FromHome<S>(S);

fn relative(path: &str) -> &str {
    path.trim_start_matches('/')
}

impl<S: FileSystem> FileSystem for FromHome<S> {
    fn facts(&self, path: &str) -> Result<Option<Facts>> {
        self.0.facts(relative(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, Facts)>> {
        self.0.list(relative(folder))
    }

    fn get(&self, path: &str, into: &mut File) -> Result<()> {
        self.0.get(relative(path), into)
    }

    fn put(&self, path: &str, from: &mut File) -> Result<()> {
        self.0.put(relative(path), from)
    }

    fn delete(&self, path: &str) -> Result<()> {
        self.0.delete(relative(path))
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        self.0.make_folder(relative(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_its_password_out_of_its_root_and_path() {
        for (text, root, server, password, path) in [
            ("sftp://me:p%40ss@host:2222/a/../b c/甲.csv", "sftp://me@host:2222", "host:2222", "p@ss", "/b c/甲.csv"),
            ("ftp://me:p@ss@host", "ftp://me@host", "host", "p@ss", "/"),
            ("s3://KEY:ab/c+d@s3/bucket/x@2.csv", "s3://KEY@s3/bucket", "bucket", "ab/c+d", "/x@2.csv"),
            ("s3n://bucket/in/", "s3n://bucket", "bucket", "", "/in"),
            ("hdfs://node:8020/mail@2", "hdfs://node:8020", "node:8020", "", "/mail@2"),
            ("HTTPS://host/a.csv?token=1", "https://host", "host", "", "/a.csv"),
        ] {
            let own = Address::parse(text);
            assert_eq!(
                [own.root, own.server, own.password.unwrap_or_default(), own.path],
                [root, server, password, path]
            );
        }
    }
}
