//! The fields that describe the file that a row came from.

use samovar_runtime::{files::Location, prelude::*};

/// New fields with facts about the file. Each is added when it has a name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::AddedFields))]
pub struct FactFields {
    /// The name without its folder.
    #[serde(rename = "shortFileFieldName")]
    #[schemars(extend("inject" = "FILE_SHORT_FILE_FIELDNAME", "control" = Control::Field))]
    short_name: String,
    /// The extension.
    #[serde(rename = "extensionFieldName")]
    #[schemars(extend("inject" = "FILE_EXTENSION_FIELDNAME", "control" = Control::Field))]
    extension: String,
    /// The folder.
    #[serde(rename = "pathFieldName")]
    #[schemars(extend("inject" = "FILE_PATH_FIELDNAME", "control" = Control::Field))]
    folder: String,
    /// The size in bytes.
    #[serde(rename = "sizeFieldName")]
    #[schemars(extend("inject" = "FILE_SIZE_FIELDNAME", "control" = Control::Field))]
    size: String,
    /// Whether the name starts with a dot.
    #[serde(rename = "hiddenFieldName")]
    #[schemars(extend("inject" = "FILE_HIDDEN_FIELDNAME", "control" = Control::Field))]
    hidden: String,
    /// When it was last changed.
    #[serde(rename = "lastModificationTimeFieldName")]
    #[schemars(extend("inject" = "FILE_LAST_MODIFICATION_FIELDNAME", "control" = Control::Field))]
    modified: String,
    /// A new field for the file's address.
    #[serde(rename = "uriNameFieldName")]
    #[schemars(extend("inject" = "FILE_URI_FIELDNAME", "control" = Control::Field))]
    uri: String,
    /// The address of its file system or archive.
    #[serde(rename = "rootUriNameFieldName")]
    #[schemars(extend("inject" = "FILE_ROOT_URI_FIELDNAME", "control" = Control::Field))]
    root_uri: String,
}

type Fact = fn(&Location) -> Value<'static>;

impl FactFields {
    fn chosen(&self) -> impl Iterator<Item = (&String, Type, Fact)> {
        let all: [(_, _, Fact); 8] = [
            (&self.short_name, Type::String, |file| file.short_name().into()),
            (&self.extension, Type::String, |file| file.extension().into()),
            (&self.folder, Type::String, |file| file.parent().to_string().into()),
            (&self.size, Type::Integer, |file| file.facts().map(|facts| facts.size as i64).into()),
            (&self.hidden, Type::Boolean, |file| file.short_name().starts_with('.').into()),
            (&self.modified, Type::Date, |file| file.facts().and_then(|facts| facts.modified).map(Value::Date).into()),
            (&self.uri, Type::String, |file| file.uri().into()),
            (&self.root_uri, Type::String, |file| file.root_uri().into()),
        ];
        all.into_iter().filter(|(name, ..)| !name.trim().is_empty())
    }

    pub fn fields(&self, cx: &Context) -> impl Iterator<Item = Field> {
        let length = |kind| if kind == Type::String { 100 } else { -1 };
        self.chosen().map(move |(name, kind, _)| Field::new(cx.resolve(name), kind).with_size(length(kind), -1))
    }

    /// Nulls when there is no file.
    pub fn values(&self, file: Option<&Location>) -> Vec<Value<'static>> {
        self.chosen().map(|(.., fact)| file.map(fact).into()).collect()
    }

    pub fn trace(&self, flow: &mut Dataflow) {
        flow.creates(self.chosen().map(|(name, ..)| name));
    }
}
