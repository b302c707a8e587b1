//! The steps on every server, with enough rows for the set-based paths.

use super::server::Server;
use crate::support::{Flow, list, tags};

/// `id|name` for the ids from 1 to `count`.
fn people(count: usize) -> Vec<String> {
    (1..=count).map(|id| format!("{id}|名{id}")).collect()
}

fn fill(server: &Server, count: usize) {
    server.table("@t", "id:Integer(9) PRIMARY KEY|name:String(20)");
    let flow = server.flow().grid("Rows", "id:Integer|name:String", &people(count));
    flow.then("Write", "TableOutput", &server.tags("table=@t")).run().rows("Write");
}

fn ids(server: &Server, ids: impl Iterator<Item = usize>) -> Flow {
    server.flow().grid("Ids", "id:Integer", &Vec::from_iter(ids.map(|id| id.to_string())))
}

#[test]
fn values_survive_a_round_trip_alone_and_in_bulk() {
    let rows = ["-9007199254740993|0.1|12345678.25|it's a \\ \"茶\"\t?;|1999/12/31 23:59:58.000", "||||"];
    for server in Server::all() {
        for count in [1, 100] {
            server.table("@t", "a:Integer(18)|b:Number|c:BigNumber(20,2)|d:String(40)|e:Date");
            let flow =
                server.flow().grid("Rows", "a:Integer|b:Number|c:BigNumber|d:String|e:Date", &rows.repeat(count));
            let written = flow.then("Write", "TableOutput", &server.tags("table=@t")).run().rows("Write");
            let read =
                server.flow().step("Read", "TableInput", &server.tags("sql=SELECT * FROM @t")).run().rows("Read");
            assert_eq!(Vec::from_iter(read.iter().map(|row| row.replace(".000000000", ".000"))), written);
        }
    }
}

#[test]
fn a_lookup_keeps_the_order_of_its_rows() {
    for server in Server::all() {
        fill(&server, 100);
        let expected: Vec<_> =
            (21..=120).rev().map(|id| if id > 100 { format!("{id}|null") } else { format!("{id}|名{id}") }).collect();
        for cache in ["cache=N", "cache=Y;cache_size=7", "cache=Y;cache_load_all=Y"] {
            let options = server.tags(cache) + &server.lookup("@t", "id", "name");
            assert_eq!(
                ids(&server, (21..=120).rev())
                    .batch_rows(75)
                    .then("Look up", "DBLookup", &options)
                    .run()
                    .rows("Look up"),
                expected
            );
        }
    }
}

#[test]
fn a_preloaded_table_beyond_the_budget_gives_the_same_rows() {
    for server in Server::all() {
        server.table("@t", "id:Integer(9)|code:String(9)|name:String(200)");
        let row = |id: usize| match id % 50 {
            0 => format!("({id}, NULL, '{id:0200}')"),
            _ => format!("({id}, '{}{}', '{id:0200}')", ["k", "K"][id % 2], id % 300),
        };
        server.run(&format!("INSERT INTO @t VALUES {}", (1..=900).map(row).collect::<Vec<_>>().join(", ")));
        let asked: Vec<_> = (0..400).map(|id| format!("{}|k{id}", id * 3)).chain(["7|".into()]).collect();
        let by_code = "name=code;field=code;condition==";
        let by_id = "name=id;field=id;condition=>";
        for keys in [&[by_code][..], &[by_code, by_id], &[by_id]] {
            let lookup =
                tags(&server.named("table=@t;orderby=id")) + &list("key", keys) + &list("value", &["name=name"]);
            let options = server.tags("cache=Y;cache_load_all=Y") + &format!("<lookup>{lookup}</lookup>");
            let [held, spilled] = [1 << 30, 1 << 10].map(|memory| {
                let flow = server.flow().memory(memory).batch_rows(150).grid("Asked", "id:Integer|code:String", &asked);
                flow.then("Look up", "DBLookup", &options).run()
            });
            assert!(spilled.log().contains("temporary file") && !held.log().contains("temporary file"));
            assert!(held.rows("Look up").iter().filter(|row| !row.ends_with("null")).count() > 50);
            assert_eq!(spilled.rows("Look up"), held.rows("Look up"));
        }
    }
}

