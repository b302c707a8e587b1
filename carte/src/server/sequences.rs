//! Blocks of numbers for the slaves. Each sequence's next number is a row in a table.

use parking_lot::Mutex;
use samovar_databases::{Database, values::row};
use samovar_runtime::{Error, Result, document::Element, values::Value};

use super::Carte;
use crate::protocol::number;

/// One block is given out at a time.
#[derive(Default)]
pub(super) struct Sequences(Mutex<()>);

impl Sequences {
    /// The block's first number; `None` when there is no such sequence.
    pub fn reserve(&self, name: &str, size: i64, carte: &Carte) -> Result<Option<i64>> {
        let root = &carte.config.root;
        let listed =
            root.children("sequences/sequence").into_iter().find(|it| it.text_at("name").eq_ignore_ascii_case(name));
        let name = listed.map_or(name, |listed| listed.text_at("name"));
        let Some(sequence) = listed.or(root.child("autosequence")) else { return Ok(None) };
        let may_begin = listed.is_some() || sequence.flag_at("autocreate");
        let _turn = self.0.lock();
        let database = connect(sequence, carte)?;
        let table = database.names().qualified(sequence.text_at("schema"), sequence.text_at("table"));
        let [key, value] = ["sequence_field", "value_field"].map(|tag| database.names().quote(sequence.text_at(tag)));
        let mut stored = None;
        let mut keep = |rows: samovar_runtime::values::Batch| {
            stored = rows.rows().next().map(|row| samovar_databases::values::integer(&row.get(0))).or(stored);
            Ok(())
        };
        database.query(
            &format!("SELECT {value} FROM {table} WHERE {key} = ?"),
            &row([name.into()]),
            1,
            carte.engine.memory(),
            &mut keep,
        )?;
        let store = match stored {
            Some(_) => format!("UPDATE {table} SET {value} = ? WHERE {key} = ?"),
            None if may_begin => format!("INSERT INTO {table} ({value}, {key}) VALUES (?, ?)"),
            None => return Ok(None),
        };
        let first = stored.flatten().unwrap_or_else(|| number(sequence, "start"));
        let next = first
            .checked_add(size)
            .filter(|_| size > 0)
            .ok_or_else(|| Error::new("[increment] must be above 0, and fit"))?;
        database.execute_each(&store, &row([Value::Integer(next), name.into()])).map(|_| Some(first))
    }
}

fn connect(sequence: &Element, carte: &Carte) -> Result<Database> {
    let name = sequence.text_at("connection");
    let found =
        carte.config.root.children("connection").into_iter().find(|it| it.text_at("name").eq_ignore_ascii_case(name));
    let connection = found.ok_or_else(|| Error::new(format_args!("the configuration has no connection [{name}]")))?;
    Database::standalone(connection, &carte.variables()?, carte.engine.home(), &carte.shutdown)
}
