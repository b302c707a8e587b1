//! One table of an open database, and the ways to put rows in it.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    sync::Arc,
};

use samovar_runtime::{Error, Memory, Result, WriteMode};
use samovar_values::{Batch, Field, Layout};

use crate::{Database, Object, Sink, binding::TableColumn, catalog::TableTraits, driver::Target, values};

/// A table or view. What is learnt about it is kept.
#[derive(Clone)]
pub struct Table {
    database: Database,
    name: String,
    layout: OnceCell<Layout>,
    table_traits: OnceCell<TableTraits>,
    /// By the quoted names of some columns.
    columns: RefCell<HashMap<Vec<String>, Arc<[TableColumn]>>>,
}

/// What a bulk load does with a row whose key is taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duplicates {
    /// PostgreSQL fails. MySQL skips the row, which is a departure.
    ServersRule,
    Replace,
    Ignore,
}

fn cached<T>(cell: &OnceCell<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| read().map(|value| cell.get_or_init(|| value)), Ok)
}

impl Database {
    /// The schema may be empty.
    pub fn table(&self, schema: &str, name: &str) -> Result<Table> {
        if name.trim().is_empty() {
            return Err(Error::new("the name of the table is empty"));
        }
        Ok(Table::new(self, self.names().qualified(schema, name)))
    }

    /// A table by its exact name, as [`Database::list`] gives it.
    pub fn listed_table(&self, object: &Object) -> Table {
        let parts = [&object.schema, &object.name].into_iter().filter(|part| !part.is_empty());
        let name = parts.map(|part| self.names().in_quotes(part)).collect::<Vec<_>>().join(".");
        Table::new(self, name)
    }
}

