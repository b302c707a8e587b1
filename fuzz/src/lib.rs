//! Feeds any bytes to the parsers that Samovar has of its own. A target may refuse its input, and must not panic or hang.
//!
//! No target runs a script, starts what was posted or opens a connection, so no input can reach beyond the process.

mod carte;
mod readers;
mod texts;

use std::{borrow::Cow, path::Path, sync::LazyLock};

use samovar_engine::{Engine, KettleHome, Log, Request, Source, document::Document};
use tempfile::TempDir;

pub type Target = fn(&[u8]);

/// Each has a folder of its name in `seeds/`.
pub const TARGETS: [(&str, Target); 9] = [
    ("carte", carte::requests),
    ("delimited", readers::delimited),
    ("documents", texts::documents),
    ("formulas", texts::formulas),
    ("masks", texts::masks),
    ("paths", readers::paths),
    ("scripts", texts::scripts),
    ("sql", texts::sql),
    ("variables", texts::variables),
];

pub fn target(name: &str) -> Option<Target> {
    TARGETS.iter().find(|(own, _)| *own == name).map(|(_, target)| *target)
}

static HOME: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));
static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| samovar_engine::engine().with_home(KettleHome::at(HOME.path())).with_processes(false));

/// The first lines, which hold settings, and the bytes after them.
fn lines_and_rest<const COUNT: usize>(input: &[u8]) -> ([Cow<'_, str>; COUNT], &[u8]) {
    let mut parts = input.splitn(COUNT + 1, |&byte| byte == b'\n');
    let lines = std::array::from_fn(|_| String::from_utf8_lossy(parts.next().unwrap_or_default()));
    (lines, parts.next().unwrap_or_default())
}

fn request(document: Document, folder: &Path) -> Request {
    let source = Source { document: document.into(), file: folder.join("fuzz.ktr"), repository_folder: None };
    let mut request = Request::new(source);
    request.log = Log::silent();
    request.working_folder = folder.into();
    request
}
