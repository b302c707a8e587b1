use samovar_databases::Table;
use samovar_runtime::prelude::*;

use crate::changes::{Change, Destination, Uniform, Wish};

/// Deletes the rows of a table that match each incoming row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delete {
    #[serde(rename = ".")]
    to: Destination,
}

impl Declared for Delete {
    const ABOUT: About = About::new("Delete", Category::Output);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .pages(&[Page::new(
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
        )])
        .fills(&[Fill::new("lookup/key", &["name", "field"])]);
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        vec![self.to.effect()]
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.to.trace(&self.to.dataset(), [], flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.to.connection]
    }
}

impl ExternalStep for Delete {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.to.open(cx)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let wish = Wish::Just(Change::Delete);
        Uniform { to: &self.to, assignments: &[], wish, updates: false, error_code: "DEL001", flags: false }
            .run(table, cx, io)
    }
}
