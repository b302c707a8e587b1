//! Which documents read and write a table, a file or a column. It is read from the steps and their SQL when a document
//! is saved, without asking any database.

mod index;
mod locator;
mod trace;

use std::collections::{BTreeMap, BTreeSet};

use samovar_lineage::{ALL, key};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub(crate) use self::index::{IndexEntry, store};
use self::locator::Locator;
pub use self::trace::Flow;
use self::trace::{Column, Direction};
use crate::db::prelude::*;
use crate::entities::{column_use, document, place_use};
use crate::named::named;
use crate::subjects::LineageIndex;
use crate::{RepoPath, Result};

/// The most rows that one query reads, and the most that a list of a reply has.
const MAX_ROWS: u64 = 20_000;
const MAX_LISTED: usize = 200;

named! {
    #[derive(PartialOrd, Ord)]
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum PlaceKind { Table = "table", File = "file", Connection = "connection" }
}

impl From<samovar_lineage::PlaceKind> for PlaceKind {
    fn from(kind: samovar_lineage::PlaceKind) -> Self {
        match kind {
            samovar_lineage::PlaceKind::Table => Self::Table,
            samovar_lineage::PlaceKind::File => Self::File,
            samovar_lineage::PlaceKind::Connection => Self::Connection,
        }
    }
}

#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LineageQuery {
    /// A table's or a file's name, without its schema or folder.
    pub place: String,
    #[serde(default)]
    pub column: String,
    /// The `id` of one of the reply's `databases`. Without it, the reply has the tables of this name in all of them.
    pub database: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Access {
    pub path: RepoPath,
    pub kind: PlaceKind,
    pub writes: bool,
    pub step: String,
    pub connection_name: String,
    /// Empty where the step gives none.
    pub schema: String,
    /// The `id` of one of `databases`.
    pub database: String,
}

/// A step writes a column or depends on it, be it only in a condition.
#[derive(Debug, Serialize, ToSchema)]
pub struct ColumnUse {
    pub path: RepoPath,
    /// `*` where the step takes all columns, whatever their names are.
    pub column: String,
    pub writes: bool,
    pub step: String,
    /// The `id` of one of `databases`.
    pub database: String,
}

/// A schema of a database that has a table of the name.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct PlaceDatabase {
    /// Empty for a file.
    pub id: String,
    /// The names by which documents reach it.
    pub connections: BTreeSet<String>,
    /// Empty where no step gives it.
    pub schema: String,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Lineage {
    /// All of them, also when one was asked for.
    pub databases: Vec<PlaceDatabase>,
    pub accesses: Vec<Access>,
    /// For each document above, those that call it directly or through others, nearest first.
    pub callers: BTreeMap<RepoPath, Vec<RepoPath>>,
    /// The columns that any step names.
    pub columns: BTreeSet<String>,
    /// Of the column that was asked for.
    pub uses: Vec<ColumnUse>,
    /// Of the column that was asked for, nearest first.
    pub upstream: Vec<Flow>,
    pub downstream: Vec<Flow>,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "place_use::Entity")]
struct PlaceRow {
    document_id: i64,
    #[sea_orm(from_expr = "document::Column::Path")]
    path: RepoPath,
    kind: PlaceKind,
    schema_name: String,
    connection_name: String,
    writes: Flag,
    step: String,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "column_use::Entity")]
struct ColumnRow {
    #[sea_orm(from_expr = "document::Column::Path")]
    path: RepoPath,
    schema_name: String,
    connection_name: String,
    column_name: String,
    writes: Flag,
    step: String,
}

/// In the order of their connections' names.
fn databases_of(accesses: &[Access]) -> Vec<PlaceDatabase> {
    let mut by_id: BTreeMap<&str, PlaceDatabase> = BTreeMap::new();
    for access in accesses {
        let database = by_id.entry(&access.database).or_default();
        database.id.clone_from(&access.database);
        if !access.connection_name.is_empty() {
            database.connections.insert(access.connection_name.clone());
        }
        if !access.schema.is_empty() {
            database.schema.clone_from(&access.schema);
        }
    }
    let mut databases: Vec<PlaceDatabase> = by_id.into_values().collect();
    databases.sort_by_key(|database| (database.connections.clone(), database.schema.clone()));
    databases
}

