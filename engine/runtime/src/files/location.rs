//! Files and folders to read: plain ones, those inside a `zip:` or `gz:` address, and those on other machines.

use std::{
    collections::BTreeSet,
    fmt::{self, Display},
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use flate2::{
    CrcReader,
    bufread::{DeflateDecoder, MultiGzDecoder},
};
use samovar_values::jiff::Timestamp;
use zip::{CompressionMethod, ZipArchive};

use super::{Remote, address, is_remote, local_path};
use crate::{Error, OrExplain, Result, Scope};

/// The most that is read into memory as one piece.
pub const MAX_WHOLE_BYTES: u64 = 1 << 30;

/// The bytes of a file.
pub type Bytes = Box<dyn Read + Send>;

/// A file or folder, which need not exist. It prints as Kettle names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The file itself, or the archive that it is in. On another machine, its address.
    path: PathBuf,
    layer: Layer,
    remote: Option<Box<Remote>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Plain,
    Gzip,
    /// An entry, without slashes at its ends; empty for the whole archive.
    Zip(String),
}

/// What is known of a file or folder that exists.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub is_folder: bool,
    pub is_writable: bool,
    pub size: u64,
    /// In milliseconds since 1970; an archive's own time stands for its entries.
    pub modified: Option<i64>,
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        Self { path, layer: Layer::Plain, remote: None }
    }
}

impl From<Remote> for Location {
    fn from(remote: Remote) -> Self {
        Self { path: remote.to_string().into(), layer: Layer::Plain, remote: Some(remote.into()) }
    }
}

impl Layer {
    /// The layer that a name asks for, and the name of the file itself.
    fn of(name: &str) -> (Self, &str) {
        let Some((scheme @ ("zip" | "jar" | "gz"), rest)) = name.split_once(':') else { return (Self::Plain, name) };
        let (archive, entry) = rest.rsplit_once('!').unwrap_or((rest, ""));
        (
            if scheme == "gz" { Self::Gzip } else { Self::Zip(entry.replace('\\', "/").trim_matches('/').into()) },
            archive,
        )
    }
}

impl Location {
    /// Reads a plain name, a `file:` address, `gz:NAME` or `zip:NAME!/ENTRY`.
    pub fn parse(name: &str, working_folder: &Path) -> Result<Self> {
        let (layer, file) = Layer::of(name);
        Ok(Self { layer, ..local_path(file, working_folder)?.into() })
    }

    /// Like [`Self::parse`], and for an address on another machine it asks the server. `local` finds any other file.
    pub(crate) fn reach(name: &str, scope: &Scope, local: fn(&Scope, &str) -> Result<PathBuf>) -> Result<Self> {
        match Layer::of(name) {
            (layer, file) if is_remote(file) => Ok(Self { layer, ..Remote::reach(file, scope)?.into() }),
            (layer, file) => Ok(Self { layer, ..local(scope, file)?.into() }),
        }
    }

    /// The file that [`Self::path`] has named in a result, which may be on another machine.
    pub fn of_result_file(path: &Path, scope: &Scope) -> Result<Self> {
        match path.to_str() {
            Some(address) if is_remote(address) => scope.locate(address),
            _ => Ok(path.to_owned().into()),
        }
    }

    /// Its place on another machine.
    pub fn remote(&self) -> Option<&Remote> {
        self.remote.as_deref()
    }

