//! A declaration without its Rust type: what is known of a type, and of one step or entry of that type.

use samovar_document::{Element, Kind, OptionError, UnreadTag, read_options, unread_tags};
use schemars::{Schema, generate::SchemaSettings};

use crate::{
    About, CallTags, Dataflow, Declared, Distribution, Effect, Entry, ExternalStep, Finding, Form, Icon, InBatches,
    KeyCounts, KeyUse, MainInput, MapStep, Reference, Role, TaskStep,
    job::AnyEntry,
    preflight::Hints,
    transformation::{Work, external_work},
};

/// What is known of a type of step or entry without any file.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub about: About,
    /// The kind of document that it stands in.
    pub kind: Kind,
    pub no_effect: &'static [&'static str],
    /// It is a [`MapStep`]: what it does with a row depends on no other.
    pub is_pure: bool,
    pub in_batches: InBatches,
    /// See [`Declared::after_injection`].
    pub after_injection: fn(&mut Element, &KeyCounts),
    pub(super) form: Form,
    schema: fn() -> Schema,
    read: fn(&Element) -> Result<Box<dyn AnyDeclared>, OptionError>,
    pub(crate) unread: fn(&Element) -> Result<Vec<UnreadTag>, OptionError>,
}

impl Declaration {
    fn of<T: Declared>(kind: Kind) -> Self {
        Self {
            about: T::ABOUT,
            kind,
            no_effect: T::NO_EFFECT,
            is_pure: false,
            in_batches: T::IN_BATCHES,
            after_injection: T::after_injection,
            form: T::FORM,
            schema: || SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>(),
            read: |element| Ok(Box::new(read_options::<T>(element)?)),
            unread: unread_tags::<T>,
        }
    }

    /// The options as a JSON schema, whose property names are paths in the XML.
    pub fn schema(&self) -> Schema {
        (self.schema)()
    }

    pub fn icon(&self) -> Icon {
        self.form.icon
    }

    /// The tags that name the document that it runs, if it runs one.
    pub fn call_tags(&self) -> Option<CallTags> {
        self.form.call
    }

    /// Reads the options of a step or entry of this type.
    pub fn read(&self, element: &Element) -> Result<Instance<'_>, OptionError> {
        Ok(Instance { declaration: self, options: (self.read)(element)? })
    }
}

/// One step or entry of a document, with its options read.
pub struct Instance<'a> {
    pub declaration: &'a Declaration,
    options: Box<dyn AnyDeclared>,
}

impl Instance<'_> {
    pub fn effects(&self) -> Vec<Effect> {
        self.options.any_effects()
    }

    /// See [`Declared::distribution`]. Only a step that is no [`MapStep`] can leave it unstated.
    pub fn distribution(&self, input: MainInput) -> Distribution {
        match self.options.any_distribution(input) {
            Distribution::Unstated if self.declaration.is_pure => Distribution::RowWise,
            stated => stated,
        }
    }

    /// See [`Declared::reads_a_share`].
    pub fn reads_a_share(&self) -> bool {
        self.facts().reads_a_share
    }

    /// See [`Declared::trace`].
    pub fn dataflow(&self) -> Dataflow {
        self.options.any_dataflow()
    }

    /// See [`Declared::streams`].
    pub fn streams(&self) -> Vec<String> {
        self.facts().streams
    }

    /// See [`Declared::connections`].
    pub fn connections(&self) -> Vec<String> {
        self.facts().connections
    }

    /// See [`Declared::hints`].
    pub fn hints(&self) -> Hints {
        self.facts().hints
    }

    pub(crate) fn facts(&self) -> Facts {
        self.options.any_facts()
    }
}

/// [`Declared`] has constants, so it cannot be a trait object itself.
trait AnyDeclared {
    fn any_facts(&self) -> Facts;
    fn any_effects(&self) -> Vec<Effect>;
    fn any_distribution(&self, input: MainInput) -> Distribution;
    fn any_dataflow(&self) -> Dataflow;
}

