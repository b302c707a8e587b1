//! Running the simplest scripts without the engine, at a tenth of its cost.
//!
//! Only a script that treats each row by itself comes here. Wherever a value is not of the plain kind that an operator
//! expects, this gives up on the row, and the engine runs it from the start.

mod held;
mod operators;
mod parse;
mod walk;

use bumpalo::Bump;
use held::{Held, Plain};
use parse::{Reader, Statement};
use samovar_runtime::prelude::*;
use smallvec::SmallVec;
use walk::{MAX_ARENA_BYTES, Walk};

use super::{
    fitting::fitted,
    rows::{Scripts, Status, may_be_rounded},
    source,
    tokens::Tokens,
};
use crate::jdk::{Env, is_long};

/// A script that needs no engine for most rows. It finds no fault of syntax, so an engine must have compiled it.
pub struct Direct {
    script: Statement,
    /// The first variables hold the fields at these positions.
    fields: Vec<usize>,
    variable_count: usize,
    /// Each variable that fills a field.
    outputs: Vec<(usize, Field)>,
    status: Option<usize>,
    /// All that one row makes.
    arena: Bump,
}

impl Direct {
    pub fn new(scripts: &Scripts, input: &Layout, output: &Layout) -> Option<Self> {
        // A tab's name is a variable too, and hides a function of that name.
        let tabs = Vec::from_iter(scripts.tabs.iter().map(|(name, _)| name.as_str()));
        let names_a_tab = source::names(&scripts.each_row, &tabs);
        (!scripts.is_compatible && !names_a_tab && scripts.treats_rows_apart(input)).then_some(())?;
        let tokens = Tokens::new(&scripts.each_row);
        let is_named = |name: &str| (0..tokens.len()).any(|index| tokens.at(index) == name);
        let fields = Vec::from_iter((0..input.len()).filter(|&field| is_named(&input[field].name)));
        let names = fields.iter().map(|&field| input[field].name.as_str()).collect();
        let mut reader = Reader::new(&scripts.each_row, names);
        let script = reader.script()?;
        let outputs = scripts.outputs.iter().map(|it| Some((reader.known(&it.variable)?, output[it.index].clone())));
        let outputs = outputs.collect::<Option<_>>()?;
        let status = reader.known("trans_Status");
        Some(Self { script, fields, variable_count: reader.names.len(), outputs, status, arena: Bump::new() })
    }

    /// If the row goes on, `take` gets a value for each of the scripts' outputs. None leaves the row to the engine.
    #[inline]
    pub fn run(&mut self, row: Row, env: &Env, take: impl FnOnce(&[Value])) -> Option<Status> {
        if self.arena.allocated_bytes() > MAX_ARENA_BYTES {
            self.arena = Bump::new();
        }
        self.arena.reset();
        let arena = &self.arena;
        let variables = arena.alloc_slice_fill_copy(self.variable_count, Plain::Null.into());
        let mut has_rounded = false;
        for (&field, variable) in self.fields.iter().zip(&mut *variables) {
            let value = row.get(field);
            if is_long(&value) {
                return None;
            }
            has_rounded |= matches!(&value, Value::BigNumber(number) if may_be_rounded(number));
            *variable = Held { plain: Plain::of_value(value, arena)?, is_object: true };
        }
        let mut walk = Walk { variables, arena, env };
        walk.execute(&self.script)?;
        match self.status.map(|status| walk.variables[status].plain) {
            None | Some(Plain::Number(0.0)) => {}
            Some(Plain::Number(_)) => return Some(Status::Skip),
            Some(_) => return None,
        }
        let mut values = SmallVec::<[Value; 8]>::new();
        for (variable, field) in &self.outputs {
            let held = walk.variables[*variable];
            values.push(match (held.plain, field.kind) {
                (Plain::Null, _) => Value::Null,
                (Plain::Number(number), Type::Number) => Value::Number(number),
                // The engine keeps all decimals of a field that is only copied.
                (Plain::Number(_), _) if has_rounded && held.is_object => return None,
                (plain, Type::String) => plain.text(arena)?.into(),
                (plain, _) => fitted(&plain.to_java(), field, env).ok()?,
            });
        }
        take(&values);
        Some(Status::Continue)
    }
}
