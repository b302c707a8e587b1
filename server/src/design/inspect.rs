//! Each step's fields, and what is wrong in a document.

use std::collections::{BTreeMap, HashMap};

use samovar_runtime::values::Layout;
use samovar_runtime::{Check, Engine, Reference, Request, StepFields, Stop, has_variable};
use samovar_workers::{Link, Task};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::prepare::{Design, Prepared};
use super::{FieldShape, Unsaved};
use crate::moving::Departure;
use crate::repository::DATABASE_TIMEOUT;
use crate::subjects::Designer;
use crate::work::Question;
use crate::{Error, Result};

/// In all the layouts of one answer together, which makes about 6 MB.
const MOST_FIELDS: usize = 100_000;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Inspection {
    pub steps: BTreeMap<String, Fields>,
    /// Each is here once, since most steps pass on the fields that they get.
    pub layouts: Vec<Vec<FieldShape>>,
    pub problems: Vec<Problem>,
    pub departures: Vec<Departure>,
}

/// Places in the list of layouts; null where only running shows the fields.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Fields {
    #[schema(required)]
    pub input: Option<usize>,
    #[schema(required)]
    pub output: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// The step or entry; empty for the whole document.
    pub place: String,
    pub message: String,
}

/// Numbers the layouts that differ, for as long as there is room.
#[derive(Default)]
struct Layouts {
    places: HashMap<Vec<FieldShape>, usize>,
    fields: usize,
    has_left_out: bool,
}

impl Layouts {
    fn place_of(&mut self, layout: &Layout) -> Option<usize> {
        let shapes = (layout.len() <= MOST_FIELDS).then(|| FieldShape::all_of(layout));
        let known = shapes.as_ref().and_then(|shapes| self.places.get(shapes).copied());
        let place = known.or_else(|| {
            let shapes = shapes.filter(|shapes| self.fields + shapes.len() <= MOST_FIELDS)?;
            self.fields += shapes.len();
            self.places.insert(shapes, self.places.len());
            Some(self.places.len() - 1)
        });
        self.has_left_out |= place.is_none();
        place
    }

    fn in_order(self) -> Vec<Vec<FieldShape>> {
        let by_place: BTreeMap<_, _> = self.places.into_iter().map(|(shapes, place)| (place, shapes)).collect();
        by_place.into_values().collect()
    }
}

impl Inspection {
    fn of(request: Request, check: Check, engine: &Engine, stop: &Stop) -> Self {
        let mut inspection = Self::default();
        let mut layouts = Layouts::default();
        for fault in request.source.document.diagnostics() {
            inspection.note("", fault.message);
        }
        for found in check.unsupported {
            inspection.note(&found.place, format!("Samovar does not support {}", found.what));
        }
        inspection.departures.extend(check.departures.iter().map(|found| Departure::new(&found.place, &found.finding)));
        inspection.note_missing(&check.calls, &request, engine);
        let surveyed = engine.survey(request, stop).inspect_err(|error| inspection.note("", error));
        for (name, StepFields { input, output, fault, findings }) in surveyed.into_iter().flatten() {
            inspection.departures.extend(findings.iter().map(|finding| Departure::new(&name, finding)));
            let is_noted = inspection.problems.iter().any(|problem| problem.place == name);
            if let Some(fault) = fault.filter(|_| !is_noted) {
                inspection.note(&name, fault);
            }
            let [input, output] = [input, output].map(|layout| layouts.place_of(&layout?));
            inspection.steps.insert(name, Fields { input, output });
        }
        if layouts.has_left_out {
            inspection.note("", format!("the steps have over {MOST_FIELDS} fields in all, so some are not listed"));
        }
        Self { layouts: layouts.in_order(), ..inspection }
    }

    /// A name that still holds a variable may be settled when it runs.
    fn note_missing(&mut self, calls: &[Reference], request: &Request, engine: &Engine) {
        let Request { source, variables, documents, .. } = request;
        let fault = |call: &Reference| {
            let known = Some(call.resolved(variables)).filter(|it| !has_variable(&it.to_string()))?;
            documents.find(&known, source).err()
        };
        let missing: Vec<_> = calls.iter().filter_map(|call| Some((call, fault(call)?))).collect();
        if missing.is_empty() {
            return;
        }
        let root = source.document.root();
        for part in [root.children("step"), root.children("entries/entry")].concat() {
            let own = engine.catalog().links(source.document.kind(), part).calls;
            for (_, error) in missing.iter().filter(|(call, _)| own.contains(call)) {
                self.note(part.text_at("name"), error);
            }
        }
    }

    fn note(&mut self, place: &str, message: impl ToString) {
        self.problems.push(Problem { place: place.into(), message: message.to_string() });
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Survey(Design);

impl Task for Survey {
    const NAME: &'static str = "survey";

    type Message = Question;
    type Output = Result<Inspection, String>;

    fn perform(self, engine: &Engine, link: &Link<Question>) -> Self::Output {
        let engine = engine.clone().with_processes(false);
        let (request, redactor) = self.0.request(Ok, link).map_err(|error| error.to_string())?;
        let check = engine.check(&request.source.document);
        let mut inspection = Inspection::of(request, check, &engine, link.stop());
        for problem in inspection.problems.iter_mut() {
            problem.message = redactor.redact(&problem.message);
        }
        for found in inspection.departures.iter_mut() {
            found.detail = redactor.redact(&found.detail);
        }
        Ok(inspection)
    }
}

impl Designer {
    pub async fn inspect(&self, unsaved: Unsaved, stop: &Stop) -> Result<Inspection> {
        let Prepared { design, workplace, .. } = self.prepare(unsaved, Ok).await?;
        self.server.perform(&Survey(design), workplace, DATABASE_TIMEOUT, stop).await?.map_err(Error::Remote)
    }
}
