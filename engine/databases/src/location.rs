//! Which database a `<connection>` leads to, as far as that shows without connecting.

use samovar_document::Element;
use samovar_runtime::{KettleHome, Variables};

use crate::definition::{Definition, Protocol, attribute};

/// Two connections reach the same tables if their locations are equal. It holds no password.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The server and the database. A MySQL server is one database, whose schemas MySQL calls databases.
    pub database: String,
    /// Where a table is whose name has no schema, in lower case.
    pub default_schema: String,
}

impl Location {
    /// It reads no file, so a JNDI source is known by its name alone.
    pub fn of(connection: &Element, variables: &Variables, home: &KettleHome) -> Self {
        if connection.text_at("access").eq_ignore_ascii_case("JNDI") {
            let name = variables.resolve(connection.text_at("database"));
            return Self { database: format!("jndi:{}", name.trim()), default_schema: String::new() };
        }
        match Definition::read(connection, variables, home) {
            Ok(definition) => Self::defined(&definition),
            Err(_) => Self::as_written(connection, variables),
        }
    }

    fn defined(definition: &Definition) -> Self {
        let host = definition.host.to_lowercase();
        let host = if ["127.0.0.1", "::1", "[::1]"].contains(&host.as_str()) { "localhost" } else { &host };
        let server = format!("{host}:{}", definition.port);
        let name = definition.database.trim().trim_start_matches([':', '/']);
        let (database, usual_schema) = match definition.protocol {
            Protocol::Mysql | Protocol::Mariadb => (server, name),
            Protocol::Postgresql | Protocol::Redshift => {
                let search_path = definition.options.first_of(&["currentSchema"]).unwrap_or("public");
                (format!("{server}/{name}"), search_path.split(',').next().unwrap_or_default())
            }
            Protocol::SqlServer | Protocol::Jtds => (format!("{server}/{}", name.to_lowercase()), "dbo"),
            Protocol::Oracle => (format!("{server}/{}", name.to_lowercase()), definition.user.as_str()),
            Protocol::Sqlite => (definition.place(), "main"),
            Protocol::Odbc => (format!("odbc:{}", definition.place()), ""),
        };
        let preferred = definition.naming.preferred_schema.as_str();
        let default_schema = if preferred.is_empty() { usual_schema } else { preferred };
        Self { database, default_schema: default_schema.trim().to_lowercase() }
    }

    /// For a connection with a variable that only a run knows, or of a type that Samovar does not have.
    fn as_written(connection: &Element, variables: &Variables) -> Self {
        let [server, port, database] = ["server", "port", "database"].map(|tag| connection.text_at(tag));
        let url = attribute(connection, "CUSTOM_URL").split(['?', ';']).next().unwrap_or_default();
        let written = format!("{server}:{port}/{database} {url}");
        Self { database: variables.resolve(&written), default_schema: String::new() }
    }
}
