//! The entries of the palette's File transfer category.

mod ftp_delete;
mod ftp_get;
mod ftp_put;
mod ftp_server;
mod http;
#[cfg(feature = "ssh")]
mod sftp_get;
#[cfg(feature = "ssh")]
mod sftp_put;

use std::{collections::HashSet, path::Path};

use samovar_operators::folders::{self, Wildcard};
use samovar_remote::inside;
use samovar_runtime::{files::FileSystem, prelude::*};

use crate::shared;

samovar_runtime::register! {
    entry ftp_get::FtpGet,
    entry ftp_put::FtpPut,
    entry ftp_delete::FtpDelete,
    entry ftp_get::FtpsGet,
    entry ftp_put::FtpsPut,
    #[cfg(feature = "ssh")]
    entry sftp_get::SftpGet,
    #[cfg(feature = "ssh")]
    entry sftp_put::SftpPut,
    entry http::Http,
}

/// The names of a server's files that match a wildcard or, given result rows, that their first fields hold.
fn chosen(
    cx: &EntryContext,
    server: &dyn FileSystem,
    folder: &str,
    wildcard: &str,
    rows: Option<&Outcome>,
) -> Result<Vec<String>> {
    let named: HashSet<_> = shared::lines::<1>(cx, rows, [])?.into_iter().flatten().collect();
    let pattern = if rows.is_some() { String::new() } else { cx.resolve(wildcard) };
    let wildcard = Wildcard::new(&pattern)?;
    let mut names = Vec::new();
    for (name, _) in server.list(folder)?.into_iter().filter(|(_, facts)| !facts.is_folder) {
        if wildcard.matches(&name)? && (rows.is_none() || named.contains(&name)) {
            names.push(name);
        } else if !pattern.is_ascii() && name.contains(char::REPLACEMENT_CHARACTER) {
            let error =
                Error::new(format_args!("the wildcard [{pattern}] may be meant for the server's file [{name}]"));
            cx.refuse(&departures::UNDECODABLE_BYTES, error)?;
        }
    }
    names.sort();
    Ok(names)
}

/// The copy takes its name only when it is whole.
fn download(server: &dyn FileSystem, folder: &str, name: &str, target: &Path) -> Result<()> {
    folders::replace_file(target, |file| server.get(&inside(folder, name), file))
}

fn upload(server: &dyn FileSystem, folder: &str, source: &samovar_files::Location, cx: &EntryContext) -> Result<()> {
    shared::require_text_name(source.path().file_name().unwrap_or_default().as_ref(), cx)?;
    server
        .put(&inside(folder, &source.short_name()), &mut source.plain_file()?)
        .or_explain(|| format!("cannot send {source}"))
}

fn delete(server: &dyn FileSystem, folder: &str, name: &str) -> Result<()> {
    server.delete(&inside(folder, name)).or_explain(|| format!("cannot delete [{name}] on the server"))
}
