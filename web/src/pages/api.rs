//! The API's routes, each with a form to try it.

use askama::Template;
use serde_json::{Map, Value, json};

use super::{Ui, render};
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "api.html")]
struct ApiPage {
    ui: Ui,
    operations: Vec<Operation>,
}

struct Operation {
    method: String,
    path: String,
    summary: String,
    /// Of its query or its body.
    fields: Vec<Field>,
}

struct Field {
    name: String,
    is_required: bool,
    description: String,
    /// An empty value of its type.
    blank: Value,
}

impl Operation {
    fn has_body(&self) -> bool {
        ["POST", "PUT"].contains(&self.method.as_str())
    }

    /// The required fields, to be filled in.
    fn example(&self) -> String {
        let required = self.fields.iter().filter(|field| field.is_required);
        let example: Map<String, Value> = required.map(|field| (field.name.clone(), field.blank.clone())).collect();
        format!("{:#}", Value::Object(example))
    }
}

/// The OpenAPI document, as JSON.
struct Document(Value);

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

impl Document {
    fn operations(&self) -> Vec<Operation> {
        let mut operations = Vec::new();
        for (path, methods) in members(&self.0["paths"]) {
            for (method, operation) in members(methods) {
                let mut fields = Vec::new();
                for parameter in items(&operation["parameters"]).filter(|parameter| parameter["in"] == "query") {
                    let is_required = parameter["required"] == true;
                    fields.push(self.field(text(&parameter["name"]), is_required, parameter, &parameter["schema"]));
                }
                for (_, content) in members(&operation["requestBody"]["content"]) {
                    self.add_properties(&content["schema"], &mut fields);
                }
                let summary = text(&operation["summary"]);
                operations.push(Operation { method: method.to_uppercase(), path: path.clone(), summary, fields });
            }
        }
        operations
    }

    fn add_properties(&self, schema: &Value, fields: &mut Vec<Field>) {
        let schema = self.resolved(schema);
        for part in items(&schema["allOf"]) {
            self.add_properties(part, fields);
        }
        for (name, property) in members(&schema["properties"]) {
            let is_required = items(&schema["required"]).any(|required| required == name);
            fields.push(self.field(name.clone(), is_required, property, property));
        }
    }

    /// The description is that of `owner`, or else that of the type.
    fn field(&self, name: String, is_required: bool, owner: &Value, schema: &Value) -> Field {
        let own_or_optional = items(&schema["oneOf"]).find(|choice| choice.get("$ref").is_some()).unwrap_or(schema);
        let schema = self.resolved(own_or_optional);
        let description = [owner, own_or_optional, schema].into_iter().find_map(|part| part.get("description"));
        let blank = match schema["type"].as_str() {
            Some("integer") => json!(1),
            Some("array") => json!([]),
            Some("object") => json!({}),
            _ => json!(""),
        };
        Field { name, is_required, description: description.map(text).unwrap_or_default(), blank }
    }

    fn resolved<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
        pointer.and_then(|pointer| self.0.pointer(pointer)).unwrap_or(schema)
    }
}

pub(super) async fn show(ui: Ui) -> Reply {
    let operations = Document(json!(crate::api::document(ui.prefix()))).operations();
    render(ApiPage { ui, operations })
}
