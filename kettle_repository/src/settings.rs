//! What jobs and transformations store alike: parameters, log tables, notes, and the ends of hops.

use samovar_runtime::{Result, document::Element};

use crate::{
    attributes::Attributes,
    damaged,
    tables::{Record, Table, Tables},
    tree::{columns, text},
};

pub(crate) const AUTHORS: &str = "created_user created_date modified_user modified_date";

const NOTE: &str = "note=VALUE_STR xloc=GUI_LOCATION_X yloc=GUI_LOCATION_Y width=GUI_LOCATION_WIDTH \
    heigth=GUI_LOCATION_HEIGHT fontname=FONT_NAME fontsize=FONT_SIZE fontbold=FONT_BOLD? fontitalic=FONT_ITALIC? \
    fontcolorred=FONT_COLOR_RED fontcolorgreen=FONT_COLOR_GREEN fontcolorblue=FONT_COLOR_BLUE \
    backgroundcolorred=FONT_BACK_GROUND_COLOR_RED backgroundcolorgreen=FONT_BACK_GROUND_COLOR_GREEN \
    backgroundcolorblue=FONT_BACK_GROUND_COLOR_BLUE bordercolorred=FONT_BORDER_COLOR_RED \
    bordercolorgreen=FONT_BORDER_COLOR_GREEN bordercolorblue=FONT_BORDER_COLOR_BLUE drawshadow=DRAW_SHADOW?";

/// Every save writes some, so a document without any was cut short.
pub(crate) fn of_document<'a>(table: &'a Table, id: i64) -> Result<Attributes<'a>> {
    Some(Attributes::of(table.of(id))).filter(|it| !it.0.is_empty()).ok_or_else(|| damaged("its settings are missing"))
}

/// Draft or production; there is no tag when it is neither.
pub(crate) fn status(tag: &str, row: Record) -> Option<Element> {
    Some(row.text(tag)).filter(|status| !status.is_empty() && !status.starts_with('-')).map(|status| text(tag, status))
}

pub(crate) fn parameters(attributes: &mut Attributes) -> Element {
    let parameter = |nr| {
        let name = text("name", attributes.take_at("PARAM_KEY", nr)?.text);
        let mut part = |tag, code| text(tag, attributes.take_at(code, nr).map(|it| it.text).unwrap_or_default());
        Some(Element::holding(
            "parameter",
            [name, part("default_value", "PARAM_DEFAULT"), part("description", "PARAM_DESC")],
        ))
    };
    Element::holding("parameters", (0..).map_while(parameter))
}

pub(crate) fn log_table(tag: &str, prefix: &str, attributes: &mut Attributes) -> Element {
    let own = "connection=_LOG_TABLE_CONNECTION_NAME schema=_LOG_TABLE_SCHEMA_NAME table=_LOG_TABLE_TABLE_NAME \
        size_limit_lines=LOG_TABLE_SIZE_LIMIT interval=LOG_TABLE_INTERVAL timeout_days=_LOG_TABLE_TIMEOUT_IN_DAYS";
    let tags = attributes.take_tags(prefix, own);
    let prefix = format!("{prefix}_LOG_TABLE_FIELD_");
    let field = |nr: usize| {
        let pairs = format!("id=ID{nr} enabled=ENABLED{nr} name=NAME{nr} subject=SUBJECT{nr}");
        Some(attributes.take_tags(&prefix, &pairs))
            .filter(|tags| !tags.is_empty())
            .map(|it| Element::holding("field", it))
    };
    Element::holding(tag, tags.into_iter().chain((0..).map_while(field)))
}

/// A note that is gone changes no result, so it is no damage.
pub(crate) fn notes(tables: &Tables, links: &Table, owner: i64) -> Element {
    let notes = links.of(owner).filter_map(|link| tables.note.get(link.id()));
    Element::holding("notepads", notes.map(|row| Element::holding("notepad", columns(row, NOTE))))
}

/// The two of `parts` that a hop joins. None for a hop that never had both ends, which Kettle also passes over.
pub(crate) fn ends<'a>(hop: Record, columns: [&str; 2], parts: &[Record<'a>]) -> Result<Option<[Record<'a>; 2]>> {
    let [from, to] = columns.map(|column| hop.number(column));
    let part = |id| parts.iter().copied().find(|part| part.id() == id).ok_or_else(|| damaged("a hop has lost one end"));
    if from > 0 && to > 0 { Ok(Some([part(from)?, part(to)?])) } else { Ok(None) }
}