    /// The file on disk: this one, or the archive that holds it. On another machine it is the address, which names
    /// a result file and opens nothing.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_plain(&self) -> bool {
        self.layer == Layer::Plain
    }

    /// The name without its folder.
    pub fn short_name(&self) -> String {
        let file = self.remote().map_or(&*self.path, |remote| Path::new(&remote.path));
        match &self.layer {
            Layer::Plain => file.file_name().unwrap_or_default().to_string_lossy().into(),
            Layer::Gzip => file.file_stem().unwrap_or_default().to_string_lossy().into(),
            Layer::Zip(entry) => entry.rsplit('/').next().unwrap_or_default().into(),
        }
    }

    /// What follows the last dot, unless the name starts with that dot.
    pub fn extension(&self) -> String {
        Path::new(&self.short_name()).extension().unwrap_or_default().to_string_lossy().into()
    }

    pub fn parent(&self) -> Self {
        match (&self.layer, self.remote()) {
            (Layer::Zip(entry), _) if !entry.is_empty() => {
                self.entry(entry.rsplit_once('/').map_or("", |(folder, _)| folder))
            }
            (_, Some(remote)) => {
                let folder = Path::new(&remote.path).parent().map_or("/".into(), |path| path.to_string_lossy().into());
                remote.at(folder, remote.facts.map(|facts| Facts { is_folder: true, size: 0, ..facts })).into()
            }
            _ => self.path.parent().unwrap_or(&self.path).to_owned().into(),
        }
    }

    fn entry(&self, name: &str) -> Self {
        Self { layer: Layer::Zip(name.into()), ..self.clone() }
    }

    pub fn uri(&self) -> String {
        match &self.layer {
            Layer::Plain => address(&self.path),
            Layer::Gzip => self.root_uri() + &self.short_name(),
            Layer::Zip(entry) => self.root_uri() + entry,
        }
    }

    pub fn root_uri(&self) -> String {
        match self.layer {
            Layer::Plain => self.remote().map_or("file:///".into(), |remote| format!("{}/", remote.root)),
            Layer::Gzip => format!("gz:{}!/", address(&self.path)),
            Layer::Zip(_) => format!("zip:{}!/", address(&self.path)),
        }
    }

    /// None when it does not exist.
    pub fn facts(&self) -> Option<Facts> {
        let outer = self.outer_facts()?;
        let Layer::Zip(entry) = &self.layer else { return Some(outer) };
        match self.archive().ok()?.by_name(entry) {
            Ok(file) => Some(Facts { size: file.size(), ..outer }),
            Err(_) => (entry.is_empty() || !self.children().ok()?.is_empty()).then_some(Facts {
                is_folder: true,
                size: 0,
                ..outer
            }),
        }
    }

    /// Those of the file itself, or of the archive that holds it.
    fn outer_facts(&self) -> Option<Facts> {
        if let Some(remote) = self.remote() {
            return remote.facts;
        }
        let about = self.path.metadata().ok()?;
        let modified =
            about.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).map(Timestamp::as_millisecond);
        let is_writable = self.is_plain() && !about.permissions().readonly();
        Some(Facts { is_folder: about.is_dir(), is_writable, size: about.len(), modified })
    }

    /// Makes this folder, and those above it.
    pub fn make_folder(&self) -> Result<()> {
        let made = match self.remote() {
            Some(remote) => remote.system.make_folders(&remote.path),
            None => std::fs::create_dir_all(&self.path).map_err(Error::new),
        };
        made.or_explain(|| format!("cannot make the folder {self}"))
    }

    pub fn delete_file(&self) -> Result<()> {
        let deleted = match self.remote() {
            _ if !self.is_plain() => Err(Error::new("it is in an archive")),
            Some(remote) => remote.system.delete(&remote.path),
            None => std::fs::remove_file(&self.path).map_err(Error::new),
        };
        deleted.or_explain(|| format!("cannot delete {self}"))
    }

    /// The file itself, or the archive that holds it; from another machine, a copy.
    pub fn file(&self) -> io::Result<File> {
        self.remote().map_or_else(|| File::open(&self.path), |remote| remote.fetch().map_err(io::Error::other))
    }

    /// Its bytes as a file, which from an archive or another machine is a copy.
    pub fn plain_file(&self) -> Result<File> {
        if self.is_plain() {
            return self.file().or_explain(|| self.reading());
        }
        let mut bytes = self.open()?;
        let mut copy = tempfile::tempfile().map_err(Error::new)?;
        io::copy(&mut bytes, &mut copy).and_then(|_| copy.rewind()).map(|()| copy).or_explain(|| self.reading())
    }

    /// What a folder holds.
    pub fn children(&self) -> Result<Vec<Self>> {
        let listing = || format!("cannot list [{self}]");
        let Layer::Zip(folder) = &self.layer else {
            if let Some(remote) = self.remote() {
                let inside = |name| format!("{}/{name}", remote.path.trim_end_matches('/'));
                let listed = remote.system.list(&remote.path).or_explain(listing)?.into_iter();
                return Ok(listed.map(|(name, facts)| remote.at(inside(name), Some(facts)).into()).collect());
            }
            let entries =
                self.path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path().into())).collect());
            return entries.or_explain(listing);
        };
        let archive = self.archive().or_explain(listing)?;
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let child = |name: &str| {
            Some(name.strip_prefix(&prefix)?.split('/').next()?.to_owned()).filter(|name| !name.is_empty())
        };
        let names: BTreeSet<_> = archive.file_names().filter_map(|name| child(&name.ok()?)).collect();
        Ok(names.into_iter().map(|name| self.entry(&(prefix.clone() + &name))).collect())
    }

    pub fn open(&self) -> Result<Bytes> {
        let opened = match &self.layer {
            Layer::Plain if self.outer_facts().is_some_and(|facts| facts.is_folder) => {
                Err(io::Error::other("it is a folder"))
            }
            Layer::Plain => self.file().map(|file| Box::new(file) as Bytes),
            Layer::Gzip => self.file().map(|file| gunzipped(Box::new(file))),
            Layer::Zip(entry) => self.archive().and_then(|archive| {
                let index = archive.index_for_name(entry).ok_or(io::ErrorKind::NotFound)?;
                unzipped(archive, index)
            }),
        };
        opened.or_explain(|| self.reading())
    }

    /// The first file in this zip archive, and how many it has.
    pub fn open_first_entry(&self) -> Result<(Bytes, usize)> {
        let opened = self.archive().and_then(|archive| {
            let is_file = |index: &usize| {
                archive.name_for_index(*index).is_some_and(|name| name.is_ok_and(|name| !name.ends_with('/')))
            };
            let files: Vec<_> = (0..archive.len()).filter(is_file).collect();
            Ok((
                files.first().map_or(Ok(Box::new(io::empty()) as Bytes), |index| unzipped(archive, *index))?,
                files.len(),
            ))
        });
        opened.or_explain(|| self.reading())
    }

    /// All of a file that is no larger than [`MAX_WHOLE_BYTES`].
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let size = self.outer_facts().map_or(0, |facts| facts.size);
        if size <= MAX_WHOLE_BYTES {
            self.open()?.take(MAX_WHOLE_BYTES + 1).read_to_end(&mut bytes).or_explain(|| self.reading())?;
        }
        if size.max(bytes.len() as u64) > MAX_WHOLE_BYTES {
            let limit = format!("the step reads a file as one piece, of at most {} MiB", MAX_WHOLE_BYTES >> 20);
            return Err(Error::new(limit).context(self.reading()));
        }
        Ok(bytes)
    }

    /// What to put before an error in reading it.
    pub fn reading(&self) -> String {
        format!("cannot read [{self}]")
    }

    fn archive(&self) -> io::Result<ZipArchive<BufReader<File>>> {
        Ok(ZipArchive::new(BufReader::new(self.file()?))?)
    }
}