#[test]
fn a_lookup_rejects_only_the_rows_at_fault() {
    for server in Server::all() {
        server.table("@t", "id:Integer(9)|name:String(9)");
        server.run("INSERT INTO @t VALUES (1, 'a'); INSERT INTO @t VALUES (2, 'b'); INSERT INTO @t VALUES (2, 'c')");
        let lookup =
            server.lookup("@t", "id", "name").replace("<lookup>", "<lookup><fail_on_multiple>Y</fail_on_multiple>");
        let flow = server.flow().grid("Ids", "id:String", &["1", "2", "x", "3"]);
        let ran =
            flow.then("Look up", "DBLookup", &(server.tags("") + &lookup)).rejecting("codes_valuename=code").run();
        assert_eq!(ran.rows("Look up"), ["1|a"]);
        assert_eq!(ran.rows("Rejected"), ["2|DBLOOKUPD001", "x|DBLOOKUPD001", "3|DBL001"]);
    }
}

#[test]
fn a_join_and_a_query_for_each_row_give_each_rows_results_in_turn() {
    for server in Server::all() {
        fill(&server, 40);
        let sql = "sql=SELECT name FROM @t WHERE id > ? ORDER BY id";
        let join = server.tags(&format!("{sql};rowlimit=2;outer_join=Y")) + &list("parameter/field", &["name=id"]);
        let mut expected: Vec<_> =
            (1..40).flat_map(|id| (id + 1..=40).take(2).map(move |next| format!("{id}|名{next}"))).collect();
        let input = server.tags(&format!("{sql};limit=2;lookup=Ids;execute_each_row=Y"));
        let names: Vec<_> = expected.iter().map(|row| row.split_once('|').unwrap().1).collect();
        assert_eq!(ids(&server, 1..=40).then("Read", "TableInput", &input).run().rows("Read"), names);
        expected.push("40|null".into());
        assert_eq!(ids(&server, 1..=40).then("Join", "DBJoin", &join).run().rows("Join"), expected);
    }
}

#[test]
fn a_join_finds_the_row_whose_query_fails() {
    let server = Server::postgresql();
    let join = server.tags("sql=SELECT 60 / (? - 17) AS a") + &list("parameter/field", &["name=id"]);
    let ran = ids(&server, 1..=40).then("Join", "DBJoin", &join).rejecting("").run();
    assert_eq!((ran.rows("Join").len(), ran.rows("Rejected")), (39, vec!["17".into()]));
    assert!(
        ids(&server, 1..=40)
            .then("Join", "DBJoin", &join)
            .run()
            .error()
            .starts_with("row 17: connection [db]: division by zero")
    );
}

#[test]
fn rows_are_updated_and_deleted_by_key() {
    for server in Server::all() {
        fill(&server, 100);
        let flow = server.flow().grid(
            "Rows",
            "id:Integer|name:String",
            &Vec::from_iter((91..=110).map(|id| format!("{id}|new"))),
        );
        let update = server.tags("error_ignored=Y;ignore_flag_field=found") + &server.lookup("@t", "id", "name");
        let rows = flow.then("Update", "Update", &update).run().rows("Update");
        assert_eq!(rows[9..11], ["100|new|Y", "101|new|N"]);
        ids(&server, 2..=98)
            .then("Delete", "Delete", &(server.tags("") + &server.lookup("@t", "id", "")))
            .run()
            .rows("Delete");
        assert_eq!(server.rows("SELECT name FROM @t ORDER BY id"), ["名1", "new", "new"]);
    }
}

