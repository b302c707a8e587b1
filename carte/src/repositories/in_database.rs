//! Kettle's database repository, read once and whole, so that a run sees one state of it and never waits for it again.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use samovar_kettle_repository::{KettleRepository, Object};
use samovar_runtime::{
    Documents, Error, Files, KettleHome, OrExplain, Reference, Result, Source, Stop, Variables,
    document::{Element, Kind},
    files,
};
use subtle::ConstantTimeEq;

use super::{Listing, LocalRepository, empty_export, lacks, tidy, with_extension};

pub(super) struct DatabaseRepository {
    repository: KettleRepository,
    /// By their paths.
    objects: BTreeMap<String, Object>,
    folders: BTreeSet<String>,
    shared: Vec<Element>,
}

/// Kettle matches the names of folders in any letter case, and those of documents as its database does.
fn same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

impl DatabaseRepository {
    pub fn log_in(
        connection: &Element,
        user: &str,
        password: &str,
        variables: &Variables,
        home: &KettleHome,
    ) -> Result<Self> {
        let repository = KettleRepository::read(connection, variables, home, &Stop::default())?;
        let known = repository.users().into_iter().find(|known| known.enabled && known.login == user);
        if !known.is_some_and(|known| known.password.as_bytes().ct_eq(password.as_bytes()).into()) {
            return Err(Error::new("the user or the password is wrong"));
        }
        Ok(Self {
            objects: repository.objects().into_iter().map(|object| (object.path(), object)).collect(),
            folders: repository.folders().into_iter().chain(["/".into()]).collect(),
            shared: repository.shared_objects().into_iter().filter_map(|(_, element)| element.ok()).collect(),
            repository,
        })
    }

    fn find(&self, path: &str) -> Option<&Object> {
        let path = tidy(path);
        self.objects.get(&path).or_else(|| self.objects.iter().find(|(other, _)| same(other, &path)).map(|it| it.1))
    }

    /// It has no file, so its path in the repository stands for one, as it does in Kettle's variables.
    fn source(&self, object: &Object) -> Result<Source> {
        let document = Arc::new(self.repository.document(object).or_explain(|| object.path())?);
        Ok(Source { document, file: object.path().into(), repository_folder: object.folder.clone() })
    }
}

impl LocalRepository for DatabaseRepository {
    fn has_folder(&self, folder: &str) -> bool {
        self.folders.iter().any(|other| same(other, &tidy(folder)))
    }

    fn list(&self, folder: &str) -> Result<Listing> {
        if !self.has_folder(folder) {
            return Err(Error::new(format_args!("the repository has no folder [{folder}]")));
        }
        let folder = tidy(folder);
        let mut listing = Listing::default();
        let name = |path: &String| {
            let (parent, name) = path.rsplit_once('/')?;
            (same(parent, folder.trim_end_matches('/')) && !name.is_empty()).then(|| name.to_owned())
        };
        listing.folders = self.folders.iter().filter_map(name).collect();
        self.objects.keys().filter_map(name).for_each(|name| listing.add_file(&name));
        Ok(listing)
    }

    fn open(&self, kind: Kind, path: &str) -> Result<Source> {
        self.source(self.find(&with_extension(kind, path)).ok_or_else(|| lacks(kind, path))?)
    }

    fn export(&self, folder: &str) -> Result<Element> {
        let mut all = empty_export();
        let prefix = format!("{}/", tidy(folder).trim_end_matches('/').to_lowercase());
        for (_, object) in self.objects.iter().filter(|(path, _)| path.to_lowercase().starts_with(&prefix)) {
            let list = if object.kind == Kind::Job { "jobs" } else { "transformations" };
            all.child_or_new(list).push(self.source(object)?.document.root().clone());
        }
        Ok(all)
    }
}

impl Documents for DatabaseRepository {
    fn is_repository(&self) -> bool {
        true
    }

    fn load(&self, reference: &Reference, caller: &Source) -> Result<Source> {
        if let Reference::Id { kind, id, .. } = reference {
            let object = self.objects.values().find(|it| it.kind == *kind && it.id.to_string() == id.trim());
            return self.source(object.ok_or_else(|| lacks(*kind, &reference.to_string()))?);
        }
        // The folder may be an address, from Internal.Entry.Current.Directory.
        let path =
            files::local_path(&reference.to_string(), caller.folder()).map(|path| path.to_string_lossy().into_owned());
        match (path.ok().and_then(|path| self.find(&path)), reference) {
            (Some(object), _) => self.source(object),
            (None, Reference::Named { kind, folder, name }) if !folder.starts_with("file:") => {
                Err(lacks(*kind, &format!("{}/{name}", folder.trim_end_matches('/'))))
            }
            (None, _) => Files.load(reference, caller),
        }
    }

    fn shared(&self, tag: &str, name: &str, _: &Source) -> Result<Option<Element>> {
        Ok(self.shared.iter().find(|it| it.is_named(tag) && same(it.text_at("name"), name)).cloned())
    }

    fn shared_names(&self, tag: &str, _: &Source) -> Vec<String> {
        self.shared.iter().filter(|it| it.is_named(tag)).map(|it| it.text_at("name").into()).collect()
    }
}
