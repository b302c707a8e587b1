//! A backup's file: gzipped lines of JSON, with a head, the rows of each table, and their count.
//!
//! It names tables and columns as texts, and not by their entities, since it also reads and writes earlier formats.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Lines, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use sea_orm::sea_query::{Asterisk, Query};
use sea_orm::{DbErr, QueryResult};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::db::prelude::*;
use crate::db::{Format, batches, size_of_value};
use crate::{Error, Result};

/// These belong to one database and its running processes.
const LEFT_OUT: [&str; 2] = ["locks", "daemons"];
const ROWS_PER_WRITE: usize = 200;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    /// Every format begins with this line, so that any release can tell which it has before it.
    Samovar(Head),
    Table {
        name: String,
        columns: Vec<String>,
    },
    Row(Vec<Value>),
    End {
        rows: u64,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Head {
    pub format: usize,
    /// Tells whether the secret key at hand is the one that the secrets were encrypted with.
    pub key: String,
}

pub(super) fn tables(format: Format) -> Vec<String> {
    format.tables().into_iter().map(|table| table.name).filter(|name| !LEFT_OUT.contains(&name.as_str())).collect()
}

fn json_of(row: &QueryResult, column: &str) -> Result<Value, DbErr> {
    if column == "content" {
        return Ok(BASE64_STANDARD.encode(row.try_get::<Vec<u8>>("", column)?).into());
    }
    let number = row.try_get::<Option<i64>>("", column).map(Value::from);
    number.or_else(|_| row.try_get::<String>("", column).map(Value::from))
}

/// A null has no type, so it is written into the statement: PostgreSQL checks the type of a bound one.
fn expression_of(column: &str, json: Value) -> Option<Expr> {
    Some(match json {
        Value::Null => Expr::null(),
        Value::String(text) if column == "content" => BASE64_STANDARD.decode(text).ok()?.into(),
        Value::String(text) => text.into(),
        number => number.as_i64()?.into(),
    })
}

/// The rows of one table that have been read and are not yet inserted.
#[derive(Default)]
struct Pending {
    table: String,
    columns: Vec<String>,
    rows: Vec<Vec<Expr>>,
}

impl Pending {
    async fn insert(&mut self, tx: &Transaction) -> Result<()> {
        let size = |cell: &Expr| if let Expr::Value(value) = cell { size_of_value(value) } else { 0 };
        for batch in batches(std::mem::take(&mut self.rows), |row| row.iter().map(size).sum()) {
            let mut insert = Query::insert();
            insert.into_table(self.table.clone()).columns(self.columns.clone());
            for row in batch {
                insert.values(row).map_err(Error::internal)?;
            }
            tx.execute(&insert).await?;
        }
        Ok(())
    }
}

/// Replaces `file` only with a whole backup. Returns the number of rows.
pub(super) async fn write(db: &Database, format: Format, key: String, file: &Path) -> Result<u64> {
    let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let partial = tempfile::NamedTempFile::new_in(folder).map_err(Error::disk(file))?;
    let mut out = BufWriter::new(GzEncoder::new(partial.as_file(), Compression::fast()));
    let mut write = |line: Line| {
        let written = serde_json::to_writer(&mut out, &line).map_err(std::io::Error::from);
        written.and_then(|()| out.write_all(b"\n")).map_err(Error::disk(file))
    };
    write(Line::Samovar(Head { format: format.number(), key }))?;
    let rows = dump(&db.snapshot().await?, format, &mut write).await?;
    write(Line::End { rows })?;
    let finished = out.into_inner().map_err(std::io::Error::from).and_then(GzEncoder::finish);
    finished.and_then(File::sync_all).map_err(Error::disk(file))?;
    partial.persist(file).map_err(|failure| Error::disk(file)(failure.error))?;
    Ok(rows)
}

async fn dump(tx: &Transaction, format: Format, write: &mut impl FnMut(Line) -> Result<()>) -> Result<u64> {
    let mut rows = 0;
    for name in tables(format) {
        let mut columns = Vec::new();
        let write_row = |row: QueryResult| {
            if columns.is_empty() {
                columns = row.column_names();
                write(Line::Table { name: name.clone(), columns: columns.clone() })?;
            }
            rows += 1;
            write(Line::Row(columns.iter().map(|column| json_of(&row, column)).collect::<Result<_, _>>()?))
        };
        tx.for_each_row(Query::select().column(Asterisk).from(name.clone()), write_row).await?;
    }
    Ok(rows)
}

pub(super) struct Reader {
    file: PathBuf,
    lines: Lines<BufReader<GzDecoder<BufReader<File>>>>,
}

impl Reader {
    pub fn open(file: &Path) -> Result<(Head, Self)> {
        let input = BufReader::new(GzDecoder::new(BufReader::new(File::open(file).map_err(Error::disk(file))?)));
        let mut reader = Self { file: file.into(), lines: input.lines() };
        match reader.next_line() {
            Ok(Some(Line::Samovar(head))) if head.format > 0 => Ok((head, reader)),
            _ => Err(Error::unreadable(file.display(), "it is not a backup by Samovar")),
        }
    }

    fn next_line(&mut self) -> Result<Option<Line>> {
        let line = self.lines.next().map(|line| -> std::io::Result<Line> { Ok(serde_json::from_str(&line?)?) });
        line.transpose().map_err(|error| Error::unreadable(self.file.display(), error))
    }

    /// Fills the tables of `format`, and returns the number of rows.
    pub async fn load(mut self, format: Format, tx: &Transaction) -> Result<u64> {
        let known = tables(format);
        let mut pending = Pending::default();
        let mut count = 0;
        while let Some(line) = self.next_line()? {
            if pending.rows.len() >= ROWS_PER_WRITE || !matches!(line, Line::Row(_)) {
                pending.insert(tx).await?;
            }
            let is_word = |column: &String| column.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match line {
                Line::Table { name, columns } if known.contains(&name) && columns.iter().all(is_word) => {
                    pending = Pending { table: name, columns, rows: Vec::new() };
                }
                Line::Row(values) if values.len() == pending.columns.len() => {
                    let cells = pending.columns.iter().zip(values).map(|(column, json)| expression_of(column, json));
                    let Some(row) = cells.collect() else { break };
                    pending.rows.push(row);
                    count += 1;
                }
                // Only a read past the last line has gzip compare its checksum.
                Line::End { rows } if rows == count && self.next_line()?.is_none() => return Ok(rows),
                _ => break,
            }
        }
        Err(Error::unreadable(self.file.display(), "it is damaged, or ends early"))
    }
}
