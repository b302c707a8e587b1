//! How a run comes by its sessions: it waits for its turn, and then uses an idle one or logs in.

mod idle;
mod lease;
mod limits;
mod login;
mod reserve;

use std::ops::{Deref, DerefMut};

use lease::Lease;
pub(crate) use limits::Limits;
use login::{Identity, Session};
pub(crate) use reserve::{Reserve, Wanted};
use samovar_runtime::{Result, Scope};

use crate::{
    definition::Definition,
    driver::{Connection, DriverContext},
};

/// A session with the right to it. When it is dropped, it is closed or kept for a later run.
pub(crate) struct Leased {
    /// Empty only while it is dropped.
    session: Option<Session>,
    lease: Option<Lease>,
}

impl Leased {
    /// For a step or an entry.
    pub fn for_step(scope: &Scope, definition: &Definition, around: DriverContext) -> Result<Self> {
        let Some(slot) = scope.execution().extension::<Reserve>().claim(definition, &around) else {
            let lease = lease::take(scope, &[definition], &around.stop)?.pop().flatten();
            return Self::open(scope, definition, around, lease);
        };
        let Some((_, session)) = slot.login else { return Self::open(scope, definition, around, slot.lease) };
        let mut session = session?;
        session.connection.serve(around);
        Ok(Self { session: Some(session), lease: slot.lease })
    }

    /// For what a run does beside its steps. Once the run is stopped or has failed, this does not wait for a turn: its
    /// log tables must be written before its worker is killed.
    pub fn apart(scope: &Scope, definition: &Definition, around: DriverContext) -> Result<Self> {
        let lease = match lease::take(scope, &[definition], scope.stop()) {
            Err(error) if error.is_stopped() && !around.stop.is_stopped() => None,
            leases => leases?.pop().flatten(),
        };
        Self::open(scope, definition, around, lease)
    }

    /// For use outside any run. It is a new login, which is not counted and does not wait.
    pub fn standalone(definition: &Definition, around: DriverContext) -> Result<Self> {
        Ok(Self { session: Some(Session::log_in(definition, around)?), lease: None })
    }

    fn open(scope: &Scope, definition: &Definition, around: DriverContext, lease: Option<Lease>) -> Result<Self> {
        let mut backoff = login::Backoff::new(scope);
        loop {
            match Session::open(definition, around.clone(), lease.as_ref()) {
                Err(error) if backoff.waits_out(&error, definition) => {
                    backoff.sleep(&error, definition, lease.as_ref(), &around.stop)?;
                }
                session => return Ok(Self { session: Some(session?), lease }),
            }
        }
    }
}

impl Deref for Leased {
    type Target = dyn Connection;

    fn deref(&self) -> &Self::Target {
        &*self.session.as_ref().expect("it has a session until it is dropped").connection
    }
}

impl DerefMut for Leased {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.session.as_mut().expect("it has a session until it is dropped").connection
    }
}

impl Drop for Leased {
    /// The lease ends only after this, so that the session is counted at all times.
    fn drop(&mut self) {
        if let (Some(session), Some(lease)) = (self.session.take(), &self.lease) {
            idle::keep(session, lease);
        }
    }
}
