//! A row of `R_JOB` with all that hangs on it, as a `<job>`.

use std::collections::HashMap;

use samovar_runtime::{
    Result,
    document::{Element, Kind},
};

use crate::{
    attributes::Attributes,
    damaged, options, settings,
    shared::Used,
    tables::{Record, Tables},
    tree::{columns, text},
};

const LOG_TABLES: [(&str, &str); 3] =
    [("job-log-table", "JOB"), ("jobentry-log-table", "JOB_ENTRY"), ("channel-log-table", "CHANNEL")];

pub(crate) fn build(tables: &Tables, row: Record, folder: &str) -> Result<Element> {
    let mut attributes = settings::of_document(&tables.job_attribute, row.id())?;
    let copies: Vec<Record> = tables.entry_copy.of(row.id()).collect();
    let entries = Element::holding("entries", entries(tables, row.id(), &copies)?);
    let logs = LOG_TABLES.map(|(tag, prefix)| settings::log_table(tag, prefix, &mut attributes));
    let used = Used::by(tables, logs.iter().chain([&entries]));
    let mut parts: Vec<_> = columns(row, "name description extended_description job_version").collect();
    parts.extend(settings::status("job_status", row));
    parts.push(text("directory", folder));
    parts.extend(columns(row, settings::AUTHORS));
    parts.push(settings::parameters(&mut attributes));
    parts.extend(used.connections.into_iter().chain([used.slaves]).chain(logs));
    parts.extend(columns(row, "pass_batchid=PASS_BATCH_ID? shared_objects_file=SHARED_FILE"));
    parts.extend([entries, hops(tables, row.id(), &copies)?, settings::notes(tables, &tables.job_note, row.id())]);
    parts.extend(attributes.take_groups());
    Ok(Element::holding("job", parts))
}

impl Tables {
    /// The job's id tells them from those that a step has put into their table.
    pub(crate) fn attributes_of_entry(&self, job: i64, entry: i64) -> Attributes<'_> {
        Attributes::of(self.entry_attribute.of(entry).filter(|row| row.number("ID_JOB") == job))
    }
}

/// The XML repeats an entry for each time that it is drawn.
fn entries(tables: &Tables, id: i64, copies: &[Record]) -> Result<Vec<Element>> {
    let mut entries = HashMap::new();
    for row in tables.entry.of(id) {
        let tags = match copies.iter().any(|copy| copy.number("ID_JOBENTRY") == row.id()) {
            true => entry(tables, row, tables.attributes_of_entry(id, row.id())),
            false => Err(damaged("it has no place on the canvas")),
        };
        entries.insert(row.id(), tags.map_err(|error| error.context(format_args!("entry [{}]", row.text("NAME"))))?);
    }
    let lost = |id| damaged(format_args!("R_JOBENTRY has no row {id}"));
    let drawn = |&copy: &Record| {
        let id = copy.number("ID_JOBENTRY");
        let place = columns(copy, "parallel? draw=GUI_DRAW? nr xloc=GUI_LOCATION_X yloc=GUI_LOCATION_Y");
        Ok(Element::holding("entry", entries.get(&id).ok_or_else(|| lost(id))?.iter().cloned().chain(place)))
    };
    copies.iter().map(drawn).collect()
}

fn entry(tables: &Tables, row: Record, mut attributes: Attributes) -> Result<Vec<Element>> {
    let kind = tables.entry_type.need(row.number("ID_JOBENTRY_TYPE"))?.text("CODE");
    let head = columns(row, "name description").chain([text("type", &kind)]).chain(attributes.take_groups());
    Ok(head.chain(options::tags(tables, Kind::Job, &kind, attributes)?).collect())
}

fn hops(tables: &Tables, id: i64, copies: &[Record]) -> Result<Element> {
    let mut hops = text("hops", "");
    let name = |copy: Record| tables.entry.name_of(copy.number("ID_JOBENTRY"));
    for hop in tables.job_hop.of(id) {
        if let Some([from, to]) = settings::ends(hop, ["ID_JOBENTRY_COPY_FROM", "ID_JOBENTRY_COPY_TO"], copies)? {
            let names = [text("from", name(from)), text("to", name(to))];
            let numbers = columns(from, "from_nr=NR").chain(columns(to, "to_nr=NR"));
            let flags = columns(hop, "enabled? evaluation? unconditional?");
            hops.push(Element::holding("hop", names.into_iter().chain(numbers).chain(flags)));
        }
    }
    Ok(hops)
}
