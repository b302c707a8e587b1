//! The server's own sentences, which are in `server/locales`.

use std::sync::LazyLock;

use samovar_runtime::values::departures::{Departure, Note};
use samovar_texts::{Language, Texts, Values};

const ENGLISH: &str = include_str!("../locales/en.ftl");
const CHINESE: &str = include_str!("../locales/zh-CN.ftl");

static TEXTS: LazyLock<Texts> = LazyLock::new(|| {
    Texts::new(|language| match language {
        Language::English => vec![ENGLISH],
        Language::Chinese => vec![CHINESE, include_str!("../locales/zh-CN-departures.ftl")],
    })
});

pub(crate) fn say(language: Language, key: &str, values: &Values) -> String {
    TEXTS.get(language, key, values).unwrap_or_else(|| key.into())
}

/// The situation that the name of a departure or a note stands for. Empty for a name from a newer slave.
///
/// The English text is the engine's own, since its logs have it too.
pub fn warning_cause(name: &str, language: Language) -> String {
    let of_departure = Departure::named(name).map(|departure| (departure.name, departure.cause));
    let Some((name, english)) = of_departure.or(Note::named(name).map(|note| (note.name, note.cause))) else {
        return String::new();
    };
    TEXTS.get(language, &format!("cause-{name}"), &[]).unwrap_or_else(|| english.into())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use samovar_texts::keys_of;

    use super::*;

    #[test]
    fn both_languages_have_the_same_sentences() {
        assert_eq!(keys_of(ENGLISH).unwrap(), keys_of(CHINESE).unwrap());
    }

    #[test]
    fn each_departure_and_note_has_its_cause_in_chinese() {
        let names = Departure::all().map(|departure| departure.name).chain(Note::all().map(|note| note.name));
        let wanted: BTreeSet<String> = names.map(|name| format!("cause-{name}")).collect();
        let present = keys_of(include_str!("../locales/zh-CN-departures.ftl")).unwrap();
        assert_eq!(wanted, present.into_iter().map(String::from).collect());
        assert_eq!(warning_cause("Stale-Result-Rows", Language::Chinese), "把记录复制到结果的转换没有任何记录可复制");
    }
}
