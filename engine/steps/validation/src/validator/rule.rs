//! One rule, as the checks that it makes of a value.

use std::sync::Arc;

use samovar_operators::{Pattern, PatternFlags, converted, text::utf16_len, typed_value};
use samovar_runtime::prelude::*;

use super::Validation;

/// Whether a value and its text pass.
type Test = Box<dyn Fn(&Value, &str) -> Result<bool> + Send + Sync>;

struct Check {
    /// The number in Kettle's code for the fault.
    number: u8,
    complaint: String,
    /// Whether it is made for null too.
    sees_null: bool,
    passes: Test,
}

pub(super) struct Rule {
    index: usize,
    formatter: Formatter,
    conventions: Arc<Conventions>,
    code: String,
    description: String,
    checks: Vec<Check>,
}

impl Rule {
    pub fn new(validation: &Validation, input: &Layout, sources: &[(&str, Batch)], cx: &Context) -> Result<Self> {
        let index = input.index(&validation.name)?;
        let mut rule = Self {
            index,
            formatter: Formatter::new(&input[index], cx.conventions())?,
            conventions: cx.conventions().clone().into(),
            code: cx.resolve(&validation.error_code),
            description: cx.resolve(&validation.error_description),
            checks: Vec::new(),
        };
        rule.add_presence(validation, &input[index]);
        let added = (rule.add_bounds(validation, &input[index], cx))
            .and_then(|()| rule.add_list(validation, &input[index], sources, cx))
            .and_then(|()| rule.add_shapes(validation, &input[index], cx));
        added.or_explain(|| format!("in the rule [{}]", validation.validation_name)).map(|()| rule)
    }

    fn add(
        &mut self,
        number: u8,
        complaint: String,
        passes: impl Fn(&Value, &str) -> Result<bool> + Send + Sync + 'static,
    ) {
        self.checks.push(Check { number, complaint, sees_null: matches!(number, 1 | 4), passes: Box::new(passes) });
    }

    fn add_presence(&mut self, validation: &Validation, field: &Field) {
        if !validation.null_allowed {
            let conventions = self.conventions.clone();
            self.add(1, "is null".into(), move |value, _| Ok(!conventions.is_null(value)));
        }
        if validation.only_null_allowed {
            self.add(15, "is not null".into(), |_, _| Ok(false));
        }
        if validation.data_type_verified && validation.data_type.or(field.kind) != field.kind {
            self.add(4, format!("is of type {} and not {}", field.kind, validation.data_type), |_, _| Ok(false));
        }
    }

    fn add_bounds(&mut self, validation: &Validation, field: &Field, cx: &Context) -> Result<()> {
        let length =
            |text| Ok::<_, Error>(cx.resolve_number("a length", text)?.and_then(|length| usize::try_from(length).ok()));
        if let Some(least) = length(&validation.min_length)? {
            self.add(3, format!("is shorter than {least}"), move |_, text| Ok(utf16_len(text) >= least));
        }
        if let Some(most) = length(&validation.max_length)? {
            self.add(2, format!("is longer than {most}"), move |_, text| Ok(utf16_len(text) <= most));
        }
        let own = validation.own_field(field);
        let below = std::cmp::Ordering::Less;
        let above = std::cmp::Ordering::Greater;
        for (number, word, text, bad) in
            [(5, "less", &validation.min_value, below), (6, "more", &validation.max_value, above)]
        {
            let text = cx.resolve(text);
            let comparator = Comparator::new(field, &own, cx.conventions())?;
            let bound = typed_value(&text, &own, "", cx.conventions())?;
            if !bound.is_null() {
                self.add(number, format!("is {word} than {text}"), move |value, _| {
                    Ok(comparator.compare(value, &bound)? != bad)
                });
            }
        }
        Ok(())
    }

