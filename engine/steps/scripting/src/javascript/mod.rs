mod apart;
mod rows;

use std::sync::Arc;

use rows::Planned;
use samovar_runtime::{Operation, Origin, name_or, prelude::*};
use samovar_scripting::javascript::{self, Output, Scripts};

/// What an error hop gets for a row on which the script fails.
const ERROR_CODE: &str = "SCR-001";

/// Runs JavaScript for each row. Fields are variables in it, and listed variables fill fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JavaScript {
    /// Fields are Kettle 2's values, with methods such as `getString()`. On when not stated.
    #[schemars(extend("inject" = "COMPATIBILITY_MODE"))]
    compatible: OnByDefault,
    #[serde(rename = "jsScripts/jsScript")]
    tabs: Vec<Tab>,
    /// The script, in files from Kettle 2.
    #[schemars(extend("control" = Control::Script))]
    script: String,
    #[serde(rename = "fields/field")]
    fields: Vec<Filled>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Tab {
    /// When it runs: 0 for each row, 1 before the first, 2 after the last, -1 when it is loaded by name.
    #[serde(rename = "jsScript_type")]
    #[schemars(extend("start" = "-1"))]
    role: Moment,
    /// The script's name.
    #[serde(rename = "jsScript_name")]
    #[schemars(extend("inject" = "SCRIPT_NAME", "control" = Control::Field))]
    name: String,
    /// The script. Kettle's variables are not replaced in it; use `getVariable`.
    #[serde(rename = "jsScript_script")]
    #[schemars(extend("inject" = "SCRIPT", "control" = Control::Script))]
    script: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Filled {
    /// The script's variable.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// The field's name, if that is another.
    #[schemars(extend("inject" = "FIELD_RENAME_TO", "control" = Control::Field))]
    rename: String,
    /// The field's type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    kind: Type,
    /// The number of characters or digits.
    #[schemars(extend("inject" = "FIELD_LENGTH", "start" = "-1"))]
    length: Option<i32>,
    /// The number of decimals.
    #[schemars(extend("inject" = "FIELD_PRECISION", "start" = "-1"))]
    precision: Option<i32>,
    /// It takes the place of the input's field with either name.
    #[schemars(extend("inject" = "FIELD_REPLACE"))]
    replace: bool,
}

/// When a script runs.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Moment {
    #[default]
    #[serde(rename = "0")]
    EachRow,
    #[serde(rename = "1")]
    Start,
    #[serde(rename = "2")]
    End,
    #[serde(rename = "-1", other)]
    WhenLoaded,
}

impl Declared for JavaScript {
    const ABOUT: About = About::new("ScriptValueMod", Category::Scripting).also(&["ScriptValue"]);
    const FORM: Form = Form::new()
        .icon(Icon::Code)
        .pages(&[
            Page::new("script", &["jsScripts/jsScript/jsScript_name", "jsScripts/jsScript/jsScript_type"]),
            Page::new("fields", &["fields/field"]),
        ])
        .start(&[("optimizationLevel", "9")])
        .first_item(
            "jsScripts/jsScript",
            &[("jsScript_type", "0"), ("jsScript_name", "Script 1"), ("jsScript_script", "")],
        );
    const NO_EFFECT: &[&str] = &["optimizationLevel"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Script]
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        let named = self.fields.iter().filter(|field| !field.name.is_empty());
        let scripts = self.scripts(named.map(|field| Output { variable: field.name.clone(), index: 0 }).collect());
        match input.layout {
            Some(layout) if scripts.treats_rows_apart(layout) => Distribution::RowWise,
            _ if scripts.may_have_effects() => Distribution::Unstated,
            _ => Distribution::WholeBecause("its script may carry values from row to row"),
        }
    }

    fn trace(&self, flow: &mut Dataflow) {
        let scripts = self.tabs.iter().map(|tab| &tab.script).chain([&self.script]);
        let code: Vec<Origin> = scripts.map(|script| Origin::Code(script.clone())).collect();
        flow.push(Operation::Use(code.clone()));
        for field in self.fields.iter().filter(|field| !field.name.is_empty()) {
            let name = name_or(&field.rename, &field.name);
            if field.replace {
                flow.push(Operation::Overwrite {
                    fields: vec![field.name.clone(), name.to_owned()],
                    from: code.clone(),
                });
            } else {
                flow.adds_from(name, code.clone());
            }
        }
    }

    fn unsupported(&self) -> Vec<String> {
        let is_loaded = self.tabs.iter().any(|tab| tab.script.contains("LoadScriptFromTab"));
        let run = self.tabs.iter().filter(|tab| is_loaded || tab.role != Moment::WhenLoaded).map(|tab| &tab.script);
        run.chain([&self.script]).flat_map(|script| javascript::unsupported(script)).collect()
    }
}

impl TaskStep for JavaScript {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        if let Some(field) = self.fields.iter().find(|field| field.name.is_empty() && !field.rename.is_empty()) {
            return Err(Error::new(format_args!(
                "the field [{}] names no variable to take its value from",
                field.rename
            )));
        }
        let mut layout = input.clone();
        let outputs =
            self.fields.iter().filter(|field| !field.name.is_empty()).map(|field| field.place_in(&mut layout));
        let scripts = self.scripts(outputs.collect::<Result<_>>()?);
        let script = Arc::new(Planned { scripts, scope: cx.fork(), input: input.clone(), output: layout.clone() });
        Ok(Task::new(&layout, move |io| script.run(cx, io)))
    }
}

impl JavaScript {
    fn scripts(&self, outputs: Vec<Output>) -> Scripts {
        let of = |role| self.tabs.iter().rfind(|tab| tab.role == role).map(|tab| tab.script.clone());
        Scripts {
            start: of(Moment::Start).unwrap_or_default(),
            each_row: of(Moment::EachRow).unwrap_or_else(|| self.script.clone()),
            end: of(Moment::End).unwrap_or_default(),
            tabs: self.tabs.iter().map(|tab| (tab.name.clone(), tab.script.clone())).collect(),
            is_compatible: self.compatible.is_on(),
            outputs,
        }
    }
}

impl Filled {
    fn place_in(&self, layout: &mut Layout) -> Result<Output> {
        if self.kind == Type::None {
            return Err(Error::new(format_args!("the field [{}] has no type", self.name)));
        }
        let name = if self.rename.is_empty() { &self.name } else { &self.rename };
        let length = self.length.unwrap_or(-1);
        let precision = self.precision.unwrap_or(-1);
        if !self.replace {
            let field = Field::new(name, self.kind).with_size(length, precision);
            return Ok(Output { variable: self.name.clone(), index: layout.push(field) });
        }
        let index = layout.index(&self.name).or_else(|_| layout.index(name))?;
        layout.edit()[index] = self.in_place_of(&layout[index]).with_size(length, precision);
        Ok(Output { variable: self.name.clone(), index })
    }

    /// As in Kettle, it keeps the old field's format. One that was meant for another type could lose digits.
    fn in_place_of(&self, old: &Field) -> Field {
        if old.kind == self.kind {
            Field { is_precision_declared: false, ..old.clone() }
        } else if old.kind == Type::String {
            Field { kind: self.kind, is_precision_declared: false, ..old.clone() }.with_mask(&old.mask)
        } else {
            Field::new(&old.name, self.kind)
        }
    }
}
