//! What no recording pins about the steps that work on rows: the results that users expect where Kettle has a fault.

use crate::support::{Flow, list, tags};

fn calculated(fields: &str, rows: &[&str], calculation: &str) -> Flow {
    let options = list("calculation", &[&format!("field_name=r;field_a=a;field_b=b;{calculation}")]);
    Flow::new().grid("In", fields, rows).then("Step", "Calculator", &options)
}

fn results(flow: Flow) -> Vec<String> {
    flow.run().rows("Step").iter().map(|row| row.rsplit('|').next().unwrap().into()).collect()
}

fn changed(fields: &str, rows: &[&str], changes: &[&str]) -> Flow {
    Flow::new().grid("In", fields, rows).then("Step", "SelectValues", &list("fields/meta", changes))
}

#[test]
fn big_numbers_keep_their_digits() {
    let result = |row, function| {
        results(calculated("a:BigNumber|b:BigNumber", &[row], &format!("calc_type={function};value_type=BigNumber")))
    };
    assert_eq!(result("12345678901234567890.12|1000.5", "MULTIPLY"), ["12351851740685185174065.06"]);
    assert_eq!(result("12345678901234567890.5|2", "MULTIPLY"), ["24691357802469135781.0"]);
    assert_eq!(result("-1.005|", "ABS"), ["1.005"]);
    assert_eq!(result("12345678901234567890.5|", "CEIL"), ["12345678901234567891.0"]);
}

#[test]
fn adding_null_to_a_date_gives_null() {
    for function in ["ADD_DAYS", "ADD_MONTHS", "ADD_HOURS", "ADD_MINUTES", "ADD_SECONDS"] {
        let flow = calculated("a:Date:yyyy|b:Integer", &["2024|", "|1"], &format!("calc_type={function}"));
        assert_eq!(results(flow), ["null", "null"], "{function}");
    }
}

#[test]
fn checksums_of_files_are_real() {
    let result = |options| results(calculated("a:String", &["f"], options).file("f", "abc"));
    assert_eq!([result("calc_type=CRC32"), result("calc_type=ADLER32")], [["891568578"], ["38600999"]]);
    assert_eq!(result("calc_type=LOAD_FILE_CONTENT_BINARY"), ["abc"]);
}

#[test]
fn a_timestamp_is_read_in_its_zone_and_rejected_when_it_does_not_fit() {
    let change = "name=t;type=Timestamp;conversion_mask=yyyy-MM-dd HH:mm:ss;date_format_locale=en_US;\
                  date_format_timezone=America/Chicago";
    let ran = changed("t:String", &["2024-07-01 12:00:00", "soon"], &[change])
        .rejecting("")
        .then("Millis", "SelectValues", &list("fields/meta", &["name=t;type=Date;conversion_mask=HH:mm:ss"]))
        .run();
    assert_eq!((ran.rows("Millis"), ran.rows("Rejected")), (vec!["17:00:00".into()], vec!["soon".into()]));
}

#[test]
fn a_date_has_whole_milliseconds_and_a_timestamp_its_microseconds() {
    let field = "t:Timestamp:ss.SSSSSSSSS";
    let row = ["01.005000600"];
    let flow = changed(field, &row, &["name=t;type=Date"]);
    let back = flow.then("Back", "SelectValues", &list("fields/meta", &["name=t;type=Timestamp"]));
    assert_eq!(back.run().rows("Back"), ["01.005000000"]);
    assert_eq!(results(changed(field, &row, &["name=t;type=String;conversion_mask=ss.SSSSSS"])), ["01.005000"]);
}

#[test]
fn masks_with_a_currency_and_with_brackets() {
    let field = "<field><name>n</name><type>Number</type><format>¤#,##0.00</format><currency>€</currency></field>";
    let grid = format!("<fields>{field}</fields>{}", list("data/line", &["item=€1,000.50"]));
    let change = list("fields/meta", &["name=n;conversion_mask=0.0"]);
    assert_eq!(results(Flow::new().step("In", "DataGrid", &grid).then("Step", "SelectValues", &change)), ["1000.5"]);
    let brackets = "<fields><meta><name>n</name><conversion_mask>#,##0.00;(#)</conversion_mask></meta></fields>";
    assert_eq!(
        results(Flow::new().grid("In", "n:Number", &["-1234.5"]).then("Step", "SelectValues", brackets)),
        ["(1,234.50)"]
    );
}

