//! Attributes whose place in the XML is not known: those of plugins, and of options newer than the table of codes.
//! They are kept beside the options, and a step or entry in which one is set is refused.

use samovar_runtime::{
    Observer,
    document::{Document, Element},
};

use crate::{attributes::Attribute, tree::text};

const TAG: &str = "repository_attributes";

/// Each is a code, its `NR` and its value. They are XML attributes, which no step takes for an option.
pub(crate) fn kept(attributes: &[(&str, i64, &Attribute)]) -> Option<Element> {
    let element = |(code, nr, attribute): &(&str, i64, &Attribute)| {
        let element = text("attribute", "").with_attribute("code", code).with_attribute("nr", &nr.to_string());
        element.with_attribute("value", &attribute.value())
    };
    (!attributes.is_empty()).then(|| Element::holding(TAG, attributes.iter().map(element)))
}

/// Keeps a step or entry from running without options that it had in Kettle's repository.
pub struct UnplacedAttributes;

impl Observer for UnplacedAttributes {
    fn unsupported(&self, document: &Document) -> Vec<String> {
        let root = document.root();
        if root.children(&format!("step/{TAG}")).is_empty() && root.children(&format!("entries/entry/{TAG}")).is_empty()
        {
            return Vec::new();
        }
        let transformation = document.transformation();
        let job = document.job();
        let steps = transformation.steps.iter().filter(|step| step.runs).map(|step| step.element);
        let entries = job.entries.iter().zip(job.reachable()).filter(|(_, runs)| *runs).map(|(entry, _)| entry.element);
        steps.chain(entries).filter_map(refusal).collect()
    }
}

fn refusal(part: &Element) -> Option<String> {
    let is_set = |it: &&Element| !["", "N", "F", "false", "no", "none"].contains(&it.attribute("value").unwrap_or(""));
    let code = part.child(TAG)?.elements().find(is_set)?.attribute("code")?;
    Some(format!("{}.repository attribute {code}", part.text_at("type")))
}
