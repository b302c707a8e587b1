//! Files on other machines. The clients live in another crate, and reach a catalog as [`RemoteFiles`].

use std::{
    cmp::Ordering,
    fmt,
    fs::File,
    io::Seek,
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;

use super::{Facts, Location};
use crate::{Error, OrExplain, Result, Scope};

/// The schemes of the addresses that lead to other machines.
pub const REMOTE_SCHEMES: [&str; 11] =
    ["ftp", "ftps", "sftp", "s3", "s3n", "s3a", "hdfs", "webhdfs", "swebhdfs", "http", "https"];

/// One server's files. A path's parts are joined by `/`.
pub trait FileSystem: Send + Sync {
    /// None when nothing is there.
    fn facts(&self, path: &str) -> Result<Option<Facts>>;
    /// The names in a folder.
    fn list(&self, folder: &str) -> Result<Vec<(String, Facts)>>;
    fn get(&self, path: &str, into: &mut File) -> Result<()>;
    fn put(&self, path: &str, from: &mut File) -> Result<()>;
    fn delete(&self, path: &str) -> Result<()>;
    /// Makes one folder, in one that exists.
    fn make_folder(&self, path: &str) -> Result<()>;

    /// Makes a folder and those above it, unless they exist.
    fn make_folders(&self, path: &str) -> Result<()> {
        let path = path.trim_end_matches('/');
        if path.is_empty() || self.facts(path)?.is_some() {
            return Ok(());
        }
        self.make_folders(path.rsplit_once('/').map_or("", |(parent, _)| parent))?;
        // Another copy of the step may have been quicker.
        self.make_folder(path).or_else(|error| self.facts(path)?.map(drop).ok_or(error))
    }

    /// Makes sure that a folder is there, making it only if that is `allowed`.
    fn require_folder(&self, path: &str, allowed: bool) -> Result<()> {
        match self.facts(path)? {
            Some(facts) if facts.is_folder => Ok(()),
            None if allowed => {
                self.make_folders(path).or_explain(|| format!("cannot make the server's folder [{path}]"))
            }
            _ => Err(Error::new(format_args!("the server has no folder [{path}]"))),
        }
    }
}

/// A place on a server.
#[derive(Clone)]
pub struct Remote {
    pub system: Arc<dyn FileSystem>,
    /// The address of the server, without a password or a last slash.
    pub root: String,
    /// It starts with a slash.
    pub path: String,
    /// As they were when it was located or listed.
    pub facts: Option<Facts>,
}

/// The clients that lead from an address with one of [`REMOTE_SCHEMES`] to its server.
pub trait RemoteFiles: Send + Sync {
    fn reach(&self, address: &str, scope: &Scope) -> Result<Remote>;
}

pub fn is_remote(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, _)| REMOTE_SCHEMES.iter().any(|own| own.eq_ignore_ascii_case(scheme)))
}

impl Remote {
    pub(super) fn reach(address: &str, scope: &Scope) -> Result<Self> {
        let clients = scope.execution().engine().catalog().remote_files.as_ref();
        clients.ok_or_else(|| Error::unsupported("files on other machines in this build"))?.reach(address, scope)
    }

    pub(super) fn at(&self, path: String, facts: Option<Facts>) -> Self {
        Self { path, facts, ..self.clone() }
    }

    /// A copy that has no name, and so is gone once it is closed.
    pub(super) fn fetch(&self) -> Result<File> {
        let mut copy = tempfile::tempfile().map_err(Error::new)?;
        self.system.get(&self.path, &mut copy)?;
        copy.rewind().map(|()| copy).map_err(Error::new)
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.root, self.path.replace('%', "%25"))
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl PartialEq for Remote {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Remote {}

impl PartialOrd for Remote {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Remote {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.root, &self.path).cmp(&(&other.root, &other.path))
    }
}

/// A file that is being written: in its place or, for another machine, in a temporary folder until it is sent.
pub struct Draft {
    path: PathBuf,
    target: Location,
    _folder: Option<TempDir>,
}

impl Draft {
    /// With `continues`, a file that the server has already is fetched first.
    pub fn new(target: Location, continues: bool) -> Result<Self> {
        let writing = || format!("cannot write [{target}]");
        if !target.is_plain() {
            return Err(Error::unsupported("writing into an archive").context(writing()));
        }
        let Some(remote) = target.remote() else {
            return Ok(Self { path: target.path().into(), target, _folder: None });
        };
        let folder = tempfile::tempdir().or_explain(writing)?;
        let path = folder.path().join(target.short_name());
        if continues && remote.facts.is_some() {
            remote.system.get(&remote.path, &mut File::create(&path).or_explain(writing)?).or_explain(writing)?;
        }
        Ok(Self { path, target, _folder: Some(folder) })
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn target(&self) -> &Location {
        &self.target
    }

    /// Sends what has been written to its server, if it has one.
    pub fn deliver(&self) -> Result<()> {
        let Some(remote) = self.target.remote() else { return Ok(()) };
        let sent =
            File::open(&self.path).map_err(Error::new).and_then(|mut file| remote.system.put(&remote.path, &mut file));
        sent.or_explain(|| format!("cannot write [{}]", self.target))
    }
}
