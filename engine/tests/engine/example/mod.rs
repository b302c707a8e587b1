//! The step that `docs/adding-a-step.md` shows: one file, one line of registration and its texts give it all else.

mod initials;

use std::sync::Arc;

use samovar_engine::{Control, Engine, Request, Source, TextFiles, Words, document::Document};
use samovar_lineage::Footprint;

use crate::reference;

samovar_runtime::register! {
    map initials::Initials,
}

const TEXTS: TextFiles = TextFiles { english: include_str!("en.ftl"), chinese: include_str!("zh-CN.ftl") };

fn engine() -> Engine {
    let mut catalog = samovar_engine::catalog();
    register(&mut catalog);
    catalog.add_texts(TEXTS);
    Engine::new(catalog)
}

/// The step between a file of names in `folder` and a file of its results.
fn source(folder: &std::path::Path) -> Source {
    let folder = folder.display();
    let xml = format!(
        "<transformation><order>
           <hop><from>in</from><to>cut</to><enabled>Y</enabled></hop>
           <hop><from>cut</from><to>out</to><enabled>Y</enabled></hop>
         </order>
         <step><name>in</name><type>CsvInput</type><filename>{folder}/people.csv</filename><separator>,</separator>
           <fields><field><name>name</name></field></fields></step>
         <step><name>cut</name><type>Initials</type><words_field>name</words_field>
           <initials_field>short</initials_field></step>
         <step><name>out</name><type>TextFileOutput</type><file><name>{folder}/short</name></file>
           <fields><field><name>short</name></field></fields></step>
         </transformation>"
    );
    Source {
        document: Arc::new(Document::parse(xml.as_bytes()).unwrap()),
        file: "/example.ktr".into(),
        repository_folder: None,
    }
}

#[test]
fn the_guide_shows_these_files() {
    let guide = include_str!("../../../../docs/adding-a-step.md");
    for shown in [include_str!("initials.rs"), "    map initials::Initials,\n", TEXTS.english, TEXTS.chinese] {
        assert!(guide.contains(shown), "the guide lacks:\n{shown}");
    }
}

#[test]
fn it_runs() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("people.csv"), "ada lovelace\n").unwrap();
    let run = engine().start(Request::new(source(folder.path())));
    assert!(run.wait().is_ok());
    assert_eq!(std::fs::read_to_string(folder.path().join("short")).unwrap().trim(), "AL");
}

#[test]
fn it_has_a_form_with_chinese_labels() {
    let engine = engine();
    let step = engine.catalog().palette().transformation.pop().unwrap();
    assert_eq!(step.names, Words("Initials".into(), "首字母".into()));
    assert_eq!(step.category.1, "转换");
    let options: Vec<_> = step.options.iter().map(|it| (&*it.label.1, it.control, &*it.start, &*it.default)).collect();
    assert_eq!(
        options,
        [
            ("文本字段", Control::Field, "", ""),
            ("新字段", Control::Plain, "initials", ""),
            ("转为大写", Control::Plain, "Y", "Y")
        ]
    );
    assert!(engine.catalog().text_use().missing.is_empty());
}

#[test]
fn it_has_lineage() {
    let flows = Footprint::of(&engine(), &source("/data".as_ref()).document).flows;
    assert_eq!(flows.len(), 1);
    assert_eq!((&*flows[0].from.place, &*flows[0].from.column), ("people.csv", "name"));
    assert_eq!((&*flows[0].to.place, &*flows[0].to.column), ("short", "short"));
    assert_eq!(flows[0].steps, ["cut", "out"]);
}

#[test]
fn it_has_a_place_in_sparks_plan() {
    let folder = tempfile::tempdir().unwrap();
    let plan = samovar_spark::explain(&engine(), Request::new(source(folder.path()))).unwrap();
    assert_eq!(plan, "Stage 1: in, cut, out\n  in many tasks, split by byte range\n");
}

#[test]
fn it_has_a_reference_page() {
    let engine = engine();
    let names = engine.catalog().palette().transformation.pop().unwrap().names;
    let page = reference::page(engine.catalog().step_declaration("Initials").unwrap(), &names);
    assert!(page.starts_with("# Initials (首字母)\n\nAdds a field with the first letter"), "{page}");
    assert!(page.contains("| `words_field` | text |  | The field with the text. | `WORDS_FIELD` |"), "{page}");
    assert!(page.contains("| `capitals` | Y or N | `Y` | The letters become capitals. |"), "{page}");
}
