use std::time::Duration;

use samovar_remote::{Waiter, port, tcp};
use samovar_runtime::prelude::*;

/// True when a port of a host takes a connection. Anything else is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Telnet {
    /// The host.
    hostname: String,
    /// The port; 23 by default.
    #[schemars(extend("group" = Group::Server))]
    port: String,
    /// The milliseconds to wait; 3000 by default, and 0 for no limit.
    timeout: String,
}

impl Declared for Telnet {
    const ABOUT: About = About::new("TELNET", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for Telnet {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let host = cx.resolve(&self.hostname);
        let port = port(&self.port, 23, cx)?;
        let millis = cx.resolve_setting("the time-out", &self.timeout)?.unwrap_or(3000);
        let wait = Waiter::new(cx.stop(), (millis > 0).then(|| Duration::from_millis(millis as u64)));
        tcp::connect(host.trim(), port, None, &wait)
            .map(|_| true)
            .or_explain(|| format!("cannot connect to {host}:{port}"))
    }
}
