use samovar_databases::Table;
use samovar_runtime::prelude::*;

use crate::changes::{Assignment, Change, Destination, Uniform, Wish};

/// Updates the rows of a table that match each incoming row, if they differ from it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Update {
    #[serde(rename = ".")]
    to: Destination,
    /// The columns to set.
    #[serde(rename = "lookup/value")]
    values: Vec<Assignment>,
    /// Updates without looking first, so a missing row is not noticed.
    #[schemars(extend("inject" = "SKIP_LOOKUP"))]
    skip_lookup: bool,
    /// Passes on a row that the table does not have. Otherwise that is an error.
    #[schemars(extend("inject" = "IGNORE_LOOKUP_FAILURE", "group" = Group::Faults))]
    error_ignored: bool,
    /// A new field that says whether the row was found.
    #[schemars(extend("inject" = "FLAG_FIELD", "control" = Control::Field))]
    ignore_flag_field: String,
}

impl Declared for Update {
    const ABOUT: About = About::new("Update", Category::Output);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .pages(&[
            Page::new(
                "table-and-keys",
                &[
                    "connection",
                    "lookup/schema",
                    "lookup/table",
                    "commit",
                    "lookup/key/field",
                    "lookup/key/condition",
                    "lookup/key/name",
                    "lookup/key/name2",
                ],
            ),
            Page::new("values", &["lookup/value"]),
        ])
        .start(&[("use_batch", "N")])
        .fills(&[Fill::new("lookup/key", &["name", "field"]), Fill::new("lookup/value", &["name", "rename"])])
        .table(Destination::MAPPING);
    const NO_EFFECT: &[&str] = &["use_batch"];
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        vec![self.to.effect()]
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.to.trace(&self.to.dataset(), self.values.iter().filter(|value| value.is_updated()), flow);
        flow.creates_if(self.error_ignored, &self.ignore_flag_field);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.to.connection]
    }
}

impl ExternalStep for Update {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.to.open(cx)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(
            input
                .with((!self.ignore_flag_field.is_empty()).then(|| Field::new(&self.ignore_flag_field, Type::Boolean))),
        ))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let wish = match self {
            Self { skip_lookup: true, .. } => Wish::Just(Change::Update),
            Self { error_ignored: true, .. } => Wish::UpdateIfFound,
            _ => Wish::Existing(Some(Change::Update)),
        };
        let to = &self.to;
        let assignments = &self.values;
        let flags = !self.ignore_flag_field.is_empty();
        Uniform { to, assignments, wish, updates: true, error_code: "UPD001", flags }.run(table, cx, io)
    }
}
