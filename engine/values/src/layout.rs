//! The fields of a row, in order.

use std::{
    collections::HashMap,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use crate::Field;

/// Up to this many fields, looking at each is quicker than an index.
const SCANNED_FIELDS: usize = 64;

/// The fields of a row. Clones share their fields until one is changed.
#[derive(Clone, Debug, Default)]
pub struct Layout(Arc<Fields>);

#[derive(Clone, Debug, Default)]
struct Fields {
    list: Vec<Field>,
    /// The first position of each name in lower case. Without it, planning a wide row takes its width squared.
    positions: OnceLock<HashMap<String, usize>>,
}

/// Letter by letter, as [`Field::is_named`] compares.
fn lower_case(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

/// A step named a field that its input does not have.
#[derive(Clone, Debug, thiserror::Error)]
#[error("there is no field [{name}] in the input; its fields are [{}]", .available.join(", "))]
pub struct MissingField {
    pub name: String,
    pub available: Vec<String>,
}

impl Layout {
    /// The position of the first field with this name, in any letter case.
    pub fn find(&self, name: &str) -> Option<usize> {
        if self.len() <= SCANNED_FIELDS {
            return self.iter().position(|field| field.is_named(name));
        }
        let index = || self.iter().enumerate().rev().map(|(at, field)| (lower_case(&field.name), at)).collect();
        self.0.positions.get_or_init(index).get(&lower_case(name)).copied()
    }

    /// Like [`Layout::find`], for a field that must be there.
    pub fn index(&self, name: &str) -> Result<usize, MissingField> {
        self.find(name).ok_or_else(|| MissingField { name: name.to_owned(), available: self.names() })
    }

    pub fn indexes(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<usize>, MissingField> {
        names.into_iter().map(|name| self.index(name.as_ref())).collect()
    }

    pub fn field(&self, name: &str) -> Result<&Field, MissingField> {
        Ok(&self[self.index(name)?])
    }

    pub fn names(&self) -> Vec<String> {
        self.iter().map(|field| field.name.clone()).collect()
    }

    /// Appends a field and returns its position. A name that is taken gets `_1`, then `_2`, as in Kettle.
    pub fn push(&mut self, mut field: Field) -> usize {
        field.name = self.free_name(&field.name);
        let Fields { list, positions } = Arc::make_mut(&mut self.0);
        if let Some(positions) = positions.get_mut() {
            positions.entry(lower_case(&field.name)).or_insert(list.len());
        }
        list.push(field);
        self.len() - 1
    }

    /// This layout with `fields` appended by [`Layout::push`].
    pub fn with(&self, fields: impl IntoIterator<Item = Field>) -> Self {
        let mut layout = self.clone();
        for field in fields {
            layout.push(field);
        }
        layout
    }

    /// `name`, or the first of `name_1`, `name_2`… that no field has.
    pub fn free_name(&self, name: &str) -> String {
        let mut candidate = name.to_owned();
        let mut suffix = 0;
        while !name.is_empty() && self.find(&candidate).is_some() {
            suffix += 1;
            candidate = format!("{name}_{suffix}");
        }
        candidate
    }

    pub fn select(&self, indexes: &[usize]) -> Self {
        indexes.iter().map(|&index| self[index].clone()).collect()
    }

    /// This layout, in which `step` is the origin of the fields that have none.
    pub fn made_by(&self, step: &str) -> Self {
        let mut layout = self.clone();
        for index in (0..self.len()).filter(|&index| self[index].origin.is_empty()) {
            layout.edit()[index].origin = step.into();
        }
        layout
    }

    /// The fields, to change in place. Names are not checked for clashes.
    pub fn edit(&mut self) -> &mut Vec<Field> {
        let fields = Arc::make_mut(&mut self.0);
        fields.positions.take();
        &mut fields.list
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.list == other.0.list
    }
}

impl Deref for Layout {
    type Target = [Field];

    #[inline]
    fn deref(&self) -> &[Field] {
        &self.0.list
    }
}

/// Takes the fields as they are; [`Layout::with`] renames those that clash.
impl FromIterator<Field> for Layout {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(Arc::new(Fields { list: fields.into_iter().collect(), ..Fields::default() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn a_wide_layout_finds_its_fields_after_each_kind_of_change() {
        let field = |name: &str| Field::new(name, Type::String);
        let mut layout: Layout = (0..100).map(|number| field(&format!("Ä{}", number % 90))).collect();
        assert_eq!([layout.find("ä5"), layout.find("ä89"), layout.find("ä90")], [Some(5), Some(89), None]);
        let before = layout.clone();
        layout.push(field("ä5"));
        assert_eq!([layout.find("Ä5_1"), before.find("Ä5_1")], [Some(100), None]);
        layout.edit().remove(5);
        assert_eq!(layout.find("ä5"), Some(94));
    }
}
