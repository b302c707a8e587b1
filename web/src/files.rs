//! Uploads and downloads, which the API and the pages share.

use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use samovar_server::subjects::{Repository, Transfer};
use samovar_server::transfer::{Bundle, Import, Imported, limits};
use samovar_server::{Error, RepoPath, Result, Role, Session};

use crate::api::inputs::Download;
use crate::failure::{Failure, Reply};

pub(crate) const UPLOAD_LIMIT: DefaultBodyLimit = DefaultBodyLimit::max(limits::UPLOAD_BYTES);

/// A form of files, with the optional fields `to`, `message`, `publish` and `replace`.
#[derive(Default)]
pub(crate) struct Upload {
    files: Vec<(String, Vec<u8>)>,
    to: String,
    message: String,
    publish: bool,
    keeps_existing: bool,
    /// A file name that is not UTF-8 arrives as none.
    has_unnamed_file: bool,
}

impl Upload {
    async fn of(request: Request) -> Reply<Self> {
        let declared = request.headers().get(header::CONTENT_LENGTH).and_then(|text| text.to_str().ok()?.parse().ok());
        if declared.is_some_and(|length: usize| length > limits::UPLOAD_BYTES) {
            return Err(too_large());
        }
        let form = Multipart::from_request(request, &()).await.map_err(|why| Failure::Malformed(why.body_text()))?;
        Self::read(form).await.map_err(|error| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => Failure::Malformed(error.body_text()),
        })
    }

    async fn read(mut form: Multipart) -> Result<Self, MultipartError> {
        let mut upload = Self::default();
        while let Some(field) = form.next_field().await? {
            match (field.file_name().map(str::to_owned), field.name()) {
                // A browser sends one nameless file when none was chosen.
                (Some(name), _) if !name.is_empty() => upload.files.push((name, field.bytes().await?.into())),
                (None, Some("files")) => upload.has_unnamed_file = true,
                (_, Some("to")) => upload.to = field.text().await?,
                (_, Some("message")) => upload.message = field.text().await?.chars().take(1000).collect(),
                (_, Some("publish")) => upload.publish = field.text().await? == "true",
                (_, Some("replace")) => upload.keeps_existing = field.text().await? == "false",
                _ => {}
            }
        }
        Ok(upload)
    }

    pub async fn save(request: Request, session: &Session) -> Reply<Imported> {
        // Nothing is read or unpacked for someone who may save nowhere.
        session.require_somewhere(Role::Editor)?;
        let Self { files, to, message, publish, keeps_existing, has_unnamed_file } = Self::of(request).await?;
        if has_unnamed_file {
            return Err(Failure::Malformed("a file's name is missing or is not UTF-8; put the file in a zip".into()));
        }
        let to = RepoPath::new(to.trim())?;
        let import = Import { to: to.clone(), message: &message, publish, replace: !keeps_existing };
        match session.transfer().import(Bundle::of_uploads(files).await?, import).await {
            Ok(imported) => Ok(imported),
            Err(error) => Err(Failure::for_reader(Failure::from(error), session, &[to]).await),
        }
    }
}

fn too_large() -> Failure {
    Error::too_large("the upload", limits::UPLOAD_BYTES).into()
}

pub(crate) async fn download(
    repository: &Repository,
    Download { path, version, secrets }: Download,
) -> Result<Response> {
    let content = match secrets {
        true => repository.content_with_secrets(&path, version).await?,
        false => repository.content(&path, version).await?,
    };
    Ok(attachment(path.name(), content))
}

pub(crate) async fn download_zip(transfer: &Transfer, Download { path, secrets, .. }: Download) -> Result<Response> {
    let name = if path.name().is_empty() { "repository" } else { path.name() };
    Ok(attachment(&format!("{name}.zip"), transfer.export_zip(&path, secrets).await?))
}

/// Never shown in the browser, whatever it holds.
pub(crate) fn attachment(name: &str, content: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    ([(header::CONTENT_DISPOSITION, disposition)], content).into_response()
}
