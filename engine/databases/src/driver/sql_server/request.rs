//! Writes the requests that carry many rows to SQL Server: many statements, or one statement with many rows of values.

use samovar_runtime::{Error, Result};
use samovar_values::{Batch, Layout, Type, Value};

use super::values::{Parameter, parameter};
use crate::{
    clock::Clock,
    dialect::{Dialect, SqlServer},
    driver::{Call, Direction},
};

/// A request takes 2,100 parameters, two of which are the driver's; an `INSERT` takes 1,000 rows.
const MOST_PARAMETERS: usize = 2098;
const MOST_ROWS: usize = 1000;

const LONGEST_VARCHAR: usize = 8000;

/// The driver options that change what is sent.
#[derive(Clone)]
pub(super) struct Sending {
    pub clock: Clock,
    pub old_dates: bool,
    /// Texts go as `varchar`, so that an index on such a column is used.
    pub narrow_texts: bool,
}

#[derive(Default)]
pub(super) struct Request<'a> {
    pub sql: String,
    pub parameters: Vec<Parameter<'a>>,
}

pub(super) fn rows_a_request(layout: &Layout) -> usize {
    (MOST_PARAMETERS / layout.len().max(1)).clamp(1, MOST_ROWS)
}

impl Sending {
    /// `head`, and then `template` for each row, with `joint` between them.
    pub fn request<'a>(&self, head: &str, template: &str, joint: &str, rows: &'a Batch) -> Result<Request<'a>> {
        let parts = SqlServer.syntax().around_parameters(template, rows.layout().len())?;
        let clocks = self.clock.of_fields(rows.layout());
        let mut request = Request::default();
        for row in rows.rows() {
            request.sql.extend([if row.index == 0 { head } else { joint }, &parts[0]]);
            for (((value, field), clock), part) in row.values().zip(rows.layout().iter()).zip(&clocks).zip(&parts[1..])
            {
                request.sql.extend([&self.mark(request.parameters.len() + 1, &value), part.as_str()]);
                let parameter = parameter(value, field.kind, clock, self.old_dates);
                request
                    .parameters
                    .push(parameter.map_err(|cause| Error::new(format!("field [{}]: {cause}", field.name)))?);
            }
        }
        Ok(request)
    }

    fn mark(&self, number: usize, value: &Value) -> String {
        match value.as_str().filter(|_| self.narrow_texts) {
            Some(text) if text.len() <= LONGEST_VARCHAR => format!("CAST(@P{number} AS varchar({LONGEST_VARCHAR}))"),
            Some(_) => format!("CAST(@P{number} AS varchar(max))"),
            None => format!("@P{number}"),
        }
    }
}

/// The type of a variable for values of `kind`.
pub(super) fn declared(kind: Type) -> &'static str {
    match kind {
        Type::None | Type::String => "nvarchar(max)",
        Type::Integer => "bigint",
        Type::Number => "float",
        Type::BigNumber => "numeric(38, 10)",
        Type::Boolean => "bit",
        Type::Date | Type::Timestamp => "datetime2",
        Type::Binary => "varbinary(max)",
    }
}

/// A batch whose last result is what the call gives back, and the arguments that fill its question marks.
pub(super) fn call(call: &Call, arguments: &Layout) -> (String, Vec<usize>) {
    let mut sql = call.result.map_or(String::new(), |kind| format!("DECLARE @samovar_r {}; ", declared(kind)));
    let mut names = Vec::new();
    let mut outgoing = Vec::from_iter(call.result.map(|_| "@samovar_r".to_owned()));
    let mut initial = Vec::new();
    let mut direct = Vec::new();
    for (index, ((direction, _), field)) in call.arguments.iter().zip(arguments.iter()).enumerate() {
        if *direction == Direction::In {
            names.push("?".to_owned());
            direct.push(index);
            continue;
        }
        sql += &format!(
            "DECLARE @samovar_{index} {}{}; ",
            declared(field.kind),
            if *direction == Direction::InOut { " = ?" } else { "" }
        );
        initial.extend((*direction == Direction::InOut).then_some(index));
        names.push(format!("@samovar_{index} OUTPUT"));
        outgoing.push(format!("@samovar_{index}"));
    }
    sql +=
        &format!("EXEC {}{} {}", if call.result.is_some() { "@samovar_r = " } else { "" }, call.name, names.join(", "));
    if !outgoing.is_empty() {
        sql += &format!("; SELECT {}", outgoing.join(", "));
    }
    (sql, [initial, direct].concat())
}
