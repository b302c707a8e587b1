//! What a master does for its cluster: it keeps the list of slaves, and gives out ports, numbers and properties.

use axum::http::StatusCode;
use samovar_runtime::{Error, Result, document::Element, encrypt_password, parse_properties};

use super::{Call, Carte, Registration, Reply, page::Page, ports::Use};
use crate::protocol::tag;

const SEQUENCE_BLOCK: i64 = 10_000;

impl Carte {
    pub(super) fn register_slave(&self, call: &Call) -> Result<Reply> {
        let Registration { server, .. } = Registration::read(&call.body)?;
        let name = server.name.clone();
        let verb = if self.members.register(server) { "added to" } else { "replaced in" };
        Ok(call.accept(format_args!("Slave server detection '{name}' was {verb} the list."), ""))
    }

    pub(super) fn allocate_socket(&self, call: &Call) -> Result<Reply> {
        let host = call.get("host");
        let first = call.number("rangeStart")?;
        let Some(first) = first.filter(|_| !host.is_empty()) else {
            return Ok(call.refuse(&"[host] and [rangeStart] are needed").with_status(StatusCode::BAD_REQUEST));
        };
        let end = |side: &str| ["Slave", "Step", "Copy"].map(|part| call.get(&format!("{side}{part}"))).join("/");
        let wanted = Use {
            transformation: call.get("trans").into(),
            run_id: call.get("id").into(),
            from: end("source"),
            to: end("target"),
        };
        let port = self.ports.allocate(host, first, wanted)?;
        Ok(if call.wants_xml() {
            Reply::xml(&tag("port", port))
        } else {
            call.accept(format_args!("The port is {port}."), "")
        })
    }

    /// A port that has been freed is forgotten, so `onlyOpen` changes nothing.
    pub(super) fn list_sockets(&self, call: &Call) -> Reply {
        Page::of_ports(call.get("host"), self.ports.of_host(call.get("host"))).into()
    }

    pub(super) fn next_sequence(&self, call: &Call) -> Reply {
        let next = || {
            let size = call.number("increment")?.unwrap_or(SEQUENCE_BLOCK);
            Ok::<_, Error>(self.sequences.reserve(call.get("name"), size, self)?.map(|first| (first, size)))
        };
        let refusal =
            |status, cause: String| Reply::xml(&Element::holding("seq", [tag("error", cause)])).with_status(status);
        match next() {
            Ok(Some((first, size))) => {
                Reply::xml(&Element::holding("seq", [tag("value", first), tag("increment", size)]))
            }
            Ok(None) => {
                refusal(StatusCode::NOT_FOUND, format!("the configuration has no sequence [{}]", call.get("name")))
            }
            Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }

    /// Disguised as a password is, which keeps them from a glance and no more.
    pub(super) fn properties(&self, call: &Call) -> Result<Reply> {
        let file = std::fs::read(self.engine.home().folder().join("kettle.properties")).unwrap_or_default();
        let text = if call.wants_xml() {
            as_java_xml(&parse_properties(&file)?)
        } else {
            String::from_utf8_lossy(&file).into()
        };
        Ok(Reply::new("text/plain", encrypt_password(&text).trim_start_matches("Encrypted ").into()))
    }
}

fn as_java_xml(properties: &[(String, String)]) -> String {
    let entries = properties.iter().map(|(name, value)| tag("entry", value).with_attribute("key", name));
    // Java's reader insists on this declaration, and fetches nothing for it.
    let head = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE properties SYSTEM \"http://java.sun.com/dtd/properties.dtd\">";
    format!("{head}\n{}\n", Element::holding("properties", entries).to_xml())
}
