//! A server on a SQLite repository of its own, for the tests of the queries. It starts no worker and no daemon.

use std::net::Ipv4Addr;
use std::time::Duration;

use samovar_runtime::{Catalog, Engine};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::repository::Edit;
use crate::{RepoPath, Server, ServerOptions, Session};

pub const MINUTE: Duration = Duration::from_secs(60);

pub struct Site {
    pub server: Server,
    pub admin: Session,
    _data: TempDir,
}

pub fn path(text: &str) -> RepoPath {
    RepoPath::new(text).unwrap()
}

/// An input, as a request would spell it.
pub fn input<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

pub fn texts<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Vec<&'a str> {
    paths.into_iter().map(RepoPath::as_str).collect()
}

impl Site {
    pub async fn new() -> Self {
        let data = tempfile::tempdir().unwrap();
        let options = ServerOptions { data: data.path().into(), ..ServerOptions::default() };
        let server = Server::open(options, Engine::new(Catalog::default())).await.unwrap();
        server.create_first_admin(None).await.unwrap();
        Self { admin: server.as_system("test"), server, _data: data }
    }

    /// Saves the file's next version, and publishes it.
    pub async fn publish(&self, file: &str, content: &str) {
        let repository = self.admin.repository();
        let base_version = repository.document(&path(file)).await.map_or(0, |stored| stored.latest_version);
        let edit = Edit { path: path(file), base_version, message: String::new(), publish: true };
        repository.save_file(&edit, content.into()).await.unwrap();
    }

    pub async fn publish_job(&self, file: &str) {
        self.publish(file, "<job><name>a</name></job>").await;
    }

    pub async fn queue(&self, file: &str) -> i64 {
        self.admin.runs().start_run(input(json!({ "path": file }))).await.unwrap()
    }

    /// Logs a new user in, who has a role on a folder through their group.
    pub async fn user(&self, role: &str, folder: &str) -> Session {
        let accounts = self.admin.accounts();
        let password = "long enough";
        accounts
            .save_user(&input(json!({ "name": role, "password": password, "groups": [role] })), true)
            .await
            .unwrap();
        let grant = json!({ "holder_kind": "group", "holder": role, "path": folder, "role": role });
        accounts.grant(&input(grant)).await.unwrap();
        let anonymous = self.server.anonymous();
        let token = anonymous.log_in(role, password, Ipv4Addr::LOCALHOST.into()).await.unwrap();
        anonymous.authenticate(&token).await.unwrap()
    }
}
