//! Steps and entries that run other documents.

use crate::{
    job_builder::{Job, beside},
    support::{Flow, list, tags},
};

fn writing(text: &str) -> String {
    tags(&format!("filename=out.txt;appendFile=Y;content={text}"))
}

/// Fails for a row whose text is no number.
fn converting(flow: Flow) -> Flow {
    flow.then("Convert", "SelectValues", &list("fields/meta", &["name=text;type=Integer"]))
}

fn executing(options: &str) -> Flow {
    let child = converting(Flow::new().step("Given", "RowsFromResult", ""));
    let flow = Flow::new().file("child.ktr", child.to_xml()).grid("Rows", "text:String", &["1", "x", "3"]);
    flow.then("Execute", "TransExecutor", &(beside("child.ktr") + &tags(&format!("group_size=1;{options}"))))
}

fn mapping(child: Flow, rows: &[impl AsRef<str>], output_renames: &[&str]) -> Flow {
    let child = child.then("Out", "MappingOutput", "").to_xml();
    let main = "<main_path>Y</main_path>";
    let renames = list("connector", output_renames);
    let ends = format!(
        "<mappings><input><mapping>{main}</mapping></input><output><mapping>{main}{renames}</mapping></output></mappings>"
    );
    Flow::new().file("child.ktr", child).grid("Rows", "text:String|n:Integer", rows).then(
        "Map",
        "Mapping",
        &(beside("child.ktr") + &ends),
    )
}

#[test]
fn a_job_executor_passes_each_rows_value() {
    let options = beside("child.kjb")
        + &tags("group_size=1")
        + &list("parameters/variablemapping", &["variable=CITY;field=city"]);
    let flow = Flow::new().file("child.kjb", Job::new().then("Write", "WRITE_TO_FILE", &writing("${CITY},")).to_xml());
    let ran = flow
        .variable("CITY", "parent's")
        .grid("Rows", "city:String", &["Oslo", "北京"])
        .then("Execute", "JobExecutor", &options)
        .run();
    assert_eq!(ran.read("out.txt"), "Oslo,北京,");
}

#[test]
fn a_listed_parameter_may_use_the_variable_that_it_hides() {
    let child = Flow::new().xml(&list("info/parameters/parameter", &["name=T"])).grid("Rows", "k:String", &["a"]);
    let child = child.then("Write", "TextFileOutput", &list("file", &["name=${T};extention=txt"]));
    let job = Job::new().then(
        "Load",
        "TRANS",
        &(beside("child.ktr") + &list("parameters/parameter", &["name=T;value=stg_${T}"])),
    );
    let ran = job.run_in(Flow::new().variable("T", "sales").file("child.ktr", child.to_xml()));
    assert_eq!(ran.read("stg_sales.txt").trim_end(), "a");
}

#[test]
fn a_failed_run_is_a_false_row_and_the_next_rows_go_on() {
    let ran = executing("execution_result_target_step=Results;execution_result_field=ok;execution_errors_field=errors")
        .then("Results", "Dummy", "")
        .run();
    assert_eq!(ran.rows("Results"), ["Y|0", "N|1", "Y|0"]);
}

#[test]
fn a_failed_run_that_nobody_is_told_of_fails_the_step() {
    assert!(executing("").run().error().contains("child.ktr failed in [Convert]: row 1"));
}

#[test]
fn a_mapping_renames_a_field_in_its_place() {
    let ran = mapping(Flow::new().step("In", "MappingInput", ""), &["a|1"], &["parent=text;child=word"])
        .then("End", "Dummy", "")
        .run();
    assert_eq!((ran.fields("End"), ran.rows("End")), (vec!["word".into(), "n".into()], vec!["a|1".into()]));
}

#[test]
fn a_failure_inside_a_mapping_ends_its_parent() {
    let ran = mapping(converting(Flow::new().step("In", "MappingInput", "")), &["x|1"; 500], &[]).batch_rows(2).run();
    assert!(ran.error().contains("child.ktr failed in [Convert]"), "{}", ran.log());
}

#[test]
fn any_option_can_be_injected_by_its_path_and_an_unknown_one_is_refused() {
    let run = |key: &str| {
        let template = Flow::new().grid("Rows", "a:Integer|b:Integer", &["1|5", "1|6"]).then("Once", "Unique", "");
        let injection = format!("target_step_name=Once;target_attribute_key={key};source_step=Keys;source_field=key");
        let options = beside("template.ktr") + &tags("source_step=Once") + &list("mappings/mapping", &[&injection]);
        Flow::new()
            .file("template.ktr", template.to_xml())
            .grid("Keys", "key:String", &["a"])
            .then("Inject", "MetaInject", &options)
            .run()
    };
    assert_eq!(run("fields/field/name").rows("Inject"), ["1|5"]);
    assert!(run("COLOUR").error().contains("cannot inject COLOUR into [Once]"));
}

