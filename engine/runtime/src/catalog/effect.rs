//! What a step or entry changes beside its own rows and results.

/// One thing that a step or entry may change. Names are as its options have them, so they may hold variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes a database. The schema is empty where the options name none.
    Database { connection: String, schema: String },
    /// It writes or deletes this file.
    File(String),
    /// It changes this folder, or a file that has the folder's name.
    Folder(String),
    /// It leaves notes on the input that it cannot read in this folder.
    FaultFolder(String),
    /// It starts a program, here or on another host.
    Process,
    /// It sets variables that outlast it.
    Variables,
    /// A step runs a job, whose entries have no stand-ins in a preview.
    RunsJob,
    /// It sets the options of the document that it calls, so that the document's file does not show what it does.
    RewritesCalled,
    /// It runs the user's own code, which can call Java classes.
    Script,
    /// It changes something else, or a place that only its rows name.
    Other,
}

impl Effect {
    pub fn database(connection: &str, schema: &str) -> Self {
        Self::Database { connection: connection.to_owned(), schema: schema.to_owned() }
    }

    pub fn file(name: &str) -> Self {
        Self::File(name.to_owned())
    }

    /// An [`Effect::Folder`] for each name that is not empty.
    pub fn folders(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Self> {
        let given = names.into_iter().filter(|name| !name.as_ref().is_empty());
        given.map(|name| Self::Folder(name.as_ref().to_owned())).collect()
    }

    /// Whether a step with this effect is left out of a preview, and may not be tried twice. The other effects are
    /// incidental to making rows, which a preview is there to show.
    pub fn is_write(&self) -> bool {
        !matches!(self, Self::FaultFolder(_) | Self::RewritesCalled | Self::Script)
    }
}
