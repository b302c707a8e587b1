//! The folders' variables.

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::settings::Variable;
use samovar_server::subjects::FolderVariables;
use serde::Deserialize;

use super::{Caller, Query, Ui, render};
use crate::failure::Reply;

/// The variable that the form is changing; without it the form adds.
#[derive(Deserialize)]
pub(super) struct Editing {
    folder: Option<RepoPath>,
    edit: Option<String>,
}

#[derive(Template)]
#[template(path = "variables.html")]
struct VariablesPage {
    ui: Ui,
    variables: Vec<Variable>,
    edited: Option<Variable>,
}

pub(super) async fn list(
    Caller(variables): Caller<FolderVariables>,
    ui: Ui,
    Query(Editing { folder, edit }): Query<Editing>,
) -> Reply {
    let variables = variables.variables().await?;
    let is_edited = |it: &&Variable| Some(&it.folder) == folder.as_ref() && Some(&it.name) == edit.as_ref();
    let edited = variables.iter().find(is_edited).cloned();
    render(VariablesPage { ui, variables, edited })
}
