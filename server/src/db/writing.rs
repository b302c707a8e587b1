//! Inserting any number of rows, and replacing one.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ActiveModelTrait, ConnectionTrait, EntityTrait, IntoActiveModel, Iterable, PrimaryKeyToColumn, Value};

use crate::{Error, Result};

/// Keeps one statement under SQLite's 32,766 values and MariaDB's 16 MiB.
const ROWS_PER_INSERT: usize = 500;
const BYTES_PER_INSERT: usize = 4 << 20;

pub(crate) fn size_of_value(value: &Value) -> usize {
    match value {
        Value::String(Some(text)) => text.len(),
        Value::Bytes(Some(bytes)) => bytes.len(),
        _ => size_of::<i64>(),
    }
}

/// Cuts rows into the groups that one statement can insert.
pub(crate) fn batches<R>(rows: impl IntoIterator<Item = R>, size_of_row: impl Fn(&R) -> usize) -> Vec<Vec<R>> {
    let mut batches: Vec<Vec<R>> = Vec::new();
    let mut bytes = 0;
    for row in rows {
        let size = size_of_row(&row);
        match batches.last_mut() {
            Some(last) if last.len() < ROWS_PER_INSERT && bytes < BYTES_PER_INSERT => {
                last.push(row);
                bytes += size;
            }
            _ => {
                batches.push(vec![row]);
                bytes = size;
            }
        }
    }
    batches
}

fn size_of_model<A: ActiveModelTrait>(model: &A) -> usize {
    let values = <A::Entity as EntityTrait>::Column::iter().filter_map(|column| model.get(column).into_value());
    values.map(|value| size_of_value(&value)).sum()
}

/// Takes few statements, and none for no rows.
pub(crate) async fn insert_all<E: EntityTrait>(
    _table: E,
    rows: Vec<impl IntoActiveModel<E::ActiveModel>>,
    on: &impl ConnectionTrait,
) -> Result<()> {
    let batches = batches(rows.into_iter().map(IntoActiveModel::into_active_model), size_of_model);
    for batch in batches {
        E::insert_many(batch).exec_without_returning(on).await?;
    }
    Ok(())
}

/// Inserts a row, or replaces the one that has its primary key.
pub(crate) async fn upsert<E: EntityTrait>(
    _table: E,
    row: impl IntoActiveModel<E::ActiveModel>,
    on: &impl ConnectionTrait,
) -> Result<()> {
    let key = E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column);
    let replace = OnConflict::columns(key).update_columns(E::Column::iter()).to_owned();
    E::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(on).await?;
    Ok(())
}

/// After a deletion of something that had to be there.
pub(crate) fn require_found(deletion: sea_orm::DeleteResult, name: impl ToString) -> Result<()> {
    if deletion.rows_affected == 0 {
        return Err(Error::Missing(name.to_string()));
    }
    Ok(())
}
