//! The steps and job entries that an engine knows. Each is described by its own declaration, and all other code asks
//! the catalog about it.

mod dataflow;
mod declaration;
mod declared;
mod distribution;
mod effect;
mod form;
mod options;
mod palette;
mod role;
mod texts;

use std::collections::HashMap;

use samovar_document::{Element, Kind};

pub(crate) use self::declaration::Facts;
use self::declaration::{AnyType, EntryType, StepType};
pub use self::{
    dataflow::{Dataflow, Dataset, Operation, Origin, name_or},
    declaration::{Declaration, Instance, Registration},
    declared::{About, Declared, KeyCounts, KeyUse},
    distribution::{
        Distribution, GroupKey, InBatches, JoinSide, MainInput, QuerySource, SortKey, SplitUnit, TableSink, TextSink,
    },
    effect::Effect,
    form::{
        CallTags, ColumnList, Control, FileFormat, Fill, Form, Group, HopRole, Icon, ItemCount, ListShape, OnByDefault,
        Page, TableMapping, Tags,
    },
    options::{OptionInfo, OptionKind},
    palette::{
        Palette, PaletteHop, PaletteItem, PaletteKind, PaletteList, PaletteOption, PalettePage, PaletteTag,
        PaletteType, PaletteVariant,
    },
    role::{Category, Role},
    texts::{TextFiles, TextUse, Words},
};
use crate::{Error, Observer, Result, files::RemoteFiles};

/// Every type of step and entry, by its id in any letter case.
#[derive(Default)]
pub struct Catalog {
    steps: Vec<StepType>,
    entries: Vec<EntryType>,
    step_ids: HashMap<String, usize>,
    entry_ids: HashMap<String, usize>,
    texts: Vec<TextFiles>,
    pub(crate) observers: Vec<Box<dyn Observer>>,
    pub(crate) remote_files: Option<Box<dyn RemoteFiles>>,
}

impl Catalog {
    pub fn add(&mut self, registration: Registration) {
        match registration.0 {
            AnyType::Step(step) => {
                self.step_ids.extend(ids(&step.declaration, self.steps.len()));
                self.steps.push(step);
            }
            AnyType::Entry(entry) => {
                self.entry_ids.extend(ids(&entry.declaration, self.entries.len()));
                self.entries.push(entry);
            }
        }
    }

    /// Adds names and labels. They are parsed only when the palette is asked for.
    pub fn add_texts(&mut self, texts: TextFiles) {
        self.texts.push(texts);
    }

    pub fn add_observer(&mut self, observer: impl Observer + 'static) {
        self.observers.push(Box::new(observer));
    }

    /// Lets runs use files on other machines.
    pub fn set_remote_files(&mut self, clients: impl RemoteFiles + 'static) {
        self.remote_files = Some(Box::new(clients));
    }

    pub fn steps(&self) -> impl Iterator<Item = &Declaration> {
        self.steps.iter().map(|step| &step.declaration)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Declaration> {
        self.entries.iter().map(|entry| &entry.declaration)
    }

    /// The type that has this id in a document of this kind.
    pub fn declaration(&self, kind: Kind, id: &str) -> Option<&Declaration> {
        match kind {
            Kind::Transformation => self.step_declaration(id),
            Kind::Job => self.entry(id).map(|entry| &entry.declaration),
        }
    }

    pub fn step_declaration(&self, id: &str) -> Option<&Declaration> {
        self.step(id).map(|step| &step.declaration)
    }

    /// A step or an entry of a document of this kind; `None` if its type is unknown or its options cannot be read.
    pub fn read(&self, kind: Kind, element: &Element) -> Option<Instance<'_>> {
        self.declaration(kind, element.text_at("type").trim())?.read(element).ok()
    }

    /// The effects of a step or an entry. One that cannot be read has none, since it cannot run.
    pub fn effects(&self, kind: Kind, element: &Element) -> Vec<Effect> {
        self.read(kind, element).map(|instance| instance.effects()).unwrap_or_default()
    }

    /// Whether the type with this id, in a document of this kind, has the role.
    pub fn has_role(&self, kind: Kind, id: &str, role: Role) -> bool {
        self.declaration(kind, id).is_some_and(|declaration| declaration.about.role == Some(role))
    }

    /// A `<step>` of the first type that has the role, with no option set.
    pub fn new_step(&self, role: Role, name: &str) -> Result<Element> {
        let found = self.steps().find(|declaration| declaration.about.role == Some(role));
        let declaration = found.ok_or_else(|| Error::new(format_args!("this engine has no step for {role:?}")))?;
        Ok(Element::holding("step", [Element::new("name", name), Element::new("type", declaration.about.id)]))
    }

    pub(crate) fn step(&self, id: &str) -> Option<&StepType> {
        self.step_ids.get(&id.to_ascii_lowercase()).map(|&index| &self.steps[index])
    }

    pub(crate) fn entry(&self, id: &str) -> Option<&EntryType> {
        self.entry_ids.get(&id.to_ascii_lowercase()).map(|&index| &self.entries[index])
    }
}

fn ids(declaration: &Declaration, index: usize) -> impl Iterator<Item = (String, usize)> {
    let About { id, aliases, .. } = declaration.about;
    aliases.iter().copied().chain([id]).map(move |id| (id.to_ascii_lowercase(), index))
}

/// Lists a folder's steps and entries in the palette's order, each as `map`, `task`, `external` or `entry` with its
/// path. It makes the function `register`.
#[macro_export]
macro_rules! register {
    ($($(#[$condition:meta])* $kind:ident $declared:ty,)*) => {
        pub fn register(catalog: &mut $crate::Catalog) {
            $(
                $(#[$condition])*
                catalog.add($crate::Registration::$kind::<$declared>());
            )*
        }
    };
}
