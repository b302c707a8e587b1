//! A `<connection>` element, with its variables replaced and its URL or JNDI name followed.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use samovar_document::Element;
use samovar_runtime::{
    Error, KettleHome, OrExplain, Result, Variables, decrypt_password, has_variable, parse_properties,
};
use samovar_values::is_true;

pub(crate) use crate::url::Protocol;
use crate::{
    options::Options,
    sessions::Limits,
    url::{Url, kind, read_port, without_options},
};

pub(crate) const NO_ODBC: &str = "ODBC, in a build without the feature odbc";

/// The types that a connection says its database has.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    pub has_booleans: bool,
    pub has_timestamps: bool,
}

/// How names are written in SQL.
#[derive(Clone, Default)]
pub(crate) struct Naming {
    pub lower_case: bool,
    pub upper_case: bool,
    pub quote_all: bool,
    pub keeps_reserved_case: bool,
    pub preferred_schema: String,
    /// SQL Server's `database..table`.
    pub doubles_dot: bool,
}

/// It holds a password, so it has no `Debug`.
pub(crate) struct Definition {
    pub name: String,
    pub protocol: Protocol,
    pub host: String,
    pub port: u16,
    pub database: String,
    pub user: String,
    pub password: String,
    pub options: Options,
    pub limits: Limits,
    pub has_booleans: bool,
    pub has_timestamps: bool,
    /// Whether Oracle's NUMBER(38) is a BigNumber.
    pub has_strict_numbers: bool,
    pub naming: Naming,
    pub connect_sql: String,
}

/// The value of one of a `<connection>`'s attributes; empty if it has none.
pub fn attribute<'a>(connection: &'a Element, code: &str) -> &'a str {
    let found = connection.children("attributes/attribute").into_iter().find(|it| it.text_at("code") == code);
    found.map_or("", |it| it.text_at("attribute"))
}

/// The options of the connection's own type; Spoon also keeps those of types that it had before.
fn options(connection: &Element, variables: &Variables) -> Options {
    let mut options = Options::default();
    let prefix = format!("EXTRA_OPTION_{}.", connection.text_at("type"));
    for it in connection.children("attributes/attribute") {
        if let Some(name) = it.text_at("code").strip_prefix(&prefix) {
            options.set(name, &variables.resolve(it.text_at("attribute")));
        }
    }
    options
}

/// What Samovar cannot do with a `<connection>`, as far as that shows without its variables and its JNDI file.
pub fn unsupported(connection: &Element) -> Vec<String> {
    let kind_name = connection.text_at("type");
    let access = connection.text_at("access").to_uppercase();
    let mut options = options(connection, &Variables::default());
    let url = attribute(connection, "CUSTOM_URL").trim();
    let has_scheme = !url.split(':').take(2).any(has_variable);
    let protocol = match access.as_str() {
        "ODBC" => Ok(Some(Protocol::Odbc)),
        "PLUGIN" => Err("database access PLUGIN".to_owned()),
        _ if !kind_name.eq_ignore_ascii_case("GENERIC") => {
            let protocol = kind(kind_name).map(|kind| kind.0);
            if let Some(protocol) = protocol.filter(|_| access != "JNDI") {
                without_options(protocol, connection.text_at("database"), &mut options);
            }
            protocol.map(Some).ok_or(format!("database type {kind_name}"))
        }
        _ if access == "JNDI" || !has_scheme => Ok(None),
        _ => Url::parse(url, &mut options).map(|url| Some(url.protocol)).map_err(|error| error.message().to_owned()),
    };
    let mut found = Vec::from_iter(protocol.clone().err());
    found.extend((protocol == Ok(Some(Protocol::Odbc)) && !cfg!(feature = "odbc")).then(|| NO_ODBC.to_owned()));
    if protocol == Ok(Some(Protocol::SqlServer)) && access != "JNDI" {
        options.set("integratedSecurity", attribute(connection, "MSSQLUseIntegratedSecurity"));
    }
    found.extend(is_true(attribute(connection, "IS_CLUSTERED")).then(|| "clustered connection".to_owned()));
    found.extend(options.unsupported());
    found
}

