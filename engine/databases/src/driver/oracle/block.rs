//! The PL/SQL block that calls a procedure or function.

use samovar_values::{Layout, Type};

use crate::driver::{Call, Direction};

/// What a question mark stands for: an argument by its index, or only room for a value of a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Slot {
    In(usize),
    InOut(usize),
    Out(Type),
}

pub(super) struct Block {
    pub sql: String,
    pub slots: Vec<Slot>,
    /// The slots of the result and of the outgoing arguments, in that order.
    pub returned: Vec<usize>,
}

impl Block {
    /// A text that goes in and out passes through a variable, because its parameter has no more room than it took.
    pub fn new(call: &Call, arguments: &Layout) -> Self {
        let variable = |index: usize| match (call.arguments[index].0, arguments[index].kind) {
            (Direction::InOut, Type::None | Type::String) => Some("VARCHAR2"),
            (Direction::InOut, Type::Binary) => Some("RAW"),
            _ => None,
        };
        let variables: Vec<_> = (0..arguments.len()).filter_map(|index| Some((index, variable(index)?))).collect();
        let mut slots: Vec<_> = variables.iter().map(|(index, _)| Slot::In(*index)).collect();
        let mut returned = Vec::from_iter(call.result.map(|_| slots.len()));
        slots.extend(call.result.map(Slot::Out));
        let mut names = Vec::new();
        let mut last_slots = slots.len() + arguments.len() - variables.len()..;
        for (index, (direction, kind)) in call.arguments.iter().enumerate() {
            if variable(index).is_some() {
                names.push(format!("samovar_{index}"));
                returned.extend(last_slots.next());
                continue;
            }
            names.push("?".to_owned());
            returned.extend((*direction != Direction::In).then_some(slots.len()));
            slots.push(match direction {
                Direction::In => Slot::In(index),
                Direction::InOut => Slot::InOut(index),
                Direction::Out => Slot::Out(*kind),
            });
        }
        slots.extend(variables.iter().map(|(index, _)| Slot::Out(arguments[*index].kind)));
        let declared: String =
            variables.iter().map(|(index, kind)| format!("samovar_{index} {kind}(32767) := ?; ")).collect();
        let assigned: String = variables.iter().map(|(index, _)| format!(" ? := samovar_{index};")).collect();
        let declare = if declared.is_empty() { "" } else { "DECLARE " };
        let result = call.result.map_or("", |_| "? := ");
        let sql = format!("{declare}{declared}BEGIN {result}{}({});{assigned} END;", call.name, names.join(", "));
        Self { sql, slots, returned }
    }
}

#[cfg(test)]
mod tests {
    use samovar_values::Field;

    use super::*;

    #[test]
    fn a_call_gives_its_result_before_its_arguments() {
        let arguments =
            [(Direction::In, Type::Integer), (Direction::InOut, Type::String), (Direction::Out, Type::Date)];
        let layout = arguments.iter().map(|(_, kind)| Field::new("", *kind)).collect();
        let call = Call { name: "pkg.f".into(), arguments: arguments.into(), result: Some(Type::Number) };
        let Block { sql, slots, returned } = Block::new(&call, &layout);
        assert_eq!(
            sql,
            "DECLARE samovar_1 VARCHAR2(32767) := ?; BEGIN ? := pkg.f(?, samovar_1, ?); ? := samovar_1; END;"
        );
        assert_eq!(
            slots,
            [Slot::In(1), Slot::Out(Type::Number), Slot::In(0), Slot::Out(Type::Date), Slot::Out(Type::String)]
        );
        assert_eq!(returned, [1, 4, 3]);
    }
}
