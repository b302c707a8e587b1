//! What the string steps share: each of their rules reads a field, and writes it back or into a new one.

use samovar_operators::text::string_index;
use samovar_runtime::{Origin, prelude::*};

/// The field that a rule reads, and the one that it writes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextField {
    /// The String field to read.
    #[schemars(extend("control" = Control::Field))]
    in_stream_name: String,
    /// A new field for the result; without one the field itself changes.
    #[schemars(extend("control" = Control::Field))]
    out_stream_name: String,
}

/// The columns of a [`TextField`].
pub struct Places {
    pub from: usize,
    pub to: usize,
    /// Reading a field applies its own trim type.
    pub trim: Trim,
}

impl TextField {
    /// Adds the new field, if there is one, to `output` with this `length`.
    pub fn place(&self, cx: &Context, input: &Layout, output: &mut Layout, length: i32) -> Result<Places> {
        let from = string_index(input, &self.in_stream_name)?;
        let name = cx.resolve(&self.out_stream_name);
        let to = if name.is_empty() { from } else { output.push(Field::new(name, Type::String).with_size(length, -1)) };
        Ok(Places { from, to, trim: input[from].trim })
    }

    /// The result is made from the field that is read, and from `other_field` if that is named.
    pub fn trace(&self, other_field: &str, flow: &mut Dataflow) {
        let from = vec![Origin::Latest(self.in_stream_name.clone()), Origin::Latest(other_field.to_owned())];
        if self.out_stream_name.is_empty() {
            flow.replaces_from(&self.in_stream_name, from);
        } else {
            flow.adds_from(&self.out_stream_name, from);
        }
    }
}

impl Places {
    /// Rules are stored in the order in which they were placed.
    pub fn store(&self, result: Column, columns: &mut Vec<Column>) {
        match columns.get_mut(self.to) {
            Some(column) => *column = result,
            None => columns.push(result),
        }
    }
}
