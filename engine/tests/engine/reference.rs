//! The reference pages under `docs/steps` and `docs/entries`, and `docs/departures.md`, are made from the declarations.
//! `SAMOVAR_WRITE_DOCS=1 cargo nextest run reference` writes them.

use std::{collections::BTreeMap, fs, path::Path};

use samovar_engine::{Declaration, OptionInfo, OptionKind, PaletteType, Words, values::departures::TOPICS};

fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
}

fn codes<T: AsRef<str>>(texts: &[T]) -> String {
    texts.iter().map(|text| format!("`{}`", text.as_ref())).collect::<Vec<_>>().join(", ")
}

fn line(option: &OptionInfo) -> String {
    let holds = match &option.kind {
        OptionKind::Text => "text".into(),
        OptionKind::Flag => "Y or N".into(),
        OptionKind::Number => "number".into(),
        OptionKind::Tree => "XML".into(),
        OptionKind::Choice(choices) => codes(choices),
    };
    // The page's reader expects a missing tag to be empty, zero or off.
    let default = Some(cell(&option.default)).filter(|default| !["", "0", "N"].contains(&default.as_str()));
    let many = if option.list.is_some() { " (list)" } else { "" };
    format!(
        "| `{}`{many} | {} | {} | {} | {} |\n",
        option.path(),
        cell(&holds),
        codes(default.as_slice()),
        cell(&option.description),
        codes(&option.keys)
    )
}

pub fn page(declaration: &Declaration, names: &Words) -> String {
    let about = declaration.about;
    let options = declaration.options();
    let types = codes(&[&[about.id], about.aliases].concat());
    let mut page =
        format!("# {} ({})\n\n{}\n\nType in Kettle's files: {types}.\n", names.0, names.1, declaration.description());
    if !options.is_empty() {
        page += "\n| Tag | Holds | Default | Meaning | Injection key |\n|---|---|---|---|---|\n";
        page.extend(options.iter().map(line));
    }
    if !declaration.no_effect.is_empty() {
        page += &format!("\nThese tags change no result: {}.\n", codes(declaration.no_effect));
    }
    page
}

fn pages<'a>(
    title: &str,
    declarations: impl Iterator<Item = &'a Declaration>,
    types: &[PaletteType],
) -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    let mut categories = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (declaration, PaletteType { id, names, category, .. }) in declarations.zip(types) {
        let file = format!("{id}.md");
        let link = format!("- [{}]({file}) {}\n", names.0, names.1);
        categories.entry(&category.0).or_default().insert(&names.0, link);
        pages.insert(file, page(declaration, names));
    }
    let sections = categories
        .into_iter()
        .map(|(name, links)| format!("\n## {name}\n\n{}", links.into_values().collect::<String>()));
    pages.insert(
        "README.md".into(),
        format!(
            "# {title}\n\nThese pages are made from the declarations in the code.\n{}",
            sections.collect::<String>()
        ),
    );
    pages
}

#[test]
fn the_reference_pages_are_current() {
    let engine = samovar_engine::engine();
    let palette = engine.catalog().palette();
    let all = [
        ("steps", pages("Steps", engine.catalog().steps(), &palette.transformation)),
        ("entries", pages("Job entries", engine.catalog().entries(), &palette.job)),
    ];
    for (name, pages) in all {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name);
        if std::env::var_os("SAMOVAR_WRITE_DOCS").is_some() {
            _ = fs::remove_dir_all(&folder);
            fs::create_dir(&folder).unwrap();
            for (file, text) in pages.iter() {
                fs::write(folder.join(file), text).unwrap();
            }
        }
        let stale: Vec<_> = pages
            .iter()
            .filter(|(file, text)| fs::read_to_string(folder.join(file)).ok().as_ref() != Some(text))
            .map(|(file, _)| file)
            .collect();
        assert!(stale.is_empty(), "run this test with SAMOVAR_WRITE_DOCS=1, for {stale:?}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), pages.len(), "docs/{name} has a page too many");
    }
}

#[test]
fn every_step_entry_and_option_is_described() {
    let engine = samovar_engine::engine();
    let gaps = |declaration: &Declaration| {
        let options = declaration
            .options()
            .into_iter()
            .filter(|option| option.description.is_empty())
            .map(|option| option.path());
        let gaps = options.chain(declaration.description().is_empty().then(String::new));
        gaps.map(|path| format!("{} {path}", declaration.about.id)).collect::<Vec<_>>()
    };
    assert_eq!(engine.catalog().steps().chain(engine.catalog().entries()).flat_map(gaps).collect::<Vec<_>>(), [""; 0]);
}

/// The tables of `docs/departures.md` follow this line.
const TABLES_START: &str = "<!-- The rest of this page is made from engine/values/src/departures. -->\n";

fn departure_tables() -> String {
    let mut page = String::new();
    for topic in TOPICS.iter().filter(|topic| !topic.departures.is_empty()) {
        page += &format!("\n## {}\n\n| Name | When | Kettle | Samovar | Cure |\n|---|---|---|---|---|\n", topic.title);
        for departure in topic.departures {
            let cells = [departure.cause, departure.kettle, departure.samovar, departure.cure].map(cell);
            page += &format!("| `{}` | {} |\n", departure.name, cells.join(" | "));
        }
    }
    page += "\n## Notes\n\n| Name | When |\n|---|---|\n";
    for note in TOPICS.iter().flat_map(|topic| topic.notes) {
        page += &format!("| `{}` | {} |\n", note.name, cell(note.cause));
    }
    page
}

#[test]
fn the_page_of_departures_is_current() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/departures.md");
    let page = fs::read_to_string(&file).unwrap();
    let (introduction, _) = page.split_once(TABLES_START).unwrap();
    let current = format!("{introduction}{TABLES_START}{}", departure_tables());
    if std::env::var_os("SAMOVAR_WRITE_DOCS").is_some() {
        fs::write(&file, &current).unwrap();
    }
    assert!(fs::read_to_string(&file).unwrap() == current, "run this test with SAMOVAR_WRITE_DOCS=1");
}