impl Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_plain() { self.path.display().fmt(out) } else { self.uri().fmt(out) }
    }
}

pub fn gunzipped(bytes: Bytes) -> Bytes {
    Box::new(MultiGzDecoder::new(BufReader::new(bytes)))
}

/// The archive's own reader borrows it, so the entry is read from the file by its position.
fn unzipped(mut archive: ZipArchive<BufReader<File>>, index: usize) -> io::Result<Bytes> {
    let entry = archive.by_index(index)?;
    let start = entry.data_start();
    let size = entry.compressed_size();
    let method = entry.compression();
    let sum = entry.crc32();
    drop(entry);
    let mut file = archive.into_inner();
    file.seek(SeekFrom::Start(start.ok_or(io::ErrorKind::InvalidData)?))?;
    let stored = file.take(size);
    let bytes: Bytes =
        if method == CompressionMethod::Stored { Box::new(stored) } else { Box::new(DeflateDecoder::new(stored)) };
    Ok(Box::new(Checked(CrcReader::new(bytes), sum)))
}

/// Fails at its end unless the bytes had this checksum.
struct Checked(CrcReader<Bytes>, u32);

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && self.0.crc().sum() != self.1 => Err(io::Error::other("the archive is damaged")),
            read => Ok(read),
        }
    }
}
