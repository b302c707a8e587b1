//! A row of `R_TRANSFORMATION` with all that hangs on it, as a `<transformation>`.

use samovar_runtime::{
    Result,
    document::{Element, Kind},
};

use crate::{
    attributes::Attributes,
    damaged, options, settings,
    shared::Used,
    tables::{Record, Tables},
    tree::{columns, text},
};

const LOG_TABLES: [(&str, &str); 4] = [
    ("trans-log-table", "TRANS"),
    ("perf-log-table", "PERFORMANCE"),
    ("channel-log-table", "CHANNEL"),
    ("step-log-table", "STEP"),
];

const SETTINGS: &str = "sleep_time_empty=SLEEP_TIME_EMPTY# sleep_time_full=SLEEP_TIME_FULL# \
    unique_connections=UNIQUE_CONNECTIONS feedback_shown=FEEDBACK_SHOWN feedback_size=FEEDBACK_SIZE# \
    using_thread_priorities=USING_THREAD_PRIORITIES shared_objects_file=SHARED_FILE \
    capture_step_performance=CAPTURE_STEP_PERFORMANCE step_performance_capturing_delay=STEP_PERFORMANCE_CAPTURING_DELAY# \
    step_performance_capturing_size_limit=STEP_PERFORMANCE_CAPTURING_SIZE_LIMIT";

const ERROR_HOP: &str = "source_step target_step is_enabled nr_valuename descriptions_valuename fields_valuename \
    codes_valuename max_errors max_pct_errors min_pct_rows";

pub(crate) fn build(tables: &Tables, row: Record, folder: &str) -> Result<Element> {
    let mut attributes = settings::of_document(&tables.trans_attribute, row.id())?;
    let rows: Vec<Record> = tables.step.of(row.id()).collect();
    let (steps, error_hops) = steps(tables, row.id(), &rows)?;
    let mut info = info(tables, row, folder, &mut attributes);
    let used = Used::by(tables, steps.iter().chain(&info));
    info.extend(
        [used.partition_schemas, used.slaves, used.clusters].into_iter().chain(columns(row, settings::AUTHORS)),
    );
    let mut parts = vec![Element::holding("info", info), settings::notes(tables, &tables.trans_note, row.id())];
    parts.extend(used.connections);
    parts.push(hops(tables, row.id(), &rows)?);
    parts.extend(steps);
    parts.push(Element::holding("step_error_handling", error_hops));
    parts.extend(attributes.take_groups());
    Ok(Element::holding("transformation", parts))
}

fn info(tables: &Tables, row: Record, folder: &str, attributes: &mut Attributes) -> Vec<Element> {
    let mut info: Vec<_> = columns(row, "name description extended_description trans_version").collect();
    info.extend(attributes.take_tags("", "trans_type=TRANSFORMATION_TYPE"));
    info.extend(settings::status("trans_status", row));
    info.extend([text("directory", folder), settings::parameters(attributes)]);
    info.push(Element::holding("log", LOG_TABLES.map(|(tag, prefix)| settings::log_table(tag, prefix, attributes))));
    let on_connection = |tag, row: Record, column, rest| {
        let connection = text("connection", tables.database.name_of(row.number(column)));
        Element::holding(tag, [connection].into_iter().chain(columns(row, rest)))
    };
    let mut range =
        on_connection("maxdate", row, "ID_DATABASE_MAXDATE", "table=TABLE_NAME_MAXDATE field=FIELD_NAME_MAXDATE");
    for (tag, column) in [("offset", "OFFSET_MAXDATE"), ("maxdiff", "DIFF_MAXDATE")] {
        range.push(text(tag, format!("{:?}", row.text(column).parse::<f64>().unwrap_or_default())));
    }
    info.extend([range, text("size_rowset", row.text("SIZE_ROWSET"))]);
    info.extend(attributes.take_tags("", SETTINGS));
    let dependency = |row| on_connection("dependency", row, "ID_DATABASE", "table=TABLE_NAME field=FIELD_NAME");
    info.push(Element::holding("dependencies", tables.dependency.of(row.id()).map(dependency)));
    info
}

/// With their `<error>`s.
fn steps(tables: &Tables, id: i64, rows: &[Record]) -> Result<(Vec<Element>, Vec<Element>)> {
    let mut by_step = Attributes::by("ID_STEP", tables.step_attribute.of(id));
    let mut steps = Vec::new();
    let mut error_hops = Vec::new();
    for &row in rows {
        let located = |error: samovar_runtime::Error| error.context(format_args!("step [{}]", row.text("NAME")));
        let mut attributes = by_step.remove(&row.id()).ok_or_else(|| located(damaged("its options are missing")))?;
        let error_hop = Element::holding("error", attributes.take_tags("step_error_handling_", ERROR_HOP));
        error_hops.extend(Some(error_hop).filter(|hop| !hop.text_at("source_step").is_empty()));
        steps.push(step(tables, row, attributes).map_err(located)?);
    }
    match by_step.keys().min() {
        Some(id) => Err(damaged(format_args!("R_STEP has no row {id}"))),
        None => Ok((steps, error_hops)),
    }
}

fn step<'a>(tables: &'a Tables, row: Record, mut attributes: Attributes<'a>) -> Result<Element> {
    let kind = tables.step_type.need(row.number("ID_STEP_TYPE"))?.text("CODE");
    // Kettle saves this step's options as if it were a job entry.
    if kind == "SyslogMessage" {
        attributes.0.extend(tables.attributes_of_entry(row.number("ID_TRANSFORMATION"), row.id()).0);
    }
    let copies = Some(row.text("COPIES_STRING")).filter(|it| !it.is_empty()).unwrap_or_else(|| row.text("COPIES"));
    let mut tags = vec![text("name", row.text("NAME")), text("type", &kind)];
    tags.extend(columns(row, "description distribute?"));
    tags.extend([text("custom_distribution", attributes.take("row_distribution_code")), text("copies", copies)]);
    let partitioning = "method=METHOD schema_name=SCHEMA field_name=FIELDNAME";
    tags.push(Element::holding("partitioning", attributes.take_tags("PARTITIONING_", partitioning)));
    let cluster = attributes.take("cluster_schema");
    let groups = attributes.take_groups();
    tags.extend(options::tags(tables, Kind::Transformation, &kind, attributes)?.into_iter().chain(groups));
    tags.push(text("cluster_schema", cluster));
    tags.push(Element::holding("remotesteps", [text("input", ""), text("output", "")]));
    tags.push(Element::holding("GUI", columns(row, "xloc=GUI_LOCATION_X yloc=GUI_LOCATION_Y draw=GUI_DRAW?")));
    Ok(Element::holding("step", tags))
}

fn hops(tables: &Tables, id: i64, steps: &[Record]) -> Result<Element> {
    let mut order = text("order", "");
    for hop in tables.trans_hop.of(id) {
        if let Some([from, to]) = settings::ends(hop, ["ID_STEP_FROM", "ID_STEP_TO"], steps)? {
            let tags = columns(from, "from=NAME").chain(columns(to, "to=NAME")).chain(columns(hop, "enabled?"));
            order.push(Element::holding("hop", tags));
        }
    }
    Ok(order)
}
