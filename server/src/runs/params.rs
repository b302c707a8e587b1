//! Values for a document's parameters.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::secrets::{HIDDEN, Key, is_sealed, shown_value};
use crate::{Error, Result};

const MAX_BYTES: usize = 64 << 10;

/// Values by name. One whose name ends in password, token or the like is hidden in replies.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, DeriveValueType, ToSchema)]
#[serde(try_from = "Option<BTreeMap<String, Value>>")]
#[sea_orm(value_type = "String", from_str = "Params::from_stored", to_str = "Params::to_stored")]
pub struct Params(pub(crate) BTreeMap<String, String>);

impl Params {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Unlike a reply, the stored form hides nothing.
    fn to_stored(&self) -> String {
        to_json(&self.0)
    }

    fn from_stored(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(Self)
    }

    pub fn shown(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        self.0.iter().map(|(name, value)| (name.as_str(), shown_value(name, value)))
    }

    /// With their passwords encrypted, as they are stored.
    pub(crate) fn sealed(&self, key: &Key) -> Result<Self> {
        let seal = |(name, value): (&String, &String)| Ok((name.clone(), key.seal_value(name, value)?));
        self.0.iter().map(seal).collect::<Result<_>>().map(Self)
    }

    /// The values of stored parameters, for a run.
    pub(crate) fn opened(&self, key: &Key) -> Result<BTreeMap<String, String>> {
        let open = |(name, stored): (&String, &String)| match key.open_value(stored) {
            Ok(value) => Ok((name.clone(), value)),
            Err(_) => Err(Error::LacksSecret(format!("the parameter {name}"))),
        };
        self.0.iter().map(open).collect()
    }

    /// For a save: a value that came back as it was shown keeps its passwords.
    pub(crate) fn keep_hidden(&mut self, stored: &Self) -> Result<()> {
        for (name, value) in &mut self.0 {
            let old = stored.0.get(name).map_or("", String::as_str);
            if value == HIDDEN || *value == shown_value(name, old) {
                *value = old.into();
            } else if is_sealed(old) && value.contains(HIDDEN) {
                return Err(Error::invalid("params", format!("{name} has changed, so type its password in again")));
            }
        }
        Ok(())
    }
}

impl TryFrom<Option<BTreeMap<String, Value>>> for Params {
    type Error = String;

    /// Callers write numbers and flags without quotes.
    fn try_from(values: Option<BTreeMap<String, Value>>) -> Result<Self, String> {
        let text = |(name, value)| match value {
            Value::String(text) if is_sealed(&text) => {
                Err(format!("the parameter {name} holds an encrypted password; type the password in"))
            }
            Value::String(text) => Ok((name, text)),
            Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
            _ => Err(format!("the parameter {name} must be a string, a number or a boolean")),
        };
        let values: BTreeMap<String, String> = values.into_iter().flatten().map(text).collect::<Result<_, _>>()?;
        if values.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_BYTES {
            return Err(format!("the parameters are larger than {} KiB", MAX_BYTES >> 10));
        }
        Ok(Self(values))
    }
}

impl Serialize for Params {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.shown())
    }
}
