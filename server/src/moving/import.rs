//! Importing a Kettle database repository. What each file was in Kettle is remembered, so that the next import takes
//! only what changed there, and spares what was changed here.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use samovar_document::Element;
use samovar_kettle_repository::{KettleRepository, User, connection_at, place_of};
use samovar_runtime::{Stop, encrypt_password};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::entities::{document, followed, imported, version};
use crate::repository::{Draft, publish_latest, put_folder, save};
use crate::subjects::Onboarding;
use crate::transfer::{Bundle, Saved, sort_out};
use crate::{Error, RepoPath, Result, blocking};

const READ_TIMEOUT: Duration = Duration::from_secs(600);

/// It holds a password, so it has no `Debug`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KettleRequest {
    /// `postgres://`, `mysql://`, `oracle://` or `sqlserver://` and then `USER@HOST:PORT/NAME`; `sqlite:FILE`; or JDBC's.
    pub url: String,
    /// The database user's, unless it is in the URL.
    #[serde(default)]
    pub password: String,
    #[serde(default = "RepoPath::root")]
    pub to: RepoPath,
    /// Also replaces what was changed, moved or deleted here.
    #[serde(default)]
    pub overwrite: bool,
    /// Daemons then import it again, this often. 0 ends that.
    pub every_seconds: Option<i64>,
}

pub struct KettleImport {
    /// A `<connection>`.
    pub connection: Element,
    pub to: RepoPath,
    /// For the history; by default it says where the files came from.
    pub message: String,
    pub overwrite: bool,
    pub every_seconds: Option<i64>,
}

impl TryFrom<KettleRequest> for KettleImport {
    type Error = Error;

    fn try_from(KettleRequest { url, password, to, overwrite, every_seconds }: KettleRequest) -> Result<Self> {
        let mut connection = connection_at(&url).map_err(|error| Error::invalid("url", error))?;
        if !password.is_empty() {
            connection.child_or_new("password").set_text(&encrypt_password(&password));
        }
        Ok(Self { connection, to, message: String::new(), overwrite, every_seconds })
    }
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct KettleImported {
    /// What got a new version.
    pub saved: Vec<Saved>,
    pub unchanged: Vec<RepoPath>,
    /// Why each of the others was left out.
    #[serde(serialize_with = "crate::as_sentences")]
    #[schema(value_type = Vec<String>)]
    pub refused: Vec<Error>,
    /// What an earlier import brought, and Kettle no longer has. It stays here until someone deletes it.
    pub gone: Vec<RepoPath>,
    /// The users who were added.
    pub users: Vec<String>,
}

/// A repository's content, at the paths that it goes to.
#[derive(Default)]
pub(super) struct Contents {
    files: Vec<(RepoPath, Vec<u8>)>,
    /// Of all documents and shared objects, damaged ones too.
    paths: BTreeSet<RepoPath>,
    folders: Vec<RepoPath>,
    refused: Vec<Error>,
    users: Vec<User>,
}

impl Contents {
    fn of(repository: &KettleRepository, to: &RepoPath) -> Result<Self> {
        let mut bundle = Bundle::default();
        let mut paths = BTreeSet::new();
        let documents =
            repository.objects().into_iter().map(|it| (it.path(), repository.document(&it).map(|it| it.to_xml())));
        let shared = repository.shared_objects().into_iter().map(|(name, it)| (name, it.map(|it| it.to_xml())));
        for (name, xml) in shared.chain(documents) {
            paths.extend(to.join(&name));
            match xml {
                Ok(xml) => bundle.add(&name, xml.as_bytes())?,
                Err(error) => bundle.refused.push(Error::unreadable(name, error)),
            }
        }
        let mut refused = bundle.refused;
        let files =
            sort_out(bundle.files.into_iter().map(|(path, xml)| Ok((to.join(path.as_str())?, xml))), &mut refused);
        let folders = repository.folders().iter().flat_map(|folder| to.join(folder)).collect();
        Ok(Self { files, paths, folders, refused, users: repository.users() })
    }
}

impl Onboarding {
    pub async fn import_kettle(&self, request: KettleRequest) -> Result<KettleImported> {
        self.session.require_admin()?;
        self.import_from(&request.try_into()?).await
    }

    /// Saves and publishes in one transaction, and then adds the users.
    pub async fn import_from(&self, import: &KettleImport) -> Result<KettleImported> {
        self.session.require_admin()?;
        import.every_seconds.map_or(Ok(()), super::following::check_interval)?;
        let mut contents = self.read_kettle(import).await?;
        let users = std::mem::take(&mut contents.users);
        let moved = self.take_in(contents, import, false).await?;
        self.follow_kettle(import, &moved).await?;
        Ok(KettleImported { users: self.session.accounts().add_kettle_users(users).await?, ..moved })
    }

