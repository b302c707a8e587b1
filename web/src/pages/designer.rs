//! The designer's page: a frame that its script fills.

use askama::Template;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::IntoResponse;
use samovar_server::{RepoPath, Role, Session};

use super::{Caller, Query, Ui, render};
use crate::POLICY;
use crate::api::inputs::AnyPath;
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "designer.html")]
struct DesignerPage {
    ui: Ui,
    /// A file, or the folder to make one in.
    path: RepoPath,
}

pub(super) async fn show(Caller(session): Caller<Session>, ui: Ui, Query(at): Query<AnyPath>) -> Reply {
    if let Some(path) = &at.path {
        session.require(Role::Viewer, path)?;
    }
    let page = render(DesignerPage { ui, path: at.path.unwrap_or_else(RepoPath::root) })?;
    // X6 and CodeMirror add style elements of their own.
    let policy = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'");
    Ok(([(CONTENT_SECURITY_POLICY, policy)], page).into_response())
}
