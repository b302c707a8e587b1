//! The results as JUnit XML, which CI servers show.

use std::path::Path;

use samovar_engine::{OrExplain, Result, document::Element};

use super::Verdict;

pub(super) fn write(verdicts: &[Verdict], file: &Path) -> Result<()> {
    let cases: Vec<Element> = verdicts.iter().map(case).collect();
    let count = |tag| cases.iter().filter(|case| case.child(tag).is_some()).count().to_string();
    let failures = count("failure");
    let errors = count("error");
    let suite = Element::holding("testsuite", cases)
        .with_attribute("name", "samovar")
        .with_attribute("tests", &verdicts.len().to_string())
        .with_attribute("failures", &failures)
        .with_attribute("errors", &errors);
    let xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", Element::holding("testsuites", [suite]).to_xml());
    std::fs::write(file, xml).or_explain(|| format!("cannot write {}", file.display()))
}

fn case(Verdict { file, time, differences }: &Verdict) -> Element {
    let fault = |tag, lines: &[String]| {
        let first = lines.first()?;
        Some(Element::new(tag, &legal(&lines.join("\n"))).with_attribute("message", &legal(first)))
    };
    let fault = match differences {
        Ok(lines) => fault("failure", lines),
        Err(error) => fault("error", &[error.to_string()]),
    };
    Element::holding("testcase", fault)
        .with_attribute("classname", &legal(&file.parent().unwrap_or(file).to_string_lossy()))
        .with_attribute("name", &legal(&file.file_name().unwrap_or_default().to_string_lossy()))
        .with_attribute("time", &format!("{:.3}", time.as_secs_f64()))
}

/// XML has no way to write most control characters.
fn legal(text: &str) -> String {
    text.replace(
        |letter: char| {
            letter.is_control() && !letter.is_ascii_whitespace() || matches!(letter, '\x0c' | '\u{fffe}' | '\u{ffff}')
        },
        "\u{fffd}",
    )
}
