//! Telling whether bytes are XML, without holding them.

use std::io::BufRead;

use quick_xml::events::Event;

use crate::markup::{XML_ENTITIES, entity_code};

/// Whether the bytes are one well-formed XML document.
pub fn is_well_formed_xml(bytes: impl BufRead) -> bool {
    let mut reader = quick_xml::Reader::from_reader(bytes);
    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut roots = 0;
    let mut has_doctype = false;
    loop {
        buffer.clear();
        let Ok(event) = reader.read_event_into(&mut buffer) else { return false };
        let is_allowed = match &event {
            Event::Eof => return depth == 0 && roots == 1,
            Event::Start(tag) | Event::Empty(tag) => tag.attributes().all(|attribute| attribute.is_ok()),
            Event::Text(text) => depth > 0 || AsRef::<[u8]>::as_ref(&**text).trim_ascii().is_empty(),
            Event::GeneralRef(name) => {
                let name = String::from_utf8_lossy(AsRef::<[u8]>::as_ref(&**name));
                depth > 0 && (has_doctype || entity_code(&name, XML_ENTITIES).is_some())
            }
            Event::CData(_) => depth > 0,
            _ => true,
        };
        if !is_allowed {
            return false;
        }
        has_doctype |= matches!(event, Event::DocType(_));
        roots += i32::from(depth == 0 && matches!(event, Event::Start(_) | Event::Empty(_)));
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
}
