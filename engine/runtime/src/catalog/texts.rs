//! The names and labels of steps, entries and their options, from Fluent files.
//!
//! A type's message is `step-<id>` or `entry-<id>`. Any other text is a message that all types share, unless the type's
//! own message has an attribute with that key.

use std::{cell::RefCell, collections::BTreeSet};

use samovar_document::Kind;
use samovar_texts::Language;
use serde::Serialize;
use utoipa::ToSchema;

use crate::Declaration;

/// The same Fluent messages in each language.
#[derive(Clone, Copy, Debug)]
pub struct TextFiles {
    pub english: &'static str,
    pub chinese: &'static str,
}

impl TextFiles {
    fn in_language(&self, language: Language) -> &'static str {
        match language {
            Language::English => self.english,
            Language::Chinese => self.chinese,
        }
    }
}

/// A text in English and in Chinese.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Words(pub String, pub String);

impl Words {
    pub(super) fn in_both(text: &str) -> Self {
        Self(text.to_owned(), text.to_owned())
    }
}

/// The keys that making the palette has asked for. An attribute's is `message.attribute`.
#[derive(Clone, Debug, Default)]
pub struct TextUse {
    pub used: BTreeSet<String>,
    /// Those that some language lacks.
    pub missing: BTreeSet<String>,
}

pub(super) struct Texts {
    messages: samovar_texts::Texts,
    pub keys: RefCell<TextUse>,
}

impl Texts {
    pub fn new(files: &[TextFiles]) -> Self {
        let sources = |language| files.iter().map(|files| files.in_language(language)).collect();
        Self { messages: samovar_texts::Texts::new(sources), keys: RefCell::default() }
    }

    pub fn name(&self, owner: &Declaration) -> Words {
        self.first(&[message_of(owner)], owner.about.id)
    }

    /// The label of an option or a list, whose keys start with `prefix`. The longest end of its path that has a text
    /// counts, so a tag that many steps have is labelled once.
    pub fn label(&self, owner: &Declaration, prefix: &str, path: &str) -> Words {
        let segments: Vec<&str> = path.split('/').collect();
        let ends: Vec<String> = (0..segments.len()).map(|start| segments[start..].join("-")).collect();
        self.own_or_shared(owner, prefix, &ends)
    }

    /// The label of a choice. A code that means nothing alone, such as a number, has its option's tag before it.
    pub fn choice(&self, owner: &Declaration, path: &str, code: &str) -> Words {
        if !code.contains(char::is_alphanumeric) {
            return Words::in_both(code);
        }
        let tag = path.rsplit('/').next().unwrap_or(path);
        self.own_or_shared(owner, "choice", &[format!("{tag}-{code}"), code.to_owned()])
    }

    /// The text with the key `<prefix>-<name>`.
    pub fn named(&self, owner: &Declaration, prefix: &str, name: &str) -> Words {
        self.own_or_shared(owner, prefix, &[name.to_owned()])
    }

    fn own_or_shared(&self, owner: &Declaration, prefix: &str, names: &[String]) -> Words {
        let message = message_of(owner);
        let shared: Vec<String> = names.iter().map(|name| format!("{prefix}-{}", identifier(name))).collect();
        let mut keys: Vec<String> = shared.iter().map(|key| format!("{message}.{key}")).collect();
        keys.extend(shared);
        self.first(&keys, names.last().map_or("", String::as_str))
    }

    /// The text of the first key that has one. `fallback` keeps a form usable while a text is missing.
    fn first(&self, keys: &[String], fallback: &str) -> Words {
        let mut usage = self.keys.borrow_mut();
        for key in keys {
            let Some(english) = self.messages.get(Language::English, key, &[]) else { continue };
            let chinese = self.messages.get(Language::Chinese, key, &[]);
            if chinese.is_none() {
                usage.missing.insert(key.clone());
            }
            usage.used.insert(key.clone());
            return Words(english.clone(), chinese.unwrap_or(english));
        }
        usage.missing.extend(keys.last().cloned());
        Words::in_both(fallback)
    }
}

fn message_of(owner: &Declaration) -> String {
    let prefix = if owner.kind == Kind::Job { "entry" } else { "step" };
    format!("{prefix}-{}", identifier(owner.about.id))
}

/// Fluent's keys take only ASCII letters, digits, `_` and `-`.
fn identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_")
}