    pub(super) async fn read_kettle(&self, import: &KettleImport) -> Result<Contents> {
        let connection = import.connection.clone();
        let to = import.to.clone();
        let home = self.server.engine.home().clone();
        let stop = Stop::default();
        let watched = stop.clone();
        let read = blocking(move || {
            let read = home.variables().and_then(|all| KettleRepository::read(&connection, &all, &home, &watched));
            Contents::of(&read.map_err(|error| Error::Remote(error.to_string()))?, &to)
        });
        let read = tokio::time::timeout(READ_TIMEOUT, read).await.inspect_err(|_| stop.stop());
        read.map_err(|_| Error::Remote("the database does not answer".into()))?
    }

    pub(super) async fn take_in(
        &self,
        contents: Contents,
        import: &KettleImport,
        is_repeated: bool,
    ) -> Result<KettleImported> {
        let Contents { files, paths, folders, refused, .. } = contents;
        let known = imports(&self.server.db).await?;
        let origin = place_of(&import.connection);
        let is_new = |(path, xml): &(RepoPath, Vec<u8>)| {
            import.overwrite || !known.get(path).is_some_and(|hash| self.server.key.is_hash_of(hash, xml))
        };
        let (new, same): (Vec<_>, Vec<_>) = files.into_iter().partition(is_new);
        let mut moved = KettleImported {
            unchanged: same.into_iter().map(|(path, _)| path).collect(),
            refused,
            ..KettleImported::default()
        };
        let drafts = sort_out(self.session.repository().drafts(new).await?, &mut moved.refused);

        let tx = self.server.db.lock(Lock::Repository).await?;
        // The folder may have been moved while Kettle's repository was read.
        if is_repeated && !followed::Entity::find_by_id(import.to.clone()).exists(&tx).await? {
            return Ok(KettleImported::default());
        }
        let known = imports(&tx).await?;
        let heads = heads(&tx).await?;
        let spare_edits = |draft: Draft| match heads.get(&draft.path) {
            head if import.overwrite || head == known.get(&draft.path) || head == Some(&draft.sha256) => Ok(draft),
            _ => Err(Error::ChangedInBoth(draft.path.to_string())),
        };
        let drafts = sort_out(drafts.into_iter().map(spare_edits), &mut moved.refused);
        let mut marks: Vec<_> = drafts.iter().map(|draft| (draft.path.clone(), draft.sha256.clone())).collect();
        let message = if import.message.is_empty() { format!("From {origin}") } else { import.message.clone() };
        let saved = save(&tx, drafts, self.session.name(), &message).await?;
        publish_latest(&tx, saved.iter().map(|saved| saved.id).collect(), self.session.name()).await?;
        for folder in folders.into_iter().collect::<BTreeSet<_>>().into_iter().filter(|it| !known.contains_key(it)) {
            let is_file = |path: RepoPath| heads.contains_key(&path) || paths.contains(&path);
            if !folder.ancestors().chain([folder.clone()]).any(is_file) {
                put_folder(&folder, &tx).await?;
                marks.push((folder, String::new()));
            }
        }
        remember(marks, &known, &origin, &tx).await?;
        moved.gone = imported::Entity::find()
            .filter(imported::Column::Origin.eq(&origin))
            .filter(in_folders(imported::Column::Path, [&import.to]))
            .order_by_asc(imported::Column::Path)
            .values_of(imported::Column::Path)
            .all(&tx)
            .await?;
        moved.gone.retain(|path| !paths.contains(path) && heads.contains_key(path));
        for file in saved {
            if file.changed { moved.saved.push(file) } else { moved.unchanged.push(file.path) }
        }
        let changed: Vec<_> = moved.saved.iter().collect();
        match changed.is_empty() {
            true => tx.commit().await?,
            false => self.session.commit_files(tx, "import.publish", &import.to, &changed).await?,
        }
        Ok(moved)
    }
}

type Hashes = HashMap<RepoPath, String>;

async fn imports(on: &impl ConnectionTrait) -> Result<Hashes> {
    Ok(imported::Entity::find().all(on).await?.into_iter().map(|row| (row.path, row.sha256)).collect())
}

async fn heads(tx: &Transaction) -> Result<Hashes> {
    let heads = document::with_latest_version().filter(document::is_live());
    Ok(heads.pairs_of(document::Column::Path, version::Column::Sha256).all(tx).await?.into_iter().collect())
}

async fn remember(marks: Vec<(RepoPath, String)>, known: &Hashes, origin: &str, tx: &Transaction) -> Result<()> {
    for (path, _) in marks.iter().filter(|(path, _)| known.contains_key(path)) {
        imported::Entity::delete_by_id(path.clone()).exec(tx).await?;
    }
    let rows =
        marks.into_iter().map(|(path, sha256)| imported::Model { path, origin: origin.into(), sha256 }).collect();
    insert_all(imported::Entity, rows, tx).await
}
