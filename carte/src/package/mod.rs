//! A document with all that it calls, as a zip that Samovar and Kettle can run.

mod shared;
mod unpacked;

use std::{
    collections::BTreeMap,
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use samovar_runtime::{
    Declaration, Documents, Engine, Error, OrExplain, Reference, Result, Source, Variables,
    document::{Document, Element, Kind},
    files, has_variable,
};
pub(crate) use shared::self_contained;
pub use unpacked::Unpacked;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::protocol::words;

/// Where Kettle looks for the execution configuration, also of a transformation.
pub(crate) const CONFIGURATION_ENTRY: &str = "__job_execution_configuration__.xml";
const MAX_PACKAGE_BYTES: usize = 128 << 20;

/// The files keep their places relative to each other, so that names built from variables still lead to them.
pub struct Package {
    top: PathBuf,
    /// The folder that the zip's top stands for.
    pub(crate) base: PathBuf,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

struct Packing<'a> {
    engine: &'a Engine,
    documents: &'a dyn Documents,
    pending: Vec<(Source, Variables)>,
    /// Folders that a name leads through.
    tops: Vec<PathBuf>,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Package {
    pub fn of(top: &Source, variables: &Variables, documents: &dyn Documents, engine: &Engine) -> Result<Self> {
        let pending = vec![(top.clone(), variables.clone())];
        let mut packing = Packing { engine, documents, pending, tops: Vec::new(), files: BTreeMap::new() };
        while let Some((source, variables)) = packing.pending.pop() {
            if !packing.files.contains_key(&source.file) {
                packing.add(&source, &variables).or_explain(|| format!("cannot pack {}", source.file.display()))?;
            }
        }
        let holds_all = |folder: &&Path| packing.files.keys().chain(&packing.tops).all(|file| file.starts_with(folder));
        let base = top.folder().ancestors().find(holds_all).unwrap_or(Path::new("")).into();
        Ok(Self { top: top.file.clone(), base, files: packing.files })
    }

    /// Whether the document needs no other file.
    pub(crate) fn is_one_file(&self) -> bool {
        self.files.len() == 1
    }

    /// The entry to run.
    pub fn entry(&self) -> String {
        relative(&self.top, &self.base)
    }

    pub fn zip(&self, configuration: Option<&Element>) -> Result<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let base = &self.base;
        let configuration = configuration.map(crate::protocol::to_bytes);
        let entries = self.files.iter().map(|(file, bytes)| (relative(file, base), bytes));
        for (name, bytes) in entries.chain(configuration.iter().map(|bytes| (CONFIGURATION_ENTRY.into(), bytes))) {
            zip.start_file(name, SimpleFileOptions::default()).map_err(Error::new)?;
            zip.write_all(bytes).map_err(Error::new)?;
        }
        Ok(zip.finish().map_err(Error::new)?.into_inner())
    }
}

impl Packing<'_> {
    fn add(&mut self, source: &Source, variables: &Variables) -> Result<()> {
        source.introduce(variables);
        let unset = source.document.parameters().into_iter().filter(|it| variables.get(it.name).is_none());
        unset.for_each(|parameter| variables.set(parameter.name, parameter.default));
        let mut root = self_contained(source, self.documents, self.engine)?;
        let kind = source.document.kind();
        let (parent, name) =
            if kind == Kind::Job { (root.child_or_new("entries"), "entry") } else { (&mut root, "step") };
        let mut is_open = false;
        for caller in parent.elements_mut().filter(|child| child.is_named(name)) {
            for call in self.engine.catalog().links(kind, caller).calls {
                is_open |= !self.follow(&call, caller, source, variables);
            }
        }
        self.keep(&source.file, Document::from_root(root).map_err(Error::new)?.to_xml().into())?;
        self.add_neighbours(source, variables, is_open)
    }

    /// Makes `caller` name its callee by a relative file name. False if only a run can tell which that is.
    fn follow(&mut self, call: &Reference, caller: &mut Element, source: &Source, variables: &Variables) -> bool {
        let own = Variables::default();
        source.introduce(&own);
        let name = call.resolved(&own).to_string();
        let is_fixed = !has_variable(&name);
        // One that is missing fails the entry that calls it, as it would here.
        let called = self.documents.find(&call.resolved(variables), source).ok();
        let way = match is_fixed {
            true => called.as_ref().map(|called| relative(&called.file, source.folder())),
            false => self.way_with_variables(&name, &call.resolved(variables).to_string(), called.as_ref(), source),
        };
        let declaration = self.engine.catalog().declaration(source.document.kind(), caller.text_at("type"));
        if let Some((way, tags)) = way.zip(declaration.and_then(Declaration::call_tags)) {
            let folder = format!("${{Internal.{}.Filename.Directory}}", words(source.document.kind()).title);
            if !tags.method.is_empty() {
                caller.child_or_new(tags.method).set_text("filename");
            }
            caller.child_or_new(tags.file).set_text(&format!("{folder}/{way}"));
        }
        self.pending.extend(called.map(|called| (called, variables.clone())));
        is_fixed
    }

    /// The variables stay in it. A name that begins at the top of a repository or a disk gets the way to that top.
    fn way_with_variables(
        &mut self,
        name: &str,
        as_of_now: &str,
        called: Option<&Source>,
        source: &Source,
    ) -> Option<String> {
        if let Some(rest) = name.strip_prefix(&format!("{}/", files::address(source.folder()))) {
            return Some(rest.into());
        }
        let inside = as_of_now.strip_prefix('/')?;
        let top = match called {
            Some(called) => called.file.ancestors().find(|top| files::tidy(&top.join(inside)) == called.file)?,
            None => source
                .folder()
                .ancestors()
                .nth(source.repository_folder.as_ref()?.split('/').filter(|it| !it.is_empty()).count())?,
        };
        self.tops.push(top.into());
        Some(format!("./{}/{name}", relative(top, source.folder())))
    }

    fn add_neighbours(&mut self, source: &Source, variables: &Variables, with_documents: bool) -> Result<()> {
        for file in self.documents.neighbours(source) {
            if Kind::of_file(&file.to_string_lossy()).is_some() {
                let load = || self.documents.load(&Reference::File(files::address(&file)), source).ok();
                self.pending.extend(with_documents.then(load).flatten().map(|other| (other, variables.clone())));
            } else if !self.files.contains_key(&file) {
                let latest = self.documents.use_file(&file, true)?.unwrap_or_else(|| file.clone());
                self.keep(&file, std::fs::read(latest).or_explain(|| file.display())?)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, file: &Path, bytes: Vec<u8>) -> Result<()> {
        self.files.insert(file.to_owned(), bytes);
        if self.files.values().map(Vec::len).sum::<usize>() > MAX_PACKAGE_BYTES {
            return Err(Error::new(format_args!(
                "with the files beside it, it is over {} MiB",
                MAX_PACKAGE_BYTES >> 20
            )));
        }
        Ok(())
    }
}

/// The way from `folder` to `file`, with forward slashes.
fn relative(file: &Path, folder: &Path) -> String {
    let common = file.components().zip(folder.components()).take_while(|(one, other)| one == other).count();
    let up = folder.components().skip(common).map(|_| "..".into());
    up.chain(file.components().skip(common).map(|part| part.as_os_str().to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}
