//! Opens a session, and waits out a server that has too many.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use samovar_runtime::{Error, Result, Scope, SessionWait, Stop};

use super::{Lease, idle};
use crate::{
    definition::{Definition, Protocol},
    driver::{self, Connection, DriverContext},
    options::Options,
};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// All that a login depends on. Sessions with equal identities can stand in for each other.
#[derive(PartialEq)]
pub(super) struct Identity {
    protocol: Protocol,
    host: String,
    port: u16,
    database: String,
    user: String,
    password: String,
    options: Options,
    zone: String,
}

impl Identity {
    pub fn of(definition: &Definition, around: &DriverContext) -> Self {
        Self {
            protocol: definition.protocol,
            host: definition.host.clone(),
            port: definition.port,
            database: definition.database.clone(),
            user: definition.user.clone(),
            password: definition.password.clone(),
            options: definition.options.clone(),
            zone: around.clock.posix_zone(),
        }
    }
}

/// A connection, with what decides about its reuse.
pub(super) struct Session {
    pub connection: Box<dyn Connection>,
    pub identity: Identity,
    pub logged_in: Instant,
    pub allows_reuse: bool,
}

impl Session {
    pub fn log_in(definition: &Definition, around: DriverContext) -> Result<Self> {
        Ok(Self {
            identity: Identity::of(definition, &around),
            connection: driver::connect(definition, around)?,
            logged_in: Instant::now(),
            allows_reuse: definition.limits.allows_reuse,
        })
    }

    /// An idle session if one still answers, and else a new one.
    pub fn open(definition: &Definition, around: DriverContext, lease: Option<&Lease>) -> Result<Self> {
        let resume = |mut session: Self| {
            session.connection.serve(around.clone());
            session.connection.resume(definition).ok().map(|()| session)
        };
        let found = lease.and_then(|lease| idle::take(&lease.quota, &Identity::of(definition, &around)));
        found.and_then(resume).map_or_else(|| Self::log_in(definition, around), Ok)
    }
}

/// Whether a login failed only because the server, the database or the user has all the sessions that it may have.
fn is_full(error: &Error, protocol: Protocol) -> bool {
    let message = error.message();
    match protocol {
        // The second is PgBouncer's.
        Protocol::Postgresql | Protocol::Redshift => {
            message.ends_with("(SQLSTATE 53300)") || message.contains("no more connections allowed")
        }
        // Error 1226 is also given for limits by the hour.
        Protocol::Mysql | Protocol::Mariadb => {
            message.ends_with("(error 1040)")
                || message.ends_with("(error 1203)")
                || message.ends_with("(error 1226)") && message.contains("max_user_connections")
        }
        _ => false,
    }
}

/// The pauses between logins to a server that is full.
pub(super) struct Backoff<'a> {
    scope: &'a Scope,
    began: Instant,
    pause: Duration,
    shown: Option<SessionWait>,
}

impl<'a> Backoff<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, began: Instant::now(), pause: FIRST_PAUSE, shown: None }
    }

    /// The user of a preview would rather hear of the refusal.
    pub fn waits_out(&self, error: &Error, definition: &Definition) -> bool {
        is_full(error, definition.protocol) && !self.scope.execution().request().options.is_preview
    }

    /// Fails with the refusal when the connection's time is up.
    pub fn sleep(
        &mut self,
        refusal: &Error,
        definition: &Definition,
        lease: Option<&Lease>,
        stop: &Stop,
    ) -> Result<()> {
        let timeout = definition.limits.refusal_timeout;
        let seconds = timeout.as_secs();
        let Some(left) = timeout.checked_sub(self.began.elapsed()) else {
            return Err(Error::new(format_args!(
                "the server had no session free within {seconds} seconds: {refusal}; lower the option maxSessions, \
                 or raise fullServerTimeout or the server's limit"
            )));
        };
        if self.shown.is_none() {
            self.shown = Some(self.scope.execution().show_wait_for(&definition.name));
            self.scope.log().basic(format_args!(
                "Waiting for up to {seconds} seconds, as the server of connection [{}] is full: {refusal}",
                definition.name
            ));
        }
        if let Some(lease) = lease {
            lease.sessions.recall_idle(&lease.quota);
        }
        // Runs that were refused together must not come back together.
        let percent = 50 + RandomState::new().hash_one(()) % 51;
        let pause = self.pause * percent as u32 / 100;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        stop.sleep(pause.min(left))
    }
}
