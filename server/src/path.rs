//! Paths in the repository, checked once so that none can leave the folder it is written to.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use sea_orm::DeriveValueType;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result};

/// What file systems take for one name.
const MAX_NAME_BYTES: usize = 255;

/// A file or folder, such as `/sales/load.kjb`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[serde(try_from = "String")]
#[sea_orm(value_type = "String", from_str = "RepoPath::new")]
pub struct RepoPath(String);

impl RepoPath {
    /// What MySQL can index.
    pub(crate) const MAX_CHARACTERS: usize = 700;

    pub fn root() -> Self {
        Self("/".into())
    }

    /// Stands for a path that its reader may not see.
    pub fn hidden() -> Self {
        Self("/…".into())
    }

    /// Forgives a missing or doubled slash.
    pub fn new(text: &str) -> Result<Self> {
        let names: Vec<&str> = text.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let path = format!("/{}", names.join("/"));
        if path.chars().count() > Self::MAX_CHARACTERS || !names.into_iter().all(is_plain_name) {
            return Err(Error::BadPath(text.into()));
        }
        Ok(Self(path))
    }

    pub(crate) fn join(&self, relative: &str) -> Result<Self> {
        Self::new(&format!("{self}/{relative}")).map_err(|_| Error::BadPath(relative.into()))
    }

    /// Follows a reference as a document spells it, with `..` and backslashes. None if it leaves the repository.
    pub(crate) fn follow(&self, reference: &str) -> Option<Self> {
        reference.split(['/', '\\']).try_fold(self.clone(), |path, name| match name {
            ".." => path.parent(),
            _ => path.join(name).ok(),
        })
    }

    fn parent(&self) -> Option<Self> {
        (self.0 != "/").then(|| self.folder())
    }

    pub fn folder(&self) -> Self {
        Self(self.0[..self.0.rfind('/').unwrap_or(0).max(1)].into())
    }

    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// Whether this is `folder` itself or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self == folder || self.0.starts_with(&folder.prefix())
    }

    /// What the paths below this folder begin with.
    pub(crate) fn prefix(&self) -> String {
        format!("{}/", self.0.trim_end_matches('/'))
    }

    /// The way here from `folder`, with `..` where it leads up. It is empty for the folder itself.
    pub(crate) fn relative_to(&self, folder: &Self) -> String {
        let mut way = Vec::new();
        let mut outer = folder.clone();
        while !self.is_within(&outer) {
            way.push("..");
            outer = outer.folder();
        }
        way.extend(self.0.strip_prefix(&outer.prefix()).filter(|rest| !rest.is_empty()));
        way.join("/")
    }

    /// The name without its extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn under(&self, folder: &Path) -> PathBuf {
        folder.join(&self.0[1..])
    }
}

fn is_plain_name(name: &str) -> bool {
    let forbidden = |c: char| c.is_control() || c == '\\' || (cfg!(windows) && c == ':');
    name != ".." && name.len() <= MAX_NAME_BYTES && !name.contains(forbidden)
}

impl TryFrom<String> for RepoPath {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::new(&text)
    }
}

impl Borrow<str> for RepoPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slashes_are_tidied() {
        assert_eq!(RepoPath::new("销售//./load.kjb/").unwrap().as_str(), "/销售/load.kjb");
        assert_eq!(RepoPath::new("").unwrap(), RepoPath::root());
    }

    #[test]
    fn no_name_leaves_its_folder() {
        for text in ["../x", "/a/../../x", "a\\..\\x", "a\0b", "a\nb", &"x".repeat(256), &"ab/".repeat(300)] {
            assert!(RepoPath::new(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_folder_holds_only_whole_names() {
        let path = |text| RepoPath::new(text).unwrap();
        assert!(path("/a/b").is_within(&path("/a")) && path("/a").is_within(&path("/")));
        assert!(!path("/ab").is_within(&path("/a")));
        assert_eq!(path("/a/c/d.ktr").relative_to(&path("/a/b")), "../c/d.ktr");
        assert_eq!(path("/").relative_to(&path("/a/b")), "../..");
        assert_eq!(path("/a").relative_to(&path("/a")), "");
    }

    #[test]
    fn references_climb_no_higher_than_the_root() {
        let folder = RepoPath::new("/a/b").unwrap();
        assert_eq!(folder.follow("..\\c/./d.ktr").unwrap().as_str(), "/a/c/d.ktr");
        assert_eq!(folder.follow("../../../d.ktr"), None);
    }
}
