use std::{cell::RefCell, collections::HashMap, sync::Arc};

use samovar_runtime::{Operation, Origin, Outlet, prelude::*};
use samovar_scripting::{Env, Java, StepIo, Wiring, java::Processor};

/// Runs the `processRow` method of a Java class until it returns false.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JavaClass {
    #[serde(rename = "definitions/definition")]
    classes: Vec<Definition>,
    #[serde(rename = "fields/field")]
    fields: Vec<Added>,
    /// The output has only the listed fields.
    #[schemars(extend("inject" = "CLEAR_RESULT_FIELDS"))]
    clear_result_fields: bool,
    /// The steps that the class reads apart.
    #[serde(rename = "info_steps/info_step")]
    infos: Vec<Tagged>,
    /// The steps that it writes to apart.
    #[serde(rename = "target_steps/target_step")]
    targets: Vec<Tagged>,
    #[serde(rename = "usage_parameters/usage_parameter")]
    parameters: Vec<Parameter>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Definition {
    /// `TRANSFORM_CLASS` for the class that runs. Other classes are not supported.
    class_type: ClassType,
    /// The class's imports, fields and methods.
    #[schemars(extend("inject" = "CLASS_SOURCE", "control" = Control::Script))]
    class_source: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Added {
    /// The new field's name.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    field_name: String,
    /// The field's type.
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    field_type: Type,
    /// The number of characters or digits.
    #[schemars(extend("inject" = "FIELD_LENGTH", "start" = "-1"))]
    field_length: Option<i32>,
    /// The number of decimals.
    #[schemars(extend("inject" = "FIELD_PRECISION", "start" = "-1"))]
    field_precision: Option<i32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Tagged {
    /// The name by which the class asks for the step.
    step_tag: String,
    /// The step.
    #[schemars(extend("control" = Control::Step))]
    step_name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Parameter {
    /// The parameter's name for `getParameter`.
    #[schemars(extend("inject" = "TAG"))]
    parameter_tag: String,
    /// The parameter's value. It may hold variables.
    #[schemars(extend("inject" = "VALUE", "control" = Control::Field))]
    parameter_value: String,
}

/// Whether a class is the one that runs.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum ClassType {
    #[serde(rename = "TRANSFORM_CLASS")]
    Transform,
    #[default]
    #[serde(rename = "NORMAL_CLASS", other)]
    Normal,
}

impl Declared for JavaClass {
    const ABOUT: About = About::new("UserDefinedJavaClass", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Code);
    const NO_EFFECT: &[&str] = &[
        "definitions/definition/class_name",
        "info_steps/info_step/step_description",
        "target_steps/target_step/step_description",
        "usage_parameters/usage_parameter/parameter_description",
    ];
    const HAS_OUTLETS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Script]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        let code: Vec<Origin> = self.classes.iter().map(|class| Origin::Code(class.class_source.clone())).collect();
        flow.push(Operation::Use(code.clone()));
        for field in &self.fields {
            flow.replaces_from(&field.field_name, code.clone());
        }
        if self.clear_result_fields {
            flow.keeps(self.fields.iter().map(|field| &field.field_name));
        }
    }

    fn unsupported(&self) -> Vec<String> {
        Processor::unsupported(self.source())
    }

    fn streams(&self) -> Vec<&str> {
        self.infos.iter().map(|info| info.step_name.as_str()).collect()
    }
}

impl TaskStep for JavaClass {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        if let Some(index) = self.fields.iter().position(|field| field.field_name.trim().is_empty()) {
            return Err(Error::new(format_args!("field {} has no name; give it one, or remove it", index + 1)));
        }
        let processor = Processor::new(self.source())?;
        let wiring = self.wiring(cx, input);
        Ok(Task::without_layout(move |io| {
            let hops =
                Hops { cx, wiring, io: RefCell::new(io), readers: RefCell::default(), writers: RefCell::default() };
            processor.run(&Env::new(Arc::new(cx.fork())), &hops)?;
            hops.finish()
        }))
    }
}

