//! Where on disk each job and transformation was imported from.
//!
//! Documents go on calling each other by their old absolute paths, often through a variable or the path map. Such a call
//! means the repository's document, which people edit, and never the old copy on disk.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use samovar_runtime::{Reference, files, has_variable};

use crate::db::prelude::*;
use crate::entities::{call, document, origin};
use crate::transfer::Saved;
use crate::{Error, RepoPath, Result, Server};

/// What the column holds, and MySQL can index.
const MAX_PLACE_CHARACTERS: usize = 700;

#[derive(Clone, DerivePartialModel)]
#[sea_orm(entity = "origin::Entity")]
struct Origin {
    place: String,
    #[sea_orm(from_expr = "document::Column::Path")]
    path: RepoPath,
    #[sea_orm(from_expr = "not(document::is_live())")]
    is_deleted: bool,
}

/// By their places on disk. The same folder may have been imported several times, as for a test and for production.
pub(crate) struct Origins(HashMap<String, Vec<Origin>>);

/// Windows ignores letter case.
fn place_of(file: &Path) -> String {
    let place = file.to_string_lossy();
    if cfg!(windows) { place.to_lowercase() } else { place.into() }
}

/// The file's name as it is given, and without its links.
pub(crate) fn spellings(file: &Path) -> Vec<PathBuf> {
    let mut spellings = vec![files::tidy(&std::path::absolute(file).unwrap_or_else(|_| file.to_owned()))];
    spellings.extend(dunce::canonicalize(file).ok().filter(|real| *real != spellings[0]));
    spellings
}

/// Records that these files, now below `to`, came from a folder that has these spellings.
pub(crate) async fn remember(saved: &[Saved], to: &RepoPath, folder: &[PathBuf], tx: &Transaction) -> Result<()> {
    if folder.is_empty() {
        return Ok(());
    }
    let known = origin::Entity::find().filter(among(origin::Column::DocumentId, saved.iter().map(|file| file.id)));
    let known: HashSet<(i64, String)> =
        known.all(tx).await?.into_iter().map(|row| (row.document_id, row.place)).collect();
    let mut rows = Vec::new();
    for file in saved.iter().filter(|file| file.kind.is_runnable()) {
        for spelling in folder {
            let place = place_of(&files::tidy(&spelling.join(file.path.relative_to(to))));
            if place.chars().count() <= MAX_PLACE_CHARACTERS && !known.contains(&(file.id, place.clone())) {
                rows.push(origin::Model { document_id: file.id, place });
            }
        }
    }
    insert_all(origin::Entity, rows, tx).await
}

impl Origins {
    fn select() -> Select<origin::Entity> {
        origin::Entity::find().inner_join(document::Entity)
    }

    async fn of(query: Select<origin::Entity>, server: &Server) -> Result<Self> {
        let mut by_place: HashMap<String, Vec<Origin>> = HashMap::new();
        for origin in query.order_by_asc(document::Column::Id).into_partial_model::<Origin>().all(&server.db).await? {
            by_place.entry(origin.place.clone()).or_default().push(origin);
        }
        Ok(Self(by_place))
    }

    pub async fn all(server: &Server) -> Result<Self> {
        Self::of(Self::select(), server).await
    }

    /// Only those of one file on disk.
    pub async fn of_file(file: &Path, server: &Server) -> Result<Self> {
        let places: Vec<String> = spellings(file).iter().map(|spelling| place_of(spelling)).collect();
        Self::of(Self::select().filter(origin::Column::Place.is_in(places)), server).await
    }

    /// The same after a move, which gives each path its new place.
    pub fn moved(&self, place_of: impl Fn(&RepoPath) -> RepoPath) -> Self {
        let moved = |origin: &Origin| Origin { path: place_of(&origin.path), ..origin.clone() };
        Self(self.0.iter().map(|(place, origins)| (place.clone(), origins.iter().map(moved).collect())).collect())
    }

