//! Splitting a Table input's query by ranges of a key.

use samovar_databases::Database;
use samovar_runtime::{Error, QuerySource, Result, Scope, document::Element};

use crate::{SPLIT_BY, order::RANGE};

pub(crate) fn key_of(step: &str, scope: &Scope) -> Option<String> {
    let named = scope.variables().get(SPLIT_BY)?;
    let mut pairs = named.split(';').filter_map(|pair| pair.rsplit_once('='));
    pairs.find(|(name, _)| name.trim() == step).map(|(_, key)| key.trim().to_owned())
}

/// Narrows the step's query, and returns each task's condition.
pub(crate) fn split(
    step: &mut Element,
    source: &QuerySource,
    key: &str,
    tasks: usize,
    scope: &Scope,
) -> Result<Vec<String>> {
    let database = Database::connect(scope, &source.connection)?;
    let query = unordered(source, key, scope)?;
    let key = database.names().quote(key);
    let from = format!("FROM (\n{query}\n) samovar_rows");
    let extreme = |function| database.number(&format!("SELECT {function}({key}) {from}"));
    let least = i128::from(extreme("MIN")?.unwrap_or(0));
    let most = i128::from(extreme("MAX")?.unwrap_or(0));
    (source.set_sql)(step, &format!("SELECT * {from} WHERE ${{{RANGE}}} ORDER BY {key}"));
    let border = |task: usize| least + (most + 1 - least) * task as i128 / tasks as i128;
    let condition = |task| match (task == 0, task + 1 == tasks) {
        (true, true) => "1 = 1".to_owned(),
        (true, false) => format!("{key} < {}", border(1)),
        (false, true) => format!("{key} >= {} OR {key} IS NULL", border(task)),
        (false, false) => format!("{key} >= {} AND {key} < {}", border(task), border(task + 1)),
    };
    Ok((0..tasks).map(condition).collect())
}

/// The query without its closing `ORDER BY` of the key.
fn unordered(source: &QuerySource, key: &str, scope: &Scope) -> Result<String> {
    let sql = if source.replaces_variables { scope.resolve(&source.sql) } else { source.sql.clone() };
    let sql = sql.trim_end_matches(|letter: char| letter == ';' || letter.is_whitespace());
    let lower = sql.to_ascii_lowercase();
    let key = key.to_ascii_lowercase();
    let words = |at: usize| lower[at..].split_whitespace().collect::<Vec<_>>();
    let order = lower.rmatch_indices("order").map(|(at, _)| at).find(|&at| words(at).starts_with(&["order", "by"]));
    let is_limited = !["", "0"].contains(&scope.resolve(&source.limit).trim());
    match order {
        _ if is_limited || scope.resolve(sql) != sql => {
            Err(Error::new("a query with a limit, or with variables that it keeps, cannot be split"))
        }
        None => Ok(sql.to_owned()),
        Some(at) if words(at) == ["order", "by", &key] => Ok(sql[..at].to_owned()),
        Some(_) => Err(Error::new(format_args!("a query that is split by [{key}] may be ordered by that alone"))),
    }
}