#[test]
fn a_trigger_sees_each_row_as_if_it_came_alone() {
    let server = Server::postgresql();
    server.table("@t", "id int PRIMARY KEY|earlier bigint").run(
        "CREATE FUNCTION @f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        UPDATE @t SET earlier = (SELECT count(*) FROM @t) - 1 WHERE id = NEW.id; RETURN NULL; END $$;
        CREATE TRIGGER g AFTER INSERT ON @t FOR EACH ROW EXECUTE FUNCTION @f()",
    );
    ids(&server, 0..100).then("Write", "TableOutput", &server.tags("table=@t")).run().rows("Write");
    assert_eq!(server.rows("SELECT count(*) FROM @t WHERE earlier = id"), ["100"]);
    server.run("DROP FUNCTION @f CASCADE");
}

#[test]
fn batched_rows_are_passed_on_only_once_they_are_committed() {
    for server in Server::both() {
        server.table("@t", "id int");
        let flow = ids(&server, 1..=25).batch_rows(4).then(
            "Write",
            "TableOutput",
            &server.tags("table=@t;commit=10;use_batch=Y"),
        );
        let join = server.tags("sql=SELECT id FROM @t WHERE id = ?") + &list("parameter/field", &["name=id"]);
        assert_eq!(flow.then("Find", "DBJoin", &join).run().rows("Find").len(), 25);
    }
}

#[test]
fn several_copies_truncate_once() {
    for server in Server::both() {
        server.table("@t", "id int").run("INSERT INTO @t VALUES (0)");
        ids(&server, 1..=100)
            .batch_rows(3)
            .then("Write", "TableOutput", &server.tags("table=@t;truncate=Y;commit=5;copies=3"))
            .run()
            .rows("Write");
        assert_eq!(server.rows("SELECT count(*), min(id) FROM @t"), ["100|1"]);
    }
}

#[test]
fn a_name_from_a_row_stays_a_name() {
    for server in Server::all() {
        fill(&server, 1);
        let names = ["@t", "@t; DROP TABLE @t", "(SELECT 1) x"].map(|name| server.named(name));
        let flow = server.flow().grid("Names", "t:String", &names);
        let rows = flow
            .then("Check", "TableExists", &server.tags("tablenamefield=t;resultfieldname=found"))
            .run()
            .rows("Check");
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[row.len() - 1..])), ["Y", "N", "N"]);
        assert_eq!(server.rows("SELECT name FROM @t"), ["名1"]);
    }
}

#[test]
fn a_table_is_listed_with_the_statement_that_creates_it() {
    let server = Server::sqlite();
    fill(&server, 1);
    let options = server.tags("includeTable=Y;tablenamefieldname=t;objecttypefieldname=kind;sqlcreationfieldname=sql");
    let expected = "@t|TABLE|CREATE TABLE @t\n(\n  id INTEGER\n, name TEXT\n, PRIMARY KEY (id)\n)\n;";
    assert_eq!(server.flow().step("List", "GetTableNames", &options).run().rows("List"), [server.named(expected)]);
}

#[test]
fn one_sqlite_file_can_be_read_and_written_at_once() {
    let server = Server::sqlite();
    fill(&server, 500);
    server.table("@copy", "id int|name text");
    let flow = server.flow().batch_rows(10).step("Read", "TableInput", &server.tags("sql=SELECT * FROM @t"));
    flow.then("Write", "TableOutput", &server.tags("table=@copy;commit=20")).run().rows("Write");
    assert_eq!(server.rows("SELECT * FROM @copy"), people(500));
}

#[test]
fn a_counter_starts_again_after_its_maximum() {
    let counter = crate::support::tags("valuename=n;use_counter=Y;start_at=5;increment_by=-2;max_value=1");
    let ran = Flow::new().grid("Rows", "a:String", &["a"; 4]).batch_rows(3).then("Number", "Sequence", &counter).run();
    assert_eq!(ran.rows("Number"), ["a|5", "a|3", "a|1", "a|5"]);
}

