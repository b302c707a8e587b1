//! A table or a file, by the name that lineage knows it under.

use samovar_runtime::{Dataset, document::Document};

use crate::{Column, PlaceKind, key};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub kind: PlaceKind,
    pub name: String,
    pub schema: String,
    pub connection: String,
}

impl Place {
    pub fn table(connection: &str, schema: &str, name: &str) -> Self {
        Self { kind: PlaceKind::Table, name: key(name), schema: key(schema), connection: connection.to_owned() }
    }

    /// The places of a dataset that have a name.
    pub fn all_of(dataset: &Dataset, document: &Document) -> Vec<Self> {
        let mut places = match dataset {
            Dataset::Files(names) => names.iter().map(|name| Self::file(name)).collect(),
            Dataset::Table { connection, schema, name } => {
                let (schema, name) = split_schema(name).unwrap_or((schema, name));
                vec![Self::table(connection_name(connection, document), unquoted(schema), unquoted(name))]
            }
        };
        places.retain(|place| !place.name.is_empty());
        places
    }

    fn file(path: &str) -> Self {
        let name = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
        Self { kind: PlaceKind::File, name: key(name), schema: String::new(), connection: String::new() }
    }

    pub fn column(&self, name: &str) -> Column {
        Column {
            place: self.name.clone(),
            schema: self.schema.clone(),
            connection: self.connection.clone(),
            column: key(name),
        }
    }
}

/// Steps may spell a connection's name in any letter case, so the document's definition gives it.
pub(crate) fn connection_name<'a>(name: &'a str, document: &'a Document) -> &'a str {
    document.connection(name).map_or(name, |connection| connection.text_at("name"))
}

/// Splits `schema.table`. A dot in a variable's name does not count.
fn split_schema(name: &str) -> Option<(&str, &str)> {
    let is_in_variable = |dot: usize| name[..dot].rfind("${") > name[..dot].rfind('}');
    let dot = name.rmatch_indices('.').map(|(dot, _)| dot).find(|&dot| !is_in_variable(dot))?;
    Some((&name[..dot], &name[dot + 1..]))
}

fn unquoted(name: &str) -> &str {
    name.trim().trim_matches(['"', '`', '[', ']'])
}
