//! The key that encrypts stored secrets, and the finding and hiding of passwords in files and logs.

mod finding;
mod masking;
mod sealing;
#[cfg(test)]
mod tests;
mod values;

use std::path::Path;
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::hmac;
use parking_lot::RwLock;
use samovar_runtime::decrypt_password;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use finding::is_secret_name;
pub(crate) use masking::{MISSING, has_password, has_placeholder, passwords_in};
pub(crate) use sealing::SealedFile;
pub(crate) use values::{is_sealed, shown_value};

use crate::{Error, Result, disk};

/// Stands for a secret in a reply or a log. Sent back in its place, it keeps the stored value.
pub(crate) const HIDDEN: &str = "********";
/// Hiding anything shorter would blot out ordinary words and numbers.
const MIN_LOGGED_BYTES: usize = 4;

/// The installation's secret, which is never in the database.
#[derive(Clone)]
pub(crate) struct Key(Arc<str>);

impl Key {
    pub fn of(given: Option<String>, data: &Path) -> Result<Self> {
        let text = given.map_or_else(|| disk::lasting_secret(&data.join("secret.key")), Ok)?;
        if text.trim().len() < 32 {
            return Err(Error::Setup("the secret key needs at least 32 characters".into()));
        }
        Ok(Self(text.trim().into()))
    }

    /// Each purpose has a key of its own.
    pub fn derived(&self, purpose: &str) -> Vec<u8> {
        hmac_sha256(self.0.as_bytes(), purpose.as_bytes())
    }

    /// Tells this key from others, and gives nothing of it away.
    pub fn mark(&self) -> String {
        hex::encode(&self.derived("backups")[..8])
    }

    /// Stands in for the SHA-256 of a file with passwords. With that, whoever had a backup could test guesses at them.
    pub fn keyed_hash(&self, content: &[u8]) -> String {
        hex::encode(hmac_sha256(&self.derived("hashes"), content))
    }

    /// Whether a stored hash, keyed or not, is that of `content`.
    pub fn is_hash_of(&self, hash: &str, content: &[u8]) -> bool {
        hash == crate::disk::sha256(content) || hash == self.keyed_hash(content)
    }

    fn cipher(&self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &self.derived("storage")).expect("32 bytes"))
    }

    pub fn seal(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let mut sealed = plain.to_vec();
        let once = Nonce::assume_unique_for_key(nonce);
        self.cipher().seal_in_place_append_tag(once, Aad::empty(), &mut sealed).map_err(Error::internal)?;
        Ok([&nonce, sealed.as_slice()].concat())
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let (nonce, rest) = sealed.split_first_chunk().ok_or(Error::WrongKey)?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let mut rest = rest.to_vec();
        Ok(self.cipher().open_in_place(nonce, Aad::empty(), &mut rest).map_err(|_| Error::WrongKey)?.to_vec())
    }

    pub fn seal_json(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        self.seal(&serde_json::to_vec(value).map_err(Error::internal)?)
    }

    pub fn open_json<T: DeserializeOwned>(&self, sealed: &[u8]) -> Result<T> {
        serde_json::from_slice(&self.open(sealed)?).map_err(Error::internal)
    }
}

pub(crate) fn hmac_sha256(key: &[u8], message: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), message).as_ref().to_vec()
}

/// For a reply: what is set is hidden.
pub(crate) fn hide(secret: &mut String) {
    if !secret.is_empty() {
        *secret = HIDDEN.into();
    }
}

/// For a save: what came back hidden keeps its value.
pub(crate) fn keep(sent: &mut String, stored: &str) {
    if sent == HIDDEN {
        *sent = stored.into();
    }
}

/// The passwords that one run has met, to be kept out of all that it records.
#[derive(Default)]
pub(crate) struct Redactor(RwLock<Vec<String>>);

impl Redactor {
    pub fn add(&self, secrets: impl IntoIterator<Item = impl AsRef<str>>) {
        let forms = secrets.into_iter().flat_map(|secret| [secret.as_ref().into(), decrypt_password(secret.as_ref())]);
        // A log puts its own prefix before each line of a text.
        let lines = forms.flat_map(|form: String| form.lines().map(str::to_owned).collect::<Vec<_>>());
        let mut known = self.0.write();
        known.extend(lines.filter(|line| line.len() >= MIN_LOGGED_BYTES));
        known.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        known.dedup();
    }

    /// For a worker's redactor.
    pub fn secrets(&self) -> Vec<String> {
        self.0.read().clone()
    }

    pub fn redact(&self, text: &str) -> String {
        let known = self.0.read();
        let present = known.iter().filter(|secret| text.contains(*secret));
        present.fold(text.into(), |text, secret| text.replace(secret, HIDDEN))
    }
}
