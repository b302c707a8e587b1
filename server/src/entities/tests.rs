use std::collections::{BTreeMap, BTreeSet};

use sea_orm::{ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, IdenStatic, Iterable, Statement};

use super::*;
use crate::testing::Site;

/// Each column's name, and whether it may be null.
type Columns = BTreeSet<(String, bool)>;

fn declared<E: EntityTrait>(entity: E) -> (String, Columns) {
    let columns = E::Column::iter().map(|column| (column.as_str().into(), column.def().is_null()));
    (entity.table_name().into(), columns.collect())
}

#[tokio::test]
async fn the_entities_are_the_tables_that_the_migrations_make() {
    let site = Site::new().await;
    let query = "SELECT t.name, c.name, c.\"notnull\" = 0 AND c.pk = 0 FROM sqlite_master t, pragma_table_info(t.name) c \
        WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'";
    let mut tables: BTreeMap<String, Columns> = BTreeMap::new();
    for row in site.server.db.query_all_raw(Statement::from_string(DbBackend::Sqlite, query)).await.unwrap() {
        let (table, column, is_nullable) = row.try_get_many_by_index().unwrap();
        tables.entry(table).or_default().insert((column, is_nullable));
    }
    let entities = BTreeMap::from([
        declared(alert::Entity),
        declared(audit::Entity),
        declared(backfill::Entity),
        declared(calendar::Entity),
        declared(call::Entity),
        declared(channel::Entity),
        declared(checkpoint::Entity),
        declared(column_flow::Entity),
        declared(column_use::Entity),
        declared(daemon::Entity),
        declared(document::Entity),
        declared(ending::Entity),
        declared(fire::Entity),
        declared(folder::Entity),
        declared(followed::Entity),
        declared(gap::Entity),
        declared(grant::Entity),
        declared(imported::Entity),
        declared(lock::Entity),
        declared(log_chunk::Entity),
        declared(login::Entity),
        declared(member::Entity),
        declared(migration::Entity),
        declared(migration_step::Entity),
        declared(origin::Entity),
        declared(own_connection::Entity),
        declared(place_use::Entity),
        declared(pool::Entity),
        declared(publication::Entity),
        declared(published::Entity),
        declared(run::Entity),
        declared(run_count::Entity),
        declared(schedule::Entity),
        declared(setting::Entity),
        declared(slave_check::Entity),
        declared(summary::Entity),
        declared(text::Entity),
        declared(upgrade::Entity),
        declared(user::Entity),
        declared(variable::Entity),
        declared(version::Entity),
        declared(warning::Entity),
    ]);
    assert_eq!(entities, tables);
}
