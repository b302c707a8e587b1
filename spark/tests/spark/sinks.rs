//! Sources that are split and sinks that commit once, with files and with both database servers.

use std::{fs, path::Path};

use samovar_databases::Database;
use samovar_engine::{Engine, Outcome, Place, Request};
use samovar_spark::{ALLOW_EFFECTS, SPLIT_BY, explain};

use crate::{
    in_process::InProcess,
    support::{engine_on, request},
};

const READ: &str = "<type>CsvInput</type><filename>in.csv</filename><separator>,</separator><enclosure>\"</enclosure><header>Y</header>
    <fields><field><name>id</name><type>Integer</type><format>0</format></field><field><name>note</name><type>String</type></field></fields>";
const WRITE: &str = "<type>TextFileOutput</type><separator>,</separator><header>Y</header><format>UNIX</format>
    <enclosure>\"</enclosure><enclosure_fix_disabled>N</enclosure_fix_disabled>
    <file><name>out</name><extention>csv</extention></file>";

/// The steps are named `S0`, `S1` and so on.
fn chain(folder: &Path, steps: &[&str], more: &str) -> Request {
    let hops: String = (1..steps.len())
        .map(|to| format!("<hop><from>S{}</from><to>S{to}</to><enabled>Y</enabled></hop>", to - 1))
        .collect();
    let steps: String =
        steps.iter().enumerate().map(|(index, step)| format!("<step><name>S{index}</name>{step}</step>")).collect();
    fs::write(folder.join("main.ktr"), format!("<transformation>{more}<order>{hops}</order>{steps}</transformation>"))
        .unwrap();
    let mut request = request(&folder.join("main.ktr"));
    request.place = Place::Spark(String::new());
    request.sample_rows = 0;
    request
}

fn run(request: Request) -> Outcome {
    engine_on(InProcess::default()).start(request).wait().clone()
}

fn folder_with(rows: impl Iterator<Item = String>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), "id,note\n".to_owned() + &rows.collect::<String>()).unwrap();
    folder
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_large_file_is_read_from_where_each_task_starts() {
    let folder = folder_with((0..30_000).map(|id| format!("{id},{}\n", "茶".repeat(400))));
    assert!(run(chain(folder.path(), &[READ, WRITE], "")).is_ok());
    assert!(fs::read(folder.path().join("in.csv")).unwrap() == fs::read(folder.path().join("out.csv")).unwrap());
    assert_eq!(names_in(folder.path()), ["in.csv", "main.ktr", "out.csv"]);
}

#[test]
fn a_cut_through_a_field_with_line_breaks_is_an_error() {
    let folder = folder_with((0..1001).map(|id| format!("{id},\"{}\"\n", "1,a\n".repeat(8000))));
    let error = run(chain(folder.path(), &[READ, WRITE], "")).error.unwrap();
    assert!(error.message().contains("a field has a line break where the file is cut"), "{error}");
}

#[test]
fn a_failed_run_leaves_the_old_file() {
    let folder = folder_with((0..100).map(|id| if id == 90 { "x,y\n".into() } else { format!("{id},y\n") }));
    fs::write(folder.path().join("out.csv"), "old").unwrap();
    assert_eq!(run(chain(folder.path(), &[READ, WRITE], "")).error.unwrap().step(), Some("S0"));
    assert_eq!(fs::read_to_string(folder.path().join("out.csv")).unwrap(), "old");
    assert_eq!(names_in(folder.path()), ["in.csv", "main.ktr", "out.csv"]);
}

#[test]
fn a_side_effect_is_refused_by_name_and_then_happens_once_if_allowed() {
    let folder = folder_with((0..5).map(|id| format!("{id},y\n")));
    let log = folder.path().join("log.txt");
    let script = format!(
        "<type>ScriptValueMod</type><compatible>N</compatible><script>appendToFile('{}', '' + id)</script>",
        log.display()
    );
    let error = run(chain(folder.path(), &[READ, &script], "")).error.unwrap();
    assert!(error.message().starts_with("The side effects of [S1]") && !log.exists(), "{error}");
    let allowed = chain(folder.path(), &[READ, &script], "");
    allowed.variables.set(ALLOW_EFFECTS, "Y");
    assert!(run(allowed).is_ok());
    assert_eq!(fs::read_to_string(log).unwrap(), "01234");
}

