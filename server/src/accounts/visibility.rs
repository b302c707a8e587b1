//! Keeping the paths that a user may not see out of what they are told.
//!
//! Lists are narrowed by their queries. This is for sentences: refusals, questions, errors, logs and the audit. The code
//! that writes one need not know its reader.

use std::collections::HashMap;

use crate::db::prelude::*;
use crate::entities::{document, folder};
use crate::repository::SharedKind;
use crate::{RepoPath, Result, Role, Session};

/// What comes before a repository path in the name of its file on a daemon's disk.
const MIRROR_FOLDER: &str = "files";

/// The files and folders of the repository, as far as one user may not know of them.
#[derive(Debug, Default)]
pub struct HiddenPaths {
    /// Visible paths are here too, since one may begin like a hidden one: `/sales 2026` like `/sales`.
    is_hidden: HashMap<String, bool>,
    max_length: usize,
}

impl HiddenPaths {
    pub(crate) fn set(&mut self, path: &RepoPath, is_hidden: bool) {
        self.max_length = self.max_length.max(path.as_str().len());
        self.is_hidden.insert(path.to_string(), is_hidden);
    }

    /// A path that the user has typed is no news to them. Hiding it would even tell them that it exists.
    pub fn except(mut self, typed: &[RepoPath]) -> Self {
        for path in typed {
            self.set(path, false);
        }
        self
    }

    /// The text with [`RepoPath::hidden`] for each hidden path.
    pub fn redact(&self, text: &str) -> String {
        let mut redacted = String::new();
        let mut done = 0;
        let mut searched = 0;
        for (start, _) in text.match_indices(['/', '\\']) {
            if start < searched || !may_begin_a_path(&text[..start]) {
                continue;
            }
            let Some((length, is_hidden)) = self.longest_at_start_of(&text[start..]) else { continue };
            searched = start + length;
            if is_hidden {
                redacted.push_str(&text[done..start]);
                redacted.push_str(RepoPath::hidden().as_str());
                done = searched;
            }
        }
        redacted + &text[done..]
    }

    /// Its length, and whether it is hidden. On Windows, the name of a file on disk has backslashes.
    fn longest_at_start_of(&self, text: &str) -> Option<(usize, bool)> {
        let candidate = text[..text.floor_char_boundary(self.max_length)].replace('\\', "/");
        let mut ends = (1..=candidate.len()).rev().filter(|end| text.is_char_boundary(*end));
        ends.find_map(|end| {
            let goes_on = text[end..].starts_with(|next: char| next.is_alphanumeric() || "/\\_-".contains(next));
            if goes_on { None } else { Some((end, *self.is_hidden.get(&candidate[..end])?)) }
        })
    }
}

fn may_begin_a_path(before: &str) -> bool {
    let is_in_mirror = before.strip_suffix(MIRROR_FOLDER).is_some_and(|data| data.ends_with(['/', '\\']));
    is_in_mirror || !before.ends_with(|last: char| last.is_alphanumeric() || "/\\_-.}".contains(last))
}

impl Session {
    /// Besides what they may see or use, a user knows the folders above their own, and the shared objects there.
    fn may_know_of(&self, path: &RepoPath) -> bool {
        let reach = if SharedKind::of(path).is_some() { path.folder() } else { path.clone() };
        self.who.roles.iter().any(|(folder, _)| folder.is_within(&reach))
            || self.may(Role::Viewer, path)
            || self.may(Role::Connect, path)
    }

    pub(crate) fn sees_everything(&self) -> bool {
        self.may(Role::Viewer, &RepoPath::root())
    }

    /// With the files in the bin.
    pub async fn hidden_paths(&self) -> Result<HiddenPaths> {
        let mut hidden = HiddenPaths::default();
        if self.sees_everything() {
            return Ok(hidden);
        }
        let mut files: Vec<RepoPath> =
            document::Entity::find().values_of(document::Column::Path).all(&self.server.db).await?;
        files.extend(folder::Entity::find().all(&self.server.db).await?.into_iter().map(|folder| folder.path));
        for file in files {
            for path in std::iter::once(file.clone()).chain(file.ancestors()) {
                if path == RepoPath::root() || hidden.is_hidden.contains_key(path.as_str()) {
                    break;
                }
                hidden.set(&path, !self.may_know_of(&path));
            }
        }
        Ok(hidden)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_hidden_paths_go() {
        let mut hidden = HiddenPaths::default();
        for path in ["/人事", "/人事/工资 单.kjb", "/load.ktr"] {
            hidden.set(&RepoPath::new(path).unwrap(), true);
        }
        let hidden = hidden.except(&[RepoPath::new("/人事 2026/a.kjb").unwrap()]);
        for (text, redacted) in [
            ("/人事/工资 单.kjb needs /load.ktr.", "/… needs /…."),
            ("需要 /人事 的角色：/load.ktr。", "需要 /… 的角色：/…。"),
            ("/var/samovar/files/load.ktr: line 1", "/var/samovar/files/…: line 1"),
            (r"[D:\data\files\人事\工资 单.kjb]", r"[D:\data\files/…]"),
        ] {
            assert_eq!(hidden.redact(text), redacted);
        }
        let visible = "/sales/load.ktr, /人事部/a.kjb, /人事 2026/a.kjb, 2026/01/31";
        assert_eq!(hidden.redact(visible), visible);
    }
}
