//! Applies the operations that one step or entry declares to the fields that reach it.

use samovar_runtime::{Dataset, Operation, Origin, document::Document};

use crate::{
    ALL,
    fields::{Fields, Sources, source, through},
    findings::Findings,
    key,
    place::{Place, connection_name},
    sql::Script,
};

/// What a step's hops bring.
pub(crate) struct Inputs<'a> {
    /// Each with the name of its step.
    hops: Vec<(&'a str, &'a Fields)>,
    /// The rows of all hops that are not read apart.
    pub main: Fields,
}

impl<'a> Inputs<'a> {
    pub fn new(hops: Vec<(&'a str, &'a Fields)>, streams: &[String]) -> Self {
        let mut main_hops = hops.iter().filter(|(step, _)| !streams.iter().any(|stream| key(stream) == key(step)));
        let mut main = main_hops.next().map(|(_, fields)| (*fields).clone()).unwrap_or_default();
        for (_, fields) in main_hops {
            main.unite(fields);
        }
        Self { hops, main }
    }

    fn stream(&self, name: &str) -> Option<&'a Fields> {
        self.hops.iter().find(|(step, _)| key(step) == key(name)).map(|(_, fields)| *fields)
    }
}

pub(crate) struct Replay<'a> {
    pub step: &'a str,
    pub document: &'a Document,
    pub inputs: &'a Inputs<'a>,
    /// As the operations so far have left them.
    pub fields: Fields,
    pub findings: &'a mut Findings,
}

impl Replay<'_> {
    pub fn apply(&mut self, operation: &Operation) {
        match operation {
            Operation::Use(origins) => _ = self.read(origins),
            Operation::Add { field, from } => {
                let sources = self.read(from);
                // A step that reads a file's column under its own name changes nothing, so it is not on the way.
                let is_as_in_file = matches!(&from[..], [Origin::Column(Dataset::Files(_), column)] if column == field);
                self.fields.add(field, if is_as_in_file { sources } else { through(sources, self.step) });
            }
            Operation::Replace { field, from } => self.replace(field, from),
            Operation::Overwrite { fields, from } => {
                if let Some(field) = fields.iter().find(|field| self.fields.has(field)).or(fields.last()) {
                    self.replace(field, from);
                }
            }
            Operation::Select { fields, keeps_others } => self.select(fields, *keeps_others),
            Operation::Rename { field, to } => self.rename(field, to),
            Operation::Remove(field) => {
                self.read(&[Origin::Latest(field.clone())]);
                self.fields.remove(field);
            }
            Operation::Join(step) => {
                if let Some(stream) = self.inputs.stream(step) {
                    self.fields.append(stream);
                }
            }
            Operation::Union(step) => {
                if let Some(stream) = self.inputs.stream(step) {
                    self.fields.unite(stream);
                }
            }
            Operation::Product { main } => self.product(main),
            Operation::Unknown => self.fields.make_unknown(),
            Operation::Access { dataset, writes } => {
                for place in self.places(dataset) {
                    self.findings.access(&place, *writes, self.step);
                }
            }
            Operation::ReadAll(dataset) => self.read_all(dataset),
            Operation::Write { dataset, column, from } => {
                let sources = self.read(from);
                self.write(dataset, column, &sources);
            }
            Operation::WriteAll(dataset) => {
                for (column, sources) in self.fields.all() {
                    self.findings.uses(&sources, self.step);
                    self.write(dataset, &column, &sources);
                }
            }
            Operation::Sql { connection, sql, parameters, adds_result } => {
                self.sql(connection, sql, parameters, *adds_result)
            }
        }
    }

    fn places(&self, dataset: &Dataset) -> Vec<Place> {
        Place::all_of(dataset, self.document)
    }

    /// The sources of these origins, on which the step then depends.
    fn read(&mut self, origins: &[Origin]) -> Sources {
        let sources = origins.iter().flat_map(|origin| self.sources(origin)).collect();
        self.findings.uses(&sources, self.step);
        sources
    }

    fn sources(&self, origin: &Origin) -> Sources {
        match origin {
            Origin::Input(field) => self.inputs.main.get(field),
            Origin::AllInput => self.inputs.main.all_sources(),
            Origin::Latest(field) => self.fields.get(field),
            Origin::Stream { step, field } => {
                self.inputs.stream(step).map(|stream| stream.get(field)).unwrap_or_default()
            }
            Origin::AllOfStream(step) => self.inputs.stream(step).map(Fields::all_sources).unwrap_or_default(),
            Origin::Column(_, column) if column.is_empty() => Sources::new(),
            Origin::Column(dataset, column) => {
                self.places(dataset).iter().flat_map(|place| source(place.column(column))).collect()
            }
            Origin::Code(code) => {
                let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                let quoted = code.split(['"', '\'']);
                words.chain(quoted).filter_map(|word| self.fields.find(word)).flat_map(Sources::clone).collect()
            }
        }
    }

    fn replace(&mut self, field: &str, from: &[Origin]) {
        let sources = through(self.read(from), self.step);
        self.fields.set(field, sources);
    }

    /// The sources of a field that goes on as `new`. A step that only passes it on is not on its way.
    fn renamed(&mut self, old: &str, new: &str) -> Sources {
        let sources = self.read(&[Origin::Latest(old.to_owned())]);
        if old == new { sources } else { through(sources, self.step) }
    }

    fn select(&mut self, chosen: &[(String, String)], keeps_others: bool) {
        let mut selected = Fields::default();
        for (old, new) in chosen {
            selected.add(new, self.renamed(old, new));
        }
        if keeps_others {
            for (old, _) in chosen {
                self.fields.remove(old);
            }
            selected.append(&self.fields);
        }
        self.fields = selected;
    }

    fn rename(&mut self, old: &str, new: &str) {
        let sources = self.renamed(old, new);
        if key(old) != key(new) {
            self.fields.remove(old);
            self.fields.add(new, sources);
        }
    }

    fn product(&mut self, main: &str) {
        let mut hops = self.inputs.hops.clone();
        hops.sort_by_key(|(step, _)| key(step) != key(main));
        self.fields = Fields::default();
        for (_, fields) in hops {
            self.fields.append(fields);
        }
    }

    fn read_all(&mut self, dataset: &Dataset) {
        let places = self.places(dataset);
        if places.is_empty() {
            self.fields.append(&Fields::unknown());
        }
        for place in places {
            self.findings.uses(&source(place.column(ALL)), self.step);
            self.fields.append(&Fields::of_place(place));
        }
    }

    fn write(&mut self, dataset: &Dataset, column: &str, sources: &Sources) {
        for place in self.places(dataset) {
            self.findings.write(&place.column(column), sources.clone(), self.step);
        }
    }

    fn sql(&mut self, connection: &str, sql: &str, parameters: &[String], adds_result: bool) {
        let parameters = parameters.iter().map(|field| self.inputs.main.get(field)).collect();
        let script = Script::of(sql, connection_name(connection, self.document), parameters);
        for table in &script.reads {
            self.findings.access(table, false, self.step);
        }
        self.findings.uses(&script.used, self.step);
        for (table, columns) in &script.writes {
            self.findings.access(table, true, self.step);
            for (column, sources) in columns.all() {
                self.findings.write(&table.column(&column), sources, self.step);
            }
        }
        if adds_result {
            let mut result = script.result.unwrap_or_else(Fields::unknown);
            result.pass_through(self.step);
            self.fields.append(&result);
        }
    }
}
