//! File names as Kettle's users write them, turned into paths and into [`Location`]s to read.

mod letter_case;
mod location;
mod mapping;
mod remote;

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

pub use self::{
    letter_case::{ambiguous_case, in_any_case},
    location::{Bytes, Facts, Location, MAX_WHOLE_BYTES, gunzipped},
    mapping::{PATH_MAP, mapped},
    remote::{Draft, FileSystem, REMOTE_SCHEMES, Remote, RemoteFiles, is_remote},
};
use crate::{Error, Result};

/// The local path for a plain name or a `file:` address. Any other scheme is refused by name.
pub fn local_path(name: &str, working_folder: &Path) -> Result<PathBuf> {
    let path = match scheme(name) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => path_in_address(rest, cfg!(windows)),
        Some((scheme, _)) if is_remote(name) => {
            return Err(Error::new(format_args!("this takes only local files, and none at a {scheme}: address")));
        }
        Some(("pvfs" | "hc", _)) => {
            return Err(Error::new(format_args!(
                "[{name}] starts with a named connection; map that to its address in {PATH_MAP}"
            )));
        }
        Some((scheme, _)) => return Err(Error::unsupported(format_args!("files at {scheme}: addresses"))),
        None => name.to_owned(),
    };
    if (has_drive(&path) || path.starts_with(r"\\")) && !cfg!(windows) {
        return Err(Error::new(format_args!(
            "[{name}] is a Windows path, and this machine has no such drive or share; map it to a folder in {PATH_MAP}"
        )));
    }
    // Kettle reads either slash as a separator on every system.
    Ok(tidy(&working_folder.join(path.replace('\\', "/"))))
}

/// Whether a name leads up out of a folder, as from a document's own to one beside it.
pub fn climbs(name: &str) -> bool {
    name.split(['/', '\\']).any(|part| part == "..")
}

/// The `file://` address of a path, as Kettle's folder variables and result files give it.
pub fn address(path: &Path) -> String {
    if is_remote(&path.to_string_lossy()) {
        return path.to_string_lossy().into();
    }
    let path = path.to_string_lossy().replace('\\', "/").replace('%', "%25");
    let root = if cfg!(windows) && path.starts_with("//") { "file:////" } else { "file:///" };
    format!("{root}{}", path.trim_start_matches('/'))
}

/// What follows `file:`. On Windows, two slashes or more than three lead to a server's share.
fn path_in_address(rest: &str, is_on_windows: bool) -> String {
    let bare = rest.trim_start_matches('/');
    let path = percent_decode_str(bare).decode_utf8_lossy();
    match rest.len() - bare.len() {
        _ if has_drive(&path) => path.into(),
        2 | 4.. if is_on_windows => format!("//{path}"),
        _ => format!("/{path}"),
    }
}

/// `path` without its `.` and `..` parts, whether or not they exist.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = tidy.pop(),
            other => tidy.push(other),
        }
    }
    tidy
}

fn scheme(name: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = name.split_once(':')?;
    let is_word = scheme.len() > 1 && scheme.chars().all(|letter| letter.is_ascii_alphanumeric());
    let is_layered = ["zip", "gz", "jar", "tar", "tgz", "bz2"].contains(&scheme);
    (is_word && (rest.starts_with(['/', '\\']) || is_layered)).then_some((scheme, rest))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_local_file_gives_one_path() {
        for name in ["file:///data/a b.csv", "file:/data/a%20b.csv", "../data/./a b.csv", "\\data\\a b.csv"] {
            assert_eq!(local_path(name, Path::new("/run")).unwrap(), Path::new("/data/a b.csv"), "{name}");
        }
    }

    #[test]
    fn an_address_leads_back_to_its_path() {
        let path = Path::new("/数据/100%41 #1");
        assert_eq!(local_path(&address(path), Path::new("/")).unwrap(), path);
    }

    #[test]
    fn an_address_keeps_its_server_on_windows() {
        for rest in ["//nas/in/a", "////nas/in/a", "/////nas/in/a"] {
            assert_eq!(path_in_address(rest, true), "//nas/in/a");
            assert_eq!(path_in_address(rest, false), "/nas/in/a");
        }
        assert_eq!(path_in_address("///in/a", true), "/in/a");
        assert_eq!(path_in_address("//D:/a", true), "D:/a");
    }

    #[test]
    fn other_schemes_and_drives_are_named() {
        let refusal = |name| local_path(name, Path::new("/")).unwrap_err().to_string();
        assert_eq!(refusal("smb://me:secret@host/a"), "Samovar does not support files at smb: addresses");
        assert_eq!(refusal("sftp://me:secret@host/a"), "this takes only local files, and none at a sftp: address");
        assert!(refusal("D:\\etl\\a.csv").contains("[D:\\etl\\a.csv] is a Windows path"));
        assert!(refusal(r"\\nas\in\a.csv").contains("no such drive or share"));
    }
}
