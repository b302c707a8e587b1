//! Small documents, each with all that lineage should say of it.

use samovar_engine::document::Document;
use samovar_lineage::{Column, Footprint, PlaceKind};

/// A transformation whose steps, each a type with its options, follow one another. Each is named as its type.
fn chain(steps: &[(&str, &str)]) -> Footprint {
    let mut xml = String::from("<transformation><order>");
    for pair in steps.windows(2) {
        xml += &format!("<hop><from>{}</from><to>{}</to><enabled>Y</enabled></hop>", pair[0].0, pair[1].0);
    }
    xml += "</order>";
    for (kind, options) in steps {
        xml += &format!("<step><name>{kind}</name><type>{kind}</type>{options}<GUI><draw>Y</draw></GUI></step>");
    }
    footprint(&(xml + "</transformation>"))
}

fn footprint(xml: &str) -> Footprint {
    Footprint::of(&samovar_engine::engine(), &Document::parse(xml.as_bytes()).unwrap())
}

fn query(sql: &str) -> String {
    format!("<connection>shop</connection><sql><![CDATA[{sql}]]></sql>")
}

fn script(sql: &str) -> Footprint {
    footprint(&format!("<job><entries><entry><name>SQL</name><type>SQL</type>{}</entry></entries></job>", query(sql)))
}

const TO_TABLE: (&str, &str) = ("TableOutput", "<connection>dw</connection><table>out</table>");

fn flows(footprint: &Footprint) -> Vec<String> {
    let name = |column: &Column| format!("{}.{}", column.place, column.column);
    footprint.flows.iter().map(|flow| format!("{} > {}", name(&flow.from), name(&flow.to))).collect()
}

fn columns(footprint: &Footprint, writes: bool) -> Vec<String> {
    let chosen = footprint.columns.iter().filter(|column| column.writes == writes);
    let mut names: Vec<String> = chosen.map(|column| format!("{}.{}", column.place, column.column)).collect();
    names.dedup();
    names
}

#[test]
fn columns_are_followed_through_joins_subqueries_and_unions() {
    let found = script(
        "BEGIN nonsense!; INSERT INTO dw.Totals (who, amount, rate) \
         WITH o AS (SELECT cid, price * qty AS v FROM 订单 UNION ALL SELECT c, w FROM old_${A.YEAR}) \
         SELECT c.name, SUM(v), (SELECT r FROM rates WHERE k = c.area) FROM o JOIN customers c ON c.id = o.cid",
    );
    let expected = [
        "customers.name > totals.who",
        "old_${a.year}.w > totals.amount",
        "rates.r > totals.rate",
        "订单.price > totals.amount",
        "订单.qty > totals.amount",
    ];
    assert_eq!(flows(&found), expected);
    let tables = found.accesses.iter().filter(|access| access.kind == PlaceKind::Table);
    let tables: Vec<_> = tables.map(|access| (&*access.schema, &*access.place, access.writes)).collect();
    assert_eq!(
        tables,
        [
            ("", "customers", false),
            ("", "old_${a.year}", false),
            ("", "rates", false),
            ("dw", "totals", true),
            ("", "订单", false)
        ]
    );
}

#[test]
fn columns_in_conditions_are_used() {
    let sql = "SELECT o.id AS n, SYSDATE AS t FROM orders o JOIN customers c ON c.id = o.cid JOIN areas USING (area) \
               WHERE o.state = 1 AND EXISTS (SELECT 1 FROM bans b WHERE b.who = c.name) GROUP BY o.day ORDER BY n";
    let found = chain(&[("TableInput", &query(sql))]);
    let expected = [
        "areas.area",
        "bans.who",
        "customers.area",
        "customers.id",
        "customers.name",
        "orders.area",
        "orders.cid",
        "orders.day",
        "orders.id",
        "orders.state",
    ];
    assert_eq!(columns(&found, false), expected);
}

#[test]
fn a_filter_uses_a_column_that_no_query_names() {
    let filter = "<compare><condition><leftvalue>state</leftvalue><function>IS NULL</function></condition></compare>";
    let found = chain(&[("TableInput", &query("SELECT * FROM orders")), ("FilterRows", filter), TO_TABLE]);
    assert!(found.columns.iter().any(|it| (&*it.place, &*it.column, &*it.step) == ("orders", "state", "FilterRows")));
    assert_eq!(flows(&found), ["orders.* > out.*"]);
}

#[test]
fn statements_write_the_columns_that_they_set() {
    let found = script(
        "UPDATE orders SET state = 'done', total = price * 2 WHERE day < 5; DELETE FROM log WHERE age > 9; \
         MERGE INTO stock s USING news n ON (s.id = n.id) WHEN MATCHED THEN UPDATE SET qty = n.qty \
         WHEN NOT MATCHED THEN INSERT (id, seen) VALUES (n.id, 1); INSERT INTO marks (at) VALUES (1)",
    );
    assert_eq!(
        columns(&found, true),
        ["marks.at", "orders.state", "orders.total", "stock.id", "stock.qty", "stock.seen"]
    );
    assert_eq!(flows(&found), ["news.id > stock.id", "news.qty > stock.qty", "orders.price > orders.total"]);
    assert_eq!(columns(&found, false), ["log.age", "news.id", "news.qty", "orders.day", "orders.price", "stock.id"]);
}

