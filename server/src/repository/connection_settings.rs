//! The settings of a connection that Kettle keeps among its attributes, and not in tags of their own.

use samovar_databases::attribute;
use samovar_document::Element;
use samovar_runtime::values::is_true;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::secrets::{HIDDEN, has_placeholder};
use crate::{Error, Result};

const BOOLEANS: &str = "SUPPORTS_BOOLEAN_DATA_TYPE";
const TIMESTAMPS: &str = "SUPPORTS_TIMESTAMP_DATA_TYPE";
const URL: &str = "CUSTOM_URL";

/// In a request, one that is left out stays as it is.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ConnectionSettings {
    /// Booleans are written as such, and not as Y and N. A new connection has it on.
    pub booleans: Option<bool>,
    /// Columns with a date and a time are read as Timestamps. A new connection has it on.
    pub timestamps: Option<bool>,
    /// The driver's options, each as `name=value` on a line of its own.
    pub options: Option<String>,
    /// The JDBC URL of a connection of the type `GENERIC`.
    pub url: Option<String>,
}

impl ConnectionSettings {
    /// Those of a connection whose passwords are masked.
    pub(super) fn of(connection: &Element) -> Self {
        let shown = |value: &str| if has_placeholder(value.as_bytes()) { HIDDEN.to_owned() } else { value.to_owned() };
        let lines: Vec<_> =
            options(connection).iter().map(|(name, value)| format!("{name}={}", shown(value))).collect();
        Self {
            booleans: Some(is_true(attribute(connection, BOOLEANS))),
            timestamps: Some(is_true(attribute(connection, TIMESTAMPS))),
            options: Some(lines.join("\n")),
            url: Some(shown(attribute(connection, URL))),
        }
    }

    pub(super) fn write(&self, connection: &mut Element, is_new: bool) -> Result<()> {
        for (code, given) in [(BOOLEANS, self.booleans), (TIMESTAMPS, self.timestamps)] {
            if given.is_some() || is_new {
                set_attribute(connection, code, if given == Some(false) { "N" } else { "Y" });
            }
        }
        if let Some(url) = &self.url
            && url != HIDDEN
            && url != attribute(connection, URL)
        {
            set_attribute(connection, URL, url);
        }
        self.options.as_ref().map_or(Ok(()), |lines| set_options(connection, lines))
    }
}

fn option_prefix(connection: &Element) -> String {
    format!("EXTRA_OPTION_{}.", connection.text_at("type"))
}

/// Those of the connection's own type. Spoon also keeps the options of types that it had before.
fn options(connection: &Element) -> Vec<(String, String)> {
    let prefix = option_prefix(connection);
    let option = |it: &Element| {
        let name = it.text_at("code").strip_prefix(&prefix)?;
        Some((name.to_owned(), it.text_at("attribute").to_owned()))
    };
    connection.children("attributes/attribute").into_iter().filter_map(option).collect()
}

fn set_options(connection: &mut Element, lines: &str) -> Result<()> {
    let prefix = option_prefix(connection);
    let earlier = options(connection);
    let attributes = connection.child_or_new("attributes");
    let others: Vec<_> = attributes.elements().filter(|it| !it.text_at("code").starts_with(&prefix)).cloned().collect();
    attributes.remove_children("attribute");
    others.into_iter().for_each(|other| attributes.push(other));
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let pair = line.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, value) =
            pair.ok_or_else(|| Error::invalid("options", "write each as name=value on a line of its own"))?;
        let value = match value.trim() {
            HIDDEN => earlier.iter().find(|(known, _)| known == name.trim()).map_or("", |(_, value)| value),
            value => value,
        };
        set_attribute(connection, &format!("{prefix}{}", name.trim()), value);
    }
    Ok(())
}

fn set_attribute(connection: &mut Element, code: &str, value: &str) {
    let attributes = connection.child_or_new("attributes");
    if let Some(present) = attributes.elements_mut().find(|it| it.text_at("code") == code) {
        present.child_or_new("attribute").set_text(value);
        return;
    }
    attributes.push(Element::holding("attribute", [Element::new("code", code), Element::new("attribute", value)]));
}
