//! Logging in: with a password, or by way of an OpenID provider.

use std::net::SocketAddr;

use askama::Template;
use axum::Form;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use axum::routing::get;
use samovar_server::{Anonymous, Error};
use serde::Deserialize;

use super::{LOGIN_COOKIE, Query, Ui, cookie, render};
use crate::api::inputs::Credentials;
use crate::failure::{Failure, Reply};

const ATTEMPT_COOKIE: &str = "samovar_openid";

type App = State<Anonymous>;
type Client = ConnectInfo<SocketAddr>;

pub(crate) fn routes() -> crate::Routes {
    vec![("/login", get(form).post(log_in)), ("/login/openid", get(leave)), ("/login/openid/return", get(come_back))]
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage {
    ui: Ui,
    name: String,
    failure: Option<String>,
    has_openid: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Onward {
    next: String,
}

impl Onward {
    /// Never another site.
    fn address(&self) -> &str {
        let plain = self.next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        if plain && self.next.starts_with('/') && !self.next.starts_with("//") { &self.next } else { "/" }
    }
}

async fn form(State(anonymous): App, ui: Ui) -> Reply {
    render(LoginPage { ui, name: String::new(), failure: None, has_openid: anonymous.has_openid().await })
}

async fn refuse(anonymous: &Anonymous, ui: Ui, name: String, failure: Failure) -> Reply {
    let page = LoginPage {
        failure: Some(failure.in_language(ui.language)),
        name,
        ui,
        has_openid: anonymous.has_openid().await,
    };
    Ok((failure.status(), render(page)).into_response())
}

fn admit(ui: &Ui, token: &str, onward: &Onward) -> Reply {
    let cookies = [ui.cookie(LOGIN_COOKIE, token), ui.cookie(ATTEMPT_COOKIE, "") + "; Max-Age=0"];
    let redirect = Redirect::to(&format!("{}{}", ui.prefix(), onward.address()));
    Ok((AppendHeaders(cookies.map(|cookie| (header::SET_COOKIE, cookie))), redirect).into_response())
}

async fn log_in(
    State(anonymous): App,
    ui: Ui,
    headers: HeaderMap,
    ConnectInfo(client): Client,
    Query(onward): Query<Onward>,
    Form(user): Form<Credentials>,
) -> Reply {
    // There is no token to send before a login, but a browser says where a form came from.
    if headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none") {
        return refuse(&anonymous, ui, user.name, Failure::Forged).await;
    }
    match anonymous.log_in(&user.name, &user.password, client.ip()).await {
        Ok(token) => admit(&ui, &token, &onward),
        Err(error) => refuse(&anonymous, ui, user.name, error.into()).await,
    }
}

async fn leave(State(anonymous): App, ui: Ui) -> Reply {
    match anonymous.begin_openid().await {
        Ok((address, attempt)) => {
            Ok(([(header::SET_COOKIE, ui.cookie(ATTEMPT_COOKIE, &attempt))], Redirect::to(&address)).into_response())
        }
        Err(error) => refuse(&anonymous, ui, String::new(), error.into()).await,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Return {
    state: String,
    code: String,
    error: Option<String>,
}

async fn come_back(
    State(anonymous): App,
    ui: Ui,
    headers: HeaderMap,
    ConnectInfo(client): Client,
    Query(back): Query<Return>,
) -> Reply {
    let attempt = cookie(&headers, ATTEMPT_COOKIE).unwrap_or_default();
    let token = match back.error {
        Some(code) => {
            Err(Error::Provider(code.chars().filter(|c| c.is_ascii_lowercase() || *c == '_').take(40).collect()))
        }
        None => anonymous.finish_openid(attempt, &back.state, &back.code, client.ip()).await,
    };
    match token {
        Ok(token) => admit(&ui, &token, &Onward::default()),
        Err(error) => refuse(&anonymous, ui, String::new(), error.into()).await,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_leads_only_to_this_site() {
        let address = |next: &str| Onward { next: next.into() }.address().to_owned();
        assert_eq!(address("/job?path=%2Fa.kjb"), "/job?path=%2Fa.kjb");
        for elsewhere in ["", "https://example.org", "//example.org", "/\\example.org", "/\t/example.org"] {
            assert_eq!(address(elsewhere), "/");
        }
    }
}