impl Table {
    fn new(database: &Database, name: String) -> Self {
        Self {
            database: database.clone(),
            name,
            layout: OnceCell::new(),
            table_traits: OnceCell::new(),
            columns: RefCell::default(),
        }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    /// As it is written in SQL.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The columns, as the fields that reading them gives.
    pub fn layout(&self) -> Result<&Layout> {
        cached(&self.layout, || self.select_nothing("*"))
    }

    /// The named columns, as the server finds them.
    pub fn fields(&self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Layout> {
        let columns = self.database.names().quote_each(columns);
        if columns.is_empty() { Ok(Layout::default()) } else { self.select_nothing(&columns.join(", ")) }
    }

    fn select_nothing(&self, columns: &str) -> Result<Layout> {
        Ok(self.database.rows(&format!("SELECT {columns} FROM {} WHERE 1 = 0", self.name))?.layout().clone())
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(self.database.attempt(|| self.select_nothing("*"))?.is_ok())
    }

    pub fn has_column(&self, column: &str) -> Result<bool> {
        // With its table before it, a name cannot be taken for a string or a function.
        let column = format!("{}.{}", self.name, self.database.names().quote(column));
        Ok(self.database.attempt(|| self.select_nothing(&column))?.is_ok())
    }

    pub fn count(&self) -> Result<i64> {
        Ok(self.database.number(&format!("SELECT COUNT(*) FROM {}", self.name))?.unwrap_or(0))
    }

    /// The largest value of a column, unless the table is empty.
    pub fn maximum(&self, column: &str) -> Result<Option<i64>> {
        let column = self.database.names().quote(column);
        self.database.number(&format!("SELECT MAX({column}) FROM {}", self.name))
    }

    /// Does `work` in one transaction, while no other connection can write to the table.
    pub fn locked(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let database = &self.database;
        let (lock, unlock) = self.database.names().dialect.lock(&self.name);
        let execute = |sql: &str| database.with(|connection| connection.execute(sql));
        database.use_transactions()?;
        lock.as_deref().map(execute).transpose()?;
        work()?;
        database.end_transaction(true)?;
        unlock.map(execute).transpose().map(drop)
    }

    /// For updates and deletes that go one row of `batch` after another.
    pub fn in_order<'a>(&'a self, batch: &'a Batch) -> crate::Target<'a> {
        crate::Target { table: self, batch, is_unordered: false }
    }

    pub fn delete_all(&self) -> Result<()> {
        self.empty_by(&format!("DELETE FROM {}", self.name))
    }

    fn empty_by(&self, sql: &str) -> Result<()> {
        self.database.with(|connection| connection.execute(sql))?;
        self.database.destination(&self.name, WriteMode::Clear).write(0);
        Ok(())
    }

    /// Streams some columns of all rows. `order` is SQL, and may be empty.
    pub fn read(&self, columns: &[String], order: &str, memory: &Memory, sink: Sink) -> Result<()> {
        let columns = self.database.names().quote_each(columns).join(", ");
        let order = if order.trim().is_empty() { String::new() } else { format!(" ORDER BY {order}") };
        self.database.query(&format!("SELECT {columns} FROM {}{order}", self.name), &values::row([]), 0, memory, sink)
    }

    /// A transactional transformation deletes instead, because `TRUNCATE` commits on some servers.
    pub fn truncate(&self) -> Result<()> {
        if self.database.is_shared() {
            return self.delete_all();
        }
        self.empty_by(&self.database.names().dialect.truncate(&self.name))
    }

    pub(crate) fn table_traits(&self) -> Result<&TableTraits> {
        cached(&self.table_traits, || self.read_habits())
    }

    /// The column with this name, in any letter case.
    pub fn column(&self, name: &str) -> Result<Option<&Field>> {
        let layout = self.layout()?;
        Ok(layout.iter().find(|field| field.name == name).or(layout.field(name).ok()))
    }

    pub(crate) fn target(&self, columns: &[String]) -> Target {
        Target { table: self.name.clone(), columns: self.database.names().quote_each(columns) }
    }

    /// The quoted columns, or none if the server will not say, as for a user who may only insert.
    fn table_columns(&self, names: &[String]) -> Result<Arc<[TableColumn]>> {
        if names.is_empty() {
            return Ok(Arc::default());
        }
        if let Some(known) = self.columns.borrow().get(names) {
            return Ok(known.clone());
        }
        let sql = format!("SELECT {} FROM {} WHERE 1 = 0", names.join(", "), self.name);
        let found = self.database.attempt(|| self.database.with(|connection| connection.table_columns(&sql)))?;
        let columns: Arc<[TableColumn]> = found.unwrap_or_default().into();
        self.columns.borrow_mut().insert(names.to_vec(), columns.clone());
        Ok(columns)
    }

    /// The values as they are sent for the quoted columns, one for each field.
    pub(crate) fn bind(&self, columns: &[String], rows: &Batch) -> Result<Batch> {
        self.database.binding().rows(rows, &self.table_columns(columns)?)
    }

    /// Inserts rows as one `INSERT` each would. After an error the caller must undo those that went in.
    pub fn insert(&self, columns: &[String], rows: &Batch) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let target = self.target(columns);
        let one_by_one = rows.len() == 1 || self.table_traits()?.reacts;
        let rows = self.bind(&target.columns, rows)?;
        self.database.write(|connection| match one_by_one {
            true => connection.execute_each(&target.one_row(), &rows).map(drop),
            false => connection.insert(&target, &rows),
        })
    }

    /// Like [`Table::insert`], and returns the value that the server gave to `key`, or else to the first column.
    pub fn insert_returning(&self, columns: &[String], rows: &Batch, key: Option<&str>) -> Result<Vec<i64>> {
        let target = self.target(columns);
        let key = key.map(|key| self.database.names().quote(key));
        let rows = self.bind(&target.columns, rows)?;
        let mut keys = Vec::new();
        self.database.write(|connection| {
            keys = connection.insert_returning(&target, &rows, key.as_deref())?;
            Ok(())
        })?;
        let keys: Option<_> = keys.into_iter().collect();
        keys.ok_or_else(|| Error::new(format!("the table {} generated no whole number as its key", self.name)))
    }

    /// Loads rows by the server's own bulk rules, and with their values as they are.
    pub fn load(&self, columns: &[String], rows: &Batch, duplicates: Duplicates) -> Result<()> {
        let target = self.target(columns);
        let rows = self.database.binding().times(rows, &self.table_columns(&target.columns)?);
        self.database.with(|connection| connection.load(&target, &rows, duplicates))
    }
}