    /// The path of the document that was imported from `file`; of several, the nearest to the caller. It may be in the
    /// bin, since the call must then fail and not run another copy.
    pub fn document_from(&self, file: &Path, caller: &RepoPath) -> Result<Option<&RepoPath>> {
        let places = spellings(file).into_iter().filter_map(|spelling| self.0.get(&place_of(&spelling)));
        let candidates: Vec<&Origin> = places.flatten().collect();
        let rank = |origin: &Origin| {
            let common_folders = origin.path.ancestors().filter(|folder| caller.is_within(folder)).count();
            (common_folders, !origin.is_deleted)
        };
        let Some(best) = candidates.iter().max_by_key(|origin| rank(origin)) else { return Ok(None) };
        match candidates.iter().find(|other| rank(other) == rank(best) && other.path != best.path) {
            Some(other) => Err(Error::ImportedTwice { one: other.path.to_string(), other: best.path.to_string() }),
            None => Ok(Some(&best.path)),
        }
    }

    /// For the name of a call, with its variables replaced and the path map applied. None unless it means one document.
    pub fn document_named(&self, name: &str, caller: &RepoPath) -> Option<&RepoPath> {
        let file = files::local_path(name, Path::new("")).ok()?;
        if !file.has_root() || has_variable(name) {
            return None;
        }
        let respelled = || self.document_from(&files::in_any_case(&file).ok()?, caller).ok()?;
        self.document_from(&file, caller).ok()?.or_else(respelled)
    }
}

/// A call of a latest version, by a name that does not start at the caller's folder.
pub(crate) struct OutsideCall {
    pub caller: RepoPath,
    /// With the path map applied, and the variables that are known before a run replaced.
    pub name: String,
    pub had_variable: bool,
}

impl Server {
    /// Those of one document, or of all.
    pub(crate) async fn outside_calls(&self, caller: Option<&RepoPath>) -> Result<Vec<OutsideCall>> {
        let named: Vec<(RepoPath, String)> = call::Entity::find()
            .inner_join(document::Entity)
            .filter(document::is_live())
            .filter(call::Column::OutsideName.is_not_null())
            .apply_if(caller, |calls, caller| calls.filter(document::Column::Path.eq(caller)))
            .distinct()
            .order_by_asc(document::Column::Path)
            .order_by_asc(call::Column::OutsideName)
            .pairs_of(document::Column::Path, call::Column::OutsideName)
            .all(&self.db)
            .await?;
        if named.is_empty() {
            return Ok(Vec::new());
        }
        let known = self.known_variables().await?;
        let resolved = |(caller, name): (RepoPath, String)| OutsideCall {
            had_variable: has_variable(&name),
            name: Reference::File(name).resolved(&known.of_job(&caller)).to_string(),
            caller,
        };
        Ok(named.into_iter().map(resolved).collect())
    }

    /// The calls that reach a document by its origin, as pairs of caller and callee. Either may be given.
    pub(crate) async fn calls_by_origin(
        &self,
        caller: Option<&RepoPath>,
        callee: Option<&RepoPath>,
    ) -> Result<Vec<(RepoPath, RepoPath)>> {
        let origins =
            Origins::select().apply_if(callee, |origins, callee| origins.filter(document::Column::Path.eq(callee)));
        if !origins.exists(&self.db).await? {
            return Ok(Vec::new());
        }
        let outside_calls = self.outside_calls(caller).await?;
        if outside_calls.is_empty() {
            return Ok(Vec::new());
        }
        let origins = Origins::all(self).await?;
        let mut calls = Vec::new();
        for OutsideCall { caller, name, .. } in outside_calls {
            let found = origins.document_named(&name, &caller).filter(|found| callee.is_none_or(|it| it == *found));
            calls.extend(found.map(|found| (caller.clone(), found.clone())));
        }
        Ok(calls)
    }
}