impl<T: Declared> AnyDeclared for T {
    fn any_facts(&self) -> Facts {
        Facts::of(self)
    }

    fn any_effects(&self) -> Vec<Effect> {
        self.effects()
    }

    fn any_distribution(&self, input: MainInput) -> Distribution {
        self.distribution(input)
    }

    fn any_dataflow(&self) -> Dataflow {
        let mut flow = Dataflow::default();
        self.trace(&mut flow);
        flow
    }
}

/// What checking and running need of one step or entry.
pub(crate) struct Facts {
    pub unsupported: Vec<String>,
    pub departures: Vec<Finding>,
    pub streams: Vec<String>,
    pub reads_only: Option<Vec<String>>,
    pub reads_a_share: bool,
    pub connections: Vec<String>,
    pub calls: Vec<Reference>,
    pub calls_elsewhere: bool,
    pub hints: Hints,
    pub writes: bool,
    pub appends_to: Option<String>,
    pub waits_for_steps: bool,
    pub has_outlets: bool,
    pub uses_values: bool,
    pub exports_rows: bool,
    pub opens_connections: bool,
    pub key_use: KeyUse,
}

impl Facts {
    fn of<T: Declared>(options: &T) -> Self {
        let owned = |names: Vec<&str>| names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Self {
            unsupported: options.unsupported(),
            departures: options.departures(),
            streams: owned(options.streams()),
            reads_only: options.reads_only().map(|names| names.into_iter().map(str::to_owned).collect()),
            reads_a_share: options.reads_a_share(),
            connections: owned(options.connections()),
            calls: options.calls(),
            calls_elsewhere: options.calls_elsewhere(),
            hints: options.hints(),
            writes: options.effects().iter().any(Effect::is_write),
            appends_to: options.appends_to(),
            waits_for_steps: T::WAITS_FOR_STEPS,
            has_outlets: T::HAS_OUTLETS,
            uses_values: T::USES_VALUES,
            exports_rows: T::ABOUT.role == Some(Role::WriteResultRows),
            opens_connections: T::OPENS_CONNECTIONS,
            key_use: T::KEY_USE,
        }
    }
}

type Loader<W> = fn(&Element) -> Result<(Facts, W), OptionError>;

fn load<T: Declared, W>(element: &Element, wrap: impl FnOnce(T) -> W) -> Result<(Facts, W), OptionError> {
    let options: T = read_options(element)?;
    Ok((Facts::of(&options), wrap(options)))
}

pub(crate) struct StepType {
    pub declaration: Declaration,
    pub load: Loader<Work>,
}

pub(crate) struct EntryType {
    pub declaration: Declaration,
    pub load: Loader<Box<dyn AnyEntry>>,
}

/// A type of step or entry on its way into a catalog. [`crate::register!`] makes these.
pub struct Registration(pub(super) AnyType);

pub(super) enum AnyType {
    Step(StepType),
    Entry(EntryType),
}

impl Registration {
    pub fn map<T: MapStep>() -> Self {
        let declaration = Declaration { is_pure: true, ..Declaration::of::<T>(Kind::Transformation) };
        Self::step(declaration, |element| load(element, |step: T| Work::map(step)))
    }

    pub fn task<T: TaskStep>() -> Self {
        Self::step(Declaration::of::<T>(Kind::Transformation), |element| load(element, |step: T| Work::task(step)))
    }

    pub fn external<T: ExternalStep>() -> Self {
        Self::step(Declaration::of::<T>(Kind::Transformation), |element| load(element, external_work::<T>))
    }

    pub fn entry<T: Entry>() -> Self {
        Self(AnyType::Entry(EntryType {
            declaration: Declaration::of::<T>(Kind::Job),
            load: |element| load(element, |entry: T| Box::new(entry) as _),
        }))
    }

    fn step(declaration: Declaration, load: Loader<Work>) -> Self {
        Self(AnyType::Step(StepType { declaration, load }))
    }
}
