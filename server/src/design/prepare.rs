//! Brings a document that is not saved to a worker, with the variables and rights that it would have in its place.

use std::collections::BTreeMap;
use std::sync::Arc;

use samovar_document::Document;
use samovar_runtime::{Error as EngineError, Request, RunOptions, Source, Variables};
use samovar_workers::Link;
use serde::{Deserialize, Serialize};

use super::Unsaved;
use crate::repository::parse;
use crate::secrets::{Redactor, passwords_in};
use crate::subjects::Designer;
use crate::transfer::limits;
use crate::work::{Found, Latest, Question, RunDocuments, Teams, WorkerContext, Workplace};
use crate::{Error, RepoPath, Result, blocking};

/// What a worker gets of it.
#[derive(Serialize, Deserialize)]
pub(super) struct Design {
    file: Found,
    pub variables: BTreeMap<String, String>,
    /// The values that must not show.
    pub secrets: Vec<String>,
    context: WorkerContext,
    options: RunOptions,
}

pub(super) struct Prepared {
    pub design: Design,
    pub document: Arc<Document>,
    pub workplace: Workplace,
}

impl Design {
    /// In the worker. `adapt` makes the document that the engine gets.
    pub fn request(
        self,
        adapt: impl FnOnce(Document) -> Result<Document>,
        link: &Link<Question>,
    ) -> samovar_runtime::Result<(Request, Arc<Redactor>)> {
        let redactor = Arc::new(Redactor::default());
        redactor.add(&self.secrets);
        let document = parse(&self.file.path, &self.file.content).and_then(adapt).map_err(EngineError::new)?;
        let mut request = Request::new(source(&self.file.path, document.into(), &self.context));
        request.working_folder = request.source.folder().to_owned();
        request.variables = Variables::from_iter(self.variables);
        request.documents = Arc::new(RunDocuments::new(link, self.context, redactor.clone()));
        request.options = self.options;
        Ok((request, redactor))
    }
}

fn source(path: &RepoPath, document: Arc<Document>, context: &WorkerContext) -> Source {
    Source { document, file: path.under(&context.files), repository_folder: Some(path.folder().to_string()) }
}

impl Designer {
    /// Needs the editor's role, and the right to the connections of the document that `adapt` makes.
    pub(super) async fn prepare(
        &self,
        Unsaved { path, content }: Unsaved,
        adapt: impl FnOnce(Document) -> Result<Document> + Send + 'static,
    ) -> Result<Prepared> {
        if content.len() > limits::FILE_BYTES {
            return Err(Error::too_large(path, limits::FILE_BYTES));
        }
        let content = self.session.repository().with_passwords(&path, content.into()).await?;
        let redactor = Redactor::default();
        let variables = self.server.variables_at(&path, &redactor).await?;
        let shared = self.server.shared_paths().await?;
        let rules = self.session.jobs().rules(&path).await?;
        let workplace = self.own_workplace(&path, &rules.uses).await?;
        let session = self.session.clone();
        blocking(move || {
            redactor.add(passwords_in(&content));
            let document = Arc::new(adapt(parse(&path, &content)?)?);
            session.require_connections(&path, &session.server.engine.check(&document).connections, &shared)?;
            variables.extend(document.parameters().iter().map(|it| (it.name.to_owned(), it.default.to_owned())));
            source(&path, document.clone(), &workplace.context).introduce(&variables);
            let design = Design {
                file: Found { path, content },
                variables: (*variables.all()).clone(),
                secrets: redactor.secrets(),
                context: workplace.context.clone(),
                options: RunOptions {
                    strict: rules.strict,
                    accepted: rules.as_kettle,
                    is_preview: true,
                    ..RunOptions::default()
                },
            };
            Ok(Prepared { design, document, workplace })
        })
        .await
    }

    /// For what the user tries out at `path`, with their own rights.
    pub(crate) async fn own_workplace(&self, path: &RepoPath, uses: &[RepoPath]) -> Result<Workplace> {
        let reach =
            Teams::load(&self.server.db).await?.reach_of_user(path, uses, self.session.name(), self.session.roles());
        self.server.workplace(path, reach, Latest::for_user(&self.session))
    }
}
