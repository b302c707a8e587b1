//! Resets a PostgreSQL session, so that another run can use it.

use samovar_runtime::Result;

use super::Client;
use crate::{
    definition::Definition,
    dialect::Postgresql,
    driver::{Connection, waiter::REUSE_TIMEOUT},
};

/// `DISCARD ALL` leaves a user's own settings defined as empty, the seed of `random`, loaded libraries and `dblink`'s
/// connections. A needless match only costs a login.
pub(super) fn outlasts_reset(sql: &str) -> bool {
    let sql = sql.to_ascii_lowercase();
    let words: Vec<&str> = sql.split([' ', '\t', '\r', '\n', '=', ';']).filter(|word| !word.is_empty()).collect();
    let is_custom_setting = |pair: &[&str]| ["set", "session", "local"].contains(&pair[0]) && pair[1].contains('.');
    ["set_config", "seed", "dblink", "load '"].iter().any(|word| sql.contains(word))
        || words.windows(2).any(is_custom_setting)
}

impl Client {
    pub(super) fn is_resettable(&self) -> bool {
        let is_known = self.dialect == Postgresql::Standard && self.is_modern();
        is_known && !self.has_lasting_state && !self.is_broken() && !self.around.stop.is_stopped()
    }

    pub(super) fn discard_all(&mut self) -> Result<()> {
        self.wire.time_limit = Some(REUSE_TIMEOUT);
        self.end_transaction(false)?;
        self.auto_commit = true;
        self.refuses_writes = false;
        self.copyable.clear();
        self.simple("DISCARD ALL").map(drop)
    }

    pub(super) fn set_up_again(&mut self, definition: &Definition) -> Result<()> {
        // An empty query shows that the server is still there.
        self.simple("")?;
        self.wire.time_limit = definition.options.timeout("socketTimeout", 1000);
        self.set_up(definition)
    }
}
