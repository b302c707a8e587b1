//! One open file, plain or compressed.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use flate2::write::GzEncoder;
use samovar_runtime::{Destination, files::Draft, prelude::*, values::Charset};
use zip::{ZipWriter, write::SimpleFileOptions};

/// How the file is compressed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Compression {
    #[default]
    None,
    Zip,
    GZip,
}

pub enum Sink {
    Plain(BufWriter<File>),
    GZip(GzEncoder<File>),
    Zip(Box<ZipWriter<BufWriter<File>>>),
}

impl Sink {
    pub fn open(path: &Path, entry: &str, compression: Compression, append: bool) -> io::Result<Self> {
        if append && compression == Compression::Zip && path.exists() {
            return Err(io::Error::other("an existing Zip file cannot be appended to; use GZip"));
        }
        let appends = append && compression != Compression::Zip;
        let file = File::options().create(true).write(true).append(appends).truncate(!appends).open(path)?;
        Ok(match compression {
            Compression::None => Self::Plain(BufWriter::new(file)),
            Compression::GZip => Self::GZip(GzEncoder::new(file, flate2::Compression::default())),
            Compression::Zip => {
                let mut archive = ZipWriter::new(BufWriter::new(file));
                archive.start_file(entry, SimpleFileOptions::default().large_file(true))?;
                Self::Zip(archive.into())
            }
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.write_all(bytes),
            Self::GZip(file) => file.write_all(bytes),
            Self::Zip(file) => file.write_all(bytes),
        }
    }

    /// Lets others read what a plain file has so far.
    pub fn flush(&mut self) -> io::Result<()> {
        if let Self::Plain(file) = self { file.flush() } else { Ok(()) }
    }

    pub fn close(self) -> io::Result<()> {
        match self {
            Self::Plain(mut file) => file.flush(),
            Self::GZip(file) => file.finish().map(drop),
            Self::Zip(file) => file.finish()?.flush(),
        }
    }
}

impl Compression {
    /// The name of the file, and of what it holds if it is an archive.
    pub fn names(self, bare: &str, extension: &str) -> (String, String) {
        let entry = format!("{}{extension}", bare.rsplit(['/', '\\']).next().unwrap_or_default());
        match self {
            Self::None => (format!("{bare}{extension}"), entry),
            Self::GZip => (format!("{bare}{extension}.gz"), entry),
            Self::Zip => (format!("{bare}.zip"), entry),
        }
    }
}

/// How a [`TextFile`] is opened.
#[derive(Clone, Default)]
pub struct Opening {
    pub encoding: String,
    pub append: bool,
    pub adds_to_result: bool,
    /// The name of its one entry, if it is a zip archive.
    pub zip_entry: Option<String>,
}

/// A file that is written as text.
pub struct TextFile {
    draft: Draft,
    /// Until the first text is written.
    unreported: Option<Destination>,
    sink: Sink,
    charset: Charset,
    bytes: Vec<u8>,
}

impl TextFile {
    /// Missing folders are made, as by Kettle's file library.
    pub fn open(name: &str, opening: &Opening, cx: &Context) -> Result<Self> {
        let charset = cx.charset(&opening.encoding)?;
        let draft = draft(name, opening.append, cx)?;
        if !opening.append {
            crate::claim(draft.target(), cx)?;
        }
        let path = draft.path();
        let is_fresh = !opening.append || path.metadata().map_or(true, |about| about.len() == 0);
        let compression = if opening.zip_entry.is_some() { Compression::Zip } else { Compression::None };
        let sink = Sink::open(path, opening.zip_entry.as_deref().unwrap_or_default(), compression, opening.append);
        let sink = sink.or_explain(|| writing(draft.target().path()))?;
        if opening.adds_to_result {
            cx.add_result_file(draft.target().path());
        }
        let unreported = Some(cx.commits().to_file(draft.target(), opening.append));
        Ok(Self { draft, unreported, sink, charset, bytes: if is_fresh { charset.mark().into() } else { Vec::new() } })
    }

    /// The reply to Carte's `executeTrans`, in place of a file.
    pub fn reply(encoding: &str, cx: &Context) -> Result<Self> {
        let opening = Opening { encoding: encoding.into(), append: true, ..Opening::default() };
        Self::open(&samovar_runtime::files::address(cx.reply_file()?), &opening, cx)
    }

    pub fn charset(&self) -> Charset {
        self.charset
    }

    pub fn write(&mut self, text: &str, cx: &Context) -> Result<()> {
        if self.charset.encode(text, &mut self.bytes) {
            let lacking = self.charset.describe_lacking(text);
            let detail = format_args!("{}: {lacking}", writing(self.draft.target().path()));
            cx.refuse(&departures::UNENCODABLE_CHARACTER, Error::new(detail))?;
        }
        if let Some(destination) = self.unreported.take() {
            destination.write_uncounted();
        }
        self.sink.write(&self.bytes).or_explain(|| writing(self.draft.target().path()))?;
        self.bytes.clear();
        Ok(())
    }

    pub fn close(self) -> Result<()> {
        self.sink.close().or_explain(|| writing(self.draft.target().path()))?;
        self.draft.deliver()
    }
}

fn writing(path: &Path) -> String {
    format!("cannot write [{}]", path.display())
}

pub fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all).or_explain(|| writing(path))
}

/// A file to write, here or on another machine, in a folder that is made if it is missing.
pub fn draft(name: &str, continues: bool, cx: &Context) -> Result<Draft> {
    let draft = Draft::new(cx.locate(name)?, continues)?;
    draft.target().parent().make_folder().map(|()| draft)
}
