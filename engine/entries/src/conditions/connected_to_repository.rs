use samovar_runtime::prelude::*;

/// True when the job runs from a repository: the server's, or one of Kettle's that Kitchen has opened. Otherwise it fails.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConnectedToRepository {
    /// The repository must have the given name.
    isspecificrep: bool,
    /// The repository's name, which is compared with the variable `KETTLE_REPOSITORY`. Kitchen sets that from `-rep`.
    repname: String,
    /// The repository's user must have the given name.
    isspecificuser: bool,
    /// The user's name, which is compared with the variable `KETTLE_USER`. Kitchen sets that from `-user`.
    username: String,
}

impl Declared for ConnectedToRepository {
    const ABOUT: About = About::new("CONNECTED_TO_REPOSITORY", Category::Conditions);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for ConnectedToRepository {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let has_repository = cx.execution().request().documents.is_repository();
        if !has_repository && cx.execution().lineage().all(|run| run.source().repository_folder.is_none()) {
            return Err(Error::new("the job does not run from a repository"));
        }
        if self.isspecificrep {
            require_name("repository", "KETTLE_REPOSITORY", &self.repname, cx)?;
        }
        if self.isspecificuser {
            require_name("user", "KETTLE_USER", &self.username, cx)?;
        }
        Ok(true)
    }
}

fn require_name(what: &str, variable: &str, wanted: &str, cx: &EntryContext) -> Result<()> {
    let wanted = cx.resolve(wanted);
    match cx.variables().get(variable) {
        _ if wanted.is_empty() => Err(Error::new(format_args!("the entry is to check the {what}, and names none"))),
        Some(actual) if actual == wanted => Ok(()),
        Some(actual) => Err(Error::new(format_args!("the {what} is [{actual}], and not [{wanted}]"))),
        None => Err(Error::new(format_args!(
            "the {what} has no name here; if it is [{wanted}], set the variable {variable} to that"
        ))),
    }
}
