//! Hashing passwords, and slowing down those who guess them.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::disk::sha256;
use crate::{Error, Result, blocking};

pub const MIN_PASSWORD_LENGTH: usize = 8;
const FREE_TRIES_FOR_A_NAME: u32 = 5;
/// For all names together. Many people may share the address of a proxy that is not trusted.
const FREE_TRIES_FOR_A_CLIENT: u32 = 100;
const FIRST_WAIT: Duration = Duration::from_secs(15);
const FORGET_AFTER: Duration = Duration::from_secs(15 * 60);

/// Each hash takes 19 MiB and a core, which a flood of logins must not take from the jobs.
static HASHING: Semaphore = Semaphore::const_new(2);

pub(super) async fn hash_new(password: &str) -> Result<String> {
    if password.chars().count() < MIN_PASSWORD_LENGTH {
        return Err(Error::ShortPassword(MIN_PASSWORD_LENGTH));
    }
    hash(password).await
}

pub(super) async fn hash(password: &str) -> Result<String> {
    let password = password.to_owned();
    let _turn = HASHING.acquire().await;
    blocking(move || Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Error::internal)?.to_string()))
        .await
}

/// Without a stored hash it takes as long, so that the time does not tell which names exist.
pub(super) async fn verify(password: &str, stored: Option<String>) -> Result<()> {
    let Some(stored) = stored else { return hash(password).await.and(Err(Error::WrongPassword)) };
    let password = password.to_owned();
    let _turn = HASHING.acquire().await;
    blocking(move || {
        let stored = PasswordHash::new(&stored).map_err(Error::internal)?;
        Argon2::default().verify_password(password.as_bytes(), &stored).map_err(|_| Error::WrongPassword)
    })
    .await
}

/// A client, and the hash of a name or none for all names.
type Guesser = (IpAddr, Option<String>);

/// The count and the time of wrong passwords, by client and name, so that nobody can lock another out from afar.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Guesser, (u32, Instant)>>);

impl Throttle {
    fn keys(client: IpAddr, name: &str) -> [(Guesser, u32); 2] {
        let name = sha256(name.to_lowercase().as_bytes());
        [((client, Some(name)), FREE_TRIES_FOR_A_NAME), ((client, None), FREE_TRIES_FOR_A_CLIENT)]
    }

    pub(super) fn check(&self, client: IpAddr, name: &str) -> Result<()> {
        let failures = self.0.lock();
        let waits = Self::keys(client, name).into_iter().filter_map(|(key, free)| {
            let (count, last) = failures.get(&key)?;
            (FIRST_WAIT * 2u32.pow(count.checked_sub(free)?.min(5))).checked_sub(last.elapsed())
        });
        waits.max().map_or(Ok(()), |wait| Err(Error::Throttled(wait.as_secs() + 1)))
    }

    pub(super) fn note(&self, client: IpAddr, name: &str, succeeded: bool) {
        let mut failures = self.0.lock();
        failures.retain(|_, (_, last)| last.elapsed() < FORGET_AFTER);
        let [(own, _), (shared, _)] = Self::keys(client, name);
        if succeeded {
            failures.remove(&own);
            return;
        }
        for key in [own, shared] {
            let count = failures.get(&key).map_or(0, |(count, _)| *count);
            failures.insert(key, (count + 1, Instant::now()));
        }
    }
}