impl Definition {
    /// How long a login may take, unless an option says otherwise.
    pub const LOGIN_TIMEOUT: Duration = Duration::from_secs(30);

    pub fn read(connection: &Element, variables: &Variables, home: &KettleHome) -> Result<Self> {
        if let Some(refused) = unsupported(connection).first() {
            return Err(Error::unsupported(refused));
        }
        let mut definition = Self::as_written(connection, variables)?;
        if connection.text_at("access").eq_ignore_ascii_case("JNDI") {
            definition.follow_jndi(variables, home)?;
        } else if connection.text_at("access").eq_ignore_ascii_case("ODBC") {
            definition.protocol = Protocol::Odbc;
        } else if connection.text_at("type").eq_ignore_ascii_case("GENERIC") {
            definition.follow_url(&variables.resolve(attribute(connection, "CUSTOM_URL")))?;
        } else {
            definition.database =
                without_options(definition.protocol, &definition.database, &mut definition.options).to_owned();
        }
        definition.check().map(|()| definition)
    }

    fn as_written(connection: &Element, variables: &Variables) -> Result<Self> {
        let text = |tag| variables.resolve(connection.text_at(tag));
        let flag = |code| is_true(attribute(connection, code));
        let (protocol, usual_port) = kind(connection.text_at("type")).unwrap_or((Protocol::Sqlite, 0));
        let is_direct = usual_port > 0 && !connection.text_at("access").eq_ignore_ascii_case("JNDI");
        let port = Some(text("port")).filter(|port| !port.is_empty());
        let port = port.unwrap_or_else(|| variables.resolve(attribute(connection, "PORT_NUMBER")));
        Ok(Self {
            name: connection.text_at("name").to_owned(),
            protocol,
            host: text("server").trim().to_owned(),
            port: if is_direct { read_port(&port, usual_port)? } else { 0 },
            database: text("database"),
            user: text("username"),
            // Either the tag or the variable that it names may be encrypted.
            password: decrypt_password(&variables.resolve(&decrypt_password(connection.text_at("password")))),
            options: options(connection, variables),
            limits: Limits::default(),
            has_booleans: flag("SUPPORTS_BOOLEAN_DATA_TYPE"),
            has_timestamps: flag("SUPPORTS_TIMESTAMP_DATA_TYPE"),
            has_strict_numbers: flag("STRICT_NUMBER_38_INTERPRETATION"),
            naming: Naming {
                doubles_dot: flag("MSSQL_DOUBLE_DECIMAL_SEPARATOR")
                    && matches!(protocol, Protocol::SqlServer | Protocol::Jtds),
                lower_case: flag("FORCE_IDENTIFIERS_TO_LOWERCASE"),
                upper_case: flag("FORCE_IDENTIFIERS_TO_UPPERCASE"),
                quote_all: flag("QUOTE_ALL_FIELDS"),
                keeps_reserved_case: attribute(connection, "PRESERVE_RESERVED_WORD_CASE") != "N",
                preferred_schema: variables.resolve(attribute(connection, "PREFERRED_SCHEMA_NAME")),
            },
            connect_sql: variables.resolve(attribute(connection, "SQL_CONNECT")),
        })
    }

    fn check(&mut self) -> Result<()> {
        if let Some(refused) = self.options.unsupported().next() {
            return Err(Error::unsupported(refused));
        }
        self.limits = Limits::read(&self.options)?;
        self.take_login();
        self.take_place()?;
        if matches!(self.protocol, Protocol::Sqlite | Protocol::Odbc) {
            self.host.clear();
        } else if self.host.is_empty() && self.protocol != Protocol::Oracle {
            self.host = "localhost".to_owned();
        }
        match [&self.host, &self.database].into_iter().find_map(|text| text.split_once("${")?.1.split('}').next()) {
            Some(name) => Err(Error::new(format!("the variable [{name}] has no value"))),
            None => Ok(()),
        }
    }

