//! Which paths in the repository a document's references mean.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use samovar_document::{Document, Kind};
use samovar_runtime::{Reference, Variables, has_variable};

use sea_orm::sea_query::{Func, Query};

use super::SharedKind;
use crate::db::prelude::*;
use crate::entities::{call, document, place_use};
use crate::subjects::Repository;
use crate::{RepoPath, Result, Role, Server};

/// The paths that `name` may mean to the document at `caller`, the likeliest first.
pub(crate) fn meanings(name: &str, caller: &RepoPath, document: &Document) -> Vec<RepoPath> {
    let folder = caller.folder();
    if !name.starts_with(['/', '\\']) {
        return Vec::from_iter(folder.follow(name));
    }
    // A Kettle repository that was imported below the top still names its folders from its own top.
    let former_top = folder.as_str().strip_suffix(document.directory().trim_end_matches('/'));
    let former_top = former_top.and_then(|top| RepoPath::new(top).ok());
    former_top.into_iter().chain([RepoPath::root()]).filter_map(|top| top.follow(name)).collect()
}

/// With neither, it stands for whatever only a run can tell.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub path: Option<RepoPath>,
    pub object_key: Option<String>,
    /// The name as it is written, unless it starts at the caller's folder. It may lead to a file's origin.
    pub outside_name: Option<String>,
}

/// Kettle counts jobs and transformations apart.
pub(crate) fn object_key(kind: Kind, id: &str) -> String {
    format!("{}:{}", kind.extension(), id.trim().chars().take(100).collect::<String>())
}

/// The variables that name a document's own folder, each as `.`.
pub(crate) fn own_folder(kind: Kind) -> Variables {
    let own = if kind == Kind::Job { "Job" } else { "Transformation" };
    let folders = ["Entry.Current".into(), format!("{own}.Filename"), format!("{own}.Repository")];
    folders.iter().map(|name| (format!("Internal.{name}.Directory"), ".".to_owned())).collect()
}

/// The files and folders that the document at `path` names by its own folder in these values, as far as their names
/// hold no other variable.
pub(super) fn places<'a>(path: &RepoPath, values: impl Iterator<Item = &'a str>) -> Vec<RepoPath> {
    let here = own_folder(Kind::of_file(path.name()).unwrap_or(Kind::Job));
    let relative = values.filter(|value| value.starts_with("${Internal.") || value.starts_with(".."));
    let names = relative.map(|value| here.resolve(value)).filter(|name| name.starts_with('.'));
    let place = |name: String| {
        let fixed: Vec<&str> = name.split(['/', '\\']).take_while(|part| !has_variable(part)).collect();
        path.folder().follow(&fixed.join("/"))
    };
    names.filter_map(place).collect()
}

/// All that the document may call.
pub(super) fn callees(references: &[Reference], path: &RepoPath, document: &Document) -> BTreeSet<Call> {
    let here = own_folder(document.kind());
    let paths = |reference: &Reference| match reference.resolved(&here).to_string() {
        name if has_variable(&name) => vec![None],
        name => meanings(&name, path, document).into_iter().map(Some).collect(),
    };
    let calls = |reference: &Reference| {
        let (paths, object_key) = match reference {
            // In a file repository, an object's id is its path.
            Reference::Id { id, .. } if id.starts_with('/') => (paths(&Reference::File(id.clone())), None),
            Reference::Id { kind, id, named } => {
                (named.as_deref().map_or(vec![None], paths), Some(object_key(*kind, id)))
            }
            _ => (paths(reference), None),
        };
        let name = reference.resolved(&here).to_string();
        let outside_name = Some(name).filter(|name| object_key.is_none() && !name.starts_with('.'));
        let call = move |path| Call { path, object_key: object_key.clone(), outside_name: outside_name.clone() };
        paths.into_iter().map(call)
    };
    references.iter().flat_map(calls).collect()
}

/// The alias of the document that a call's object id means.
const OBJECT: &str = "object";

/// The calls of the documents that are not in the bin, each joined to its caller.
pub(super) fn resolved_calls() -> Select<call::Entity> {
    let to_object = call::Entity::belongs_to(document::Entity)
        .from(call::Column::CalleeObjectId)
        .to(document::Column::ObjectId)
        .on_condition(|_, object| all![same(Expr::col((object, document::Column::DeletedId)), constant(0))]);
    call::Entity::find().inner_join(document::Entity).filter(document::is_live()).join_as(
        JoinType::LeftJoin,
        to_object.into(),
        OBJECT,
    )
}

/// The path that one of [`resolved_calls`] leads to; null if only a run can tell.
pub(super) fn callee() -> Expr {
    coalesce(Expr::col((OBJECT, document::Column::Path)), call::Column::Callee)
}