#[test]
fn arguments_feed_the_columns_of_their_question_marks() {
    let arguments = "<execute_each_row>Y</execute_each_row>\
        <arguments><argument><name>a</name></argument><argument><name>b</name></argument></arguments>";
    let update = query("UPDATE t SET name = '?' WHERE id = ?") + arguments;
    let found = chain(&[("TableInput", &query("SELECT a, b FROM s")), ("ExecSQL", &update)]);
    assert_eq!(flows(&found), ["s.a > t.name"]);
}

#[test]
fn columns_without_a_source_are_written() {
    let found = chain(&[
        ("TableInput", &query("SELECT id FROM orders")),
        ("Constant", "<fields><field><name>Origin</name></field></fields>"),
        ("Sequence", "<valuename>n</valuename>"),
        ("SystemInfo", "<fields><field><name>at</name><type>system date (fixed)</type></field></fields>"),
        TO_TABLE,
    ]);
    assert_eq!(columns(&found, true), ["out.at", "out.id", "out.n", "out.origin"]);
    assert_eq!(flows(&found), ["orders.id > out.id"]);
}

#[test]
fn only_keys_and_aggregates_leave_a_grouping() {
    let group = "<group><field><name>day</name></field></group>\
        <fields><field><aggregate>price</aggregate><subject>price</subject><type>SUM</type></field></fields>";
    for sql in ["SELECT day, price, note FROM orders", "SELECT * FROM orders"] {
        let found = chain(&[("TableInput", &query(sql)), ("GroupBy", group), TO_TABLE]);
        assert_eq!(flows(&found), ["orders.day > out.day", "orders.price > out.price"]);
        assert_eq!(found.flows[1].steps[found.flows[1].steps.len() - 2..], ["GroupBy", "TableOutput"]);
    }
}

#[test]
fn parquet_and_sql_files_are_outputs() {
    let found = chain(&[
        ("TableInput", &query("SELECT id FROM orders")),
        ("ParquetOutput", "<filename>/data/Day</filename><extension>parquet</extension>"),
        (
            "SQLFileOutput",
            "<connection>dw</connection><file><name>C:\\out\\load</name><extention>sql</extention></file>",
        ),
    ]);
    assert_eq!(flows(&found), ["orders.id > day.parquet.id", "orders.id > load.sql.id"]);
    let files = found.accesses.iter().filter(|access| access.kind == PlaceKind::File);
    let files: Vec<_> = files.map(|access| (&*access.place, &*access.connection, access.writes)).collect();
    assert_eq!(files, [("day.parquet", "", true), ("load.sql", "", true)]);
}

#[test]
fn tables_of_one_name_in_two_connections_stay_apart() {
    let output = "<connection>dw</connection><table>Sales.\"Orders\"</table>";
    let found = chain(&[("TableInput", &query("SELECT id FROM orders")), ("TableOutput", output)]);
    let column = |schema: &str, connection: &str| Column {
        place: "orders".into(),
        schema: schema.into(),
        connection: connection.into(),
        column: "id".into(),
    };
    assert_eq!(found.flows.len(), 1);
    assert_eq!(found.flows[0].from, column("", "shop"));
    assert_eq!(found.flows[0].to, column("sales", "dw"));
    assert_eq!(found.flows[0].steps, ["TableInput", "TableOutput"]);
}

#[test]
fn a_step_of_an_unknown_type_invents_no_columns() {
    let start = query("SELECT id, note FROM orders");
    let found = chain(&[("TableInput", &start), ("SomePlugin", ""), TO_TABLE]);
    assert_eq!(columns(&found, true), ["out.*"]);
    let listed = "<file><name>f</name></file><fields><field><name>id</name></field></fields>";
    let found = chain(&[("TableInput", &start), ("SomePlugin", ""), ("TextFileOutput", listed)]);
    assert_eq!(flows(&found), ["orders.id > f.id"]);
}

#[test]
fn queries_that_double_their_columns_are_cut_short() {
    let doubled: Vec<String> =
        (1..200).map(|level| format!("t{level} AS (SELECT * FROM t{0} a, t{0} b)", level - 1)).collect();
    let found =
        script(&format!("INSERT INTO out WITH t0 AS (SELECT id FROM s), {} SELECT * FROM t199", doubled.join(", ")));
    assert_eq!(columns(&found, true), ["out.*"]);
    assert_eq!(columns(&found, false), ["s.id"]);
}
