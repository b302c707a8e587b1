//! Aggregates with a value for each row: the sum or average so far.

use samovar_runtime::prelude::*;

use super::{
    AggregateOptions, Function,
    folds::{add_to, column_of, divided},
};

/// A cumulative sum or average.
pub struct Running {
    subject: usize,
    converter: Converter,
    result: Field,
    conventions: Conventions,
    is_average: bool,
    sum: Value<'static>,
    count: i64,
}

impl Running {
    /// None for an aggregate that is not cumulative. `result` is its field.
    pub fn new(options: &AggregateOptions, input: &Layout, result: &Field, cx: &Context) -> Result<Option<Self>> {
        if !matches!(options.function, Function::CumSum | Function::CumAvg) {
            return Ok(None);
        }
        let subject = input.index(&options.subject)?;
        let converter =
            Converter::new(&input[subject], result, &cx.conventions().requesting(&[&departures::LONG_NUMBER]))?;
        let is_average = options.function == Function::CumAvg;
        Ok(Some(Self {
            subject,
            converter,
            result: result.clone(),
            conventions: cx.conventions().clone(),
            is_average,
            sum: Value::Null,
            count: 0,
        }))
    }

    /// The value at each row. It starts again where `line_numbers`, the rows' places in their groups, is 1.
    pub fn column(&mut self, batch: &Batch, line_numbers: &[i64]) -> Result<Column> {
        let values = self.converter.whole_column(batch.column(self.subject))?;
        let so_far = |(value, &line): (Value, &i64)| {
            if line == 1 {
                self.sum = Value::Null;
                self.count = 0;
            }
            self.count += i64::from(!value.is_null());
            add_to(&mut self.sum, value);
            if self.is_average { divided(&self.sum, self.count) } else { self.sum.clone() }
        };
        let results = values.values().zip(line_numbers).map(so_far).collect();
        column_of(&self.result, results, &self.conventions)
    }
}
