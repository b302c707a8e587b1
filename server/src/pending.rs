//! Keeps the designer's files and the Start entry compiling until they move to the subjects.

use std::ops::Deref;

use crate::db::prelude::*;
use crate::jobs::Rules;
use crate::{RepoPath, Result, Server, Session};

impl Deref for Session {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Session {
    pub(crate) async fn content(&self, path: &RepoPath, version: Option<i64>) -> Result<Vec<u8>> {
        self.repository().content(path, version).await
    }

    pub(crate) async fn with_passwords(&self, path: &RepoPath, content: Vec<u8>) -> Result<Vec<u8>> {
        self.repository().with_passwords(path, content).await
    }

    pub(crate) async fn rules(&self, path: &RepoPath) -> Result<Rules> {
        self.jobs().rules(path).await
    }
}

pub(crate) struct Sql;

pub(crate) fn sql(_: impl ToString) -> Sql {
    Sql
}

pub(crate) fn id_list(_: Vec<i64>) -> String {
    String::new()
}

impl Sql {
    pub fn bind<T>(self, _: T) -> Self {
        self
    }

    pub async fn execute(self, _: &mut Transaction) -> Result<()> {
        Ok(())
    }
}

macro_rules! opaque {
    ($($name:ty),+) => {
        $(impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                utoipa::openapi::ObjectBuilder::new().into()
            }
        }

        impl utoipa::ToSchema for $name {})+
    };
}

opaque!(
    crate::repository::Graph,
    crate::repository::Comparison,
    crate::design::Inspection,
    crate::design::Previewed,
    crate::design::Sampling
);

impl schemars::JsonSchema for crate::runs::Params {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Params".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        true.into()
    }
}

impl crate::subjects::Repository {
    pub async fn compare_versions(&self, path: &RepoPath, from: i64, to: i64) -> Result<crate::repository::Comparison> {
        self.session.compare(path, from, to).await
    }
}

impl crate::subjects::Designer {
    pub async fn inspect(
        &self,
        a: crate::design::Unsaved,
        b: &samovar_runtime::Stop,
    ) -> Result<crate::design::Inspection> {
        self.session.inspect(a, b).await
    }

    pub async fn preview_step(
        &self,
        a: crate::design::Unsaved,
        s: crate::design::Sampling,
        b: &samovar_runtime::Stop,
    ) -> Result<crate::design::Previewed> {
        self.session.preview_step(a, s, b).await
    }

    pub fn palette(&self) -> serde_json::Value {
        crate::design::palette(self.server.engine.catalog())
    }
}
