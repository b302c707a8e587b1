//! The first page: what failed, what runs, what is late and what comes next.

use std::time::Duration;

use askama::Template;
use samovar_server::Time;
use samovar_server::overview::{Hour, Overview};
use samovar_server::runs::Run;
use samovar_server::subjects::Dashboard;

use super::drawing::Bar;
use super::{Caller, Ui, render};
use crate::failure::Reply;

const DAY: Duration = Duration::from_secs(86_400);
/// The timeline begins with the day's first run, but shows at least this much.
const SHORTEST_TIMELINE: Duration = Duration::from_secs(240);
const TICKS: u32 = 4;

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage {
    ui: Ui,
    overview: Overview,
    from: Time,
    span: Duration,
}

impl OverviewPage {
    /// An hour's stacked bars from the top down, each with its status. A few failures among thousands still show.
    fn stack(&self, hour: &Hour) -> Vec<(&'static str, Bar)> {
        let most = self.overview.hours.iter().map(Self::total).max().unwrap_or(0).max(1) as f64;
        let counts = [("succeeded", hour.succeeded), ("stopped", hour.stopped), ("failed", hour.failed)];
        let mut top = 100.0;
        let bar = |(status, count): (_, i64)| {
            let length = (88.0 * count as f64 / most).max(4.0);
            top -= length;
            (status, Bar { start: top, length })
        };
        counts.into_iter().filter(|(_, count)| *count > 0).map(bar).collect()
    }

    /// One that holds up its schedule is listed among the late ones.
    fn running_in_time(&self) -> impl Iterator<Item = &Run> {
        self.overview.running.iter().filter(|run| self.overview.late.iter().all(|late| late.id != run.id))
    }

    fn total(hour: &Hour) -> i64 {
        hour.succeeded + hour.failed + hour.stopped
    }

    fn day_total(&self) -> i64 {
        self.overview.hours.iter().map(Self::total).sum()
    }

    fn bar(&self, run: &Run) -> Bar {
        let start = run.started_at.unwrap_or(self.from).max(self.from);
        Bar::within(self.span, start.since(self.from), run.ended_at.unwrap_or_else(Time::now).since(start))
    }

    fn ticks(&self) -> Vec<String> {
        (0..=TICKS).map(|tick| self.ui.time_as(self.from.plus(self.span * tick / TICKS), "%H:%M")).collect()
    }
}

pub(super) async fn show(Caller(dashboard): Caller<Dashboard>, ui: Ui) -> Reply {
    let overview = dashboard.overview().await?;
    let now = Time::now();
    let first = overview.timeline.iter().flatten().filter_map(|run| run.started_at).min().unwrap_or(now);
    let span = now.since(first).clamp(SHORTEST_TIMELINE, DAY);
    render(OverviewPage { ui, overview, from: now.minus(span), span })
}
