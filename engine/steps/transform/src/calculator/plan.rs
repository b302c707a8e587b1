//! One calculation made ready: its operands' conversions, its function, and its result's conversion.

use samovar_operators::text::JavaText;
use samovar_runtime::prelude::*;

use super::{
    Calculation, arithmetic, dates, files,
    function::Function,
    operation::{Failures, Kernel, Operand, Operation},
    rounding, shifts, texts,
};

pub struct Planned {
    name: String,
    work: Work,
}

enum Work {
    Constant(Type, Value<'static>),
    Function { inputs: Vec<Input>, kernel: Kernel, result: Box<Converter> },
}

struct Input {
    index: usize,
    kind: Type,
    reading: Reading,
}

enum Reading {
    Converted(Converter),
    Printed(JavaText),
    Unchanged,
}

impl Planned {
    /// `all` has the input's fields and then every calculation's.
    pub fn new(calculation: &Calculation, all: &Layout, fail_if_no_file: bool, cx: &Context) -> Result<Self> {
        let target = calculation.result_field();
        let result = |kind| Converter::new(&calculation.formatted(kind), &target, cx.conventions());
        let work = match calculation.calc_type {
            _ if target.kind == Type::None => return Err(Error::new("the type of the result is not chosen")),
            Function::None => Work::Constant(target.kind, Value::Null),
            Function::Constant => {
                let text = Some(calculation.field_a.clone()).filter(|text| !text.is_empty());
                Work::Constant(target.kind, result(Type::String)?.value(&text.into())?)
            }
            _ => {
                let operation = operation(calculation, all, fail_if_no_file, cx)?;
                // A result that is a Number is not exact in any case.
                let inexact = [&departures::LONG_NUMBER];
                let conventions = cx.conventions().requesting(if target.kind == Type::Number { &inexact } else { &[] });
                let input = |(operand, place)| Input::new(calculation.operand(place, all)?, operand, all, &conventions);
                let inputs = operation.operands.into_iter().zip(0..).map(input).collect::<Result<_>>()?;
                Work::Function { inputs, kernel: operation.kernel, result: result(operation.result)?.into() }
            }
        };
        Ok(Self { name: target.name.clone(), work })
    }

    pub fn apply(&self, columns: &[Column], rows: usize, rejections: &mut Vec<Rejection>) -> Column {
        let (inputs, kernel, result) = match &self.work {
            Work::Constant(kind, value) => return Column::repeat(*kind, value, rows),
            Work::Function { inputs, kernel, result } => (inputs, kernel, result),
        };
        let mut failures = Failures::new();
        let operands: Vec<_> = inputs.iter().map(|input| input.read(columns, rows, &mut failures)).collect();
        let column = convert(result, &kernel(&operands, &mut failures), &mut failures);
        rejections.extend(failures.into_iter().map(|(row, error)| {
            Rejection::new(row, "CALC001", error.context(format_args!("calculating [{}]", self.name)))
                .in_field(&self.name)
        }));
        column
    }
}

fn convert(converter: &Converter, column: &Column, failures: &mut Failures) -> Column {
    let (column, failed) = converter.column(column);
    failures.extend(failed.into_iter().map(|(row, error)| (row, error.into())));
    column
}

impl Calculation {
    /// The column of field A, B or C, for a `place` of 0, 1 or 2.
    fn operand(&self, place: usize, all: &Layout) -> Result<usize> {
        let (letter, name) = [('A', &self.field_a), ('B', &self.field_b), ('C', &self.field_c)][place];
        if name.is_empty() {
            return Err(Error::new(format_args!("field {letter} is not chosen")));
        }
        Ok(all.index(name)?)
    }
}

fn operation(calculation: &Calculation, all: &Layout, fail_if_no_file: bool, cx: &Context) -> Result<Operation> {
    let function = calculation.calc_type;
    let a = &all[calculation.operand(0, all)?];
    let [b, c] =
        [&calculation.field_b, &calculation.field_c].map(|name| all.field(name).map_or(Type::None, |field| field.kind));
    let kind = calculation.working_type([a.kind, b, c], cx);
    let divides_integers = matches!(function, Function::Divide | Function::Percent) && a.kind == Type::Integer;
    let are_lazy = [a.is_lazy, all.field(&calculation.field_b).is_ok_and(|field| field.is_lazy)];
    let operation = match function {
        Function::CopyField => Some(Operation::new(&[Operand::Unchanged], kind, |columns, _| columns[0].clone())),
        Function::Nvl => {
            Some(first_not_null(&Field { kind, ..a.clone() }, &all[calculation.operand(1, all)?], cx.conventions())?)
        }
        // Kettle repeats the text, so that 3 × "2" is 222.
        Function::Multiply if calculation.multiplies_by_text([a.kind, b], cx) => {
            arithmetic::operation(function, Type::BigNumber, Type::BigNumber, cx)
        }
        Function::Add if (a.kind.is_numeric() || a.kind == Type::Boolean) && are_lazy.contains(&true) => {
            arithmetic::operation(function, kind, b, cx).map(|sum| sum.skipping_nulls(are_lazy))
        }
        _ if divides_integers && kind == Type::Number => {
            arithmetic::operation(function, kind, b, cx).map(Operation::refusing_zero_divisor)
        }
        _ => dates::operation(function, !calculation.field_c.is_empty(), cx.conventions())
            .or_else(|| shifts::operation(function, [a.kind, b, calculation.result_field().kind], cx))
            .or_else(|| arithmetic::operation(function, kind, b, cx))
            .or_else(|| rounding::operation(function, kind, cx))
            .or_else(|| texts::operation(function, cx))
            .or_else(|| files::operation(function, fail_if_no_file, cx)),
    };
    operation.ok_or_else(|| {
        Error::new(format_args!("its function cannot work in {kind}; convert [{}] to a number first", a.name))
    })
}

/// B is converted only where it is needed.
fn first_not_null(a: &Field, b: &Field, conventions: &Conventions) -> Result<Operation> {
    let kind = a.kind.or(Type::String);
    let converter = Converter::new(b, a, conventions)?;
    Ok(Operation::with_nulls([Operand::As(kind), Operand::Unchanged], kind, move |[a, b]| {
        Ok(if a.is_null() { converter.value(&b)? } else { a })
    }))
}

impl Input {
    fn new(index: usize, operand: Operand, all: &Layout, conventions: &Conventions) -> Result<Self> {
        let field = &all[index];
        let reading = match operand {
            Operand::As(kind) => Reading::Converted(Converter::new(field, &Field::new("", kind), conventions)?),
            Operand::Printed => Reading::Printed(JavaText::new(field, conventions)?),
            Operand::Unchanged => Reading::Unchanged,
        };
        Ok(Self { index, kind: field.kind, reading })
    }

    /// The result of a later calculation is still null.
    fn read(&self, columns: &[Column], rows: usize, failures: &mut Failures) -> Column {
        let column = columns.get(self.index).cloned().unwrap_or_else(|| Column::nulls(self.kind, rows));
        match &self.reading {
            Reading::Converted(converter) => convert(converter, &column, failures),
            Reading::Printed(text) => text.column(&column),
            Reading::Unchanged => column,
        }
    }
}