#[test]
fn the_denormaliser_reads_numbers_by_its_symbols_and_refuses_a_group_that_comes_back() {
    let target =
        "field_name=v;key_value=h;target_name=h;target_type=Number;target_decimal_symbol=,;target_grouping_symbol=.";
    let options = tags("key_field=k") + &list("group/field", &["name=id"]) + &list("fields/field", &[target]);
    let run = |rows: &[&str]| {
        Flow::new().grid("In", "id:Integer|k:String|v:String", rows).then("Step", "Denormaliser", &options).run()
    };
    assert_eq!(run(&["1|h|1,85", "2|h|2"]).rows("Step"), ["1|1.85", "2|2.0"]);
    assert!(run(&["1|h|1", "2|h|2", "1|w|3"]).error().starts_with("row 3: [id = 1]: the input is not sorted"));
}

#[test]
fn the_normaliser_goes_by_the_names_of_its_new_fields() {
    let fields = ["name=a;value=A;norm=x", "name=b;value=A;norm=y", "name=c;value=B;norm=y"];
    let options = tags("typefield=t") + &list("fields/field", &fields);
    let flow = Flow::new().grid("In", "a:String|b:Number|c:Integer", &["p|1.5|2"]).then("Step", "Normaliser", &options);
    assert_eq!(flow.run().rows("Step"), ["A|p|1.5", "B|null|2.0"]);
}

#[test]
fn a_checksum_without_fields_covers_the_row_and_null_counts_as_nothing() {
    let options = tags("checksumtype=CRC32;resultfieldName=sum;oldChecksumBehaviour=N");
    let flow = Flow::new().grid("In", "a:String|b:Integer|c:String", &["a||bc"]).then("Step", "CheckSum", &options);
    assert_eq!(results(flow), ["891568578"]);
}

#[test]
fn overlapping_ranges_sample_each_row_once() {
    let flow = Flow::new().grid("In", "n:Integer", &["1", "2", "3", "4", "5"]);
    assert_eq!(results(flow.then("Step", "SampleRows", &tags("linesrange=3..4,4"))), ["3", "4"]);
}

#[test]
fn a_bare_dollar_in_a_plain_replacement_is_itself() {
    let rule = list("fields/field", &["in_stream_name=s;replace_string=USD;replace_by_string=$"]);
    assert_eq!(results(Flow::new().grid("In", "s:String", &["5 USD"]).then("Step", "ReplaceString", &rule)), ["5 $"]);
}

#[test]
fn split_fields_removes_enclosures_when_kettles_switch_is_on() {
    let options = tags("splitfield=s;delimiter=,;enclosure='") + &list("fields/field", &["name=a", "name=b"]);
    let flow = Flow::new().grid("In", "s:String", &["'x,y',z"]).then("Step", "FieldSplitter", &options);
    assert_eq!(flow.variable("KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE", "true").run().rows("Step"), ["x,y|z"]);
}

#[test]
fn a_circle_of_parents_is_named() {
    let options = tags("parent_id_field=p;child_id_field=c;distance_field=d");
    let flow =
        Flow::new().grid("In", "c:Integer|p:Integer", &["1|2", "2|1"]).then("Step", "ClosureGenerator", &options);
    assert!(flow.run().error().contains("is its own ancestor"));
}

#[test]
fn a_reservoir_is_the_same_at_every_batch_size() {
    let rows: Vec<_> = (0..500).map(|row| row.to_string()).collect();
    let options = list("reservoir_sampling", &["sample_size=10;seed=7"]);
    let sample = |size| {
        results(Flow::new().grid("In", "n:Integer", &rows).then("Step", "ReservoirSampling", &options).batch_rows(size))
    };
    assert_eq!(sample(3), sample(8192));
    assert!(sample(3).len() == 10 && sample(3) != rows[..10]);
}

#[test]
fn random_values_have_their_shapes_and_differ() {
    let fields = list("fields/field", &["name=u;type=random uuid4", "name=m;type=random machmacmd5"]);
    let rows = Flow::new().grid("In", "n:Integer", &["1", "1"]).then("Step", "RandomValue", &fields).run().rows("Step");
    assert_eq!(rows[0].split('|').map(str::len).collect::<Vec<_>>(), [1, 36, 32]);
    assert_ne!(rows[0], rows[1]);
}

#[test]
fn write_to_log_keeps_kettles_lines_and_its_limit() {
    let options = tags("logmessage=Hi;displayHeader=Y;limitRows=Y;limitRowsNumber=1");
    let log = Flow::new().grid("In", "n:Integer", &["7", "8"]).then("Step", "WriteToLog", &options).run().ended().log();
    assert!(log.contains("Step.0 - Hi\n") && log.contains("Step.0 - n = 7\n") && !log.contains("n = 8"), "{log}");
}

