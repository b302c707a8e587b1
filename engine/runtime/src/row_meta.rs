//! A layout as Kettle's `<row-meta>`, in which it goes from one server to another.

use samovar_document::Element;
use samovar_values::{Field, Layout, find_zone};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::{Error, Result};

pub fn write_row_meta(layout: &Layout) -> Element {
    Element::holding("row-meta", layout.iter().map(write_field))
}

pub fn read_row_meta(row_meta: &Element) -> Result<Layout> {
    let fields: Result<Vec<Field>> = row_meta.children("value-meta").into_iter().map(read_field).collect();
    let mut layout = Layout::default();
    *layout.edit() = fields?;
    Ok(layout)
}

fn write_field(field: &Field) -> Element {
    let text = Element::new;
    let flag = Element::flag;
    let tags = [
        text("type", field.kind.or(samovar_values::Type::String).name()),
        text("storagetype", "normal"),
        text("name", &field.name),
        text("length", &field.length.to_string()),
        text("precision", &field.precision.to_string()),
        text("origin", &field.origin),
        text("comments", &field.comments),
        text("conversion_Mask", &field.mask),
        text("decimal_symbol", &field.decimal),
        text("grouping_symbol", &field.grouping),
        text("currency_symbol", &field.currency),
        text("trim_type", &format!("{:?}", field.trim).to_lowercase()),
        flag("case_insensitive", field.ignore_case),
        flag("collator_disabled", field.collator.is_none()),
        text("collator_strength", &field.collator.unwrap_or(0).to_string()),
        flag("sort_descending", field.descending),
        flag("output_padding", false),
        flag("date_format_lenient", field.lenient_dates),
        text("date_format_locale", &field.locale),
        text("date_format_timezone", field.zone.as_ref().and_then(|zone| zone.iana_name()).unwrap_or_default()),
        flag("lenient_string_to_number", field.lenient_numbers),
        // Kettle has no tags for these, and passes over ours.
        flag("zero_filled", field.zero_filled),
        text("encoding", &field.encoding),
        flag("precision_declared", field.is_precision_declared),
        flag("time_without_date", field.is_time),
        flag("stands_for_date", field.stands_for_date),
        flag("prints_as_timestamp", field.prints_as_timestamp),
        flag("lazy", field.is_lazy),
    ];
    Element::holding("value-meta", tags)
}

fn read_field(meta: &Element) -> Result<Field> {
    let text = |tag| meta.text_at(tag).to_owned();
    let number = |tag| meta.text_at(tag).parse().unwrap_or(-1);
    let kind = meta.text_at("type");
    let kind = named(kind).ok_or_else(|| Error::unsupported(format_args!("fields of the type [{kind}]")))?;
    Ok(Field {
        name: text("name"),
        kind,
        length: number("length"),
        precision: number("precision"),
        is_precision_declared: meta.flag_at("precision_declared"),
        is_time: meta.flag_at("time_without_date"),
        stands_for_date: meta.flag_at("stands_for_date"),
        prints_as_timestamp: meta.flag_at("prints_as_timestamp"),
        is_lazy: meta.flag_at("lazy"),
        mask: text("conversion_Mask"),
        zero_filled: meta.flag_at("zero_filled"),
        decimal: text("decimal_symbol"),
        grouping: text("grouping_symbol"),
        currency: text("currency_symbol"),
        trim: named(meta.text_at("trim_type")).unwrap_or_default(),
        encoding: text("encoding"),
        zone: Some(meta.text_at("date_format_timezone")).filter(|name| !name.is_empty()).and_then(find_zone),
        locale: text("date_format_locale"),
        lenient_dates: meta.flag_at("date_format_lenient"),
        lenient_numbers: meta.flag_at("lenient_string_to_number"),
        ignore_case: meta.flag_at("case_insensitive"),
        descending: meta.flag_at("sort_descending"),
        collator: meta.text_at("collator_strength").parse().ok().filter(|_| !meta.flag_at("collator_disabled")),
        origin: text("origin"),
        comments: text("comments"),
    })
}

fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(name)).ok()
}
