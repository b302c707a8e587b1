use super::{assert_has, peer::Peer};
use crate::support::{Flow, Ran, list, tags};

fn mongod() -> Peer {
    Peer::new().listening("exec mongod --dbpath . --bind_ip 127.0.0.1 --port {port} --nounixsocket --quiet")
}

fn place(server: &Peer, options: &str) -> String {
    tags(&server.fill(&format!("hostname=127.0.0.1;port={{port}};db_name=etl;collection=订单;{options}")))
}

/// Each field is `name;tags`.
fn write(server: &Peer, rows: &[&str], options: &str, fields: &[&str], more: &str) -> Ran {
    let fields: Vec<_> = fields
        .iter()
        .map(|own| format!("incoming_field_name={own};use_incoming_field_name_as_mongo_field_name=Y"))
        .collect();
    let options = place(server, options)
        + &list("mongo_fields/mongo_field", &fields.iter().map(String::as_str).collect::<Vec<_>>())
        + more;
    Flow::new()
        .grid("Rows", "id:Integer|name:String|day:Date:yyyy-MM-dd", rows)
        .then("Write", "MongoDbOutput", &options)
        .run()
}

fn documents(server: &Peer) -> Vec<String> {
    let options = place(server, "json_field_name=json;json_query={$query: {}, $orderby: {id: 1}};fields_name={_id: 0}");
    Flow::new().step("Read", "MongoDbInput", &options).run().rows("Read")
}

#[test]
#[ignore = "needs MongoDB: scripts/test stores"]
fn rows_are_inserted_replaced_and_modified() {
    let server = mongod();
    let key = "id;update_match_field=Y";
    let unique = list("mongo_indexes/mongo_index", &["path_to_fields=id;unique=Y"]);
    write(&server, &["1|甲|2024-01-31", "2||"], "", &["id", "name;mongo_doc_path=who.all[1]", "day"], &unique)
        .rows("Write");
    assert_eq!(
        documents(&server),
        [r#"{"id":1,"who":{"all":[null,{"name":"甲"}]},"day":{"$date":"2024-01-31T00:00:00Z"}}"#, r#"{"id":2}"#]
    );
    assert_has(&write(&server, &["2||"], "", &[], "").error(), "duplicate key");

    write(&server, &["1|乙|", "3|丙|"], "update=Y", &[key, "name"], "").rows("Write");
    assert_eq!(documents(&server), [r#"{"id":1,"name":"乙"}"#, r#"{"id":2}"#]);
    let changes = [
        key,
        "name;mongo_doc_path=log[0];modifier_update_operation=$push",
        "name;modifier_update_operation=$set;modifier_policy=Insert",
    ];
    write(&server, &["2|a|", "3|b|", "3|c|"], "update=Y;upsert=Y;modifier_update=Y", &changes, "").rows("Write");
    assert_eq!(
        documents(&server)[1..],
        [r#"{"id":2,"log":[{"name":"a"}]}"#, r#"{"id":3,"log":[{"name":"b"},{"name":"c"}],"name":"b"}"#]
    );
    write(&server, &["9|{a: [1]}|"], "truncate=Y", &["name;json_field=Y"], "").rows("Write");
    assert_eq!(documents(&server), [r#"{"name":{"a":[1]}}"#]);
}

#[test]
#[ignore = "needs MongoDB: scripts/test stores"]
fn documents_become_fields() {
    let server = mongod();
    write(&server, &["1|[{n: 1.5}, {n: '7'}]|2024-01-31", "2|[]|"], "", &["id", "name;json_field=Y", "day"], "")
        .rows("Write");
    let fields = [("id", "$.id", "String"), ("n", "$.name[*].n", "Number"), ("day", "$.day", "Date")];
    let fields = fields.map(|(name, path, kind)| format!("field_name={name};field_path={path};field_type={kind}"));
    let options = |more| {
        place(&server, &format!("output_json=N;{more}"))
            + &list("mongo_fields/mongo_field", &fields.each_ref().map(String::as_str))
    };
    let day = "2024/01/31 00:00:00.000";
    let all = [format!("1|1.5|{day}"), format!("1|7.0|{day}"), "2|null|null".into()];
    assert_eq!(Flow::new().step("Read", "MongoDbInput", &options("")).run().rows("Read"), all);
    let piped = options("query_is_pipeline=Y;json_query={$match: {day: {$gt: ISODate('2024-01-01')}}}, {$limit: 1}");
    assert_eq!(Flow::new().step("Read", "MongoDbInput", &piped).run().rows("Read"), all[..2]);
    let by_row = Flow::new().grid("Rows", "id:String", &["2", "{$gt: 0}"]).then(
        "Read",
        "MongoDbInput",
        &options("execute_for_each_row=Y;json_query={id: ?{id}}"),
    );
    assert_eq!(by_row.run().rows("Read"), all[2..]);
    let refused = Flow::new().step("Read", "MongoDbInput", &options("auth_user=etl;auth_password=secret")).run();
    assert_has(&refused.error(), "Authentication failed");
    assert!(!refused.log().contains("secret"));
}

#[test]
#[ignore = "needs MongoDB: scripts/test stores"]
fn a_value_that_would_change_or_match_too_much_is_refused() {
    let server = mongod();
    write(&server, &["1|{n: 1.5}|"], "", &["id", "name;json_field=Y"], "").rows("Write");
    let keys = ["id;update_match_field=Y", "name;update_match_field=Y"];
    assert_eq!(write(&server, &["1||"], "update=Y", &keys, "").refusal(), "null-match-field");
    assert_eq!(documents(&server), [r#"{"id":1,"name":{"n":1.5}}"#]);

    let field = list("mongo_fields/mongo_field", &["field_name=n;field_path=$.name.n;field_type=Integer"]);
    let read = || Flow::new().step("Read", "MongoDbInput", &(place(&server, "output_json=N") + &field));
    assert_eq!(read().run().refusal(), "stored-fraction");
    assert_eq!(read().accepting("stored-fraction").run().rows("Read"), ["1"]);

    let micros = Flow::new().grid("Rows", "at:Timestamp", &["2024-02-29 13:14:15.123456"]);
    assert_eq!(micros.then("Write", "MongoDbOutput", &place(&server, "")).run().refusal(), "digits-not-stored");
}
