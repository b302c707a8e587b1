//! The sentences of the pages, which are in `web/locales`.

use std::sync::LazyLock;

pub(crate) use samovar_texts::Language;
use samovar_texts::{Texts, Values};

const ENGLISH: &str = include_str!("../locales/en.ftl");
const CHINESE: &str = include_str!("../locales/zh-CN.ftl");
/// The English ones are the errors' own messages, which the logs have too.
const CHINESE_ERRORS: &str = include_str!("../locales/zh-CN-errors.ftl");

static TEXTS: LazyLock<Texts> = LazyLock::new(|| {
    Texts::new(|language| match language {
        Language::English => vec![ENGLISH],
        Language::Chinese => vec![CHINESE, CHINESE_ERRORS],
    })
});

pub(crate) trait Say {
    /// A missing sentence shows as its key.
    fn say(self, key: &str, values: &Values) -> String;
}

impl Say for Language {
    fn say(self, key: &str, values: &Values) -> String {
        TEXTS.get(self, key, values).unwrap_or_else(|| {
            tracing::error!("no {} text for {key}", self.tag());
            key.into()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use samovar_texts::keys_of;

    use super::*;

    #[test]
    fn both_languages_have_the_same_sentences() {
        assert_eq!(keys_of(ENGLISH).unwrap(), keys_of(CHINESE).unwrap());
        assert!(keys_of(CHINESE_ERRORS).is_some());
    }

    #[test]
    fn every_sentence_that_a_template_asks_for_exists() {
        let templates = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../templates")).unwrap();
        let text: String = templates.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        let asked = ["ui.t(\"", "ui.with(\""].into_iter().flat_map(|call| text.split(call).skip(1));
        let keys: Vec<&str> = asked.map(|rest| rest.split('"').next().unwrap()).collect();
        assert!(keys.len() > 50);
        assert_eq!(keys.into_iter().find(|key| TEXTS.get(Language::English, key, &[]).is_none()), None);
    }

    fn scripts_in(folder: &Path) -> String {
        let mut text = String::new();
        for file in std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
            if file.is_dir() {
                text += &scripts_in(&file);
            } else if file.extension().is_some_and(|extension| extension == "ts") {
                text += &std::fs::read_to_string(file).unwrap();
            }
        }
        text
    }

    #[test]
    fn the_designer_has_each_sentence_that_it_asks_for_in_both_languages_and_no_other() {
        let keys = keys_of(include_str!("../../static/designer/locales/en.ftl")).unwrap();
        assert_eq!(keys, keys_of(include_str!("../../static/designer/locales/zh-CN.ftl")).unwrap());
        let scripts = scripts_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../static"));
        let calls = scripts.match_indices("t(\"").filter(|(at, _)| !scripts[..*at].ends_with(char::is_alphanumeric));
        let asked: BTreeSet<&str> = calls.map(|(at, _)| scripts[at..].split('"').nth(1).unwrap()).collect();
        assert_eq!(asked.iter().find(|key| !keys.contains(key)), None);
        let families = ["setting-", "list-", "choice-", "counter-", "status-", "protection-"];
        let is_used = |key: &str| asked.contains(key) || families.iter().any(|family| key.starts_with(family));
        assert_eq!(keys.iter().find(|key| !is_used(key)), None);
    }

    #[test]
    fn every_error_and_effect_of_the_server_has_its_chinese_sentence() {
        let families = [
            ("server", include_str!("../../server/src/error.rs")),
            ("server-effect", include_str!("../../server/src/consent.rs")),
        ];
        for (family, source) in families {
            let variants = source.split("\n    #[error(").skip(1).filter(|it| !it.contains("#[serde(skip)]"));
            for line in variants.map(|it| it.split_once(")]\n").unwrap().1.trim()) {
                let name = line.split(|c: char| !c.is_alphabetic()).next().unwrap();
                let dashed = |c: char| if c.is_uppercase() { format!("-{}", c.to_lowercase()) } else { c.into() };
                let key = format!("{family}{}", name.chars().map(dashed).collect::<String>());
                assert!(TEXTS.get(Language::Chinese, &key, &[]).is_some(), "{key}");
            }
        }
    }
}