impl LineageIndex {
    /// The first two hundred tables and files whose names hold `text`, each with how many documents touch it.
    pub async fn places(&self, text: &str) -> Result<Vec<(String, PlaceKind, i64)>> {
        let places = self
            .tables_and_files()
            .filter(holds_text(place_use::Column::Place, &key(text)))
            .select_only()
            .columns([place_use::Column::Place, place_use::Column::Kind])
            .expr(sea_orm::sea_query::Func::count_distinct(document::Column::Id.into_expr()))
            .group_by(place_use::Column::Place)
            .group_by(place_use::Column::Kind)
            .order_by_asc(place_use::Column::Place);
        Ok(places.limit(MAX_LISTED as u64).into_tuple().all(&self.server.db).await?)
    }

    pub async fn lineage(&self, query: &LineageQuery) -> Result<Lineage> {
        let place = key(&query.place);
        let column = key(&query.column);
        if place.is_empty() {
            return Ok(Lineage::default());
        }
        let is_wanted = |database: &str| query.database.as_ref().is_none_or(|wanted| wanted == database);
        let mut locator = Locator::new(&self.server).await?;

        let mut accesses = self.accesses(&place, &mut locator).await?;
        let databases = databases_of(&accesses);
        accesses.retain(|access| is_wanted(&access.database));
        accesses.truncate(MAX_LISTED);
        let paths = accesses.iter().map(|access| access.path.clone()).collect();
        let callers = self.session.repository().all_callers(paths).await?;

        let mut uses = self.column_uses(&place, &mut locator).await?;
        uses.retain(|used| is_wanted(&used.database));
        let columns = uses.iter().map(|used| used.column.clone()).filter(|name| name != ALL).collect();
        uses.retain(|used| !column.is_empty() && (used.column == column || used.column == ALL));
        uses.truncate(MAX_LISTED);

        let start: Vec<Column> = databases
            .iter()
            .filter(|database| !column.is_empty() && is_wanted(&database.id))
            .map(|database| Column { place: place.clone(), database: database.id.clone(), name: column.clone() })
            .collect();
        let upstream = self.trace(&start, Direction::Upstream, &mut locator).await?;
        let downstream = self.trace(&start, Direction::Downstream, &mut locator).await?;
        Ok(Lineage { databases, accesses, callers, columns, uses, upstream, downstream })
    }

    fn of_visible_documents<E: EntityTrait + sea_orm::Related<document::Entity>>(&self) -> Select<E> {
        E::find()
            .inner_join(document::Entity)
            .filter(document::is_live())
            .filter(self.session.visible(document::Column::Path))
    }

    fn tables_and_files(&self) -> Select<place_use::Entity> {
        self.of_visible_documents().filter(place_use::Column::Kind.ne(PlaceKind::Connection))
    }

    /// Writers first.
    async fn accesses(&self, place: &str, locator: &mut Locator<'_>) -> Result<Vec<Access>> {
        let rows: Vec<PlaceRow> = self
            .tables_and_files()
            .filter(place_use::Column::Place.eq(place))
            .order_by_desc(place_use::Column::Writes)
            .order_by_asc(document::Column::Path)
            .limit(MAX_ROWS)
            .into_partial_model()
            .all(&self.server.db)
            .await?;
        let documents: Vec<_> = rows.iter().map(|row| (row.document_id, &row.path)).collect();
        locator.load(documents).await?;
        let located = |row: PlaceRow| Access {
            database: locator.database(&row.path, &row.connection_name, &row.schema_name),
            path: row.path,
            kind: row.kind,
            writes: row.writes.0,
            step: row.step,
            connection_name: row.connection_name,
            schema: row.schema_name,
        };
        Ok(rows.into_iter().map(located).collect())
    }

    /// Writers first. The locator must have loaded the documents that touch the place.
    async fn column_uses(&self, place: &str, locator: &mut Locator<'_>) -> Result<Vec<ColumnUse>> {
        let rows: Vec<ColumnRow> = self
            .of_visible_documents::<column_use::Entity>()
            .filter(column_use::Column::Place.eq(place))
            .order_by_desc(column_use::Column::Writes)
            .order_by_asc(document::Column::Path)
            .limit(MAX_ROWS)
            .into_partial_model()
            .all(&self.server.db)
            .await?;
        let located = |row: ColumnRow| ColumnUse {
            database: locator.database(&row.path, &row.connection_name, &row.schema_name),
            path: row.path,
            column: row.column_name,
            writes: row.writes.0,
            step: row.step,
        };
        Ok(rows.into_iter().map(located).collect())
    }
}
