//! Scripts that run on several cores, or without the engine, give what one engine gives.

use rand::{Rng, SeedableRng, rngs::StdRng};

use crate::{
    scripts::javascript,
    support::{Flow, list, tags},
};

#[test]
fn rows_shared_among_engines_give_what_one_engine_gives() {
    let rows: Vec<String> = (0..3100).map(|number| format!("{number}|2024-01-31")).collect();
    let script = "var out; if (i % 700 == 99) out = str2num('none'); else out = i % 3 + date2str(d, 'yyyy') + (d - 1);
        if (i % 5 == 0) trans_Status = SKIP_TRANSFORMATION; else trans_Status = CONTINUE_TRANSFORMATION;";
    let [shared, alone] = [1024, 100].map(|batch_rows| {
        let flow = Flow::new().grid("Rows", "i:Integer|d:Date:yyyy-MM-dd", &rows).batch_rows(batch_rows);
        let ran = javascript(flow.accepting("date-as-number"), script, "String").rejecting("").run();
        (ran.rows("Script"), ran.rows("Rejected"), ran.counted())
    });
    assert_eq!((shared.0.len(), shared.1.len(), shared.2.len()), (2475, 5, 1));
    assert_eq!(shared, alone);
}

#[test]
fn shared_rows_keep_their_other_fields_beside_replaced_and_long_ones() {
    let rows: Vec<String> = (0..2100).map(|number| format!("{number}|text {number}")).collect();
    let fields = list("fields/field", &["name=long;type=String", "name=half;rename=i;type=Number;replace=Y"]);
    for (compatible, number) in [("N", "i"), ("Y", "i.getInteger()")] {
        let script = format!("var half = {number} / 2; var long = ('' + half).repeat(2000);");
        let options = tags(&format!("compatible={compatible}")) + &format!("<script>{script}</script>") + &fields;
        let [shared, alone] = [1024, 100].map(|batch_rows| {
            let flow = Flow::new().grid("Rows", "i:Integer|s:String", &rows).batch_rows(batch_rows);
            flow.then("Script", "ScriptValueMod", &options).run().rows("Script")
        });
        assert_eq!(shared[3], format!("1.5|text 3|{}", "1.5".repeat(2000)));
        assert!(shared == alone, "compatible={compatible}");
    }
}

#[test]
fn a_script_that_remembers_sees_every_row_in_turn() {
    let rows: Vec<String> = (0..3000).map(|number| number.to_string()).collect();
    let flow = Flow::new().grid("Rows", "i:Integer", &rows).batch_rows(1024);
    let ran = javascript(flow, "var out; if (i % 2000 == 7) out = i; if (i == 0) out = 0", "Integer").run();
    assert_eq!(ran.rows("Script")[2006..2008], ["2006|7", "2007|2007"]);
}

fn random_expression(random: &mut impl Rng, depth: u32) -> String {
    const LEAVES: &str = "s s t i i n n b d none 0 1 2.5 3 'a' '' '甲b' null true";
    const FORMS: &str = "(X+Y) (X+Y) X-Y X*Y X/Y X%Y X<Y X>=Y X==Y X!=Y X&&Y X||Y !X -(X) (X?Y:Z) trim(X) year(d) \
        date2str(d,'yyMM') dateAdd(d,'d',X) s.substring(X,Y) t.substring(X) (X).length (X).toUpperCase() t.indexOf(X) \
        (X).equals(Y) Math.round(X) Math.floor(X) Math.abs(X) isEmpty(X)";
    let choices: Vec<_> = if depth == 0 { LEAVES } else { FORMS }.split(' ').collect();
    let depths = [0; 3].map(|_| random.random_range(0..depth.max(1)));
    let form = choices[random.random_range(0..choices.len())];
    let part = |letter: char| match "XYZ".find(letter) {
        Some(place) => random_expression(random, depths[place]),
        None => letter.to_string(),
    };
    form.chars().map(part).collect()
}

