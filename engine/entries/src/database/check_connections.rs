use std::time::Duration;

use samovar_databases::Database;
use samovar_runtime::prelude::*;

/// Opens each listed connection, and counts an error for each that fails.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckConnections {
    /// The connections.
    #[serde(rename = "connections/connection")]
    connections: Vec<Checked>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Checked {
    /// The connection.
    #[schemars(extend("control" = Control::Connection))]
    name: String,
    /// How long to keep it open. It may hold variables.
    waitfor: String,
    /// The unit of the time that the connection is kept open.
    waittime: Unit,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    #[default]
    Millisecond = 1,
    Second = 1000,
    Minute = 60_000,
    Hour = 3_600_000,
}

impl Declared for CheckConnections {
    const ABOUT: About = About::new("CHECK_DB_CONNECTIONS", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn connections(&self) -> Vec<&str> {
        self.connections.iter().map(|checked| checked.name.as_str()).collect()
    }
}

impl Entry for CheckConnections {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        for checked in &self.connections {
            if let Err(error) = checked.check(cx) {
                cx.stop().check()?;
                cx.log().error(&error);
                outcome.fail(error);
            }
        }
        Ok(outcome.errors == 0)
    }
}

impl Checked {
    fn check(&self, cx: &EntryContext) -> Result<()> {
        let _open = Database::connect(cx, &self.name)?;
        let units: u64 = cx.resolve(&self.waitfor).trim().parse().unwrap_or(0);
        cx.stop().sleep(Duration::from_millis(units.saturating_mul(self.waittime as u64)))
    }
}
