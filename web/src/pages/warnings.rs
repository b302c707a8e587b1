//! The warnings of all jobs, by name: what a team reads after a night under `SAMOVAR_AS_KETTLE=all`.

use askama::Template;
use samovar_runtime::values::Departure;
use samovar_server::runs::JobWarning;
use samovar_server::subjects::Runs;

use super::{Caller, Ui, render};
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "warnings.html")]
struct WarningsPage {
    ui: Ui,
    warnings: Vec<JobWarning>,
}

impl WarningsPage {
    fn by_name(&self) -> impl Iterator<Item = &[JobWarning]> {
        self.warnings.chunk_by(|one, other| one.name == other.name)
    }

    fn is_departure(name: &str) -> bool {
        Departure::named(name).is_some()
    }

    /// The value of `SAMOVAR_AS_KETTLE` that accepts just what these jobs have met.
    fn narrowed_list(&self) -> String {
        let names = self.by_name().map(|jobs| jobs[0].name.as_str());
        names.filter(|name| Self::is_departure(name)).collect::<Vec<_>>().join(",")
    }
}

pub(super) async fn list(Caller(runs): Caller<Runs>, ui: Ui) -> Reply {
    render(WarningsPage { ui, warnings: runs.warnings().await? })
}
