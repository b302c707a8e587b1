use std::collections::HashSet;

use samovar_runtime::{
    KeyCounts, Operation, Role,
    document::Element,
    name_or,
    prelude::*,
    values::{find_zone, jiff::tz::TimeZone},
};

/// Chooses, renames and removes fields, and changes their types and formats, in that order.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SelectValues {
    /// The fields to keep, in their new order; all when there are none.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {"name": "FIELD_NAME", "rename": "FIELD_RENAME", "length": "FIELD_LENGTH", "precision": "FIELD_PRECISION"}))]
    select: Vec<Selection>,
    /// The other fields follow, sorted by name.
    #[serde(rename = "fields/select_unspecified")]
    #[schemars(extend("inject" = "SELECT_UNSPECIFIED"))]
    keep_others: bool,
    /// The names of the fields to remove.
    #[serde(rename = "fields/remove/name")]
    #[schemars(extend("inject" = "REMOVE_NAME", "control" = Control::Field))]
    remove: Vec<String>,
    /// The fields whose type or format changes.
    #[serde(rename = "fields/meta")]
    changes: Vec<Change>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Selection {
    /// The field.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// The field's new name.
    #[schemars(extend("control" = Control::Field))]
    rename: String,
    /// The field's new length, which cuts nothing; -2 keeps the old one.
    #[schemars(extend("start" = "-2"))]
    length: Option<i32>,
    /// The field's new precision; -2 keeps the old one.
    #[schemars(extend("start" = "-2"))]
    precision: Option<i32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Change {
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {"name": "META_NAME", "rename": "META_RENAME", "length": "META_LENGTH", "precision": "META_PRECISION"}))]
    field: Selection,
    /// The new type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "META_TYPE", "start" = "None"))]
    kind: Type,
    /// The format that reads or writes the value now, and stays with the field.
    #[schemars(extend("inject" = "META_CONVERSION_MASK", "control" = Control::Mask))]
    conversion_mask: String,
    /// Dates such as 30 February roll over.
    #[schemars(extend("inject" = "META_DATE_FORMAT_LENIENT"))]
    date_format_lenient: bool,
    /// The locale of month and day names, such as `zh_CN`.
    #[schemars(extend("inject" = "META_DATE_FORMAT_LOCALE"))]
    date_format_locale: String,
    /// The zone of the date's text, such as `Asia/Shanghai`.
    #[schemars(extend("inject" = "META_DATE_FORMAT_TIMEZONE"))]
    date_format_timezone: String,
    /// Text after a number is ignored.
    #[schemars(extend("inject" = "META_LENIENT_STRING_TO_NUMBER"))]
    lenient_string_to_number: bool,
    /// The character set between String and Binary.
    #[schemars(extend("inject" = "META_ENCODING", "control" = Control::Encoding))]
    encoding: String,
    /// The decimal separator.
    #[schemars(extend("inject" = "META_DECIMAL"))]
    decimal_symbol: String,
    /// The thousands separator.
    #[schemars(extend("inject" = "META_GROUPING"))]
    grouping_symbol: String,
    /// The currency sign.
    #[schemars(extend("inject" = "META_CURRENCY"))]
    currency_symbol: String,
    /// `normal` ends the field's lazy conversion, as another type does.
    #[schemars(extend("inject" = "META_STORAGE_TYPE"))]
    storage_type: String,
}

impl Declared for SelectValues {
    const ABOUT: About = About::new("SelectValues", Category::Transform).role(Role::ChangeTypes);
    const FORM: Form = Form::new()
        .icon(Icon::List)
        .pages(&[
            Page::new("select-and-rename", &["fields/field", "fields/select_unspecified"]),
            Page::new("remove", &["fields/remove"]),
            Page::new(
                "change-types",
                &["fields/meta/name", "fields/meta/rename", "fields/meta/type", "fields/meta/conversion_mask"],
            ),
        ])
        .fills(&[
            Fill::new("fields/field", &["name"]),
            Fill::new("fields/remove", &["name"]),
            Fill::new("fields/meta", &["name"]),
        ]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        if !self.select.is_empty() {
            let renamed = |field: &Selection| (field.name.clone(), name_or(&field.rename, &field.name).to_owned());
            flow.push(Operation::Select {
                fields: self.select.iter().map(renamed).collect(),
                keeps_others: self.keep_others,
            });
        }
        flow.drops(&self.remove);
        for Change { field, .. } in &self.changes {
            flow.push(Operation::Rename {
                field: field.name.clone(),
                to: name_or(&field.rename, &field.name).to_owned(),
            });
        }
    }

    /// In Kettle a change that injection adds takes away the field's length and precision, unless it gives others.
    fn after_injection(step: &mut Element, _: &KeyCounts) {
        for change in step.child_or_new("fields").elements_mut().filter(|element| element.is_named("meta")) {
            for tag in ["length", "precision"] {
                if change.child(tag).is_none() {
                    change.push(Element::new(tag, "-1"));
                }
            }
        }
    }
}

