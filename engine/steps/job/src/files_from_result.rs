use samovar_runtime::{FileRole, files, prelude::*};

const TEXT_FIELDS: [&str; 6] = ["type", "filename", "path", "parentorigin", "origin", "comment"];
const TIME_FIELD: &str = "timestamp";

/// Gives a row for each file that earlier job entries have left: `type`, `filename`, `path`, `parentorigin`, `origin`,
/// `comment` and `timestamp`.
#[derive(Default, Deserialize, JsonSchema)]
pub struct FilesFromResult {}

impl Declared for FilesFromResult {
    const ABOUT: About = About::new("FilesFromResult", Category::Job);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.creates(TEXT_FIELDS);
        flow.creates([TIME_FIELD]);
    }
}

impl TaskStep for FilesFromResult {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let texts = TEXT_FIELDS.map(|name| Field::new(name, Type::String));
        let layout = texts.into_iter().chain([Field::new(TIME_FIELD, Type::Date)]).collect();
        Ok(Task::new(&layout, move |io| {
            for (path, file) in &cx.execution().previous().files {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let address = files::address(path);
                let texts = [role_name(file.role), &name, &address, &file.parent, &file.origin, &file.comment];
                let texts = texts.map(|text| Value::from(Some(text).filter(|text| !text.is_empty())));
                cx.counters().read.add(1);
                io.push_row(texts.into_iter().chain([Value::Date(file.time.as_millisecond())]))?;
            }
            Ok(())
        }))
    }
}

fn role_name(role: FileRole) -> &'static str {
    match role {
        FileRole::General => "General",
        FileRole::Log => "Log",
        FileRole::ErrorLine => "Error line",
        FileRole::Error => "Error",
        FileRole::Warning => "Warning",
    }
}