#[test]
fn the_plan_gives_the_reason_for_a_single_task() {
    let folder = folder_with(std::iter::empty());
    let sort = "<type>SortRows</type><fields><field><name>note</name></field><field><name>id</name></field></fields>";
    let group = |key| format!("<type>GroupBy</type><group><field><name>{key}</name></field></group>");
    let plan = |key| explain(&samovar_engine::engine(), chain(folder.path(), &[READ, sort, &group(key)], "")).unwrap();
    assert!(plan("note").ends_with(
        "Stage 2: S1, S2\n  in many tasks, each with a range of the keys\n  reads [S0] of stage 1, shuffled by note\n"
    ));
    assert!(plan("id").contains("Stage 3: S2\n  in one task: for [S2], it compares neighbouring rows"));
}

fn connections() -> [String; 2] {
    let setting = |name, default: &str| std::env::var(name).unwrap_or(default.into());
    let servers = [
        ("POSTGRESQL", setting("PGPORT", "5432"), "postgres", "postgres"),
        ("MYSQL", setting("MYSQL_TCP_PORT", "3306"), "mysql", "root"),
    ];
    servers.map(|(kind, port, database, user)| {
        format!(
            "<connection><name>db</name><type>{kind}</type><access>Native</access><server>127.0.0.1</server>
            <port>{port}</port><database>{database}</database><username>{user}</username></connection>"
        )
    })
}

fn connect(engine: &Engine, request: Request) -> Database {
    Database::connect(&engine.scope(request), "db").unwrap()
}

#[test]
fn tables_are_read_by_key_ranges_and_loaded_once() {
    for connection in connections() {
        let folder = folder_with(std::iter::empty());
        let engine = samovar_engine::engine();
        let from = format!("spark_from_{}", std::process::id());
        let to = format!("spark_to_{}", std::process::id());
        let read = format!(
            "<type>TableInput</type><connection>db</connection><sql>SELECT id, k FROM {from} ORDER BY k;</sql>"
        );
        let copy = |truncate: &str| {
            let write = format!(
                "<type>TableOutput</type><connection>db</connection><table>{to}</table><truncate>{truncate}</truncate>"
            );
            let request = chain(folder.path(), &[&read, &write], &connection);
            request.variables.set(SPLIT_BY, "S0=k");
            request
        };
        let database = connect(&engine, copy("N"));
        let rows: Vec<_> = (1..=100)
            .map(|id| format!("({id}, {})", if id % 9 == 0 { "NULL".into() } else { (id * 7 - 300).to_string() }))
            .collect();
        let tables = format!(
            "CREATE TABLE {from} (id INT, k INT); CREATE TABLE {to} (id INT PRIMARY KEY, k INT, other INT DEFAULT 1);"
        );
        database
            .run_script(
                &format!(
                    "{tables} INSERT INTO {from} VALUES {}; INSERT INTO {to} VALUES (100, 0, 1000)",
                    rows.join(", ")
                ),
                false,
                None,
            )
            .unwrap();
        let total = || database.number(&format!("SELECT SUM(other) FROM {to}")).unwrap();
        assert!(explain(&engine, copy("N")).unwrap().contains("split by key range"));
        assert_eq!((run(copy("N")).is_ok(), total()), (false, Some(1000)));
        assert_eq!((run(copy("Y")).error.map(|error| error.to_string()), total()), (None, Some(100)));
        let left = "SELECT COUNT(*) FROM information_schema.columns WHERE column_name = 'samovar_attempt'";
        assert_eq!(database.number(left).unwrap(), Some(0));
        database.run_script(&format!("DROP TABLE {from}; DROP TABLE {to}"), false, None).unwrap();
    }
}
