//! A step's declaration is the only place that knows the step: no other crate, and no page, spells its id.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use walkdir::WalkDir;

/// Paths that may spell ids, each with its reason.
const EXCEPTIONS: [(&str, &str); 6] = [
    ("bench/", "benchmarks write the documents that they time"),
    ("fuzz/", "fuzz targets write documents for the readers that they feed"),
    ("scripts/screenshots.mjs", "it writes the demo documents in the screenshots"),
    ("kettle_repository/", "it knows how Kettle stores each step in its tables"),
    ("engine/document/src/job.rs", "a job's graph begins at Start, and documents are read without a catalog"),
    ("engine/log_tables/src/details.rs", "Kettle's log tables have JOB and TRANS for the kinds of document"),
];

/// Folders that hold no source of the product.
const SKIPPED_FOLDERS: [&str; 5] = ["docs", "examples", "node_modules", "target", "tests"];

const SOURCE_EXTENSIONS: [&str; 6] = ["html", "js", "mjs", "py", "rs", "ts"];

/// Ids that are also everyday words or protocols. They count only in a line that speaks of a type or a kind.
const EVERYDAY_WORDS: [&str; 8] = ["Delete", "FTP", "HTTP", "Mail", "SFTP", "SQL", "SSH", "Update"];

/// The product's source files without their unit tests, by their paths from the top.
fn sources() -> BTreeMap<String, String> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let is_skipped = |name: &str| name.starts_with('.') || SKIPPED_FOLDERS.contains(&name) || name == "tests.rs";
    let entries = WalkDir::new(top).min_depth(1).into_iter();
    let mut sources = BTreeMap::new();
    for entry in entries.filter_entry(|entry| !is_skipped(&entry.file_name().to_string_lossy())) {
        let file = entry.unwrap().into_path();
        if file.extension().is_some_and(|own| SOURCE_EXTENSIONS.iter().any(|known| own == *known)) {
            let text = fs::read_to_string(&file).unwrap();
            let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            sources.insert(file.strip_prefix(top).unwrap().to_string_lossy().replace('\\', "/"), product.to_owned());
        }
    }
    sources
}

/// The ids that a line has in quotes or in a `<type>`. One that no prose would have also counts inside a longer text.
fn ids_in<'a>(line: &str, ids: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let line = line.trim_start();
    if line.starts_with("//") || line.starts_with("/*") || line.starts_with("* ") {
        return Vec::new();
    }
    let quoted = line.split(['"', '\'', '`']).skip(1).step_by(2);
    let typed = line.split("<type>").skip(1).filter_map(|rest| rest.split('<').next());
    let is_compound = |word: &&str| {
        word.contains('_') || word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase)
    };
    let listed = quoted.clone().flat_map(|text| text.split([' ', '|', ',']).filter(is_compound));
    let speaks_of_types = line.contains("kind") || line.contains("type");
    let found = quoted.chain(typed).chain(listed).filter_map(|text| ids.get(text).copied());
    found.filter(|id| speaks_of_types || !EVERYDAY_WORDS.contains(id)).collect()
}

fn crate_of(path: &str) -> &str {
    path.split_once("/src/").map_or(path, |(folder, _)| folder)
}

#[test]
fn no_id_is_spelt_outside_its_crate() {
    let catalog = samovar_engine::catalog();
    let sources = sources();
    let mut homes = BTreeMap::<&str, Vec<&str>>::new();
    for about in catalog.steps().chain(catalog.entries()).map(|declaration| declaration.about) {
        let declaration = format!("About::new(\"{}\"", about.id);
        let declaring: Vec<&str> =
            sources.iter().filter(|(_, text)| text.contains(&declaration)).map(|(path, _)| crate_of(path)).collect();
        for id in about.aliases.iter().chain([&about.id]) {
            homes.entry(id).or_default().extend(&declaring);
        }
    }
    let ids = homes.keys().copied().collect();
    let mut strays = Vec::new();
    for (path, text) in sources.iter().filter(|(path, _)| !EXCEPTIONS.iter().any(|(start, _)| path.starts_with(start)))
    {
        for (line, number) in text.lines().zip(1..) {
            let foreign = ids_in(line, &ids).into_iter().filter(|id| !homes[id].contains(&crate_of(path)));
            strays.extend(foreign.map(|id| format!("{path}:{number}: {id}")));
        }
    }
    assert!(strays.is_empty(), "ask the catalog instead:\n{}", strays.join("\n"));
}

#[test]
fn an_id_is_found_however_it_is_listed() {
    let ids = BTreeSet::from(["SortRows", "Dummy", "SQL", "CREATE_FILE"]);
    assert!(ids_in(r#"if step.kind == "Dummy" {"#, &ids).contains(&"Dummy"));
    assert!(
        ids_in(r#"const LIST: &str = "Delay SortRows CREATE_FILE";"#, &ids).ends_with(&["SortRows", "CREATE_FILE"])
    );
    assert!(ids_in("<step><type>SQL</type></step>", &ids).contains(&"SQL"));
    assert!(ids_in(r#"button("SQL", show); // A Dummy step"#, &ids).is_empty());
}