/// Injects the rows of the step Values, and passes on those of the template's step Out.
fn injected(template: &Flow, values: &[&str], mappings: &[&str]) -> Flow {
    let options = beside("template.ktr") + &tags("source_step=Out") + &list("mappings/mapping", mappings);
    Flow::new().file("template.ktr", template.to_xml()).grid("Values", "v:String", values).then(
        "Inject",
        "MetaInject",
        &options,
    )
}

#[test]
fn injected_values_fill_the_cells_of_a_grid_and_replace_its_rows() {
    let template = Flow::new().grid("Out", "a:String|b:String", &["x|x"; 6]);
    let mapping = "target_step_name=Out;target_attribute_key=DATA_VALUE;source_step=Values;source_field=v";
    assert_eq!(injected(&template, &["1", "2", "3", "4"], &[mapping]).run().rows("Inject"), ["1|2", "3|4"]);
}

#[test]
fn a_mapping_from_or_to_what_is_gone_is_left_out_with_a_note() {
    let template = Flow::new().grid("Out", "a:String", &["own"]);
    for mapping in [
        "target_step_name=Gone;target_attribute_key=DATA_VALUE;source_step=Values;source_field=v",
        "target_step_name=Out;target_attribute_key=DATA_VALUE;source_step=Gone;source_field=v",
        "target_step_name=Out;target_attribute_key=DATA_VALUE;source_step=Values;source_field=gone",
    ] {
        let ran = injected(&template, &["1"], &[mapping]).run();
        assert_eq!(ran.rows("Inject"), ["own"]);
        assert_eq!(ran.counted(), ["stale-mapping=1"]);
        assert!(injected(&template, &["1"], &[mapping]).strict().run().error().contains("cannot inject DATA_VALUE"));
    }
}

#[test]
fn a_template_sees_the_name_of_its_injector() {
    let field = list("fields/field", &["name=name;type=String;variable=${Internal.Transformation.Name}"]);
    let own = Flow::new().step("Out", "GetVariable", &field);
    let template = Flow::new().xml("<info><name>template</name></info>").step("Out", "GetVariable", &field);
    let name = own.run().rows("Out");
    assert_ne!(name, ["template"]);
    assert_eq!(injected(&template, &["1"], &[]).run().rows("Inject"), name);
}

#[test]
fn a_single_threader_refuses_state_that_a_restart_would_lose() {
    let child = Flow::new()
        .step("In", "Injector", "")
        .then("Number", "Sequence", &tags("valuename=n"))
        .then("Sort", "SortRows", "");
    let options = beside("child.ktr") + &tags("batch_size=1;inject_step=In;retrieve_step=Sort");
    let ran = Flow::new()
        .file("child.ktr", child.to_xml())
        .grid("Rows", "k:String", &["a"])
        .then("Batches", "SingleThreader", &options)
        .run();
    assert!(ran.error().contains("[Number], which keeps state between batches"));
}

#[test]
fn a_job_that_calls_itself_ends_with_an_error() {
    let ran = Job::new().then("Again", "JOB", &beside("main.kjb")).run_in(Flow::new());
    assert!(ran.error().contains("more than 100 deep"));
}

#[test]
fn an_unsupported_step_in_a_called_file_is_named_before_anything_runs() {
    let job = Job::new().then("Write", "WRITE_TO_FILE", &writing("x")).then("Load", "TRANS", &beside("child.ktr"));
    let ran = job.run_in(Flow::new().file("child.ktr", Flow::new().step("Odd", "NoSuchPlugin", "").to_xml()));
    assert!(ran.error().contains("NoSuchPlugin") && !ran.folder.path().join("out.txt").exists());
}

#[test]
fn an_executor_does_not_send_two_outputs_to_one_step() {
    let child = Flow::new().grid("Rows", "n:Integer", &["1"]).then("Result", "RowsToResult", "").to_xml();
    let options = beside("child.ktr") + &tags("execution_result_target_step=Out;result_rows_target_step=Out");
    let flow = Flow::new().file("child.ktr", child).grid("Rows", "n:Integer", &["1"]);
    let error = flow.then("Execute", "TransExecutor", &options).then("Out", "Dummy", "").run().error();
    assert!(error.contains("[Out] is the target of two outputs"), "{error}");
}