#[test]
fn a_simple_script_gives_what_the_engine_gives() {
    let fields = "s:String|t:String|i:Integer|n:Number:0.0|b:Boolean|d:Date:yyyy-MM-dd|none:String";
    let rows = [
        "a|a|1|1.0|Y|2024-01-31|",
        "a|a|1|1.0|Y|2024-01-31|",
        " 甲b|ßa|0|-2.5|N|1999-12-31|",
        "😀x|甲a|-7|-0.5|||",
        "|3|||N|2024-02-29|",
    ];
    let mut random = StdRng::seed_from_u64(11);
    for round in 0..200 {
        let script = format!("var out = {};", random_expression(&mut random, 3));
        let kind = ["String", "Number", "Integer"][round % 3];
        // A loop is beyond what runs directly.
        let [direct, engine] = ["", "do {} while (false)"].map(|more| {
            let ran = javascript(Flow::new().grid("Rows", fields, &rows), &format!("{script}{more}"), kind)
                .rejecting("")
                .run();
            ran.outcome().is_ok().then(|| (ran.rows("Script"), ran.rows("Rejected")))
        });
        assert_eq!(direct, engine, "{script}");
    }
}

#[test]
fn an_engine_takes_over_in_the_middle_of_a_shared_batch() {
    let text = |number| if number % 900 == 899 { "😀b" } else { "甲b" };
    let rows: Vec<_> =
        (0..3100).map(|number| format!("{number}|{}|2024-01-31 10:00:00.123456", text(number))).collect();
    let script = "var out = s.length + date2str(t, '/HH/') + i, twice = i * 2, at = t;
        trans_Status = i % 5 == 0 ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION;";
    let fields = ["name=out;type=String", "name=twice;rename=i;type=BigNumber;replace=Y", "name=at;type=Timestamp"];
    let [direct, engine] = ["", "do {} while (false)"].map(|more| {
        let options =
            tags("compatible=N") + &format!("<script>{script}{more}</script>") + &list("fields/field", &fields);
        let flow = Flow::new().grid("Rows", "i:Integer|s:String|t:Timestamp", &rows).batch_rows(1024);
        flow.then("Script", "ScriptValueMod", &options).run().rows("Script")
    });
    assert_eq!(direct.len(), 2480);
    assert!(direct[0].contains("|2/10/1|") && direct[719].contains("|3/10/899|"), "{} {}", direct[0], direct[719]);
    assert_eq!(direct, engine);
}

#[test]
fn a_fault_of_syntax_fails_a_script_that_would_run_directly() {
    let rows: Vec<String> = (0..2100).map(|number| number.to_string()).collect();
    for batch_rows in [1024, 100] {
        let flow = Flow::new().grid("Rows", "i:Integer", &rows).batch_rows(batch_rows);
        let error = javascript(flow, "var class = i, out = class", "Integer").run().error();
        assert!(error.contains("SyntaxError"), "{error}");
    }
}

#[test]
fn a_row_that_makes_much_text_is_finished_by_the_engine() {
    let script = format!("var t = fillString('a', i); {} var out = t.length", "t = trim(t).toUpperCase();".repeat(9));
    let flow = Flow::new().grid("Rows", "i:Integer", &["1", "2", "300000", "3"]);
    assert_eq!(javascript(flow, &script, "Integer").run().rows("Script"), ["1|1", "2|2", "300000|300000", "3|3"]);
}

#[test]
fn a_tab_hides_the_function_of_its_name_from_every_row() {
    let tab = list("jsScripts/jsScript", &["jsScript_type=0;jsScript_name=trim;jsScript_script=var out = trim(s)"]);
    let options = tags("compatible=N") + &tab + &list("fields/field", &["name=out;type=String"]);
    let error = Flow::new().grid("Rows", "s:String", &["a"]).then("Script", "ScriptValueMod", &options).run().error();
    assert!(error.contains("not a function"), "{error}");
}
