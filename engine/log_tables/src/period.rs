//! The date range of a run: from where the last good one ended, to now or to the latest date in a table.

use std::sync::Arc;

use samovar_databases::{Condition, Database, Key, Keys, Lookup, Table, values};
use samovar_runtime::{Error, Execution, Period, Result, document::Element, values::Value};

use crate::settings::{LogTable, Subject, scope};

/// The range, with a batch id of 0, and the value of DEPDATE.
pub fn find(execution: &Arc<Execution>, log: &LogTable, table: &Table) -> Result<(Period, i64)> {
    let settings = execution.document().settings();
    let now = execution.started().as_millisecond();
    let [last_end, last_dependency] = last_good_run(execution, log, table)?;
    let mut period = Period { batch_id: 0, start: last_end.unwrap_or(Period::EARLIEST), end: now };
    let millis = |tag| (settings.text_at(tag).trim().parse().unwrap_or(0.0) * 1000.0_f64) as i64;
    if let Some(limit) = settings.child("maxdate").map(|place| latest(execution, place)).transpose()?.flatten() {
        period.end = limit + millis("maxdate/offset");
    }
    let mut dependency = now;
    let dependencies = settings.children("dependencies/dependency");
    if !dependencies.is_empty() {
        dependency = last_dependency.unwrap_or(Period::EARLIEST);
        for place in dependencies {
            let changed = latest(execution, place)?;
            let changed = changed
                .ok_or_else(|| Error::new(format_args!("the dependency [{}] has no date", place.text_at("table"))))?;
            // What the transformation depends on has changed, so it must load everything again.
            if changed > dependency {
                dependency = changed;
                period.start = Period::EARLIEST;
            }
        }
    }
    if millis("maxdate/maxdiff") > 0 && period.start > Period::EARLIEST {
        period.end = period.end.min(period.start + millis("maxdate/maxdiff"));
    }
    Ok((period, dependency))
}

/// Its ENDDATE and DEPDATE. A table without the columns to tell has no such run.
fn last_good_run(execution: &Execution, log: &LogTable, table: &Table) -> Result<[Option<i64>; 2]> {
    let name = if log.subject == Subject::Job { "JOBNAME" } else { "TRANSNAME" };
    let [Some(name), Some(status), Some(errors), Some(end)] =
        [name, "STATUS", "ERRORS", "ENDDATE"].map(|id| log.column(id))
    else {
        return Ok([None; 2]);
    };
    let keys = [name, status, errors]
        .into_iter()
        .enumerate()
        .map(|(index, column)| Key::new(&column, Condition::Equal, index));
    let order =
        table.database().names().quote_each(log.column("LOGDATE").iter().chain([&end])).join(" DESC, ") + " DESC";
    let columns: Vec<_> = [end].into_iter().chain(log.column("DEPDATE")).collect();
    let asked = values::row([execution.name().into(), "end".into(), Value::Integer(0)]);
    let found = Lookup::new(table, &Keys(keys.collect()), &columns, &order, 1).find(&asked)?;
    Ok([0, 1].map(|index| values::millis(&found.first(0)?.values().nth(index)?)))
}

/// The latest date at a `<connection>`, `<table>` and `<field>`, which are SQL.
fn latest(execution: &Arc<Execution>, place: &Element) -> Result<Option<i64>> {
    let [connection, table, field] = ["connection", "table", "field"].map(|tag| place.text_at(tag));
    if [connection, table, field].contains(&"") {
        return Ok(None);
    }
    let database = Database::apart(&scope(execution), connection, execution.stop())?;
    let rows = database.rows(&format!("SELECT MAX({field}) FROM {table}"))?;
    Ok(rows.rows().next().and_then(|row| values::millis(&row.get(0))))
}
