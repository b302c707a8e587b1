//! The parsers that only a step reaches: each input is a file, which a transformation of that one step reads.

use std::time::Duration;

use samovar_engine::document::{Document, Element};

use crate::{ENGINE, lines_and_rest, request};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const FILE: &str = "input";

fn step(kind: &str, options: &[(&str, &str)]) -> Element {
    let mut step = Element::holding("step", [Element::new("name", "read"), Element::new("type", kind)]);
    options.iter().for_each(|(path, text)| step.child_or_new(path).set_text(text));
    step
}

fn read(content: &[u8], steps: impl IntoIterator<Item = Element>) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(folder.path().join(FILE), content).expect("room for the input");
    for step in steps {
        let document = Document::from_root(Element::holding("transformation", [step])).expect("a transformation");
        assert!(ENGINE.start(request(document, folder.path())).wait_for(TIME_LIMIT).is_some(), "the run hangs");
    }
}

/// A separator, an enclosure, an escape, an encoding, letters that turn options on, and the file.
pub fn delimited(input: &[u8]) {
    let ([separator, enclosure, escape, encoding, letters], content) = lines_and_rest(input);
    let flag = |letter| if letters.contains(letter) { "Y" } else { "N" };
    let both = [("separator", &*separator), ("enclosure", &enclosure), ("encoding", &encoding), ("header", flag('h'))];
    let csv = [("filename", FILE), ("newline_possible", flag('n')), ("lazy_conversion", flag('l'))];
    let text = [
        ("file/name", FILE),
        ("file/type", if letters.contains('x') { "Fixed" } else { "CSV" }),
        ("escapechar", &escape),
        ("format", if letters.contains('d') { "DOS" } else { "mixed" }),
        ("nr_headerlines", "1"),
        ("footer", flag('f')),
        ("nr_footerlines", "1"),
        ("line_wrapped", flag('w')),
        ("nr_wraps", "1"),
        ("noempty", flag('e')),
        ("error_ignored", flag('i')),
    ];
    let mut steps =
        [step("CsvInput", &[&both[..], &csv].concat()), step("TextFileInput", &[&both[..], &text].concat())];
    for step in &mut steps {
        for (name, kind, position) in [("a", "String", "0"), ("b", "String", "2"), ("c", "Integer", "4")] {
            let tags = [("name", name), ("type", kind), ("position", position), ("length", "2"), ("trim_type", "both")];
            step.child_or_new("fields")
                .push(Element::holding("field", tags.map(|(tag, text)| Element::new(tag, text))));
        }
    }
    read(content, steps);
}

/// A JSONPath or an XPath, and the file.
pub fn paths(input: &[u8]) {
    let ([path], content) = lines_and_rest(input);
    let both = [("file/name", FILE), ("fields/field/name", "v"), ("fields/field/type", "String")];
    let step = match path.starts_with('$') {
        true => step("JsonInput", &[&both[..], &[("fields/field/path", &path)]].concat()),
        false => step("getXMLData", &[&both[..], &[("loopxpath", "/*"), ("fields/field/xpath", &path)]].concat()),
    };
    read(content, [step]);
}
