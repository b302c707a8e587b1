//! A document's events, as rows.

use std::ops::RangeInclusive;

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesRef, BytesStart, Event},
};
use samovar_files::{Rows, xml::MAX_DEPTH};
use samovar_runtime::prelude::*;

use super::XmlInputStream;
use crate::decoding::Decoded;

/// StAX's numbers and names for the kinds of event.
type Kind = (i64, &'static str);

#[derive(Default)]
struct Open {
    id: i64,
    name: String,
    path: String,
}

pub(super) struct Walk<'a, 'r> {
    step: &'a XmlInputStream,
    rows: &'a mut Rows<'r>,
    file: Option<String>,
    /// Those of the wanted rows.
    numbers: RangeInclusive<i64>,
    number: i64,
    elements: i64,
    /// The document, and the elements around the current place.
    open: Vec<Open>,
    text: String,
    /// The line and column of the current event.
    place: (usize, usize),
}

impl<'a, 'r> Walk<'a, 'r> {
    pub fn new(
        step: &'a XmlInputStream,
        rows: &'a mut Rows<'r>,
        file: Option<String>,
        numbers: RangeInclusive<i64>,
    ) -> Self {
        let open = vec![Open::default()];
        Self { step, rows, file, numbers, number: 0, elements: 0, open, text: String::new(), place: (1, 1) }
    }

    pub fn read(&mut self, mut reader: Reader<Decoded>, cx: &Context) -> Result<()> {
        reader.config_mut().expand_empty_elements = true;
        self.push((7, "START_DOCUMENT"), None, None)?;
        let mut buffer = Vec::new();
        while self.number < *self.numbers.end() {
            cx.stop().check()?;
            buffer.clear();
            let place = (reader.get_ref().line, reader.get_ref().column);
            let goes_on =
                reader.read_event_into(&mut buffer).map_err(Error::new).and_then(|event| self.take(event, place));
            if !goes_on.or_explain(|| format!("line {}", reader.get_ref().line))? {
                break;
            }
        }
        Ok(())
    }

    /// False at the end of the document.
    fn take(&mut self, event: Event, place: (usize, usize)) -> Result<bool> {
        if !matches!(event, Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)) {
            self.push_text()?;
        }
        self.place = if self.text.is_empty() { place } else { self.place };
        match event {
            Event::Text(text) => self.text += &text.xml10_content(),
            Event::CData(text) => self.text += &text.xml10_content(),
            Event::GeneralRef(reference) => self.add_reference(&reference)?,
            Event::Start(tag) => self.start(&tag)?,
            Event::End(_) => {
                self.push((2, "END_ELEMENT"), Some(&self.own_name()), None)?;
                self.open.pop();
            }
            Event::Eof if self.open.len() > 1 || self.elements == 0 => {
                return Err(Error::new("the XML ends too early"));
            }
            Event::Eof => return self.push((8, "END_DOCUMENT"), None, None).map(|()| false),
            _ => {}
        }
        Ok(true)
    }

    fn add_reference(&mut self, reference: &BytesRef) -> Result<()> {
        let name = reference.xml10_content();
        match (reference.resolve_char_ref().map_err(Error::new)?, resolve_xml_entity(&name)) {
            (Some(letter), _) => self.text.push(letter),
            (_, Some(text)) => self.text += text,
            _ => {
                return Err(Error::new(format_args!(
                    "this step does not expand the entity [&{name};]; write its text, or use Get data from XML if the file declares it"
                )));
            }
        }
        Ok(())
    }

    fn own_name(&self) -> String {
        self.open[self.open.len() - 1].name.clone()
    }

    fn shown<'n>(&self, name: &'n str) -> &'n str {
        if self.step.enable_namespaces { name } else { name.rsplit(':').next().unwrap_or(name) }
    }

    fn start(&mut self, tag: &BytesStart) -> Result<()> {
        if self.open.len() > MAX_DEPTH {
            return Err(Error::new(format_args!("the XML is nested deeper than the limit of {MAX_DEPTH}")));
        }
        let name = self.shown(tag.name().as_ref()).to_owned();
        self.elements += 1;
        self.open.push(Open {
            id: self.elements,
            path: format!("{}/{name}", self.open[self.open.len() - 1].path),
            name: name.clone(),
        });
        self.push((1, "START_ELEMENT"), Some(&name), None)?;
        let mut attributes = tag.attributes().collect::<Result<Vec<_>, _>>().map_err(Error::new)?;
        attributes.sort_by_key(|attribute| attribute.key.as_namespace_binding().is_none());
        for attribute in attributes {
            let key: &str = attribute.key.as_ref();
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(Error::new)?;
            match attribute.key.as_namespace_binding() {
                None => self.push((10, "ATTRIBUTE"), Some(self.shown(key)), Some(&value))?,
                Some(_) if self.step.enable_namespaces => {
                    self.push((13, "NAMESPACE"), Some(key.get(6..).unwrap_or_default()), Some(&value))?
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn push_text(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        let text = if self.step.enable_trim { Trim::Both.apply(&text) } else { &text };
        let is_shown = !text.is_empty() && self.open.len() > 1 && self.step.include_xml_data_value_field;
        if is_shown { self.push((4, "CHARACTERS"), Some(&self.own_name()), Some(text)) } else { Ok(()) }
    }

    fn push(&mut self, (code, kind): Kind, name: Option<&str>, value: Option<&str>) -> Result<()> {
        self.number += 1;
        if !self.numbers.contains(&self.number) {
            return Ok(());
        }
        let level = self.open.len() - 1;
        let own = &self.open[level];
        let parent = level.checked_sub(1).map(|above| &self.open[above]);
        let all: [Value; 13] = [
            self.file.as_deref().into(),
            self.number.into(),
            code.into(),
            kind.into(),
            (self.place.0 as i64).into(),
            (self.place.1 as i64).into(),
            own.id.into(),
            parent.map(|parent| parent.id).into(),
            (level as i64).into(),
            own.path.as_str().into(),
            parent.map(|parent| parent.path.as_str()).into(),
            name.into(),
            value.into(),
        ];
        self.rows.push(
            all.into_iter()
                .zip(self.step.choices())
                .filter(|(_, (is_wanted, ..))| *is_wanted)
                .map(|(value, _)| value)
                .collect(),
        )
    }
}
