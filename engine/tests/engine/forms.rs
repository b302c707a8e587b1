//! What the declarations say of their forms holds together, and every label is there in both languages.

use std::collections::BTreeSet;

use samovar_engine::{PaletteKind, PaletteOption, PaletteType};

/// The keys of a Fluent file, an attribute's as `message.attribute`.
fn keys(source: &str) -> Vec<String> {
    let mut keys = Vec::new();
    let mut message = "";
    for (key, _) in source.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" = ")) {
        if key.starts_with(' ') {
            keys.push(format!("{message}{}", key.trim()));
        } else {
            message = key;
            keys.push(key.to_owned());
        }
    }
    keys
}

#[test]
fn no_label_is_missing() {
    assert_eq!(samovar_engine::catalog().text_use().missing, BTreeSet::new());
}

#[test]
#[cfg(all(feature = "ssh", feature = "kafka", feature = "mongodb"))]
fn no_label_is_unused() {
    let used = samovar_engine::catalog().text_use().used;
    let english = keys(include_str!("../../locales/en.ftl"));
    assert_eq!(english.iter().filter(|key| !used.contains(*key)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(english.len(), used.len(), "a key is there twice");
}

#[test]
fn both_languages_have_the_same_keys() {
    assert!(keys(include_str!("../../locales/en.ftl")) == keys(include_str!("../../locales/zh-CN.ftl")));
}

fn path(option: &PaletteOption) -> String {
    joined(option.list.as_deref().unwrap_or_default(), &option.tag)
}

fn joined(list: &str, tag: &str) -> String {
    format!("{list}/{tag}").trim_matches('/').to_owned()
}

/// Every path that a type's form names.
fn named_paths(form: &PaletteType) -> Vec<String> {
    let mut paths = Vec::new();
    for option in &form.options {
        paths.extend(option.needs.iter().chain(&option.stream).cloned());
    }
    paths.extend(form.pages.iter().flat_map(|page| &page.items).map(|item| item.path.clone()));
    for fill in form.lists.iter().filter_map(|list| list.fill) {
        paths.extend(fill.name_tags.iter().chain(&fill.type_tag).map(|tag| joined(fill.list, tag)));
    }
    if let Some(table) = form.table {
        paths.extend(table.flag.map(str::to_owned));
        for list in std::iter::once(table.written).chain(table.keys) {
            paths.extend([joined(list.list, list.column), joined(list.list, list.field)]);
        }
    }
    if let Some(call) = form.call {
        paths.extend([call.file, call.folder, call.name, call.method].map(str::to_owned));
    }
    paths.extend(form.count.map(|count| count.list.to_owned()));
    paths.retain(|path| !path.is_empty());
    paths
}

#[test]
fn a_form_names_only_its_own_options_and_choices() {
    let palette = samovar_engine::catalog().palette();
    let mut faults = Vec::new();
    for form in palette.transformation.iter().chain(&palette.job) {
        let lists = form.lists.iter().map(|list| list.path.clone());
        let known: BTreeSet<String> = form.options.iter().map(path).chain(lists).collect();
        for unknown in named_paths(form).iter().filter(|path| !known.contains(*path)) {
            faults.push(format!("{} has no {unknown}", form.id));
        }
        for option in form.options.iter().filter(|option| option.kind == PaletteKind::Choice) {
            if !option.choices.iter().any(|choice| choice.eq_ignore_ascii_case(&option.start)) {
                faults.push(format!("{} {} starts as {}", form.id, path(option), option.start));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
