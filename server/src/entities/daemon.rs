//! The daemons that have worked on this repository.

use std::time::Duration;

use sea_orm::entity::prelude::*;

use crate::Time;

/// Daemons renew their leases every few seconds.
const SILENT_AFTER: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "daemons")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub seen_at: Time,
    /// The publication that its file repository has reached.
    pub mirrored: i64,
    /// Tells which secret key it has.
    pub key_mark: Option<String>,
    /// Why its jobs can read the key and the repository. None when they have a sandbox.
    pub exposure: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

/// Returns whether there is such a daemon.
pub async fn update(id: &str, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<bool> {
    Ok(Entity::update_many().set(change).filter(Column::Id.eq(id)).exec(on).await?.rows_affected > 0)
}

/// Those that have given a sign of life lately.
pub fn alive() -> Select<Entity> {
    Entity::find().filter(Column::SeenAt.gt(Time::now().minus(SILENT_AFTER)))
}
