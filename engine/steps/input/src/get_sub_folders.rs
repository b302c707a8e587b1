use samovar_files::{FileList, Location, Search, Wanted, each_name};
use samovar_runtime::prelude::*;

use crate::get_file_names::Numbering;

/// Lists the folders below some folders, at every depth.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetSubFolders {
    #[serde(rename = ".")]
    folders: FileList,
    /// The incoming rows name the folders instead.
    foldername_dynamic: bool,
    /// The field with the name.
    #[schemars(extend("control" = Control::Field))]
    foldername_field: String,
    #[serde(rename = "./.")]
    numbering: Numbering,
}

const FIELDS: &[(&str, Type)] = &[
    ("folderName", Type::String),
    ("short_folderName", Type::String),
    ("path", Type::String),
    ("ishidden", Type::Boolean),
    ("isreadable", Type::Boolean),
    ("iswriteable", Type::Boolean),
    ("lastmodifiedtime", Type::Date),
    ("uri", Type::String),
    ("rooturi", Type::String),
    ("childrens", Type::Integer),
];

impl Declared for GetSubFolders {
    const ABOUT: About = About::new("GetSubFolders", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Folder);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.foldername_dynamic {
            flow.uses([&self.foldername_field]);
        } else {
            flow.drops_all();
        }
        self.numbering.trace(FIELDS, flow);
    }
}

impl TaskStep for GetSubFolders {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(&self.numbering.layout(self.foldername_dynamic.then_some(input), FIELDS, cx), move |io| {
            let mut count = 0;
            let mut push = |folders: Vec<Location>, row: Option<Row>, io: &mut Io| {
                folders
                    .iter()
                    .try_for_each(|folder| self.numbering.push(&mut count, row, describe(folder), cx, io).map(drop))
            };
            if !self.foldername_dynamic {
                return push(self.folders.find_by(cx, for_folders)?.complete()?, None, io);
            }
            let search = for_folders(Search::new("", "")?);
            each_name(&self.foldername_field, "GetSubFolders001", cx, io, |name, row, io| {
                let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(()) };
                push(search.find(&cx.locate_input(&cx.resolve(name))?, cx)?, Some(row), io)
            })
        }))
    }
}

fn for_folders(mut search: Search) -> Search {
    search.lists_folder = true;
    search.is_deep = true;
    search.taking(Wanted::OnlyFolders)
}

fn describe(folder: &Location) -> Vec<Value<'static>> {
    let facts = folder.facts();
    let children = folder.children().ok();
    vec![
        folder.to_string().into(),
        folder.short_name().into(),
        folder.parent().to_string().into(),
        folder.short_name().starts_with('.').into(),
        children.is_some().into(),
        facts.is_some_and(|facts| facts.is_writable).into(),
        facts.and_then(|facts| facts.modified).map(Value::Date).into(),
        folder.uri().into(),
        folder.root_uri().into(),
        children.map(|children| children.len() as i64).into(),
    ]
}
