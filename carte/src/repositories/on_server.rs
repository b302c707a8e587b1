//! A Samovar server as a repository. Its documents and secrets stay there, so they also run there.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use reqwest::{Method, blocking::RequestBuilder};
use samovar_runtime::{Error, Level, Result, document::Kind};
use serde_json::{Value, json};

use super::{Listing, with_extension};
use crate::http;

const TOKEN_PREFIX: &str = "samovar_";

/// Well within the time that a login lasts.
const RENEW_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct ServerRepository {
    url: String,
    /// None when the password is an API token.
    login: Option<Value>,
    token: String,
    logged_in: Instant,
}

impl ServerRepository {
    pub fn log_in(url: &str, user: &str, password: &str) -> Result<Self> {
        let login = (!password.starts_with(TOKEN_PREFIX)).then(|| json!({ "name": user, "password": password }));
        let token = if login.is_none() { password.into() } else { String::new() };
        let mut repository =
            Self { url: format!("{}/api/v1", url.trim_end_matches('/')), login, token, logged_in: Instant::now() };
        repository.renew().map(|()| repository)
    }

    fn renew(&mut self) -> Result<()> {
        if let Some(login) = &self.login {
            self.token = text(&self.post("/login", login)?["token"]);
        }
        self.logged_in = Instant::now();
        Ok(())
    }

    pub fn list(&self, folder: &str) -> Result<Listing> {
        let reply = self.get("/folder", &[("path", folder)])?;
        let mut listing = Listing::default();
        let name = |path: &Value| text(path).rsplit('/').next().unwrap_or_default().to_owned();
        listing.folders = items(&reply["folders"]).map(name).collect();
        items(&reply["files"]).for_each(|file| listing.add_file(&name(&file["path"])));
        Ok(listing)
    }

    /// The name, default and description of each.
    pub fn parameters(&self, kind: Kind, path: &str) -> Result<Vec<[String; 3]>> {
        let reply = self.get("/job", &[("path", &with_extension(kind, path))])?;
        Ok(items(&reply["about"]["parameters"])
            .map(|it| ["name", "default", "description"].map(|key| text(&it[key])))
            .collect())
    }

    pub fn start(
        &self,
        kind: Kind,
        path: &str,
        parameters: &BTreeMap<String, String>,
        arguments: &[String],
        level: Level,
        safe_mode: bool,
    ) -> Result<ServerRun> {
        let options = json!({ "level": level, "arguments": arguments, "safe_mode": safe_mode });
        let reply = self
            .post("/runs", &json!({ "path": with_extension(kind, path), "params": parameters, "options": options }))?;
        Ok(ServerRun { repository: self.clone(), id: reply["id"].as_i64().unwrap_or_default(), next: 0 })
    }

    fn get(&self, route: &str, query: &[(&str, &str)]) -> Result<Value> {
        send(self.request(Method::GET, route)?.query(query))
    }

    fn post(&self, route: &str, body: &Value) -> Result<Value> {
        send(self.request(Method::POST, route)?.json(body))
    }

    fn request(&self, method: Method, route: &str) -> Result<RequestBuilder> {
        Ok(http::client(None)?.request(method, format!("{}{route}", self.url)).bearer_auth(&self.token))
    }
}

pub struct ServerRun {
    repository: ServerRepository,
    pub id: i64,
    next: i64,
}

impl ServerRun {
    /// The log since the last call and, once the run has ended, whether it succeeded.
    pub fn news(&mut self) -> Result<(String, Option<bool>)> {
        if self.repository.logged_in.elapsed() > RENEW_AFTER {
            self.repository.renew()?;
        }
        let route = format!("/runs/{}", self.id);
        let log = self.repository.get(&format!("{route}/log"), &[("from", &self.next.to_string())])?;
        let end = (log["complete"] == true).then(|| self.repository.get(&route, &[])).transpose()?;
        self.next = log["next"].as_i64().unwrap_or(self.next);
        Ok((text(&log["text"]), end.map(|run| run["status"] == "succeeded")))
    }

    pub fn stop(&self) -> Result<()> {
        self.repository.post(&format!("/runs/{}/stop", self.id), &json!({})).map(drop)
    }
}

fn send(request: RequestBuilder) -> Result<Value> {
    let response = request.send().map_err(|error| http::failure(error).context("its server does not answer"))?;
    let status = response.status();
    let reply: Value =
        response.json().map_err(|_| Error::new(format_args!("its server is no Samovar: it answers {status}")))?;
    if status.is_success() { Ok(reply) } else { Err(Error::new(text(&reply["error"]))) }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
