use samovar_operators::{FieldOptions, parse_cell};
use samovar_runtime::{KeyCounts, ListShape, SplitUnit, document::Element, prelude::*};

/// Makes the rows of a table that is typed into the step.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DataGrid {
    /// The table's columns.
    #[serde(rename = "fields/field")]
    fields: Vec<GridField>,
    /// The table's rows.
    #[serde(rename = "data/line")]
    #[schemars(extend("shape" = ListShape::Cells))]
    lines: Vec<Line>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GridField {
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {
        "name": "NAME", "type": "TYPE", "format": "FORMAT", "currency": "CURRENCY", "decimal": "DECIMAL",
        "group": "GROUP", "length": "LENGTH", "precision": "PRECISION",
    }))]
    options: FieldOptions,
    /// Every value is an empty string.
    #[schemars(extend("inject" = "EMPTY_STRING"))]
    set_empty_string: bool,
    /// A cell with this text is null.
    field_null_if: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// The cells, as text. Injected values fill one row after another.
    #[schemars(extend("inject" = "DATA_VALUE"))]
    item: Vec<String>,
}

impl Declared for DataGrid {
    const ABOUT: About = About::new("DataGrid", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Sheet).pages(&[
        Page::new(
            "fields",
            &[
                "fields/field/name",
                "fields/field/type",
                "fields/field/format",
                "fields/field/length",
                "fields/field/precision",
                "fields/field/trim_type",
                "fields/field/decimal",
                "fields/field/group",
            ],
        ),
        Page::new("data", &["data/line"]),
    ]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        if input.is_absent { Distribution::Split(SplitUnit::Row) } else { Distribution::Whole }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.creates(self.fields.iter().map(|field| &field.options.name));
    }

    /// Injected fields and values take the place of the grid's own. Injection has put each value in a line of its own.
    fn after_injection(step: &mut Element, counts: &KeyCounts) {
        if let Some(&count) = counts.get("NAME") {
            let fields: Vec<_> = step.children("fields/field").into_iter().take(count).cloned().collect();
            *step.child_or_new("fields") = Element::holding("fields", fields);
        }
        let Some(&count) = counts.get("DATA_VALUE") else { return };
        let width = step.children("fields/field").len().max(1);
        let cell = |line: &Element| Element::new("item", line.text_at("item"));
        let cells: Vec<_> = step.children("data/line").into_iter().take(count).map(cell).collect();
        let lines = cells.chunks(width).map(|cells| Element::holding("line", cells.iter().cloned()));
        *step.child_or_new("data") = Element::holding("data", lines);
    }
}

impl TaskStep for DataGrid {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let named: Vec<_> =
            self.fields.iter().enumerate().filter(|(_, field)| !field.options.name.is_empty()).collect();
        let layout = Layout::default().with(named.iter().map(|(_, field)| field.options.field()));
        let parsers = layout.iter().map(|field| Parser::new(field, cx.conventions())).collect::<Result<Vec<_>, _>>()?;
        Ok(Task::new(&layout, move |io| {
            for (line, number) in cx.own_part(&self.lines).iter().zip(1..) {
                let cells = named
                    .iter()
                    .zip(&parsers)
                    .map(|((index, field), parser)| field.value(parser, line.item.get(*index)));
                io.push_row(cells.collect::<Result<Vec<_>>>().map_err(|error| error.at_row_number(number))?)?;
            }
            Ok(())
        }))
    }
}

impl GridField {
    fn value<'a>(&self, parser: &Parser, cell: Option<&'a String>) -> Result<Value<'a>> {
        let text = cell.map_or("", String::as_str);
        match self.options.kind.or(Type::String) {
            Type::String if self.set_empty_string => Ok("".into()),
            _ if self.set_empty_string || (!text.is_empty() && text == self.field_null_if) => Ok(Value::Null),
            kind => parse_cell(parser, kind, text),
        }
    }
}
