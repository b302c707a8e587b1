//! Parsing SQL that holds Kettle's variables and question marks. Both are spelt as identifiers for the parser.

use std::{fmt::Write, sync::LazyLock};

use regex::{Captures, Regex};
use sqlparser::{
    ast::{Ident, Statement},
    dialect::{Dialect, GenericDialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect},
    parser::Parser,
};

use crate::key;

/// More text would need more stack than the parser is given.
const MAX_BYTES: usize = 64 << 10;

const VARIABLE_START: &str = "v0pen_";
const VARIABLE_DOT: &str = "_d0t_";
const VARIABLE_END: &str = "_c1ose";
const PARAMETER_START: &str = "p4ram_";

/// The statements that can be parsed. The first question marks, up to `parameters`, are numbered.
pub(super) fn parse(sql: &str, parameters: usize) -> Vec<Statement> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([\w.]+)\}").expect("it is valid"));
    let spelt = |found: &Captures| [VARIABLE_START, &found[1].replace('.', VARIABLE_DOT), VARIABLE_END].concat();
    let sql = VARIABLE.replace_all(&sql[..sql.floor_char_boundary(MAX_BYTES)], spelt);
    let sql = number_parameters(&sql, parameters);
    in_any_dialect(&sql).unwrap_or_else(|| sql.split(';').filter_map(in_any_dialect).flatten().collect())
}

fn in_any_dialect(sql: &str) -> Option<Vec<Statement>> {
    let dialects: [&dyn Dialect; 4] = [&GenericDialect, &PostgreSqlDialect {}, &MySqlDialect {}, &MsSqlDialect {}];
    dialects.into_iter().find_map(|dialect| Parser::parse_sql(dialect, sql).ok())
}

/// A question mark in quotes counts too, since a step may put its arguments into the text.
fn number_parameters(sql: &str, parameters: usize) -> String {
    let mut pieces = sql.splitn(parameters + 1, '?');
    let mut numbered = pieces.next().unwrap_or_default().to_owned();
    for (number, piece) in pieces.enumerate() {
        _ = write!(numbered, "{PARAMETER_START}{number}_{piece}");
    }
    numbered
}

/// The numbers of the question marks that stood in an identifier or a literal.
pub(super) fn parameters_in(text: &str) -> impl Iterator<Item = usize> {
    text.split(PARAMETER_START).skip(1).filter_map(|rest| rest.split('_').next()?.parse().ok())
}

/// Whether an identifier stands for a variable or a question mark, and so for a value.
pub(super) fn is_stand_in(ident: &Ident) -> bool {
    ident.value.starts_with(VARIABLE_START) || ident.value.contains(PARAMETER_START)
}

/// An identifier as lineage keeps it, with its variables as they were written.
pub(super) fn name(ident: &Ident) -> String {
    key(&ident.value.replace(VARIABLE_START, "${").replace(VARIABLE_DOT, ".").replace(VARIABLE_END, "}"))
}