    fn add_list(
        &mut self,
        validation: &Validation,
        field: &Field,
        sources: &[(&str, Batch)],
        cx: &Context,
    ) -> Result<()> {
        let Some((own, column)) = validation.allowed_values(field, sources, cx)? else { return Ok(()) };
        let common = Field { kind: Comparator::new(field, &own, cx.conventions())?.kind(), ..field.clone() };
        let order = Comparator::new(&common, &common, cx.conventions())?;
        let converter = Converter::new(field, &common, cx.conventions())?;
        let column = converted(&Converter::new(&own, &common, cx.conventions())?, &column)?;
        let mut allowed: Vec<_> = column.values().map(Value::into_owned).collect();
        allowed.sort_by(|one, other| order.compare_alike(one, other));
        self.add(7, "is not one of the allowed values".into(), move |value, _| {
            let value = converter.value(value)?;
            Ok(allowed.binary_search_by(|other| order.compare_alike(other, &value)).is_ok())
        });
        Ok(())
    }

    fn add_shapes(&mut self, validation: &Validation, field: &Field, cx: &Context) -> Result<()> {
        if validation.only_numeric_allowed && !field.kind.is_numeric() {
            self.add(8, "has more than digits".into(), |_, text| Ok(text.bytes().all(|byte| byte.is_ascii_digit())));
        }
        let given = |(number, complaint, text): (u8, &str, &String)| {
            Some(cx.resolve(text))
                .filter(|text| !text.is_empty())
                .map(|text| (number, format!("{complaint} [{text}]"), text))
        };
        let ends = [
            (9, "does not start with", &validation.start_string),
            (10, "does not end with", &validation.end_string),
            (11, "starts with", &validation.start_string_not_allowed),
            (12, "ends with", &validation.end_string_not_allowed),
        ];
        for (number, complaint, end) in ends.into_iter().filter_map(given) {
            let has = move |text: &str| if number % 2 == 1 { text.starts_with(&end) } else { text.ends_with(&end) };
            self.add(number, complaint, move |_, text| Ok(has(text) == (number <= 10)));
        }
        let patterns = [
            (13, "does not match", &validation.regular_expression),
            (14, "matches", &validation.regular_expression_not_allowed),
        ];
        for (number, complaint, source) in patterns.into_iter().filter_map(given) {
            let pattern = Pattern::whole(&source, PatternFlags::default())?;
            self.add(number, complaint, move |_, text| Ok(pattern.is_match(text)? == (number == 13)));
        }
        Ok(())
    }

    /// Adds the row's faults, until there are `most`.
    pub fn check(&self, row: Row, most: usize, faults: &mut Vec<Rejection>) -> Result<()> {
        let value = row.get(self.index);
        let name = &row.batch.layout()[self.index].name;
        let text = self.formatter.cow(&value).unwrap_or_default();
        let is_null = self.conventions.is_null(&value);
        for Check { number, complaint, passes, .. } in self.checks.iter().filter(|check| check.sees_null || !is_null) {
            if faults.len() < most && !passes(&value, &text)? {
                let or = |own: &String, usual: String| if own.is_empty() { usual } else { own.clone() };
                let description = or(&self.description, format!("field [{name}]: [{text}] {complaint}"));
                faults.push(
                    Rejection::new(row.index, &or(&self.code, format!("KVD{number:03}")), description).in_field(name),
                );
            }
        }
        Ok(())
    }
}

impl Validation {
    /// The field of the values that are written in the rule.
    fn own_field(&self, field: &Field) -> Field {
        let own = Field::new(&field.name, self.data_type.or(field.kind)).with_mask(&self.conversion_mask);
        Field { decimal: self.decimal_symbol.clone(), grouping: self.grouping_symbol.clone(), ..own }
    }

    fn allowed_values(
        &self,
        field: &Field,
        sources: &[(&str, Batch)],
        cx: &Context,
    ) -> Result<Option<(Field, Column)>> {
        if let Some((_, rows)) = sources.iter().find(|(step, _)| self.is_sourcing_values && *step == self.sourcing_step)
        {
            let index = rows.layout().index(&self.sourcing_field)?;
            return Ok(Some((rows.layout()[index].clone(), rows.column(index).clone())));
        }
        let own = self.own_field(field);
        let values = self.allowed.iter().map(|text| typed_value(&cx.resolve(text), &own, "", cx.conventions()));
        let column = Column::from_values(own.kind, values.collect::<Result<Vec<_>>>()?);
        Ok((!column.is_empty()).then_some((own, column)))
    }
}
