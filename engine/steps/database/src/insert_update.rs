use samovar_databases::Table;
use samovar_runtime::{Role, prelude::*};

use crate::changes::{Assignment, Destination, Uniform, Wish};

/// Looks each row up in a table, inserts it if it is missing, and updates it if it differs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InsertUpdate {
    #[serde(rename = ".")]
    to: Destination,
    /// The columns to write.
    #[serde(rename = "lookup/value")]
    values: Vec<Assignment>,
    /// Only inserts.
    #[schemars(extend("inject" = "DO_NOT"))]
    update_bypassed: bool,
}

impl Declared for InsertUpdate {
    const ABOUT: About = About::new("InsertUpdate", Category::Output).role(Role::Upsert);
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
                    "update_bypassed",
                    "lookup/key/field",
                    "lookup/key/condition",
                    "lookup/key/name",
                    "lookup/key/name2",
                ],
            ),
            Page::new("values", &["lookup/value"]),
        ])
        .fills(&[Fill::new("lookup/key", &["name", "field"]), Fill::new("lookup/value", &["name", "rename"])])
        .table(Destination::MAPPING);
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        vec![self.to.effect()]
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.to.trace(&self.to.dataset(), &self.values, flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.to.connection]
    }
}

impl ExternalStep for InsertUpdate {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.to.open(cx)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let to = &self.to;
        let assignments = &self.values;
        let updates = !self.update_bypassed;
        Uniform { to, assignments, wish: Wish::Upsert, updates, error_code: "ISU001", flags: false }.run(table, cx, io)
    }
}
