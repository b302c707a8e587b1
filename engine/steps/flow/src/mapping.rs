use std::{collections::HashMap, sync::Arc};

use samovar_runtime::{CallTags, Outlet, Reference, Source, Tap, document::Kind, preflight::Hints, prelude::*};

use crate::{
    called::{Called, Parameters, Supply, run_supplied},
    mapping_input::MappingInput,
    mapping_output::MappingOutput,
};

/// Runs a sub-transformation as part of this one: rows flow into its Mapping input steps, and back from its Mapping
/// output steps. Simple mapping is the same with one of each.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Mapping {
    #[serde(rename = ".")]
    called: Called,
    #[serde(rename = "mappings/input/mapping")]
    inputs: Vec<Input>,
    #[serde(rename = "mappings/output/mapping")]
    outputs: Vec<Output>,
    #[serde(rename = "mappings/parameters")]
    parameters: Parameters,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Input {
    /// The step here that sends the rows; by default all that lead here.
    #[schemars(extend("control" = Control::Step))]
    input_step: String,
    /// The Mapping input step that gets them; by default the only one.
    output_step: String,
    /// Renamed fields get their old names back on the way out.
    rename_on_output: bool,
    #[serde(rename = "connector")]
    renames: Vec<Rename>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Output {
    /// The Mapping output step that sends the rows; by default the only one.
    input_step: String,
    /// The step here that gets them; by default all that follow.
    #[schemars(extend("control" = Control::Step))]
    output_step: String,
    #[serde(rename = "connector")]
    renames: Vec<Rename>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rename {
    /// The field's name where the rows come from.
    parent: String,
    /// The field's name where the rows go.
    child: String,
}

impl Declared for Mapping {
    const ABOUT: About = About::new("Mapping", Category::Flow).also(&["SimpleMapping"]);
    const FORM: Form = Form::new()
        .icon(Icon::Transformation)
        .start(&[
            ("mappings/parameters/inherit_all_vars", "Y"),
            ("allow_multiple_input", "N"),
            ("allow_multiple_output", "N"),
        ])
        .call(CallTags {
            extension: "ktr",
            file: "filename",
            folder: "directory_path",
            name: "trans_name",
            method: "specification_method",
        });
    const NO_EFFECT: &[&str] = &[
        "allow_multiple_input",
        "allow_multiple_output",
        "mappings/input/mapping/main_path",
        "mappings/input/mapping/description",
        "mappings/output/mapping/main_path",
        "mappings/output/mapping/description",
        "mappings/output/mapping/rename_on_output",
    ];
    const HAS_OUTLETS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        for input in &self.inputs {
            let renamed = input.renames.iter().map(|rename| &rename.parent);
            if input.input_step.is_empty() {
                flow.uses(renamed);
            } else {
                flow.uses_in(&input.input_step, renamed);
            }
        }
        flow.has_unknown_fields();
    }

    fn streams(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.input_step.as_str()).collect()
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.called.reference(Kind::Transformation)]
    }

    fn hints(&self) -> Hints {
        self.parameters.hints()
    }
}

impl ExternalStep for Mapping {
    type Opened = Source;

    fn open(&self, cx: &Context) -> Result<Source> {
        self.called.load(Kind::Transformation, cx)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn run(&self, source: Source, cx: &Context, io: &mut Io) -> Result<()> {
        let mut request = self.parameters.request(&source, None, cx)?;
        request.taps = self.taps(&source, cx, io)?;
        let supplies = self.inputs.iter().map(|input| input.supply(&source, cx, io)).collect::<Result<Vec<_>>>()?;
        run_supplied(request, &supplies, io.input, cx)
    }
}

impl Mapping {
    fn taps(&self, source: &Source, cx: &Context, io: &Io) -> Result<Vec<(String, Arc<dyn Tap>)>> {
        let named: Vec<_> = self.outputs.iter().filter_map(|output| cx.find_target(&output.output_step)).collect();
        let mut outlets = HashMap::new();
        let mut tap = |output: &Output| {
            let targets = match cx.find_target(&output.output_step) {
                Some(target) => vec![Some(target)],
                None if !output.output_step.is_empty() => Vec::new(),
                None if named.is_empty() => vec![None],
                None => {
                    cx.targets().map(|(_, target)| target).filter(|target| !named.contains(target)).map(Some).collect()
                }
            };
            let outlet = |target| outlets.entry(target).or_insert_with(|| io.output.outlet(target)).clone();
            let back = self.inputs.iter().filter(|input| input.rename_on_output).flat_map(|input| &input.renames);
            let renames = back
                .map(|own| (&own.child, &own.parent))
                .chain(output.renames.iter().map(|own| (&own.parent, &own.child)));
            let renames = renames.map(|(from, to)| (from.clone(), to.clone())).collect();
            let exit = Exit { outlets: targets.into_iter().map(outlet).collect(), renames };
            Ok((inner_step(source, MappingOutput::ABOUT.id, &output.input_step)?, Arc::new(exit) as Arc<dyn Tap>))
        };
        self.outputs.iter().map(&mut tap).collect()
    }
}

impl Input {
    fn supply(&self, source: &Source, cx: &Context, io: &Io) -> Result<Supply> {
        let stream = if self.input_step.is_empty() { io.input.main().clone() } else { cx.stream(&self.input_step)? };
        let layout = self.renames.iter().try_fold(stream.layout().clone(), |mut layout, rename| {
            let index = layout.index(&rename.parent)?;
            layout.edit()[index].name.clone_from(&rename.child);
            Ok(layout)
        });
        Ok(Supply { stream, step: inner_step(source, MappingInput::ABOUT.id, &self.output_step)?, layout })
    }
}

/// The sub-transformation's step of this type with this name, or else its only one.
fn inner_step(source: &Source, kind: &str, name: &str) -> Result<String> {
    let graph = source.document.transformation();
    let steps: Vec<_> =
        graph.steps.iter().filter(|step| step.runs && step.kind == kind).map(|step| step.name).collect();
    match steps[..] {
        _ if steps.contains(&name) => Ok(name.to_owned()),
        [only] => Ok(only.to_owned()),
        [] => Err(Error::new(format_args!("{} has no {kind} step", source.file.display()))),
        _ => Err(Error::new(format_args!(
            "name one of the {kind} steps of {}: [{}]",
            source.file.display(),
            steps.join(", ")
        ))),
    }
}

/// Where a Mapping output step's rows leave the sub-transformation.
struct Exit {
    outlets: Vec<Outlet>,
    renames: Vec<(String, String)>,
}

impl Exit {
    fn renamed(&self, layout: &Layout) -> Layout {
        let mut layout = layout.clone();
        for (from, to) in &self.renames {
            if let Some(index) = layout.find(from) {
                layout.edit()[index].name.clone_from(to);
            }
        }
        layout
    }
}

impl Tap for Exit {
    fn layout(&self, layout: &Layout) -> Result<()> {
        self.outlets.iter().try_for_each(|outlet| outlet.layout(&self.renamed(layout)))
    }

    fn rows(&self, batch: &Batch) -> Result<()> {
        let batch = batch.clone().relabelled(&self.renamed(batch.layout()));
        self.outlets.iter().try_for_each(|outlet| outlet.push(&batch))
    }
}
