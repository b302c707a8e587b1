//! Resets a MySQL session, so that another run can use it.

use samovar_runtime::Result;

use super::{Client, Offer, Strictness};
use crate::{definition::Definition, dialect::Mysql, driver::waiter::REUSE_TIMEOUT};

/// `in` and the session's database, or null if the server has an `init_connect`. A reset neither goes back to the database of the
/// login, nor runs that script again.
const LOGIN_STATE: &str = "SELECT IF(@@init_connect = '', CONCAT('in ', COALESCE(DATABASE(), '')), NULL)";

/// A reset keeps the session's role.
pub(super) fn outlasts_reset(sql: &str) -> bool {
    let words = || sql.split(|letter: char| letter.is_whitespace() || letter == ';').filter(|word| !word.is_empty());
    let mut pairs = words().zip(words().skip(1));
    pairs.any(|(first, second)| first.eq_ignore_ascii_case("SET") && second.eq_ignore_ascii_case("ROLE"))
}

impl Client {
    pub(super) fn is_resettable(&self) -> bool {
        let is_open = self.connection.is_some() && !self.around.stop.is_stopped();
        is_open && self.dialect == Mysql::Standard && !self.has_lasting_state
    }

    /// False for a server that is too old for `COM_RESET_CONNECTION`, and where that does not give what a login gives.
    pub(super) fn reset_connection(&mut self) -> Result<bool> {
        self.time_limit = Some(REUSE_TIMEOUT);
        if !self.talk(async |connection| connection.reset().await)? {
            return Ok(false);
        }
        self.auto_commit = true;
        self.row_limit = 0;
        self.lost_transaction = false;
        self.kept_changes = false;
        self.loadable.clear();
        self.unjoinable.clear();
        self.infile.offer(Offer::Nothing);
        self.run("SET NAMES utf8mb4", None)?;
        Ok(self.text(LOGIN_STATE)? == format!("in {}", self.settings.db_name().unwrap_or_default()))
    }

    pub(super) fn set_up_again(&mut self, definition: &Definition) -> Result<()> {
        // The database may have been dropped, or made anew with another character set.
        if !definition.database.is_empty() {
            self.run(&format!("USE `{}`", definition.database.replace('`', "``")), None)?;
        }
        self.strictness = Strictness::new(definition.options.is("jdbcCompliantTruncation", "false"));
        self.set_up(definition)?;
        self.time_limit = definition.options.timeout("socketTimeout", 1);
        Ok(())
    }
}
