//! The project in `examples/`, carried in the binary.

use rust_embed::Embed;

use crate::schedules::NewSchedule;
use crate::transfer::{Bundle, Import};
use crate::{RepoPath, Result, Server};

#[derive(Embed)]
#[folder = "../examples"]
#[include = "*.{kjb,ktr,sql,csv}"]
struct Examples;

const SCHEDULED_JOB: &str = "/tea-shop/load-sales.kjb";

impl Server {
    /// Imports the examples and schedules their job, unless the repository has it already.
    pub async fn load_demo(&self) -> Result<()> {
        let session = self.as_system("demo");
        let path = RepoPath::new(SCHEDULED_JOB)?;
        if self.runnable(&path).await.is_ok() {
            return Ok(());
        }
        let mut bundle = Bundle::default();
        for (name, file) in Examples::iter().filter_map(|name| Some((name.clone(), Examples::get(&name)?))) {
            bundle.add(&name, file.data.as_ref())?;
        }
        let import = Import { to: RepoPath::root(), message: "The demo project", publish: true, replace: true };
        // Of two processes that start together, only the one that saved the job schedules it.
        if !session
            .transfer()
            .import(bundle, import)
            .await?
            .saved
            .iter()
            .any(|saved| saved.path == path && saved.changed)
        {
            return Ok(());
        }
        let mut schedule = NewSchedule::of(path);
        schedule.cron = Some("0/15 * * * * ?".into());
        session.schedules().add_schedule(schedule).await.map(drop)
    }
}
