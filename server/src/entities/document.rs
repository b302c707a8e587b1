//! Jobs, transformations, shared objects and the files beside them.

use sea_orm::entity::prelude::*;

use crate::db::prelude::{SelectColumns, among, coalesce, constant, not, same};
use crate::jobs::Rules;
use crate::repository::Kind;
use crate::{RepoPath, Time};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "documents")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub path: RepoPath,
    /// 0, or its own id once it is in the bin, which frees its path.
    #[sea_orm(column_name = "binned")]
    pub deleted_id: i64,
    #[sea_orm(column_name = "binned_at")]
    pub deleted_at: Option<Time>,
    pub kind: Kind,
    pub latest_version: i64,
    pub published_version: Option<i64>,
    /// Its id in the Kettle repository that it came from.
    pub object_id: Option<String>,
    /// Each between commas.
    pub tags: String,
    pub rules: Rules,
    /// A copy from its rules, for the scheduler to sort by.
    pub priority: i64,
    pub pool_id: Option<i64>,
    /// The version of a slave server that someone has agreed to contact.
    pub agreed_version: Option<i64>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(has_many = "super::version::Entity")]
    Version,
    #[sea_orm(has_many = "super::text::Entity")]
    Text,
    #[sea_orm(has_many = "super::summary::Entity")]
    Summary,
    #[sea_orm(belongs_to = "super::pool::Entity", from = "Column::PoolId", to = "super::pool::Column::Id")]
    Pool,
}

impl Related<super::version::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Version.def()
    }
}

impl Related<super::text::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Text.def()
    }
}

impl Related<super::summary::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Summary.def()
    }
}

impl Related<super::pool::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Pool.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

/// It is not in the bin.
pub fn is_live() -> Expr {
    same(Column::DeletedId, constant(0))
}

/// Its latest version is not the published one.
pub fn is_behind() -> Expr {
    not(same(coalesce(Column::PublishedVersion, constant(0)), Column::LatestVersion))
}

/// All that are not in the bin.
pub fn live() -> Select<Entity> {
    Entity::find().filter(is_live())
}

/// All that are in the bin.
pub fn deleted() -> Select<Entity> {
    Entity::find().filter(not(is_live()))
}

/// Each joined to its latest version, also in the bin.
pub fn with_latest_version() -> Select<Entity> {
    Entity::find()
        .inner_join(super::version::Entity)
        .filter(same(super::version::Column::Number, Column::LatestVersion))
}

pub async fn update(ids: Vec<i64>, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<()> {
    Entity::update_many().set(change).filter(among(Column::Id, ids)).exec(on).await?;
    Ok(())
}

pub async fn path_of(id: i64, on: &impl ConnectionTrait) -> crate::Result<RepoPath> {
    Ok(Entity::find_by_id(id).values_of(Column::Path).require_one(on).await?)
}