impl JavaClass {
    fn source(&self) -> &str {
        self.classes
            .iter()
            .find(|class| class.class_type == ClassType::Transform)
            .map_or("", |class| &class.class_source)
    }

    fn wiring(&self, cx: &Context, input: &Layout) -> Wiring {
        let field = |own: &Added| {
            Field::new(&own.field_name, own.field_type.or(Type::String))
                .with_size(own.field_length.unwrap_or(-1), own.field_precision.unwrap_or(-1))
        };
        Wiring {
            input: input.clone(),
            output: if self.clear_result_fields { Layout::default() } else { input.clone() }
                .with(self.fields.iter().map(field)),
            copy: cx.copy(),
            parameters: self
                .parameters
                .iter()
                .map(|own| (own.parameter_tag.clone(), own.parameter_value.clone()))
                .collect(),
            steps: self
                .infos
                .iter()
                .chain(&self.targets)
                .map(|own| (own.step_tag.clone(), own.step_name.clone()))
                .collect(),
            clears_input: self.clear_result_fields,
            ..Wiring::default()
        }
    }
}

/// The step's hops, a row at a time. The main input and output have the empty name.
struct Hops<'a, 'b> {
    cx: &'a Context,
    wiring: Wiring,
    io: RefCell<&'a mut Io<'b>>,
    /// What is left of each stream's batch.
    readers: RefCell<HashMap<String, (Batch, usize)>>,
    writers: RefCell<HashMap<String, (Outlet, BatchBuilder)>>,
}

impl Hops<'_, '_> {
    fn flush(&self) -> Result<()> {
        self.writers.borrow_mut().values_mut().try_for_each(|(outlet, builder)| outlet.push(&builder.finish()))
    }

    fn finish(&self) -> Result<()> {
        self.flush()?;
        self.io.borrow().output.outlet(None).announce(&self.wiring.output);
        if self.wiring.errors.get() > 0 { Err(Error::new("the class called setErrors")) } else { Ok(()) }
    }

    fn next_batch(&self, step: Option<&str>) -> Result<Option<Batch>> {
        self.flush()?;
        let mut io = self.io.borrow_mut();
        match step {
            Some(step) => io.read_from(&self.cx.stream(step)?),
            None => io.read(),
        }
    }
}

impl StepIo for Hops<'_, '_> {
    fn wiring(&self) -> &Wiring {
        &self.wiring
    }

    fn read(&self, step: Option<&str>) -> Result<Option<Vec<Java>>> {
        let mut readers = self.readers.borrow_mut();
        let (batch, next) = readers.entry(step.unwrap_or_default().to_owned()).or_default();
        if *next == batch.len() {
            let Some(fresh) = self.next_batch(step)? else { return Ok(None) };
            *batch = fresh;
            *next = 0;
        }
        *next += 1;
        Ok(Some(batch.row(*next - 1).values().map(Java::from).collect()))
    }

    fn layout_of(&self, step: &str) -> Result<Layout> {
        Ok(self.cx.stream(step)?.layout().clone())
    }

    fn write(&self, target: Option<&str>, layout: &Layout, row: Vec<Value<'static>>) -> Result<()> {
        let mut writers = self.writers.borrow_mut();
        let hop = target.map(|step| self.cx.target(step)).transpose()?;
        let fresh = || (self.io.borrow().output.outlet(hop), BatchBuilder::new(layout));
        let (outlet, builder) = writers.entry(target.unwrap_or_default().to_owned()).or_insert_with(fresh);
        if builder.layout() != layout || builder.is_full(self.cx.batch_rows()) {
            outlet.push(&std::mem::replace(builder, BatchBuilder::new(layout)).finish())?;
        }
        builder.push(row);
        Ok(())
    }

    fn reject(&self, row: Batch, rejection: Rejection) -> Result<()> {
        let number = self.wiring.read.get() as u64;
        self.io.borrow_mut().reject(&row, vec![rejection]).map_err(|error| error.at_row_number(number))
    }
}
