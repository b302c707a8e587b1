//! Rows as a `<row-meta>` and a `<row-data>` for each.

use jiff::Timestamp;
use samovar_runtime::{
    Error, Result,
    document::Element,
    read_row_meta,
    values::{Batch, BatchBuilder, Field, Type, Value, is_true, java_double_text},
    write_row_meta,
};

use super::{pack, read_time, tag, time_text, unpack};

/// A `<row-meta>` comes again wherever the fields change.
pub(crate) fn write_rows(batches: &[Batch]) -> Vec<Element> {
    let mut tags = Vec::new();
    for alike in batches.chunk_by(|one, other| one.layout() == other.layout()) {
        tags.push(write_row_meta(alike[0].layout()));
        let rows = alike.iter().flat_map(Batch::rows);
        tags.extend(rows.map(|row| Element::holding("row-data", row.values().map(write_value))));
    }
    tags
}

pub(crate) fn read_rows(parent: &Element) -> Result<Vec<Batch>> {
    let mut builders: Vec<BatchBuilder> = Vec::new();
    for child in parent.elements() {
        if child.is_named("row-meta") {
            builders.push(BatchBuilder::new(&read_row_meta(child)?));
        } else if let Some(builder) = builders.last_mut().filter(|_| child.is_named("row-data")) {
            let layout = builder.layout().clone();
            let mut cells = child.elements();
            let values =
                layout.iter().map(|field| cells.next().map_or(Ok(Value::Null), |cell| read_value(field, cell)));
            builder.push(values.collect::<Result<Vec<_>>>()?);
        }
    }
    Ok(builders.iter_mut().map(BatchBuilder::finish).filter(|batch| !batch.is_empty()).collect())
}

fn write_value(value: Value) -> Element {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.into_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Number(number) => java_double_text(number),
        Value::BigNumber(number) => number.to_plain_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Date(millis) => time_text(Timestamp::from_millisecond(millis).ok()),
        Value::Timestamp(nanos) => {
            let finer = Some(nanos.rem_euclid(1_000_000)).filter(|finer| *finer > 0).map(|finer| format!("{finer:06}"));
            time_text(Timestamp::from_nanosecond(nanos).ok()) + &finer.unwrap_or_default()
        }
        Value::Binary(bytes) => return Element::holding("value-data", [tag("binary-value", pack(&bytes))]),
    };
    tag("value-data", text)
}

fn read_value<'a>(field: &Field, cell: &'a Element) -> Result<Value<'a>> {
    if let Some(binary) = cell.child("binary-value").filter(|_| field.kind == Type::Binary) {
        return Ok(Value::Binary(unpack(binary.text())?.into()));
    }
    let text = cell.text();
    let value = match field.kind {
        _ if text.is_empty() => Some(Value::Null),
        Type::None | Type::String => Some(text.into()),
        Type::Integer => text.parse().ok().map(Value::Integer),
        Type::Number => text.parse().ok().map(Value::Number),
        Type::BigNumber => text.parse().ok().map(Value::BigNumber),
        Type::Boolean => Some(Value::Boolean(is_true(text))),
        Type::Date => read_time(text).map(|time| Value::Date(time.as_millisecond())),
        Type::Timestamp => read_time(text).map(|time| Value::Timestamp(time.as_nanosecond())),
        Type::Binary => None,
    };
    value.ok_or_else(|| Error::new(format_args!("in a result row, [{text}] is no {} for [{}]", field.kind, field.name)))
}

#[cfg(test)]
mod tests {
    use samovar_runtime::values::Layout;

    use super::*;

    #[test]
    fn every_type_comes_back_as_it_went() {
        let values = [
            Value::from("李 <雷>"),
            Value::Integer(i64::MIN),
            Value::Number(1.5e-12),
            Value::BigNumber("12345678901234567890.100".parse().unwrap()),
            Value::Boolean(true),
            Value::Date(1_790_000_000_123),
            Value::Timestamp(1_790_000_000_123_456_789),
            Value::Binary(vec![0, 255].into()),
        ];
        let layout = Layout::default().with(values.iter().map(|value| Field::new(value.kind().name(), value.kind())));
        let other = Layout::default().with([Field::new("n", Type::Integer).with_mask("000")]);
        let rows =
            [Batch::from_rows(&layout, [values, Default::default()]), Batch::from_rows(&other, [[Value::Integer(7)]])];
        let sent = Element::parse(&crate::protocol::to_bytes(&Element::holding("rows", write_rows(&rows)))).unwrap();
        assert_eq!(read_rows(&sent).unwrap(), rows);
    }
}
