//! Importing a Kettle repository again and again, while its team still edits in Spoon.

use std::time::Duration;

use samovar_document::Element;
use samovar_kettle_repository::place_of;
use serde::Serialize;
use utoipa::ToSchema;

use super::{KettleImport, KettleImported};
use crate::db::prelude::*;
use crate::entities::followed;
use crate::error::within;
use crate::subjects::Onboarding;
use crate::{Error, RepoPath, Result, Server, Time};

const LOOK_EVERY: Duration = Duration::from_secs(3);
const WEEK_SECONDS: i64 = 604_800;

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "followed::Entity")]
pub struct Followed {
    pub folder: RepoPath,
    /// The database, without its login.
    pub origin: String,
    pub every_seconds: i64,
    pub read_at: Time,
    /// What went wrong or was left out then, a line each.
    pub problems: String,
}

pub(super) fn check_interval(seconds: i64) -> Result<()> {
    within("every_seconds", seconds, 0..=WEEK_SECONDS)
}

fn lines(errors: &[Error]) -> String {
    errors.iter().map(|error| error.to_string().replace('\n', " ")).collect::<Vec<_>>().join("\n")
}

impl Onboarding {
    pub async fn followed(&self) -> Result<Vec<Followed>> {
        self.session.require_admin()?;
        Ok(followed::Entity::find()
            .order_by_asc(followed::Column::Folder)
            .into_partial_model()
            .all(&self.server.db)
            .await?)
    }

    /// What was imported stays.
    pub async fn stop_following(&self, folder: &RepoPath) -> Result<()> {
        self.session.require_admin()?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        require_found(followed::Entity::delete_by_id(folder.clone()).exec(&tx).await?, folder)?;
        self.session.commit(tx, "import.unfollow", folder, "").await
    }

    pub(super) async fn follow_kettle(&self, import: &KettleImport, moved: &KettleImported) -> Result<()> {
        let Some(seconds) = import.every_seconds else { return Ok(()) };
        let origin = place_of(&import.connection);
        let sealed = self.server.key.seal(import.connection.to_xml().as_bytes())?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        if seconds == 0 {
            followed::Entity::delete_by_id(import.to.clone()).exec(&tx).await?;
            return self.session.commit(tx, "import.unfollow", &import.to, "").await;
        }
        let row = followed::Model {
            folder: import.to.clone(),
            origin: origin.clone(),
            every_seconds: seconds,
            next_at: Time::now().plus_seconds(seconds),
            read_at: Time::now(),
            problems: lines(&moved.refused),
            content: sealed,
        };
        upsert(followed::Entity, row, &tx).await?;
        self.session.commit(tx, "import.follow", &import.to, format!("{origin}, every {seconds} s")).await
    }

    /// Users are not taken: that is for a person to ask for.
    async fn import_again(&self, to: &RepoPath, sealed: &[u8]) -> Result<KettleImported> {
        let connection = Element::parse(&self.server.key.open(sealed)?).map_err(Error::internal)?;
        let import =
            KettleImport { connection, to: to.clone(), message: String::new(), overwrite: false, every_seconds: None };
        self.take_in(self.read_kettle(&import).await?, &import, true).await
    }
}

pub(crate) async fn follow_for_ever(server: Server) {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        // The daemon's own loop reports a repository that does not answer.
        _ = import_what_is_due(&server).await;
    }
}

async fn import_what_is_due(server: &Server) -> Result<()> {
    let is_due = || followed::Column::NextAt.lte(Time::now());
    for due in followed::Entity::find().filter(is_due()).all(&server.db).await? {
        let folder = &due.folder;
        let update = followed::Entity::update_many().filter(followed::Column::Folder.eq(folder));
        // Of several daemons, the one whose update finds the row does it.
        let claim = update.clone().col_expr(followed::Column::NextAt, followed::one_interval_after(Time::now()));
        let tx = server.db.begin().await?;
        let is_ours = claim.filter(is_due()).exec(&tx).await?.rows_affected > 0;
        tx.commit().await?;
        if !is_ours {
            continue;
        }
        let moved = server.as_system("kettle").onboarding().import_again(folder, &due.content).await;
        let problems = lines(&moved.map_or_else(|error| vec![error], |moved| moved.refused));
        for problem in problems.lines().filter(|problem| !due.problems.contains(problem)) {
            tracing::error!("importing from Kettle to {folder}: {problem}");
        }
        let outcome =
            followed::ActiveModel { read_at: Set(Time::now()), problems: Set(problems), ..Default::default() };
        let tx = server.db.begin().await?;
        update.set(outcome).exec(&tx).await?;
        tx.commit().await?;
    }
    Ok(())
}