#[test]
fn a_safe_stop_ends_an_endless_source_without_an_error() {
    let flow = Flow::new().step("In", "RowGenerator", &tags("never_ending=Y;interval_in_ms=1"));
    let ran = flow.then("Step", "Abort", &tags("row_threshold=2;abort_option=SAFE_STOP")).run();
    assert!(ran.rows("Step").len() >= 3);
}

#[test]
fn a_process_runs_without_a_shell_and_only_where_that_is_allowed() {
    let run = |flow: Flow, rows: &[&str], more: &str| {
        let options = tags(&format!(
            "processfield=command;resultfieldname=out;exitvaluefieldname=status;outputlinedelimiter=,;{more}"
        ));
        let arguments = list("argumentFields/argumentField", &["argumentFieldName=argument"]);
        flow.grid("Rows", "command:String|argument:String", rows)
            .then("Run", "ExecProcess", &(options + &arguments))
            .run()
    };
    let plain = run(Flow::new(), &["seq  2|x", "echo $HOME *|x", "false|x", "no-such-program|x"], "");
    assert_eq!(
        plain.rows("Run"),
        ["seq  2|x|1,2|0", "echo $HOME *|x|$HOME *|0", "false|x||1", "no-such-program|x|null|1"]
    );
    assert_eq!(run(Flow::new(), &["echo|a  b"], "argumentsInFields=Y").rows("Run"), ["echo|a  b|a  b|0"]);
    assert!(run(Flow::new(), &["ls none|x"], "failwhennotsuccess=Y").error().contains("exit status 2: ls: "));
    let refused = run(Flow::new().without_processes(), &["touch made|x"], "");
    assert!(refused.error().contains("--no-shell") && !refused.folder.path().join("made").exists());
}

#[test]
fn the_machine_is_measured_in_bytes() {
    let kinds = ["free physical memory size", "total physical memory size", "committed virtual memory size"];
    let fields = kinds.map(|kind| format!("name={kind};type={kind}"));
    let options = list("fields/field", &fields.each_ref().map(String::as_str));
    let rows = Flow::new().step("Step", "SystemInfo", &options).run().rows("Step");
    let sizes = Vec::from_iter(rows[0].split('|').map(|size| size.trim().parse::<u64>().unwrap()));
    assert!(sizes[0] < sizes[1] && sizes[1] > 256 << 20 && sizes[2] > 10 << 20, "{sizes:?}");
}

#[test]
fn the_nearest_rank_is_one_of_the_values_and_a_sample_has_one_degree_less() {
    let aggregates = [
        "aggregate=p30;subject=n;type=PERCENTILE_NEAREST_RANK;valuefield=30",
        "aggregate=p40;subject=n;type=PERCENTILE_NEAREST_RANK;valuefield=40",
        "aggregate=p100;subject=n;type=PERCENTILE_NEAREST_RANK;valuefield=100",
        "aggregate=deviation;subject=n;type=STD_DEV_SAMPLE",
    ];
    let rows = Flow::new().grid("In", "n:Integer", &["13", "1", "", "7", "13", "1"]);
    let ran = rows.then("Step", "GroupBy", &list("fields/field", &aggregates)).run();
    assert_eq!(ran.rows("Step"), ["1.0|1.0|13.0|6.0"]);
}

#[test]
fn a_checksum_takes_in_the_separator_between_its_fields() {
    let options = tags("checksumtype=CRC32;resultfieldName=sum;fieldSeparatorString=b");
    let flow = Flow::new().grid("In", "x:String|y:String", &["a|c"]).then("Step", "CheckSum", &options);
    assert_eq!(results(flow), ["891568578"]);
}

#[test]
fn string_operations_reads_the_labels_that_kettle_9_saves() {
    let result = |text, options: &str| {
        let options = list("fields/field", &[&format!("in_stream_name=a;{options}")]);
        results(Flow::new().grid("In", "a:String", &[text]).then("Step", "StringOperations", &options))
    };
    assert_eq!(result("a\nb", "remove_special_characters=carriage return  & line feed"), ["ab"]);
    assert_eq!(result("a1 b2", "digits=remove;remove_special_characters=space"), ["ab"]);
    assert_eq!(result("A<B", "lower_upper=minuscolo;mask_xml=Escape XML"), ["a&lt;b"]);
    assert_eq!(result(" ann lee ", "trim_type=去掉左右两端空格;init_cap=是"), ["Ann Lee"]);
    assert_eq!(result("ann lee", "trim_type=不去掉空格;init_cap=否"), ["ann lee"]);
}
