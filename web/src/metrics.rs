//! Prometheus's text format. The figures come from the repository, so any web role tells of all daemons.

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use samovar_server::Anonymous;
use samovar_server::overview::{Standing, repository_statements};
use samovar_server::runs::Status;

use crate::failure::Reply;

fn family(name: &str, help: &str, samples: impl IntoIterator<Item = (String, i64)>) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let samples: String =
        samples.into_iter().map(|(labels, value)| format!("samovar_{name}{labels} {value}\n")).collect();
    format!("# HELP samovar_{name} {help}\n# TYPE samovar_{name} {kind}\n{samples}")
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let pairs: Vec<_> =
        pairs.iter().map(|(name, value)| format!("{name}=\"{}\"", value.replace('"', "\\\""))).collect();
    format!("{{{}}}", pairs.join(","))
}

pub(crate) async fn show(State(anonymous): State<Anonymous>, headers: HeaderMap) -> Reply {
    let session = crate::api::authenticate(&anonymous, &headers).await?;
    let dashboard = session.dashboard();
    let (totals, hours, jobs) = tokio::try_join!(dashboard.totals(), dashboard.hours(), dashboard.standings())?;
    let warnings = session.runs().warnings().await?;
    let warnings = warnings.iter().map(|job| (labels(&[("path", job.path.as_str()), ("name", &job.name)]), job.total));
    let one = |name, help, value: u64| family(name, help, [(String::new(), value as i64)]);
    let each_job = |name, help, value: fn(&Standing) -> i64| {
        family(name, help, jobs.iter().map(|job| (labels(&[("path", job.path.as_str())]), value(job))))
    };
    let day =
        hours.iter().fold([0; 3], |sum, hour| [sum[0] + hour.succeeded, sum[1] + hour.failed, sum[2] + hour.stopped]);
    let by_status = ["succeeded", "failed", "stopped"].map(|status| labels(&[("status", status)])).into_iter().zip(day);
    let text = [
        one("daemons", "Daemons that are alive.", totals.daemons),
        one("runs_running", "Runs under way.", totals.running),
        one("runs_paused", "Runs that are paused.", totals.paused),
        one("runs_queued", "Runs that wait.", totals.queued),
        one("late", "Late runs, runs for which fires are skipped, and overdue schedules.", totals.late),
        one("gaps", "Stretches of fires whose own work is still to be done.", totals.gaps),
        one("schedules_enabled", "Schedules that are on.", totals.schedules),
        one("jobs_failing", "Jobs that have failed and have not recovered.", totals.failing),
        family("runs_last_day", "Runs that ended in this hour and the 23 before it.", by_status),
        each_job("job_failing", "1 if the job has failed and has not recovered.", |job| {
            job.last_status.is_some_and(Status::is_failure).into()
        }),
        each_job("job_last_end_seconds", "When the job's last run ended.", |job| {
            job.last_ended_at.timestamp().as_second()
        }),
        family("job_warnings_total", "Accepted departures from Kettle, and notes, in the job's runs.", warnings),
        one(
            "repository_statements_total",
            "Statements that this process has sent to the repository.",
            repository_statements(),
        ),
    ];
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.concat()).into_response())
}
