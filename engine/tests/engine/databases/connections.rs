//! The ways to name a database, and what is said when that fails.

use super::server::{Server, connection, mysql_address, postgresql_address};
use crate::support::{Flow, tags};

pub fn read_one(flow: Flow) -> Flow {
    flow.step("Read", "TableInput", &tags("connection=db;sql=SELECT 1 AS a"))
}

#[test]
fn no_failure_shows_the_password() {
    // The port is free once its listener is dropped.
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let urls = [
        format!("jdbc:postgresql://{}/postgres?user=nobody&password=s3cret", postgresql_address()),
        format!("jdbc:mysql://{}/mysql?user=nobody&password=s3cret", mysql_address()),
        format!("jdbc:oracle:thin:nobody/s3cret@{closed}/pdb"),
        format!("jdbc:sqlserver://{closed};user=nobody;password=s3cret"),
    ];
    for url in urls {
        let ran = read_one(Flow::new().xml(&connection(&url))).run();
        assert!(ran.error().starts_with("connection [db] to nobody@127.0.0.1:"), "{}", ran.error());
        assert!(!ran.log().contains("s3cret"), "{}", ran.log());
    }
}

#[test]
fn a_failed_statement_is_quoted_only_up_to_its_first_string() {
    let server = Server::postgresql();
    let ran = server.flow().step("Run", "ExecSQL", &server.tags("sql=ALTER ROLE @nobody PASSWORD 's3cret'")).run();
    assert!(ran.error().contains("running [ALTER ROLE") && !ran.log().contains("s3cret"), "{}", ran.log());
}

#[test]
fn jndi_names_are_found_in_jdbc_properties() {
    let server = Server::postgresql();
    let (url, user) = server.url.split_once("?user=").unwrap();
    let run = |name: &str| {
        let flow = Flow::new().file("jdbc.properties", format!("sales/url={url}\nsales/user={user}\n"));
        let root = flow.folder().display().to_string();
        let connection = tags(&format!("name=db;type=ORACLE;access=JNDI;database={name}"));
        read_one(flow.variable("KETTLE_JNDI_ROOT", &root).xml(&format!("<connection>{connection}</connection>"))).run()
    };
    assert_eq!(run("sales").rows("Read"), ["1"]);
    assert!(run("stock").error().contains("jdbc.properties] has no line stock/url"));
}

#[test]
fn kin_are_reached_by_their_own_types_and_urls() {
    let postgresql = Server::postgresql();
    let mysql = Server::mysql();
    let postgresql_kin =
        ["opengauss", "kingbase8", "redshift"].map(|kin| postgresql.url.replacen("postgresql", kin, 1));
    for url in postgresql_kin.into_iter().chain([mysql.url.replacen("mysql", "mariadb", 1)]) {
        assert_eq!(read_one(Flow::new().xml(&connection(&url))).run().rows("Read"), ["1"]);
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let refusal = |connection: &str| read_one(Flow::new().xml(connection)).run().error();
    assert!(refusal(&connection("jdbc:h2:mem:a")).contains("does not support database URL jdbc:h2"));
    assert!(refusal(&connection("jdbc:jtds:sqlserver://h/d;domain=corp")).contains("connection option domain"));
    assert!(
        refusal(&format!("<connection>{}</connection>", tags("name=db;type=DB2;access=Native")))
            .contains("database type DB2")
    );
    assert!(refusal(&connection("jdbc:postgresql://h/d?channelBinding=require")).contains("option channelBinding"));
    assert!(refusal(&connection("${URL}")).contains("the variable [URL] has no value"));
}

#[test]
fn the_servers_zone_option_changes_the_instants_that_are_read() {
    let server = Server::mysql();
    let flow = server.flow_with("&serverTimezone=Asia/Shanghai");
    let ran = flow.step("Read", "TableInput", &server.tags("sql=SELECT TIMESTAMP '2024-03-05 08:00:00'")).run();
    assert_eq!(ran.rows("Read"), ["2024/03/05 00:00:00.000000000"]);
}

#[test]
fn the_servers_zone_option_moves_no_date_to_another_day() {
    let server = Server::mysql();
    server.table("@t", "day date|at datetime").run("INSERT INTO @t VALUES ('2020-01-02', '2020-01-02 00:00:00')");
    let flow = || server.flow_with("&serverTimezone=America/New_York");
    let read = || flow().step("Read", "TableInput", &server.tags("sql=SELECT day, day AS at FROM @t"));
    assert_eq!(read().run().rows("Read"), ["2020/01/02 00:00:00.000|2020/01/02 00:00:00.000"]);
    assert!(read().then("Write", "TableOutput", &server.tags("table=@t")).run().outcome().is_ok());
    let stored = "sql=SELECT CONCAT(day, ' and ', at) FROM @t ORDER BY at";
    assert_eq!(
        flow().step("Read", "TableInput", &server.tags(stored)).run().rows("Read"),
        ["2020-01-02 and 2020-01-01 19:00:00", "2020-01-02 and 2020-01-02 00:00:00"]
    );
}

/// `scripts/test` starts servers with a certificate for `localhost`, and names its issuer. Others may have none.
#[test]
fn tls_is_used_and_checked_as_the_options_say() {
    let issuer = std::env::var("SAMOVAR_TEST_ISSUER").ok();
    for server in Server::both() {
        let (sql, root) = match server.is_mysql() {
            true => (
                "SELECT variable_value > '' FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'",
                "serverSslCert",
            ),
            false => ("SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "sslrootcert"),
        };
        let is_encrypted = |host, options: &str| {
            let url = format!("{}&sslmode={options}", server.url.replace("127.0.0.1", host));
            let ran =
                Flow::new().xml(&connection(&url)).step("Ask", "TableInput", &server.tags(&format!("sql={sql}"))).run();
            ran.outcome().is_ok().then(|| ran.rows("Ask") == ["1"])
        };
        assert_eq!(is_encrypted("127.0.0.1", "disable"), Some(false));
        assert_eq!(is_encrypted("127.0.0.1", "require"), is_encrypted("127.0.0.1", "prefer").unwrap().then_some(true));
        let Some(issuer) = &issuer else { continue };
        assert_eq!(is_encrypted("localhost", "verify-full"), None);
        assert_eq!(is_encrypted("localhost", &format!("verify-full&{root}={issuer}")), Some(true));
        assert_eq!(is_encrypted("127.0.0.1", &format!("verify-full&{root}={issuer}")), None);
        let any_host = if server.is_mysql() { "localhost" } else { "127.0.0.1" };
        assert_eq!(is_encrypted(any_host, &format!("verify-ca&{root}={issuer}")), Some(true));
    }
}

#[test]
fn options_that_name_the_server_are_followed() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let url = format!("jdbc:sqlserver://;serverName=127.0.0.1;portNumber={closed};databaseName=d;userName=me");
    let error = read_one(Flow::new().xml(&connection(&url))).run().error();
    assert!(error.starts_with(&format!("connection [db] to me@127.0.0.1:{closed}/d ")), "{error}");

    let server = Server::mysql();
    let balanced = server.url.replacen("mysql:", "mysql:loadbalance:", 1);
    let flow = Flow::new().xml(&connection(&balanced));
    let ran = flow.step("Read", "TableInput", &server.tags("sql=SELECT database()")).run();
    assert_eq!(ran.rows("Read"), ["samovar_steps"]);
    assert_eq!(read_one(server.flow_with("&serverTimezone=Asia/Beijing")).run().refusal(), "unknown-zone");
}
