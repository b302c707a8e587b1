//! The slave servers, with their state, load and runs.

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::slaves::{Check, Slave};
use samovar_server::subjects::Slaves;

use super::{Caller, Query, Ui, render};
use crate::api::inputs::AnyPath;
use crate::failure::Reply;
use crate::language::Say;

#[derive(Template)]
#[template(path = "slaves.html")]
struct SlavesPage {
    ui: Ui,
    slaves: Vec<Slave>,
    edit: Option<RepoPath>,
    /// With commas between them. Only an administrator sees them.
    networks: Option<String>,
}

impl SlavesPage {
    fn edited(&self) -> Option<&Slave> {
        self.slaves.iter().find(|slave| Some(&slave.object.path) == self.edit.as_ref())
    }

    fn field<'a>(slave: &'a Slave, tag: &str) -> &'a str {
        slave.object.fields.get(tag).map_or("", String::as_str)
    }

    fn value(&self, tag: &str) -> &str {
        self.edited().map_or("", |slave| Self::field(slave, tag))
    }

    fn load(&self, check: &Check) -> String {
        let average = format!("{:.1}", check.load_average);
        let free = format!("{:.1}", check.free_bytes as f64 / f64::from(1 << 30));
        self.ui.language.say(
            "slave-load",
            &[("runs", &check.runs), ("cores", &check.cores), ("average", &average), ("free", &free)],
        )
    }
}

pub(super) async fn list(Caller(slaves): Caller<Slaves>, ui: Ui, Query(edit): Query<AnyPath>) -> Reply {
    let networks = if ui.is_admin() { Some(slaves.trusted_networks().await?.networks.join(", ")) } else { None };
    render(SlavesPage { ui, slaves: slaves.slaves().await?, edit: edit.path, networks })
}
