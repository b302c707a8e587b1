use samovar_databases::Table;
use samovar_runtime::prelude::*;

use crate::combination::Combination;

/// Combination lookup/update for a table that several runs fill at once, as Kaltura's plugin of this name is. Each
/// insert is committed, and one that the table's unique keys refuse leads to another lookup. Lookups use the
/// connection for writing, so that they see what has just been inserted.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConcurrentCombination {
    #[serde(rename = ".")]
    combination: Combination,
}

impl Declared for ConcurrentCombination {
    const ABOUT: About = About::new("ConcurrentSafeCombinationLookup", Category::DataWarehouse).outside_palette();
    const FORM: Form = Form::new().icon(Icon::Search);
    const NO_EFFECT: &[&str] = &["connectionRead", "preloadCache", "fields/return/use_autoinc"];

    fn effects(&self) -> Vec<Effect> {
        self.combination.effects()
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.combination.trace(flow);
    }

    fn connections(&self) -> Vec<&str> {
        self.combination.connections()
    }
}

impl ExternalStep for ConcurrentCombination {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.combination.open(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.combination.layout(cx, input)
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        self.combination.look_up(table, true, cx, io)
    }
}
