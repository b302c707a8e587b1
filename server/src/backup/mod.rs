//! The whole repository as one file, which any of the three databases can take back, in this release or a later one.

mod file;
mod lacking;

use std::path::Path;

use file::{Head, Reader};
use sea_orm::sea_query::Query;

use crate::db::prelude::*;
use crate::db::{FORMAT, Format};
use crate::entities::{calendar, channel, document, run, setting, user, variable};
use crate::runs::Status;
use crate::subjects::Backups;
use crate::{Error, RepoPath, Result, Time};

impl Backups {
    /// Writes the repository as it is at one moment, while others go on changing it. Returns the number of rows.
    pub async fn back_up(&self, file: &Path) -> Result<u64> {
        self.session.require_admin()?;
        let rows = file::write(&self.server.db, FORMAT, self.server.key.mark(), file).await?;
        self.session.record("backup", &RepoPath::root(), file.display().to_string()).await?;
        Ok(rows)
    }

    /// Fills an empty repository, all or nothing. Returns the number of rows, and whether the secret key fits.
    pub async fn restore(&self, file: &Path) -> Result<(u64, bool)> {
        self.session.require_admin()?;
        let scratch = tempfile::tempdir_in(self.server.data.as_path()).map_err(Error::disk(&self.server.data))?;
        let (head, backup) = open_as(FORMAT, file, scratch.path()).await?;
        let tx = self.server.db.lock(Lock::Repository).await?;
        clear_unused(&tx).await?;
        let rows = backup.load(FORMAT, &tx).await?;
        tx.continue_ids().await?;
        let interrupted = run::ActiveModel {
            status: Set(Status::Interrupted),
            commits: Set(None),
            ended_at: Set(Some(Time::now())),
            ..Default::default()
        };
        run::Entity::update_many().set(interrupted).filter(run::is_under_way()).exec(&tx).await?;
        tx.take(Lock::Settings).await?;
        self.session.commit(tx, "restore", &RepoPath::root(), file.display().to_string()).await?;
        let key_fits = head.key == self.server.key.mark();
        self.server.finish_upgrade(key_fits).await?;
        self.server.complete_index().await?;
        Ok((rows, key_fits))
    }
}

/// An earlier format is loaded into a SQLite database of its own time, which is migrated and backed up again. So
/// the migrations are the only code for upgrades, and the restore stays one transaction on MySQL too.
async fn open_as(format: Format, file: &Path, scratch: &Path) -> Result<(Head, Reader)> {
    let (head, backup) = Reader::open(file)?;
    format.admit(&file.display().to_string(), head.format)?;
    if head.format == format.number() {
        return Ok((head, backup));
    }
    let earlier = format.earlier(head.format);
    let upgraded = scratch.join("upgraded.gz");
    let db = Database::in_file(&scratch.join("earlier.db"), earlier).await?;
    let tx = db.begin().await?;
    empty(earlier, &tx).await?;
    backup.load(earlier, &tx).await?;
    tx.commit().await?;
    db.migrate(format).await?;
    file::write(&db, format, head.key, &upgraded).await?;
    db.close().await;
    Reader::open(&upgraded)
}

/// A server that was only started has made its first user, which is no loss.
async fn clear_unused(tx: &Transaction) -> Result<()> {
    let is_used = document::Entity::find().exists(tx).await?
        || variable::Entity::find().exists(tx).await?
        || channel::Entity::find().exists(tx).await?
        || calendar::Entity::find().exists(tx).await?
        || setting::Entity::find().exists(tx).await?
        || user::Entity::find().filter(user::Column::Name.ne("admin")).exists(tx).await?;
    if is_used {
        return Err(Error::Setup("the repository is not empty; restore into a new data folder or database".into()));
    }
    empty(FORMAT, tx).await
}

async fn empty(format: Format, tx: &Transaction) -> Result<()> {
    for name in file::tables(format).into_iter().rev() {
        tx.execute(Query::delete().from_table(name)).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEXT: &str = "-- As a later release might have it.\n\
        ALTER TABLE pools RENAME COLUMN slots TO width;\n\
        CREATE TABLE quotas (\n    id {ID},\n    name {TEXT},\n    most BIGINT\n){OPTIONS};\n\
        INSERT INTO quotas (name, most) SELECT name, 10 * width FROM pools;\n\
        DROP TABLE pools;\n";

    #[tokio::test]
    async fn the_first_backup_goes_through_a_later_migration() {
        let later = Format([FORMAT.0, &[NEXT]].concat().leak());
        let first = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/format-1/backup.gz");
        let scratch = tempfile::tempdir().unwrap();
        let (head, backup) = open_as(later, &first, scratch.path()).await.unwrap();
        assert_eq!((head.format, head.key), (later.number(), Reader::open(&first).unwrap().0.key));

        let db = Database::in_file(&scratch.path().join("target.db"), later).await.unwrap();
        let tx = db.begin().await.unwrap();
        backup.load(later, &tx).await.unwrap();
        let quotas = tx.query_all(Query::select().columns(["name", "most"]).from("quotas")).await.unwrap();
        let quotas: Vec<(String, i64)> = quotas.iter().map(|row| row.try_get_many_by_index().unwrap()).collect();
        assert_eq!(quotas, [("夜间".into(), 20)]);
        let paths: Vec<String> = document::live().values_of(document::Column::Path).all(&tx).await.unwrap();
        assert!(paths.contains(&"/销售/每日.kjb".into()), "{paths:?}");
    }
}
