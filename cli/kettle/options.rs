//! The options of Pan and Kitchen: `-name=value`, `/name:value` or `-name value`, in any pairing.

use std::{collections::BTreeMap, fmt::Write};

use samovar_engine::document::Kind;

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    /// `NAME=VALUE`, any number of times.
    Pairs,
}

const OPTIONS: [(&str, Takes, &str); 24] = [
    ("file", Takes::Value, "the file to run, also one in an exported zip: zip:file:///a.zip!job.kjb"),
    ("rep", Takes::Value, "a repository's name in repositories.xml"),
    ("user", Takes::Value, "the name to log in to it with"),
    ("pass", Takes::Value, "the password, or an API token of a Samovar server"),
    ("dir", Takes::Value, "the folder in the repository, such as /sales"),
    ("trans", Takes::Value, "the transformation in that folder"),
    ("job", Takes::Value, "the job in that folder"),
    ("norep", Takes::Nothing, "use no repository, whatever else is given"),
    ("param", Takes::Pairs, "a parameter's value, as -param:NAME=VALUE"),
    ("level", Takes::Value, "Nothing, Error, Minimal, Basic, Detailed, Debug or Rowlevel"),
    ("logfile", Takes::Value, "a file that the log is added to"),
    ("log", Takes::Value, "the same as -logfile"),
    ("safemode", Takes::Nothing, "fail where streams with different fields meet"),
    ("listparam", Takes::Nothing, "list the parameters, and run nothing"),
    ("listrep", Takes::Nothing, "list the repositories"),
    ("listdir", Takes::Nothing, "list the folders in -dir"),
    ("listtrans", Takes::Nothing, "list the transformations in -dir"),
    ("listjobs", Takes::Nothing, "list the jobs in -dir"),
    ("exprep", Takes::Value, "write the documents in and below -dir to one XML file"),
    ("export", Takes::Value, "write the document and all that it calls to a zip, and run nothing"),
    ("version", Takes::Nothing, "print the version"),
    ("custom", Takes::Pairs, "for Java plugins; it has no effect"),
    ("maxloglines", Takes::Value, "it has no effect: no log is kept in memory"),
    ("maxlogtimeout", Takes::Value, "likewise"),
];
/// Put first by start scripts. Kettle's measuring changes no result.
const UNLISTED: [(&str, Takes, &str); 2] = [("initialDir", Takes::Value, ""), ("metrics", Takes::Nothing, "")];

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    values: BTreeMap<&'static str, String>,
    pub parameters: BTreeMap<String, String>,
    /// Whatever is no option, as in Kettle.
    pub arguments: Vec<String>,
}

impl Options {
    pub fn parse(words: &[String]) -> Self {
        let mut options = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some((name, takes, attached)) = recognise(word) else {
                options.arguments.push(word.clone());
                continue;
            };
            let value =
                attached.or_else(|| if takes == Takes::Nothing { Some("Y") } else { words.next().map(String::as_str) });
            let value = value.unwrap_or_default();
            if name == "param" {
                // Airflow on Windows writes /param:NAME:VALUE.
                let (name, value) = value.split_once('=').or(value.split_once(':')).unwrap_or((value, ""));
                options.parameters.insert(name.into(), value.into());
            } else {
                options.values.insert(name, value.into());
            }
        }
        options
    }

    /// `None` when it is empty too.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Schedulers write `-safemode=false` and `-norep=true`.
    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| ["Y", "yes", "true"].iter().any(|on| value.eq_ignore_ascii_case(on)))
    }
}

fn recognise(word: &str) -> Option<(&'static str, Takes, Option<&str>)> {
    let rest = word.strip_prefix(['-', '/'])?;
    let (given, attached) = rest.split_once(['=', ':']).map_or((rest, None), |(name, value)| (name, Some(value)));
    OPTIONS.iter().chain(&UNLISTED).find(|(name, ..)| *name == given).map(|&(name, takes, _)| (name, takes, attached))
}

pub fn usage(kind: Kind) -> String {
    let others = if kind == Kind::Job { ["trans", "listtrans"] } else { ["job", "listjobs"] };
    let mut text = String::from("Options:\n");
    OPTIONS
        .iter()
        .filter(|(name, ..)| !others.contains(name))
        .for_each(|(name, _, about)| _ = writeln!(text, "  -{name:<14} = {about}"));
    text + "Write a value as -name=value, /name:value or -name value. Any other word is a positional argument."
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Options {
        Options::parse(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_spellings_of_schedulers_mean_the_same() {
        let plain = parse(r"-file=D:\etl\a.kjb -param:AT=12:00 -norep");
        assert_eq!(parse(r"/file:D:\etl\a.kjb /param:AT:12:00 /norep:Y"), plain);
        assert_eq!(parse(r"/file=D:\etl\a.kjb -norep -param AT=12:00"), plain);
        assert!(!parse("-safemode=false").is_on("safemode") && parse("-norep=true").is_on("norep"));
    }

    #[test]
    fn a_path_that_begins_like_an_option_is_an_argument() {
        assert_eq!(parse("/log/today /users -file=a").arguments, ["/log/today", "/users"]);
    }
}