    /// PostgreSQL's driver prefers the login in the options, and the others that of the connection's own fields.
    fn take_login(&mut self) {
        let prefers_options = self.protocol == Protocol::Postgresql;
        for (names, setting) in [(&["user", "userName"][..], &mut self.user), (&["password"], &mut self.password)] {
            if let Some(given) = self.options.first_of(names).filter(|_| prefers_options || setting.is_empty()) {
                *setting = given.to_owned();
            }
        }
    }

    /// Each driver has options that name the host, the port and the database once more.
    fn take_place(&mut self) -> Result<()> {
        let [hosts, ports, databases]: [&[&str]; 3] = match self.protocol {
            Protocol::SqlServer | Protocol::Jtds => {
                [&["serverName", "server"], &["portNumber", "port"], &["databaseName", "database"]]
            }
            Protocol::Postgresql | Protocol::Redshift => {
                [&["PGHOST", "host"], &["PGPORT", "port"], &["PGDBNAME", "dbname"]]
            }
            Protocol::Mysql | Protocol::Mariadb => [&["host"], &["port"], &["dbname", "database"]],
            Protocol::Sqlite | Protocol::Oracle | Protocol::Odbc => return Ok(()),
        };
        if let Some(host) = self.options.first_of(hosts) {
            self.host = host.to_owned();
        }
        if let Some(port) = self.options.first_of(ports) {
            self.port = read_port(port, self.port)?;
        }
        if let Some(database) = self.options.first_of(databases) {
            self.database = database.to_owned();
        }
        Ok(())
    }

    fn follow_url(&mut self, url: &str) -> Result<()> {
        if let Some(name) = url.split_once("${").and_then(|(_, rest)| rest.split('}').next()) {
            return Err(Error::new(format!("the variable [{name}] has no value")));
        }
        let url = Url::parse(url, &mut self.options).map_err(|error| Error::unsupported(error.message()))?;
        self.protocol = url.protocol;
        self.host = url.host;
        self.port = url.port;
        self.database = url.database;
        Ok(())
    }

    pub fn types(&self) -> Types {
        Types { has_booleans: self.has_booleans, has_timestamps: self.has_timestamps }
    }

    fn follow_jndi(&mut self, variables: &Variables, home: &KettleHome) -> Result<()> {
        let given = ["KETTLE_JNDI_ROOT", "org.osjava.sj.root"].iter().find_map(|name| variables.get(name));
        let usual = || vec![PathBuf::from("simple-jndi"), home.folder().join("simple-jndi")];
        let files: Vec<_> =
            given.map_or_else(usual, |root| vec![root.into()]).iter().map(|it| it.join("jdbc.properties")).collect();
        let file = files.iter().find(|file| file.exists()).unwrap_or(&files[files.len() - 1]);
        let bytes = std::fs::read(file).or_explain(|| format!("cannot read the JNDI file [{}]", file.display()))?;
        let properties: HashMap<_, _> = parse_properties(&bytes)?.into_iter().collect();
        let name = self.database.trim().to_owned();
        let get = |key: &str| properties.get(&format!("{name}/{key}")).map(|value| value.trim_end());
        let url = get("url").ok_or_else(|| Error::new(format!("[{}] has no line {name}/url", file.display())))?;
        self.user = get("user").unwrap_or_default().to_owned();
        self.password = decrypt_password(get("password").unwrap_or_default());
        self.follow_url(url)
    }

    /// Names the connection in the error of its login.
    pub fn unopened(&self, error: Error) -> Error {
        error.context(format_args!("connection [{}] to {} cannot be opened", self.name, self.place()))
    }

    /// Where the database is, without any secret.
    pub fn place(&self) -> String {
        match self.protocol {
            Protocol::Sqlite => self.database.clone(),
            Protocol::Odbc => self
                .database
                .split(';')
                .next()
                .filter(|first| !first.to_uppercase().contains("PWD"))
                .unwrap_or_default()
                .to_owned(),
            _ if self.host.is_empty() => format!("{}@{}", self.user, self.database),
            _ => format!("{}@{}:{}/{}", self.user, self.host, self.port, self.database.trim_start_matches([':', '/'])),
        }
    }
}
