//! The table of attribute codes in `codes.txt`.

use std::{collections::HashMap, sync::LazyLock};

use samovar_runtime::document::Kind;

/// How a value is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stored {
    Text,
    Number,
    /// The id of a row of `R_DATABASE`.
    Connection,
    /// A second copy of an entry's connection, which may have its name where the first has no id.
    Spare,
    /// The id of a row of `R_CONDITION`.
    Condition,
    /// How many of the tag there are.
    Count,
    /// Plainly, where the XML has it in Base64.
    Base64,
    /// The number of a value type.
    Type,
    /// With blanks around it.
    Trimmed,
    /// In upper case.
    Lower,
}

pub(crate) struct Code {
    pub parent: &'static str,
    pub tag: &'static str,
    pub stored: Stored,
    /// Tags are written by the order of their parents' lines, then list by list, then by `rank`.
    pub line: usize,
    pub rank: usize,
}

/// The codes of one type of step or entry, in lower case.
#[derive(Default)]
pub(crate) struct Codes(HashMap<String, Code>);

struct Catalog {
    types: HashMap<(Kind, String), usize>,
    codes: Vec<Codes>,
}

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| parse(include_str!("codes.txt")));

impl Codes {
    pub fn of(kind: Kind, id: &str) -> Option<&'static Self> {
        CATALOG.types.get(&(kind, id.to_ascii_lowercase())).map(|&index| &CATALOG.codes[index])
    }

    /// With the number that stands for its `{n}`.
    pub fn find(&self, code: &str) -> Option<(&Code, i64)> {
        let code = code.to_ascii_lowercase();
        let numbered = || {
            let stem = code.trim_end_matches(|letter: char| letter.is_ascii_digit());
            Some((self.0.get(&format!("{stem}{{n}}"))?, code[stem.len()..].parse().ok()?))
        };
        self.0.get(&code).map(|found| (found, 0)).or_else(numbered)
    }

    pub fn all(&self) -> impl Iterator<Item = &Code> {
        self.0.values()
    }
}

impl Code {
    pub fn is_in_a_list(&self) -> bool {
        self.parent.contains('[') || self.tag.contains(['[', '{'])
    }
}

fn parse(table: &'static str) -> Catalog {
    let mut catalog = Catalog { types: HashMap::new(), codes: Vec::new() };
    let mut parent = ".";
    let mut line = 0;
    for (number, text) in table.lines().enumerate().filter(|(_, text)| !text.is_empty() && !text.starts_with('#')) {
        let mut words = text.split_whitespace();
        if !text.starts_with(' ') {
            let kind = if words.next() == Some("entry") { Kind::Job } else { Kind::Transformation };
            catalog.types.extend(words.map(|id| ((kind, id.to_ascii_lowercase()), catalog.codes.len())));
            catalog.codes.push(Codes::default());
            continue;
        }
        // A deeper line goes on from the one before.
        if !text.starts_with("    ") {
            parent = words.next().unwrap_or(".");
            line = number;
        }
        let Codes(codes) = catalog.codes.last_mut().expect("the table begins with a type");
        for word in words {
            let (word, stored) = word.split_once(':').map_or((word, Stored::Text), |(word, how)| (word, stored(how)));
            let (code, tag) = word.split_once('=').unwrap_or((word, word));
            codes.insert(code.to_ascii_lowercase(), Code { parent, tag, stored, line, rank: codes.len() });
        }
    }
    catalog
}

fn stored(word: &str) -> Stored {
    match word {
        "number" => Stored::Number,
        "connection" => Stored::Connection,
        "spare" => Stored::Spare,
        "condition" => Stored::Condition,
        "count" => Stored::Count,
        "base64" => Stored::Base64,
        "type" => Stored::Type,
        "trimmed" => Stored::Trimmed,
        "lower" => Stored::Lower,
        other => unreachable!("codes.txt has the unknown word :{other}"),
    }
}
