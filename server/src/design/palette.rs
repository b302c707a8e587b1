//! Every type of step and entry, with the options that its form is made from.

use samovar_runtime::Catalog;
use serde_json::{Value, json};

pub fn palette(catalog: &Catalog) -> Value {
    json!(catalog.palette())
}
