//! What only PostgreSQL does.

use std::{
    io::{Read, Write, copy},
    net::{TcpListener, TcpStream},
    thread::spawn,
};

use super::{
    connections::read_one,
    server::{Server, connection, postgresql_address},
};
use crate::support::Flow;

/// Leads to the real server, but offers TLS and then hangs up, as one does that shares no cipher with us.
fn with_broken_tls() -> String {
    const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut start = [0; 8];
            client.read_exact(&mut start).unwrap();
            if start == TLS_REQUEST {
                client.write_all(b"S").unwrap();
                continue;
            }
            let mut server = TcpStream::connect(postgresql_address()).unwrap();
            let from = client.try_clone().unwrap();
            let mut to = server.try_clone().unwrap();
            spawn(move || copy(&mut (&start[..]).chain(from), &mut to));
            spawn(move || copy(&mut server, &mut client));
        }
    });
    address
}

#[test]
fn tls_that_fails_is_given_up_only_where_it_is_preferred() {
    let url = Server::postgresql().url.replace(&postgresql_address(), &with_broken_tls());
    let read = |mode| read_one(Flow::new().xml(&connection(&format!("{url}&sslmode={mode}")))).run();
    assert_eq!(read("prefer").rows("Read"), ["1"]);
    assert!(read("require").error().contains("cannot be opened"));
}

#[test]
fn another_client_encoding_is_refused_before_it_spoils_text() {
    let server = Server::postgresql();
    server.table("@t", "name text");
    let run = |encoding| {
        let script =
            server.named(&format!("<sql>SET client_encoding = '{encoding}'; INSERT INTO @t VALUES ('订单')</sql>"));
        server.flow().step("Run", "ExecSQL", &(server.tags("") + &script)).run()
    };
    assert!(run("GBK").error().contains("client_encoding must stay UTF8"));
    run("utf-8").rows("Run");
    assert_eq!(server.rows("SELECT * FROM @t"), ["订单"]);
}

#[cfg(feature = "odbc")]
#[test]
fn a_connection_lost_through_odbc_rejects_no_row() {
    let address = postgresql_address().replace(':', ";Port=");
    let user = std::env::var("PGUSER");
    let user = user.unwrap_or("postgres".into());
    let url = format!("jdbc:odbc:Driver=psqlodbcw.so;Server={address};Database=postgres;UID={user}");
    let options = crate::support::tags("connection=db;sql=SELECT pg_terminate_backend(pg_backend_pid())");
    let flow = Flow::new().xml(&connection(&url)).grid("Rows", "id:Integer", &["1"]);
    let ran = flow.then("Join", "DBJoin", &options).rejecting("").run();
    assert!(ran.error().contains("terminating connection"), "{}", ran.error());
}
