//! A check sends a slave its login. An imported definition may name any host, such as one in production, so it is
//! checked only once someone has agreed to that very version.

use crate::db::prelude::*;
use crate::entities::{document, run};
use crate::repository::{Kind, SharedKind, Stored};
use crate::{RepoPath, Result, Server};

impl Server {
    /// The slaves whose latest versions may be contacted.
    pub(super) async fn agreed_slaves(&self) -> Result<Vec<Stored>> {
        let shared = document::live().filter(document::Column::Kind.eq(Kind::Shared));
        Stored::all(shared.filter(same(document::Column::AgreedVersion, document::Column::LatestVersion)), &self.db)
            .await
    }

    pub(crate) async fn agree_to_contact(&self, document_id: i64, version: i64) -> Result<()> {
        let change = document::ActiveModel { agreed_version: Set(Some(version)), ..Default::default() };
        document::update(vec![document_id], change, &self.db).await
    }

    /// Sending a run to slaves agrees to their published versions. `place` is their names, as the run stores them.
    pub(crate) async fn agree_to_slaves_of_run(&self, run_id: i64, place: &str) -> Result<()> {
        let path: RepoPath = run::Entity::find_by_id(run_id).values_of(run::Column::Path).require_one(&self.db).await?;
        let shared = self.shared_paths().await?;
        for slave in place.split(", ").filter_map(|name| SharedKind::SlaveServer.nearest(name, &path, &shared)) {
            document::Entity::update_many()
                .col_expr(document::Column::AgreedVersion, document::Column::PublishedVersion.into_expr())
                .filter(document::Column::Path.eq(slave))
                .filter(document::is_live())
                .filter(greater(
                    document::Column::PublishedVersion,
                    coalesce(document::Column::AgreedVersion, constant(0)),
                ))
                .exec(&self.db)
                .await?;
        }
        Ok(())
    }
}
