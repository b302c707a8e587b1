//! Shared connections and their tables.

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::repository::{ConnectionSettings, Preview, SharedKind, SharedObject, TableName};
use samovar_server::subjects::SharedObjects;
use serde::Deserialize;

use super::{Caller, Query, Ui, render};
use crate::api::inputs::AnyPath;
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "connections.html")]
struct ConnectionsPage {
    ui: Ui,
    objects: Vec<SharedObject>,
    edit: Option<RepoPath>,
}

impl ConnectionsPage {
    fn edited(&self) -> Option<&SharedObject> {
        self.objects.iter().find(|object| Some(&object.path) == self.edit.as_ref())
    }

    fn value(&self, tag: &str) -> String {
        self.edited().and_then(|object| object.fields.get(tag)).cloned().unwrap_or_default()
    }

    /// A new connection starts with its flags on.
    fn is_on(&self, flag: fn(&ConnectionSettings) -> Option<bool>) -> bool {
        self.settings().and_then(flag).unwrap_or(true)
    }

    fn has_booleans(&self) -> bool {
        self.is_on(|settings| settings.booleans)
    }

    fn has_timestamps(&self) -> bool {
        self.is_on(|settings| settings.timestamps)
    }

    fn options(&self) -> &str {
        self.settings().and_then(|settings| settings.options.as_deref()).unwrap_or_default()
    }

    fn url(&self) -> &str {
        self.settings().and_then(|settings| settings.url.as_deref()).unwrap_or_default()
    }

    fn settings(&self) -> Option<&ConnectionSettings> {
        self.edited()?.settings.as_ref()
    }

    fn place(object: &SharedObject) -> String {
        let part = |tag: &str, before: &str| {
            object.fields.get(tag).filter(|it| !it.is_empty()).map(|it| format!("{before}{it}"))
        };
        [part("server", ""), part("hostname", ""), part("port", ":"), part("database", " / ")]
            .into_iter()
            .flatten()
            .collect()
    }
}

pub(super) async fn list(Caller(shared_objects): Caller<SharedObjects>, ui: Ui, Query(edit): Query<AnyPath>) -> Reply {
    render(ConnectionsPage { ui, objects: shared_objects.shared_objects().await?, edit: edit.path })
}

#[derive(Deserialize)]
pub(super) struct Browsing {
    path: RepoPath,
    #[serde(default)]
    schema: String,
    table: Option<String>,
}

#[derive(Template)]
#[template(path = "tables.html")]
struct TablesPage {
    ui: Ui,
    at: Browsing,
    tables: Vec<TableName>,
    preview: Preview,
}

pub(super) async fn tables(Caller(shared_objects): Caller<SharedObjects>, ui: Ui, Query(at): Query<Browsing>) -> Reply {
    let preview = match &at.table {
        Some(table) => shared_objects.preview(&at.path, &at.schema, table).await?,
        None => Preview::default(),
    };
    render(TablesPage { ui, tables: shared_objects.tables(&at.path).await?, preview, at })
}
