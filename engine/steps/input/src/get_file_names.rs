use samovar_files::{FileList, Location, Search, Wanted, each_name};
use samovar_runtime::prelude::*;

/// Lists files and folders, with facts about each.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetFileNames {
    #[serde(rename = ".")]
    files: FileList,
    /// What a wildcard takes.
    #[serde(rename = "filter/filterfiletype")]
    wanted: Wanted,
    /// Finding nothing is no error, even where a file is required.
    #[serde(rename = "doNotFailIfNoFile")]
    may_be_empty: bool,
    /// The incoming rows name the files or folders instead.
    #[schemars(extend("group" = Group::AddedFields))]
    filefield: bool,
    /// The field with the name.
    #[serde(rename = "filename_Field")]
    #[schemars(extend("control" = Control::Field))]
    name_field: String,
    /// The field with the wildcard.
    #[serde(rename = "wildcard_Field")]
    #[schemars(extend("control" = Control::Field))]
    mask_field: String,
    /// The field with the wildcard of files to leave out.
    #[serde(rename = "exclude_wildcard_Field")]
    #[schemars(extend("control" = Control::Field))]
    exclusion_field: String,
    /// The folders below are searched too.
    dynamic_include_subfolders: bool,
    /// The files are added to the result. On when the tag is missing.
    isaddresult: OnByDefault,
    #[serde(rename = "./.")]
    numbering: Numbering,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Numbering {
    /// The row's number is added.
    #[schemars(extend("group" = Group::AddedFields))]
    rownum: bool,
    /// The new field for the row's number.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "rownum"))]
    rownum_field: String,
    /// The most rows to give; 0 for all.
    limit: i64,
}

impl Numbering {
    pub fn layout(&self, passed: Option<&Layout>, own: &[(&str, Type)], cx: &Context) -> Layout {
        let number = self.rownum.then(|| Field::new(cx.resolve(&self.rownum_field), Type::Integer).with_size(10, 0));
        let is_name = |name: &str| name.ends_with("ame") || ["path", "type"].contains(&name);
        let own =
            own.iter().map(|(name, kind)| Field::new(*name, *kind).with_size(if is_name(name) { 500 } else { -1 }, -1));
        passed.cloned().unwrap_or_default().with(own).with(number)
    }

    /// Adds the row after the `count` that there are, unless the limit is reached.
    pub fn push(
        &self,
        count: &mut i64,
        passed: Option<Row>,
        own: Vec<Value>,
        cx: &Context,
        io: &mut Io,
    ) -> Result<bool> {
        let is_last = *count > 0 && *count + 1 == self.limit;
        let detail = format_args!("the limit is {}", self.limit);
        if (1..=*count).contains(&self.limit) || (is_last && cx.accepts(&departures::INEXACT_LIMIT, detail)) {
            return Ok(false);
        }
        *count += 1;
        let passed = passed.into_iter().flat_map(Row::values);
        io.push_row(passed.chain(own.iter().map(Value::borrowed)).chain([(*count).into()])).map(|()| true)
    }

    /// The step adds its `own` fields, and then the row's number.
    pub fn trace(&self, own: &[(&str, Type)], flow: &mut Dataflow) {
        flow.creates(own.iter().map(|(name, _)| name));
        flow.creates_if(self.rownum, &self.rownum_field);
    }
}

const FIELDS: &[(&str, Type)] = &[
    ("filename", Type::String),
    ("short_filename", Type::String),
    ("path", Type::String),
    ("type", Type::String),
    ("exists", Type::Boolean),
    ("ishidden", Type::Boolean),
    ("isreadable", Type::Boolean),
    ("iswriteable", Type::Boolean),
    ("lastmodifiedtime", Type::Date),
    ("size", Type::Integer),
    ("extension", Type::String),
    ("uri", Type::String),
    ("rooturi", Type::String),
];

impl Declared for GetFileNames {
    const ABOUT: About = About::new("GetFileNames", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.filefield {
            flow.uses([&self.name_field, &self.mask_field, &self.exclusion_field]);
        } else {
            flow.drops_all();
        }
        self.numbering.trace(FIELDS, flow);
    }
}

impl ExternalStep for GetFileNames {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        if self.filefield {
            return Ok(Vec::new());
        }
        let listed = self.files.find_by(cx, |search| search.taking(self.wanted))?;
        if self.may_be_empty && listed.files.is_empty() { Ok(Vec::new()) } else { listed.complete() }
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(self.numbering.layout(self.filefield.then_some(input), FIELDS, cx)))
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let mut count = 0;
        let mut push = |files: Vec<Location>, row: Option<Row>, io: &mut Io| {
            files.iter().try_for_each(|file| {
                if self.numbering.push(&mut count, row, describe(file), cx, io)? && self.isaddresult.is_on() {
                    cx.add_result_file(file.path());
                }
                Ok(())
            })
        };
        if !self.filefield {
            return push(files, None, io);
        }
        each_name(&self.name_field, "GetFileNames001", cx, io, |name, row, io| {
            let found = name
                .filter(|name| !name.is_empty())
                .map(|name| self.search(row, cx)?.find(&cx.locate_input(&cx.resolve(name))?, cx));
            push(found.transpose()?.unwrap_or_default(), Some(row), io)
        })
    }
}

impl GetFileNames {
    fn search(&self, row: Row, cx: &Context) -> Result<Search> {
        let text = |field: &str| {
            if field.is_empty() { Ok(String::new()) } else { cx.text(row, field).map(|text| cx.resolve(&text)) }
        };
        let mut search = Search::new(&text(&self.mask_field)?, &text(&self.exclusion_field)?)?.taking(self.wanted);
        search.is_deep = self.dynamic_include_subfolders;
        Ok(search)
    }
}

fn describe(file: &Location) -> Vec<Value<'static>> {
    let facts = file.facts();
    let is_folder = facts.is_some_and(|facts| facts.is_folder);
    vec![
        file.to_string().into(),
        file.short_name().into(),
        file.parent().to_string().into(),
        if is_folder { "folder" } else { "file" }.into(),
        facts.is_some().into(),
        file.short_name().starts_with('.').into(),
        if is_folder { file.children().is_ok() } else { file.open().is_ok() }.into(),
        facts.is_some_and(|facts| facts.is_writable).into(),
        facts.and_then(|facts| facts.modified).map(Value::Date).into(),
        facts.filter(|_| !is_folder).map(|facts| facts.size as i64).into(),
        file.extension().into(),
        file.uri().into(),
        file.root_uri().into(),
    ]
}
