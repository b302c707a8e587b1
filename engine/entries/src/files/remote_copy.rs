//! Finding and copying files when one side is on another machine.

use samovar_files::{Draft, Location};
use samovar_operators::folders::{self, Wildcard};
use samovar_runtime::prelude::*;

/// Folders below this depth are a circle of links.
const MAX_DEPTH: usize = 32;

/// The matching files in a folder, or a file itself whatever its name; each with its path from that folder.
pub fn files(place: &Location, wildcard: &Wildcard, subfolders: bool) -> Result<Vec<(Location, String)>> {
    if !place.facts().ok_or_else(|| Error::new(format_args!("cannot find {place}")))?.is_folder {
        return Ok(vec![(place.clone(), place.short_name())]);
    }
    let mut found = Vec::new();
    let mut folders = vec![(place.clone(), String::new())];
    while let Some((folder, above)) = folders.pop() {
        if above.matches('/').count() > MAX_DEPTH {
            return Err(Error::new(format_args!("{folder} is more than {MAX_DEPTH} folders deep")));
        }
        for child in folder.children()? {
            let inside = above.clone() + &child.short_name();
            match child.facts().map(|facts| facts.is_folder) {
                Some(true) if subfolders => folders.push((child, inside + "/")),
                Some(false) if wildcard.matches(&child.short_name())? => found.push((child, inside)),
                _ => {}
            }
        }
    }
    found.sort();
    Ok(found)
}

pub fn copy(source: &Location, target: &Location) -> Result<()> {
    if source == target {
        return Err(Error::new(format_args!("{source} would be copied onto itself")));
    }
    target.parent().make_folder()?;
    if let (Some(remote), true) = (target.remote(), target.is_plain()) {
        return remote
            .system
            .put(&remote.path, &mut source.plain_file()?)
            .or_explain(|| format!("cannot write {target}"));
    }
    folders::replace_file(Draft::new(target.clone(), false)?.path(), |file| match source.remote() {
        Some(remote) if source.is_plain() => remote.system.get(&remote.path, file),
        _ => std::io::copy(&mut source.open()?, file).map(drop).map_err(Error::new),
    })
}
