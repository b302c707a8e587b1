//! Pools: limits on how many of their jobs run at once.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::refuse_taken_name;
use crate::db::prelude::*;
use crate::entities::{document, pool};
use crate::error::{checked_name, within};
use crate::subjects::Administration;
use crate::{Error, RepoPath, Result};

/// A limit on how many of its jobs run at once.
#[derive(Clone, Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "pool::Entity")]
pub struct Pool {
    #[serde(skip)]
    pub(crate) id: i64,
    pub name: String,
    /// With 0, its runs wait.
    pub slots: i64,
}

#[derive(Deserialize, ToSchema)]
pub struct PoolChange {
    pub name: String,
    /// With 0, its runs wait.
    pub slots: i64,
    /// It must not exist yet: if its name is taken, the answer is 409.
    #[serde(default)]
    pub new: bool,
}

impl Pool {
    pub(crate) async fn all(db: &Database) -> Result<Vec<Self>> {
        Ok(pool::Entity::find().order_by_asc(pool::Column::Name).into_partial_model().all(db).await?)
    }
}

impl Administration {
    /// Anyone may see them, since a job's rules name one.
    pub async fn pools(&self) -> Result<Vec<Pool>> {
        Pool::all(&self.server.db).await
    }

    pub async fn save_pool(&self, change: &PoolChange) -> Result<()> {
        self.session.require_admin()?;
        let name = checked_name("name", &change.name)?;
        within("slots", change.slots, 0..=1_000_000)?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        if change.new {
            refuse_taken_name::<pool::Entity>(pool::Column::Name, name, &tx).await?;
        }
        let row = pool::ActiveModel { name: Set(name.into()), slots: Set(change.slots), ..Default::default() };
        let update = pool::Entity::update_many().set(row.clone()).filter(pool::Column::Name.eq(name));
        if update.exec(&tx).await?.rows_affected == 0 {
            insert_all(pool::Entity, vec![row], &tx).await?;
        }
        self.session.commit(tx, "pool.save", &RepoPath::root(), format!("{name}: {}", change.slots)).await
    }

    pub async fn delete_pool(&self, name: &str) -> Result<()> {
        self.session.require_admin()?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        let jobs = document::live().inner_join(pool::Entity).filter(pool::Column::Name.eq(name));
        if let Some(by) = jobs.values_of(document::Column::Path).one(&tx).await? {
            return Err(Error::InUse { name: name.into(), by });
        }
        require_found(pool::Entity::delete_many().filter(pool::Column::Name.eq(name)).exec(&tx).await?, name)?;
        self.session.commit(tx, "pool.delete", &RepoPath::root(), name).await
    }
}