/// The condition that a call leads to a document by its exact path.
pub(super) fn has_callee() -> Expr {
    let found = "found";
    let mut query = Query::select();
    query
        .expr(constant(1))
        .from_as(document::Entity, found)
        .and_where(same(Expr::col((found, document::Column::Path)), callee()))
        .and_where(same(Expr::col((found, document::Column::DeletedId)), constant(0)));
    Expr::exists(query)
}

/// Pairs of caller and callee, without the calls that only a run can tell.
pub(super) async fn known_calls(condition: Condition, db: &Database) -> Result<Vec<(RepoPath, RepoPath)>> {
    let calls = resolved_calls().filter(condition).distinct();
    let calls: Vec<(RepoPath, Option<RepoPath>)> = calls.pairs_of(document::Column::Path, callee()).all(db).await?;
    Ok(calls.into_iter().filter_map(|(caller, callee)| Some((caller, callee?))).collect())
}

impl Server {
    pub(crate) async fn path_of_object(&self, key: &str) -> Result<Option<RepoPath>> {
        let object = document::live().filter(document::Column::ObjectId.eq(key));
        Ok(object.values_of(document::Column::Path).one(&self.db).await?)
    }
}

impl Repository {
    pub(super) async fn calls_from(&self, path: &RepoPath) -> Result<Vec<RepoPath>> {
        let mut calls = known_calls(all![document::Column::Path.eq(path), has_callee()], &self.server.db).await?;
        calls.extend(self.server.indirect_calls(Some(path), None).await?);
        Ok(self.visible_in_order(calls.into_iter().map(|(_, callee)| callee).collect()))
    }

    /// The documents that call this one or, for a connection, use it.
    pub async fn used_by(&self, path: &RepoPath) -> Result<Vec<RepoPath>> {
        self.document(path).await?;
        let mut callers: Vec<RepoPath> = if SharedKind::of(path) == Some(SharedKind::Connection) {
            let name = Func::lower(place_use::Column::ConnectionName.into_expr());
            place_use::Entity::find()
                .inner_join(document::Entity)
                .filter(document::is_live())
                .filter(same(Expr::from(name), Expr::from(Func::lower(path.stem()))))
                .filter(in_folders(document::Column::Path, [&path.folder()]))
                .distinct()
                .values_of(document::Column::Path)
                .all(&self.server.db)
                .await?
        } else {
            let calls = known_calls(all![same(callee(), Expr::val(path))], &self.server.db).await?;
            calls.into_iter().map(|(caller, _)| caller).collect()
        };
        callers.extend(self.server.indirect_calls(None, Some(path)).await?.into_iter().map(|(caller, _)| caller));
        Ok(self.visible_in_order(callers))
    }

    /// For each of `paths`, the documents that call it directly or through others, nearest first. A chain of calls ends
    /// at a document that the user may not see.
    pub(crate) async fn all_callers(&self, paths: BTreeSet<RepoPath>) -> Result<BTreeMap<RepoPath, Vec<RepoPath>>> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        let mut calls = known_calls(Condition::all(), &self.server.db).await?;
        calls.extend(self.server.indirect_calls(None, None).await?);
        let mut direct: HashMap<RepoPath, BTreeSet<RepoPath>> = HashMap::new();
        for (caller, callee) in calls {
            if self.session.may(Role::Viewer, &caller) {
                direct.entry(callee).or_default().insert(caller);
            }
        }
        let mut callers = BTreeMap::new();
        for path in paths {
            let mut chain = vec![&path];
            let mut seen = BTreeSet::from([&path]);
            let mut next = 0;
            while let Some(&callee) = chain.get(next) {
                for caller in direct.get(callee).into_iter().flatten() {
                    if seen.insert(caller) {
                        chain.push(caller);
                    }
                }
                next += 1;
            }
            let above = chain.into_iter().skip(1).cloned().collect();
            callers.insert(path, above);
        }
        Ok(callers)
    }

    fn visible_in_order(&self, paths: Vec<RepoPath>) -> Vec<RepoPath> {
        let visible: BTreeSet<RepoPath> =
            paths.into_iter().filter(|path| self.session.may(Role::Viewer, path)).collect();
        visible.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meant(name: &str, caller: &str, saved_in: &str) -> Vec<String> {
        let document = Document::parse(format!("<job><directory>{saved_in}</directory></job>").as_bytes()).unwrap();
        meanings(name, &RepoPath::new(caller).unwrap(), &document).iter().map(RepoPath::to_string).collect()
    }

    #[test]
    fn a_relative_name_starts_at_the_caller() {
        assert_eq!(meant("./../shared/a.ktr", "/sales/daily/j.kjb", "/"), ["/sales/shared/a.ktr"]);
    }

    #[test]
    fn a_repository_name_follows_its_tree_to_where_it_was_imported() {
        assert_eq!(meant("/公共/a.ktr", "/old/日报/j.kjb", "/日报"), ["/old/公共/a.ktr", "/公共/a.ktr"]);
    }
}