#[test]
fn keys_that_may_be_null_match_each_other() {
    for server in Server::all() {
        server.table("@t", "a:Integer(9)|b:String(9)|n:Integer(9)");
        let keys = list("key", &["name=a;field=a;condition== ~NULL", "name=b;field=b;condition== ~NULL"]);
        let lookup = format!(
            "<lookup><table>{}</table>{keys}{}</lookup>",
            server.named("@t"),
            list("value", &["name=a", "name=b", "name=n"])
        );
        for n in [1, 2] {
            let rows: Vec<_> = (0..20)
                .flat_map(|key| [format!("{key}||{n}"), format!("|{key}|{n}"), format!("{key}|{key}|{n}")])
                .collect();
            let flow = server.flow().grid("Rows", "a:Integer|b:String|n:Integer", &rows);
            flow.then("Write", "InsertUpdate", &(server.tags("") + &lookup)).run().rows("Write");
            assert_eq!(server.rows("SELECT n FROM @t"), vec![n.to_string(); 60]);
        }
    }
}

#[test]
fn a_lookup_on_mysql_matches_by_its_columns_collation() {
    let server = Server::mysql();
    let keys: Vec<_> = ["A", "a ", "é", "茶", "x"].repeat(4);
    for (collation, found) in [
        ("utf8mb4_unicode_ci", "1 1 2 3 null"),
        ("utf8mb4_bin", "null 1 null 3 null"),
        ("gbk_chinese_ci", "1 1 null 3 null"),
    ] {
        server
            .table("@t", &format!("k varchar(9) COLLATE {collation} PRIMARY KEY|n int"))
            .run("INSERT INTO @t VALUES ('a', 1), ('e', 2), ('茶', 3)");
        let flow = server.flow().grid("Keys", "k:String", &keys).then(
            "Look up",
            "DBLookup",
            &(server.tags("") + &server.lookup("@t", "k", "n")),
        );
        let rows = flow.run().rows("Look up");
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| row.split_once('|').unwrap().1)).join(" "),
            [found; 4].join(" ")
        );
    }
}

#[test]
fn a_lookup_between_a_split_and_its_rejoin_does_not_hang() {
    let server = Server::sqlite();
    fill(&server, 500);
    let flow = ids(&server, 1..=500).batch_rows(5).then("Split", "Dummy", "<distribute>N</distribute>");
    let flow = flow.then("Last", "BlockingStep", "").then(
        "Look up",
        "DBLookup",
        &(server.tags("") + &server.lookup("@t", "id", "name")),
    );
    let options = format!(
        "<from>Look up</from><lookup>{}{}</lookup>",
        list("key", &["name=id;field=id"]),
        list("value", &["name=name"])
    );
    let rows = flow.then("Join", "StreamLookup", &options).hop("Split", "Join").run().rows("Join");
    assert_eq!(rows[498..], ["499|null", "500|名500"]);
}

#[test]
fn runs_that_fill_one_combination_table_at_once_agree_on_its_keys() {
    for server in Server::both() {
        server.table("@c", "tk BIGINT PRIMARY KEY, k VARCHAR(9) UNIQUE");
        let fields = format!("<fields>{}{}</fields>", list("key", &["name=k;lookup=k"]), list("return", &["name=tk"]));
        let options = tags(&server.named("connectionRead=db;connectionWrite=db;table=@c;commit=100")) + &fields;
        let rows: Vec<_> = (0..60).map(|number| format!("k{number}")).collect();
        let start = |_| {
            server
                .flow()
                .batch_rows(7)
                .grid("Rows", "k:String", &rows)
                .then("Key", "ConcurrentSafeCombinationLookup", &options)
                .start()
        };
        for run in [1, 2, 3].map(start).map(|run| run.ended()) {
            let mut keys = run.rows("Key");
            let mut stored = server.rows("SELECT CONCAT(k, '|', tk) FROM @c");
            keys.sort();
            stored.sort();
            assert_eq!(keys, stored);
        }
    }
}
