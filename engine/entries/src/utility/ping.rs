use std::process::Command;

use samovar_operators::process::Process;
use samovar_runtime::prelude::*;

/// True when a host answers this machine's `ping` program. Anything else is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ping {
    /// The host.
    hostname: String,
    /// How many packets to send; 2 by default.
    nbr_packets: String,
    /// `systemPing` sends one packet, and waits only for the time-out.
    #[schemars(extend("start" = "classicPing"))]
    pingtype: Method,
    /// The time-out of `systemPing`, in milliseconds; 3000 by default.
    timeout: String,
}

/// How the host is asked.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Method {
    #[serde(rename = "systemPing")]
    System,
    #[default]
    #[serde(rename = "classicPing", other)]
    Classic,
}

impl Declared for Ping {
    const ABOUT: About = About::new("PING", Category::Utility);
    const NO_EFFECT: &[&str] = &["nbrpaquets"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for Ping {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let host = cx.resolve(&self.hostname).trim().to_owned();
        if host.is_empty() || host.starts_with(['-', '/']) {
            return Err(Error::new(format_args!("[{host}] is not the name of a host")));
        }
        let mut ping = Command::new("ping");
        let is_system = self.pingtype == Method::System;
        let packets =
            if is_system { 1 } else { cx.resolve_setting("the packets", &self.nbr_packets)?.unwrap_or(2).max(1) };
        ping.args([if cfg!(windows) { "-n" } else { "-c" }, &packets.to_string()]);
        if is_system {
            let millis = cx.resolve_setting("the time-out", &self.timeout)?.unwrap_or(3000).max(1) as u64;
            let (option, time) = if cfg!(windows) { ("-w", millis) } else { ("-W", millis.div_ceil(1000)) };
            ping.args([option, &time.to_string()]);
        }
        match Process::start(ping.arg(&host), cx)
            .or_explain(|| "cannot run ping")?
            .finish(cx, |_, line| cx.log().detailed(line))?
        {
            0 => Ok(true),
            _ => Err(Error::new(format_args!("{host} does not answer"))),
        }
    }
}
