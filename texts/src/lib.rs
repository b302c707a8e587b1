//! The languages that Samovar speaks, and texts in them.
//!
//! Each crate keeps its own Fluent files in its folder `locales`, so that a changed sentence rebuilds only that crate.

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh-CN")]
    Chinese,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::English, Self::Chinese];

    /// The first that we have of a list such as `Accept-Language`.
    pub fn preferred(tags: &str) -> Self {
        let known = |tag: &str| {
            let code = tag.trim().get(..2)?.to_ascii_lowercase();
            Self::ALL.into_iter().find(|language| language.tag().starts_with(&code))
        };
        tags.split(',').find_map(known).unwrap_or_default()
    }

    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-CN",
        }
    }
}

/// The values of a message's variables, by their names.
pub type Values<'a> = [(&'a str, &'a dyn ToString)];

/// A set of messages in every language.
pub struct Texts([FluentBundle<FluentResource>; Language::ALL.len()]);

impl Texts {
    /// `sources` gives a language's Fluent files. A message that cannot be parsed is missing.
    pub fn new(sources: impl Fn(Language) -> Vec<&'static str>) -> Self {
        Self(Language::ALL.map(|language| {
            let mut bundle = FluentBundle::new_concurrent(language.tag().parse().into_iter().collect());
            // The marks would be copied along with a path or a name.
            bundle.set_use_isolating(false);
            for source in sources(language) {
                let resource = FluentResource::try_new(source.into()).unwrap_or_else(|(partial, _)| partial);
                bundle.add_resource_overriding(resource);
            }
            bundle
        }))
    }

    /// The key of an attribute is `message.attribute`.
    pub fn get(&self, language: Language, key: &str, values: &Values) -> Option<String> {
        let bundle = &self.0[language as usize];
        let pattern = match key.split_once('.') {
            Some((message, attribute)) => bundle.get_message(message)?.get_attribute(attribute)?.value(),
            None => bundle.get_message(key)?.value()?,
        };
        let values: FluentArgs = values.iter().map(|(name, value)| (*name, value.to_string())).collect();
        Some(bundle.format_pattern(pattern, Some(&values), &mut Vec::new()).into_owned())
    }
}

/// The keys of a Fluent file's messages, for the tests that compare languages. None if it has a fault of syntax.
pub fn keys_of(source: &str) -> Option<Vec<&str>> {
    FluentResource::try_new(source.into()).ok()?;
    let messages = source.lines().filter(|line| line.starts_with(|first: char| first.is_ascii_alphabetic()));
    Some(messages.filter_map(|line| Some(line.split_once(" =")?.0)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_browsers_order_decides() {
        assert_eq!(Language::preferred("fr, zh-TW;q=0.9, en;q=0.8"), Language::Chinese);
        assert_eq!(Language::preferred("de"), Language::English);
    }

    #[test]
    fn a_value_stays_text() {
        let texts = Texts::new(|_| vec!["run = Run { $id }\n    .short = #{ $id }"]);
        assert_eq!(texts.get(Language::English, "run", &[("id", &"{ $id }")]).unwrap(), "Run { $id }");
        assert_eq!(texts.get(Language::Chinese, "run.short", &[("id", &12345)]).unwrap(), "#12345");
        assert_eq!(texts.get(Language::English, "other", &[]), None);
    }
}
