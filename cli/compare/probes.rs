//! Sampling rows in the same way on both sides. Carte's own sniffing begins only once a step runs, and so misses its
//! first rows; a Write to log step after each last step does not.

use std::{
    collections::BTreeMap,
    sync::{Arc, mpsc},
};

use samovar_engine::{
    Catalog, Error, Level, Log, LogLine, Result, Role, Source, StepFields,
    document::{Document, Element},
    values::{Field, Type},
};

/// What the names of the added steps begin with.
pub const PROBE: &str = "Samovar's probe";
const ROW_BEGINS: &str = "------------> Linenr ";
const ROW_ENDS: &str = "====================";
const SHOWN_DIFFERENCES: usize = 10;

/// Each row is its lines of `field = value`.
pub type Rows = Vec<Vec<String>>;

/// The steps that run, and that no hop leaves but an error hop.
pub fn last_steps(document: &Document) -> Vec<String> {
    let graph = document.transformation();
    let is_last = |index: usize| {
        let rejects_to = graph.steps[index].error_hop.map(|hop| hop.target);
        graph.steps[index].runs
            && !graph.hops.iter().any(|hop| hop.enabled && hop.from == index && Some(hop.to) != rejects_to)
    };
    (0..graph.steps.len()).filter(|index| is_last(*index)).map(|index| graph.steps[index].name.into()).collect()
}

/// `source` without its log tables.
pub fn unlogged(source: &Source) -> Result<Source> {
    let mut root = source.document.root().clone();
    root.child_or_new("info").remove_children("log");
    with_root(source, root)
}

fn with_root(source: &Source, root: Element) -> Result<Source> {
    Ok(Source { document: Arc::new(Document::from_root(root).map_err(Error::new)?), ..source.clone() })
}

fn tags(name: &str, tags: &[(&str, &str)]) -> Element {
    Element::holding(name, tags.iter().map(|(tag, text)| Element::new(tag, text)))
}

/// Adds a step with these options, and the hop to it.
fn attach(root: &mut Element, after: &str, mut step: Element, options: impl IntoIterator<Item = Element>) {
    let name = step.text_at("name").to_owned();
    for option in options {
        step.push(option);
    }
    step.child_or_new("copies").set_text("1");
    step.child_or_new("GUI/draw").set_text("Y");
    root.push(step);
    root.child_or_new("order").push(tags("hop", &[("from", after), ("to", &name), ("enabled", "Y")]));
}

/// A field's own mask may hide a difference, and its default one differs between releases.
fn exact_mask(field: &Field) -> Option<Element> {
    let mask = match field.kind {
        Type::Integer => "0",
        Type::Number | Type::BigNumber => "0.##############################",
        Type::Date | Type::Timestamp => "yyyy-MM-dd HH:mm:ss.SSS",
        _ => return None,
    };
    let unchanged =
        [("name", &*field.name), ("rename", &field.name), ("type", "-"), ("length", "-2"), ("precision", "-2")];
    Some(tags(
        "meta",
        &[&unchanged[..], &[("conversion_mask", mask), ("decimal_symbol", "."), ("grouping_symbol", ",")]].concat(),
    ))
}

pub struct Probes {
    /// The transformation with them.
    pub source: Source,
    /// By each logging step's name, the step whose rows it logs.
    steps: BTreeMap<String, String>,
}

impl Probes {
    pub fn on(source: &Source, fields: &BTreeMap<String, StepFields>, rows: u16, catalog: &Catalog) -> Result<Self> {
        let mut root = source.document.root().clone();
        let mut steps = BTreeMap::new();
        for (step, number) in last_steps(&source.document).into_iter().zip(1..) {
            let masker = format!("{PROBE} {number}, masks");
            let logger = format!("{PROBE} {number}");
            let layout = fields.get(&step).and_then(|fields| fields.output.as_ref());
            let masks: Vec<_> = layout.iter().flat_map(|layout| layout.iter()).filter_map(exact_mask).collect();
            let before = if masks.is_empty() { &step } else { &masker };
            if !masks.is_empty() {
                attach(
                    &mut root,
                    &step,
                    catalog.new_step(Role::ChangeTypes, &masker)?,
                    [Element::holding("fields", masks)],
                );
            }
            let limit = rows.to_string();
            let options = [
                ("loglevel", "log_level_minimal"),
                ("displayHeader", "Y"),
                ("limitRows", "Y"),
                ("limitRowsNumber", &limit),
            ];
            attach(
                &mut root,
                before,
                catalog.new_step(Role::LogRows, &logger)?,
                options.map(|(tag, text)| Element::new(tag, text)),
            );
            steps.insert(logger, step);
        }
        Ok(Self { source: with_root(source, root)?, steps })
    }

    /// A log for one run, and what to call after it for each last step's rows.
    pub fn listen(&self) -> (Log, impl FnOnce() -> BTreeMap<String, Rows>) {
        let (sender, receiver) = mpsc::channel();
        let steps = self.steps.clone();
        let keep = move |line: &LogLine| {
            if let Some(step) = line.subject.strip_suffix(".0").and_then(|probe| steps.get(probe)) {
                _ = sender.send((step.clone(), line.text.clone()));
            }
        };
        let rows = move || {
            let mut all: BTreeMap<_, _> = self.steps.values().map(|step| (step.clone(), Rows::new())).collect();
            for (step, text) in receiver.try_iter() {
                add_lines(all.entry(step).or_default(), &text);
            }
            all
        };
        (Log::new(keep, Level::Minimal), rows)
    }
}

fn add_lines(rows: &mut Rows, text: &str) {
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty() && *line != ROW_ENDS) {
        match rows.last_mut() {
            _ if line.starts_with(ROW_BEGINS) => rows.push(Vec::new()),
            Some(row) => row.push(line.into()),
            None => {}
        }
    }
}

/// `rows` without these fields.
pub fn without(rows: &Rows, fields: &[String]) -> Rows {
    let is_kept = |cell: &&String| !fields.iter().any(|field| cell.starts_with(&format!("{field} = ")));
    rows.iter().map(|row| row.iter().filter(is_kept).cloned().collect()).collect()
}

pub fn differences(mut here: Rows, mut there: Rows, any_order: bool) -> Vec<String> {
    let was_equal = here == there;
    let ours = here.clone();
    let theirs = there.clone();
    here.sort();
    there.sort();
    if here == there {
        return Vec::from_iter((!was_equal && !any_order).then(|| "has the same rows in another order".into()));
    }
    let (here, there) = if any_order { (here, there) } else { (ours, theirs) };
    let count =
        (here.len() != there.len()).then(|| format!("rows sampled: {} here, {} on the Carte", here.len(), there.len()));
    let of_row = |((ours, theirs), number): ((&Vec<String>, &Vec<String>), usize)| {
        let cell = |row: &[String], index| row.get(index).map_or("nothing".into(), |cell: &String| format!("[{cell}]"));
        let differing = (0..ours.len().max(theirs.len())).filter(|index| ours.get(*index) != theirs.get(*index));
        differing
            .map(|index| format!("row {number}: {} here, {} on the Carte", cell(ours, index), cell(theirs, index)))
            .collect::<Vec<_>>()
    };
    count.into_iter().chain(here.iter().zip(&there).zip(1..).flat_map(of_row).take(SHOWN_DIFFERENCES)).collect()
}