impl MapStep for SelectValues {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        if self.select.is_empty() && self.remove.is_empty() && self.changes.is_empty() {
            return Err(Error::new("it lists no field to select, remove or change"));
        }
        let (picks, picked) = self.picks(input)?;
        refuse_repeats("changed", self.changes.iter().map(|change| &change.field.name))?;
        let mut layout = picked.clone();
        let mut conversions = Vec::new();
        for change in &self.changes {
            let index = picked.index(&change.field.name)?;
            let (from, to) = change.sides(&picked[index], cx)?;
            if from.kind != to.kind {
                conversions.push((index, Converter::new(&from, &to, &change.conventions(cx))?));
            }
            layout.edit()[index] = to;
        }
        Ok(Map::emitting(&layout.clone(), move |batch, emit| {
            let mut columns: Vec<_> = picks.iter().map(|&index| batch.column(index).clone()).collect();
            let mut rejections = Vec::new();
            for (index, converter) in &conversions {
                let (column, failures) = converter.column(&columns[*index]);
                columns[*index] = column;
                rejections.extend(
                    failures
                        .iter()
                        .map(|(row, error)| Rejection::new(*row, "SELECT001", error).in_field(error.field())),
                );
            }
            emit.push_rest(&batch, Batch::new(layout.clone(), columns, batch.len()), rejections);
            Ok(())
        }))
    }
}

impl SelectValues {
    /// The input's columns that are left after selecting and removing, and their fields.
    fn picks(&self, input: &Layout) -> Result<(Vec<usize>, Layout)> {
        let (picks, selected) =
            if self.select.is_empty() { ((0..input.len()).collect(), input.clone()) } else { self.selected(input)? };
        refuse_repeats("removed", self.remove.iter())?;
        let removed = selected.indexes(&self.remove)?;
        let kept: Vec<_> = (0..picks.len()).filter(|index| !removed.contains(index)).collect();
        Ok((kept.iter().map(|&index| picks[index]).collect(), selected.select(&kept)))
    }

    fn selected(&self, input: &Layout) -> Result<(Vec<usize>, Layout)> {
        let mut picks = input.indexes(self.select.iter().map(|selection| &selection.name))?;
        refuse_repeats(
            "selected",
            self.select.iter().map(|one| if one.rename.is_empty() { &one.name } else { &one.rename }),
        )?;
        let listed =
            self.select.iter().zip(&picks).map(|(selection, &index)| selection.applied_to(input[index].clone()));
        let mut others: Vec<_> = (0..input.len()).filter(|index| self.keep_others && !picks.contains(index)).collect();
        others.sort_by(|&one, &other| input[one].name.encode_utf16().cmp(input[other].name.encode_utf16()));
        // Kettle copies the values that it selects, and the copy of a Date is a plain one.
        let copied = |field| Field { prints_as_timestamp: false, ..field };
        let layout = Layout::default().with(listed.chain(others.iter().map(|&index| input[index].clone())).map(copied));
        picks.extend(others);
        Ok((picks, layout))
    }
}

pub fn refuse_repeats<'a>(verb: &str, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(Error::new(format_args!("the field [{name}] is {verb} twice"))))
}

impl Selection {
    fn applied_to(&self, field: Field) -> Field {
        let size = |new: Option<i32>, old| new.filter(|new| *new != -2).unwrap_or(old);
        let length = size(self.length, field.length);
        let precision = size(self.precision, field.precision);
        Field { name: given_or(&self.rename, &field.name), ..field.with_size(length, precision) }
    }
}

fn given_or(new: &str, old: &str) -> String {
    if new.is_empty() { old } else { new }.to_owned()
}

impl Change {
    /// The field as its values are read, and as they leave.
    fn sides(&self, field: &Field, cx: &Context) -> Result<(Field, Field)> {
        let zone = self.zone(cx)?;
        let from = self.formatted(field, zone.clone());
        let mut to = Field { kind: self.kind.or(field.kind), ..from.clone() }.with_size_of(&from);
        if to.kind != from.kind
            && cx.variables().is_on("KETTLE_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS")
        {
            to = self.formatted(&Field::new(&field.name, to.kind), zone);
        } else if to.kind != from.kind && from.kind.is_numeric() && from.mask.is_empty() && !from.zero_filled {
            // The old type's default mask stays with the field, like any other.
            to.mask = cx.conventions().default_mask(from.kind).into();
        }
        // A text or a Boolean has no default mask to leave to the number, so its length counts.
        to.zero_filled |= to.kind.is_numeric() && matches!(from.kind, Type::None | Type::String | Type::Boolean);
        to.prints_as_timestamp = from.kind == Type::Timestamp || from.kind == Type::Date && from.prints_as_timestamp;
        to.is_lazy &= to.kind == from.kind && !self.storage_type.eq_ignore_ascii_case("normal");
        Ok((from, self.field.applied_to(to)))
    }

    fn formatted(&self, field: &Field, zone: Option<TimeZone>) -> Field {
        Field {
            mask: given_or(&self.conversion_mask, &field.mask),
            encoding: given_or(&self.encoding, &field.encoding),
            decimal: given_or(&self.decimal_symbol, &field.decimal),
            grouping: given_or(&self.grouping_symbol, &field.grouping),
            currency: given_or(&self.currency_symbol, &field.currency),
            lenient_dates: self.date_format_lenient,
            lenient_numbers: self.lenient_string_to_number,
            locale: self.date_format_locale.clone(),
            zone,
            ..field.clone()
        }
    }

    /// Spoon leaves this step's box for lenient dates empty, so a tick in it is the user's wish.
    fn conventions(&self, cx: &Context) -> Conventions {
        let rolled_over = [&departures::IMPOSSIBLE_DATE, &departures::SKIPPED_TIME];
        cx.conventions().requesting(if self.date_format_lenient { &rolled_over } else { &[] })
    }

    fn zone(&self, cx: &Context) -> Result<Option<TimeZone>> {
        let name = &self.date_format_timezone;
        let zone = find_zone(name);
        if zone.is_none() && !name.is_empty() {
            let detail = format_args!("field [{}] has the zone [{name}]", self.field.name);
            cx.refuse(&departures::UNKNOWN_ZONE, Error::new(detail))?;
            return Ok(Some(TimeZone::UTC));
        }
        Ok(zone)
    }
}
