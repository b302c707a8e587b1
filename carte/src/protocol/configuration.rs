//! How a posted document is to be run: Kettle's execution configuration.

use std::collections::BTreeMap;

use samovar_runtime::{
    Checkpoint, Level, Outcome, Request, Result, RunOptions,
    document::{Element, Kind},
};
use serde::{Deserialize, Serialize};

use super::{
    number,
    result::{read_result, write_result},
    tag, words,
};

/// What describes the sender's machine must not take the place of the same facts about the slave's.
const MACHINE_PREFIXES: [&str; 10] =
    ["user.", "java.", "os.", "file.", "path.", "line.", "sun.", "Internal.Kettle.", "KETTLE_HOME", "KETTLE_JNDI_ROOT"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Configuration {
    pub parameters: BTreeMap<String, String>,
    pub variables: BTreeMap<String, String>,
    pub options: RunOptions,
    pub level: Level,
    #[serde(with = "super::packed::outcome")]
    pub previous: Outcome,
    /// The name and copy of the entry that a job begins at.
    pub first_entry: Option<(String, u32)>,
    pub skips_start_timer: bool,
    /// Relative file names start beside the document, and not in the slave's own folder.
    pub works_beside_document: bool,
    /// A name in the slave's `repositories.xml`, where it finds what the document calls.
    pub repository: String,
    /// The user and the disguised password for it.
    pub repository_login: [String; 2],
}

fn is_about_the_machine(name: &str) -> bool {
    MACHINE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

impl Configuration {
    pub(crate) fn of(request: &Request) -> Self {
        let resume = request.resume.first();
        let mut variables = (*request.variables.all()).clone();
        variables.extend(resume.map(|checkpoint| (*checkpoint.variables.all()).clone()).unwrap_or_default());
        variables.retain(|name, _| !is_about_the_machine(name));
        Self {
            parameters: request.parameters.clone(),
            variables,
            options: request.options.clone(),
            level: request.log.level(),
            previous: resume.map_or(&request.previous, |checkpoint| &*checkpoint.previous).clone(),
            first_entry: resume.map(|checkpoint| (checkpoint.entry.clone(), checkpoint.copy)),
            skips_start_timer: request.skip_start_timer,
            works_beside_document: request.working_folder == request.source.folder(),
            repository: String::new(),
            repository_login: Default::default(),
        }
    }

    /// Sets all but the log and the documents.
    pub(crate) fn apply_to(&self, request: &mut Request) {
        request.variables.extend(self.variables.clone().into_iter().filter(|(name, _)| !is_about_the_machine(name)));
        request.parameters = self.parameters.clone();
        request.options = self.options.clone();
        request.previous = self.previous.clone();
        request.skip_start_timer = self.skips_start_timer;
        if let Some((entry, copy)) = self.first_entry.clone() {
            request.resume =
                vec![Checkpoint { entry, copy, previous: self.previous.clone().into(), ..Default::default() }];
        }
    }

    pub(crate) fn write(&self, kind: Kind) -> Element {
        let list = |item: &str, pairs: &BTreeMap<String, String>| {
            let pair = |(name, value)| Element::holding(item, [tag("name", name), tag("value", value)]);
            Element::holding(&format!("{item}s"), pairs.iter().map(pair))
        };
        let arguments =
            (1..).zip(&self.options.arguments).map(|(number, value)| (format!("{number:02}"), value.clone()));
        let (entry, copy) = self.first_entry.clone().unwrap_or_default();
        let tags = [
            Element::flag("exec_local", true),
            list("parameter", &self.parameters),
            list("variable", &self.variables),
            list("argument", &arguments.collect()),
            Element::flag("safe_mode", self.options.safe_mode),
            tag("log_level", format_args!("{:?}", self.level)),
            tag("start_copy_name", entry),
            tag("start_copy_nr", copy),
            write_result(&self.previous, true),
            Element::flag("samovar_strict", self.options.strict),
            Element::flag("samovar_skips_start_timer", self.skips_start_timer),
            Element::flag("samovar_works_beside_document", self.works_beside_document),
        ];
        Element::holding(&Self::tag_name(kind), tags)
    }

    pub(crate) fn tag_name(kind: Kind) -> String {
        format!("{}_execution_configuration", words(kind).tag)
    }

    pub(crate) fn read(element: &Element) -> Result<Self> {
        let list = |item: &str| -> BTreeMap<String, String> {
            let pairs = element.children(&format!("{item}s/{item}")).into_iter();
            pairs.map(|pair| (pair.text_at("name").to_owned(), pair.text_at("value").to_owned())).collect()
        };
        let entry = Some(element.text_at("start_copy_name")).filter(|name| !name.is_empty());
        Ok(Self {
            parameters: list("parameter"),
            variables: list("variable"),
            options: RunOptions {
                arguments: list("argument").into_values().collect(),
                safe_mode: element.flag_at("safe_mode"),
                strict: element.flag_at("samovar_strict"),
                ..RunOptions::default()
            },
            level: element.text_at("log_level").parse().unwrap_or_default(),
            previous: element.child("result").map(read_result).transpose()?.unwrap_or_default(),
            first_entry: entry.map(|name| (name.to_owned(), number(element, "start_copy_nr"))),
            skips_start_timer: element.flag_at("samovar_skips_start_timer"),
            works_beside_document: element.flag_at("samovar_works_beside_document"),
            repository: element.text_at("repository/name").to_owned(),
            repository_login: [
                element.text_at("repository/login").into(),
                format!("Encrypted {}", element.text_at("repository/password")),
            ],
        })
    }
}
