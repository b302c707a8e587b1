//! One's own password and tokens.

use askama::Template;
use samovar_server::accounts::{MIN_PASSWORD_LENGTH, Token};
use samovar_server::subjects::OwnAccount;

use super::{Caller, Ui, render};
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage {
    ui: Ui,
    tokens: Vec<Token>,
    min_length: usize,
}

pub(super) async fn show(Caller(own_account): Caller<OwnAccount>, ui: Ui) -> Reply {
    render(AccountPage { ui, tokens: own_account.tokens().await?, min_length: MIN_PASSWORD_LENGTH })
}
