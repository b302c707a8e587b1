//! Kettle's log tables, beyond what the recorded cases show.

use super::{server::Server, stopping::wait_until};
use crate::support::{Flow, list};

const COUNTS: &str = "LINES_READ:Integer(18)|LINES_WRITTEN:Integer(18)|LINES_UPDATED:Integer(18)|\
    LINES_INPUT:Integer(18)|LINES_OUTPUT:Integer(18)|LINES_REJECTED:Integer(18)|ERRORS:Integer(18)";

fn run_table(server: &Server) {
    let dates = "STARTDATE:Date|ENDDATE:Date|LOGDATE:Date|DEPDATE:Date|REPLAYDATE:Date";
    let names = "ID_BATCH:Integer(9) PRIMARY KEY|CHANNEL_ID:String(99)|TRANSNAME:String(99)|STATUS:String(15)";
    server.table("@log", &format!("{names}|{COUNTS}|{dates}|LOG_FIELD:String(9999999)"));
}

/// `settings` go in the table's element, and `more` beside it.
fn logged(server: &Server, settings: &str, more: &str) -> Flow {
    let table =
        format!("<log><trans-log-table>{}</trans-log-table></log>", server.tags(&format!("table=@log;{settings}")));
    server.flow().xml(&format!("<info><name>load</name>{table}{more}</info>")).grid("Rows", "id:Integer", &["1"])
}

#[test]
fn runs_that_start_together_get_different_batch_ids() {
    for server in Server::all() {
        run_table(&server);
        [(); 4].map(|()| logged(&server, "", "").start()).into_iter().for_each(|ran| _ = ran.ended().rows("Rows"));
        assert_eq!(server.rows("SELECT ID_BATCH, STATUS FROM @log ORDER BY 1"), ["0|end", "1|end", "2|end", "3|end"]);
        let text = &server.rows("SELECT LOG_FIELD FROM @log")[0];
        assert!(text.contains("Rows.0 - Finished processing") && text.ends_with("\nEND\n"), "{text}");
    }
}

#[test]
fn a_date_range_starts_where_the_last_good_one_ended() {
    for server in Server::both() {
        run_table(&server);
        server.table("@sales", "sold:Date").run("INSERT INTO @sales VALUES ('2024-01-01')");
        let maxdate =
            format!("<maxdate>{}</maxdate>", server.tags("table=@sales;field=sold;offset=60.0;maxdiff=86400.0"));
        logged(&server, "", &maxdate).run().rows("Rows");
        server.run("INSERT INTO @sales VALUES ('2024-06-01')");
        logged(&server, "", &maxdate).then("Fail", "ExecSQL", &server.tags("sql=wrong")).run().error();
        logged(&server, "", &maxdate).run().rows("Rows");
        let ranges = server
            .rows("SELECT STATUS, STARTDATE, ENDDATE FROM @log ORDER BY ID_BATCH")
            .join("\n")
            .replace(":00.000000000", "");
        let next = "2024/01/01 00:01|2024/01/02 00:01";
        assert_eq!(ranges, format!("end|1899/12/31 23:00|2024/01/01 00:01\nstop|{next}\nend|{next}"));
    }
}

#[test]
fn a_long_run_is_logged_while_it_runs_and_when_it_is_stopped() {
    let server = Server::postgresql();
    run_table(&server);
    server.run("INSERT INTO @log (ID_BATCH, LOGDATE) VALUES (6, '2001-01-01')");
    let flow = logged(&server, "interval=1;timeout_days=30", "");
    let ran = flow.step("Sleep", "TableInput", &server.tags("sql=SELECT pg_sleep(600)")).start();
    wait_until("the run was logged", || server.rows("SELECT STATUS FROM @log WHERE ID_BATCH = 7") == ["running"]);
    super::stopping::stop(ran);
    assert_eq!(server.rows("SELECT ID_BATCH, STATUS FROM @log"), ["7|stop"]);
}

#[test]
fn variables_name_the_tables_of_every_run() {
    let server = Server::sqlite();
    let texts = "CHANNEL_ID LOGGING_OBJECT_TYPE OBJECT_NAME OBJECT_COPY REPOSITORY_DIRECTORY FILENAME PARENT_CHANNEL_ID ROOT_CHANNEL_ID";
    server.table("@channels", &format!("ID_BATCH int|LOG_DATE datetime|{} text", texts.replace(' ', " text|")));
    let flow = server.flow().grid("Rows", "id:Integer", &["1"]).variable("KETTLE_CHANNEL_LOG_DB", "db");
    let entries = list(
        "entries/entry",
        &[
            "name=Start;type=SPECIAL;start=Y",
            "name=Call;type=TRANS;filename=${Internal.Entry.Current.Directory}/child.ktr",
        ],
    );
    let hops = list("hops/hop", &["from=Start;to=Call;enabled=Y;unconditional=Y"]);
    let child = flow.to_xml();
    let job = format!("<job>{}{entries}{hops}</job>", super::server::connection(&server.url));
    let flow = flow.variable("KETTLE_CHANNEL_LOG_TABLE", &server.named("@channels")).file("child.ktr", child);
    let ran = flow.file("main.kjb", job).start_file("main.kjb").ended();
    assert!(ran.outcome().is_ok(), "{}", ran.log());
    let tree = "SELECT c.LOGGING_OBJECT_TYPE, c.OBJECT_NAME, p.OBJECT_NAME FROM @channels c
        LEFT JOIN @channels p ON p.CHANNEL_ID = c.PARENT_CHANNEL_ID ORDER BY c.rowid";
    assert_eq!(
        server.rows(tree),
        ["JOB|main|null", "JOBENTRY|Start|main", "JOBENTRY|Call|main", "TRANS|child|main", "STEP|Rows|child"]
    );
}

#[test]
fn a_row_that_cannot_be_logged_fails_the_run_only_on_request() {
    let server = Server::sqlite();
    let flow = || {
        let table =
            format!("<info><log><step-log-table>{}</step-log-table></log></info>", server.tags("table=@missing"));
        server.flow().xml(&table).grid("Rows", "id:Integer", &["1"])
    };
    assert!(flow().run().warnings()[0].contains("no such table"));
    assert!(flow().variable("KETTLE_FAIL_ON_LOGGING_ERROR", "Y").run().error().contains("writing the log table"));
}
