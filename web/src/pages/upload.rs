//! Uploading files to the repository.

use askama::Template;
use axum::extract::Request;
use samovar_server::Session;
use samovar_server::transfer::{Saved, limits};

use super::{Caller, Query, Ui, or_empty, render};
use crate::api::inputs::AnyPath;
use crate::failure::{Reply, explain};
use crate::files::Upload;
use crate::language::Say;

#[derive(Template)]
#[template(path = "upload.html")]
struct UploadPage {
    ui: Ui,
    to: String,
}

impl UploadPage {
    const MAX_BYTES: usize = limits::UPLOAD_BYTES;

    fn limits(&self) -> String {
        let [upload, file, total] = [limits::UPLOAD_BYTES, limits::FILE_BYTES, limits::TOTAL_BYTES].map(|b| b >> 20);
        self.ui.language.say("upload-limits", &[("upload", &upload), ("file", &file), ("total", &total)])
    }
}

pub(super) async fn form(ui: Ui, Query(folder): Query<AnyPath>) -> Reply {
    render(UploadPage { ui, to: or_empty(&folder.path) })
}

#[derive(Template)]
#[template(path = "uploaded.html")]
struct Uploaded {
    ui: Ui,
    saved: Vec<Saved>,
    refused: Vec<String>,
    variables: Vec<String>,
}

pub(super) async fn save(Caller(session): Caller<Session>, ui: Ui, request: Request) -> Reply {
    let imported = Upload::save(request, &session).await?;
    let refused = imported.refused.iter().map(|error| explain(error, ui.language)).collect();
    render(Uploaded { ui, saved: imported.saved, refused, variables: imported.variables })
}
