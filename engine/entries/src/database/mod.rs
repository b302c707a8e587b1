//! The entries that use a database.

mod check_connections;
mod columns_exist;
mod evaluate_rows;
mod mysql_bulk_file;
mod mysql_bulk_load;
mod mysql_clauses;
mod row_count;
mod sql;
mod table_exists;
mod truncate_tables;
mod wait_for_sql;

samovar_runtime::register! {
    entry check_connections::CheckConnections,
    entry columns_exist::ColumnsExist,
    entry evaluate_rows::EvaluateRows,
    entry table_exists::TableExists,
    entry wait_for_sql::WaitForSql,
    entry mysql_bulk_file::MysqlBulkFile,
    entry mysql_bulk_load::MysqlBulkLoad,
    entry sql::Sql,
    entry truncate_tables::TruncateTables,
}
