//! Gets all sessions of a transformation before its steps open.
//!
//! No row moves until every step has its session. If steps kept theirs while others waited, be it for their turn or for
//! a full server, transformations that start together could each hold some and wait for the rest for ever.

use std::thread;

use parking_lot::Mutex;
use samovar_runtime::{Error, Quota, Result, Scope};

use super::{Identity, Lease, Session, lease, login::Backoff};
use crate::{
    definition::{Definition, Protocol},
    driver::DriverContext,
};

/// The sessions that a transformation needs of one connection.
pub(crate) struct Wanted {
    pub definition: Definition,
    pub around: DriverContext,
    pub count: usize,
}

/// A login that was made ahead. Its failure is left for the step to report.
type Login = (Identity, Result<Session>);

/// What is set aside for one step. The session comes first, so that it closes before its lease ends.
pub(super) struct Slot {
    pub login: Option<Login>,
    pub lease: Option<Lease>,
    quota: Option<Quota>,
}

/// The sessions that a transformation's steps have not claimed yet.
#[derive(Default)]
pub(crate) struct Reserve(Mutex<Vec<Slot>>);

impl Reserve {
    pub fn fill(&self, scope: &Scope, wanted: &[Wanted]) -> Result<()> {
        let counted = wanted.iter().filter(|wanted| wanted.definition.quota().is_some());
        let each: Vec<&Wanted> = counted.flat_map(|wanted| std::iter::repeat_n(wanted, wanted.count)).collect();
        let definitions: Vec<&Definition> = each.iter().map(|wanted| &wanted.definition).collect();
        let leases = lease::take(scope, &definitions, scope.stop())?;
        let logins = log_in_together(scope, &each, &leases)?;
        let mut slots = self.0.lock();
        for ((login, lease), definition) in logins.into_iter().zip(leases).zip(definitions) {
            slots.push(Slot { login, lease, quota: definition.quota() });
        }
        Ok(())
    }

    /// A step may have changed its connection, as a bulk loader does. It then gets a lease alone.
    pub(super) fn claim(&self, definition: &Definition, around: &DriverContext) -> Option<Slot> {
        let identity = Identity::of(definition, around);
        let quota = definition.quota();
        let mut slots = self.0.lock();
        let is_ready = |slot: &Slot| slot.login.as_ref().is_some_and(|(own, _)| *own == identity);
        if let Some(position) = slots.iter().position(is_ready) {
            return Some(slots.swap_remove(position));
        }
        let position = slots.iter().position(|slot| slot.quota == quota)?;
        let slot = slots.swap_remove(position);
        drop(slots);
        drop(slot.login);
        Some(Slot { login: None, lease: slot.lease, quota })
    }

    pub fn release(&self) {
        self.0.lock().clear();
    }
}

/// While a server is full, all sessions are closed and opened again.
fn log_in_together(scope: &Scope, each: &[&Wanted], leases: &[Option<Lease>]) -> Result<Vec<Option<Login>>> {
    let mut backoff = Backoff::new(scope);
    loop {
        let logins = log_in_once(each, leases);
        scope.stop().check()?;
        let refused = logins.iter().enumerate().find_map(|(index, login)| {
            let error = login.as_ref()?.1.as_ref().err()?;
            backoff.waits_out(error, &each[index].definition).then(|| (index, error.clone()))
        });
        let Some((index, refusal)) = refused else { return Ok(logins) };
        drop(logins);
        let definition = &each[index].definition;
        let slept = backoff.sleep(&refusal, definition, leases[index].as_ref(), scope.stop());
        slept.map_err(|error| definition.unopened(error))?;
    }
}

/// Only sessions of PostgreSQL and MySQL are opened ahead, as only their refusals are waited out. Without a thread, the
/// login is left to the step too.
fn log_in_once(each: &[&Wanted], leases: &[Option<Lease>]) -> Vec<Option<Login>> {
    use Protocol::{Mariadb, Mysql, Postgresql, Redshift};
    thread::scope(|threads| {
        let mut started = Vec::new();
        for (&Wanted { definition, around, .. }, lease) in each.iter().zip(leases) {
            let log_in = move || Session::open(definition, around.clone(), lease.as_ref());
            let is_ahead = matches!(definition.protocol, Postgresql | Redshift | Mysql | Mariadb);
            let thread = is_ahead.then(|| thread::Builder::new().spawn_scoped(threads, log_in).ok()).flatten();
            started.push(thread.map(|thread| (Identity::of(definition, around), thread)));
        }
        let finish = |(identity, thread): (Identity, thread::ScopedJoinHandle<Result<Session>>)| {
            (identity, thread.join().unwrap_or_else(|_| Err(Error::new("the driver cannot log in to this server"))))
        };
        started.into_iter().map(|login| login.map(finish)).collect()
    })
}
