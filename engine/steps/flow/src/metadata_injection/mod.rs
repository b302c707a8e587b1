mod template;

use std::{collections::HashMap, sync::Arc};

use samovar_runtime::{
    CallTags, Reference, Source,
    document::{Document, Kind},
    prelude::*,
};
use template::{Injected, Template};

use crate::called::{Called, Supply, run_supplied};

/// Fills in the options of a template transformation from rows, and runs it. An option is named by Kettle's injection
/// key or by its path, as its step's reference gives them. In the template, the `Internal.*` variables stay those of
/// this transformation, except in the name of a document that it calls.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MetadataInjection {
    #[serde(rename = ".")]
    called: Called,
    /// The template's step whose rows this step passes on.
    #[schemars(extend("inject" = "SOURCE_STEP_NAME"))]
    source_step: String,
    /// A file to save the filled-in transformation to.
    #[schemars(extend("inject" = "TARGET_FILE"))]
    target_file: String,
    /// The filled-in transformation is not run.
    #[schemars(extend("inject" = "NO_EXECUTION"))]
    no_execution: bool,
    /// A step here whose rows flow into the template.
    #[schemars(extend("inject" = "STREAMING_SOURCE_STEP", "control" = Control::Step))]
    stream_source_step: String,
    /// The template's step that gets them.
    #[schemars(extend("inject" = "STREAMING_TARGET_STEP"))]
    stream_target_step: String,
    #[serde(rename = "mappings/mapping")]
    injections: Vec<Injection>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Injection {
    /// The template's step.
    #[schemars(extend("inject" = "MAPPING_TARGET_STEP", "control" = Control::Field))]
    target_step_name: String,
    /// The injection key of the option to set.
    #[schemars(extend("inject" = "MAPPING_TARGET_FIELD", "control" = Control::Field))]
    target_attribute_key: String,
    /// The step here that gives the values: all its rows for a list, and otherwise its first.
    #[schemars(extend("inject" = "MAPPING_SOURCE_STEP", "control" = Control::Step))]
    source_step: String,
    /// The source step's field; without a step, the value itself.
    #[schemars(extend("inject" = "MAPPING_SOURCE_FIELD", "control" = Control::Field))]
    source_field: String,
}

impl Declared for MetadataInjection {
    const ABOUT: About = About::new("MetaInject", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Transformation).call(CallTags {
        extension: "ktr",
        file: "filename",
        folder: "directory_path",
        name: "trans_name",
        method: "specification_method",
    });
    const NO_EFFECT: &[&str] = &["source_output_fields", "mappings/mapping/target_detail", "create_parent_folder"];
    const HAS_OUTLETS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        let mut effects = vec![Effect::RewritesCalled];
        if !self.target_file.is_empty() {
            effects.push(Effect::file(&self.target_file));
        }
        effects
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(
            self.injections
                .iter()
                .filter(|injection| !injection.source_step.is_empty())
                .map(|injection| &injection.source_field),
        );
        flow.drops_all();
        flow.has_unknown_fields();
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.called.reference(Kind::Transformation)]
    }
}

impl ExternalStep for MetadataInjection {
    type Opened = Source;

    fn open(&self, cx: &Context) -> Result<Source> {
        self.called.load(Kind::Transformation, cx)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn run(&self, source: Source, cx: &Context, io: &mut Io) -> Result<()> {
        let source = self.fill(source, &self.read_settings(cx, io)?, cx)?;
        self.save(&source, cx)?;
        if self.no_execution {
            return Ok(());
        }
        let mut request = cx.request(without_defaults_of_own_parameters(source, cx)?);
        // Only a parameter of this transformation overrules the template's default, and no other variable does.
        for own in cx.execution().document().parameters() {
            request.parameters.extend(cx.variables().get(own.name).map(|value| (own.name.to_owned(), value)));
        }
        request.keeps_callers_place = true;
        if !self.source_step.is_empty() {
            request.taps.push((self.source_step.clone(), Arc::new(io.output.outlet(None))));
        }
        let stream = self.is_streaming().then(|| cx.stream(&self.stream_source_step)).transpose()?;
        let supplies = Vec::from_iter(stream.map(|stream| Supply::plain(&stream, &self.stream_target_step)));
        run_supplied(request, &supplies, io.input, cx)
    }
}

/// A parameter of the injector overrules the template's default even when it is empty.
fn without_defaults_of_own_parameters(template: Source, cx: &Context) -> Result<Source> {
    let own = cx.execution().document().parameters();
    let is_own = |name: &str| own.iter().any(|parameter| parameter.name == name);
    if !template.document.parameters().iter().any(|parameter| is_own(parameter.name)) {
        return Ok(template);
    }
    let mut root = template.document.root().clone();
    for parameter in root.child_or_new("info/parameters").elements_mut() {
        if is_own(parameter.text_at("name")) {
            parameter.remove_children("default_value");
        }
    }
    Ok(Source { document: Arc::new(Document::from_root(root).map_err(Error::new)?), ..template })
}

impl MetadataInjection {
    fn is_streaming(&self) -> bool {
        !self.stream_source_step.is_empty() && !self.stream_target_step.is_empty()
    }

    /// The rows of each step that gives settings and has any, by its name in lower case.
    fn read_settings(&self, cx: &Context, io: &mut Io) -> Result<HashMap<String, Batch>> {
        let mut settings = HashMap::new();
        for step in cx.sources().filter(|step| !(self.is_streaming() && *step == self.stream_source_step)) {
            let stream = cx.stream(step)?;
            let batches = std::iter::from_fn(|| io.read_from(&stream).transpose()).collect::<Result<Vec<_>>>()?;
            if !batches.is_empty() {
                settings.insert(step.to_lowercase(), Batch::concat(&batches));
            }
        }
        Ok(settings)
    }

    fn fill(&self, source: Source, settings: &HashMap<String, Batch>, cx: &Context) -> Result<Source> {
        let mut template = Template::new(&source.document, cx);
        // A constant goes into every item of a list, so it comes after the rows that make the items.
        let (constants, from_rows): (Vec<_>, Vec<_>) =
            self.injections.iter().partition(|own| own.source_step.is_empty());
        for Injection { target_step_name: step, target_attribute_key: key, source_step, source_field } in
            [from_rows, constants].concat()
        {
            let place = || format!("cannot inject {key} into [{step}]");
            let is_source = |own: &str| own.to_lowercase() == source_step.to_lowercase();
            let value = match settings.get(&source_step.to_lowercase()) {
                _ if !template.has_step(step) => Err(Error::new("the template has no such step")),
                _ if source_step.is_empty() => Ok(Injected::Constant(source_field)),
                Some(rows) => {
                    rows.layout().index(source_field).map(|index| Injected::Field(rows, index)).map_err(Error::from)
                }
                None if cx.sources().any(is_source) => continue,
                None => Err(Error::new(format_args!("no hop comes from a step [{source_step}]"))),
            };
            match value {
                Ok(value) => template.set(step, key, value).or_explain(place)?,
                Err(error) => cx.note(&departures::STALE_MAPPING, error.context(place()))?,
            }
        }
        Ok(Source { document: Arc::new(template.finish()?), ..source })
    }

    fn save(&self, source: &Source, cx: &Context) -> Result<()> {
        let name = cx.resolve(&self.target_file);
        if name.is_empty() {
            return Ok(());
        }
        let path = cx.path(&name)?;
        let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.and_then(|()| std::fs::write(&path, source.document.to_xml()))
            .or_explain(|| format!("cannot write {}", path.display()))
    }
}
