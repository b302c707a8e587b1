//! The server's one error type. It serialises as a key and its parts, so that pages can say it in any language.

use std::path::{Path, PathBuf};

use crate::consent::Question;
use crate::schedules::CalendarFault;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, serde::Serialize)]
#[serde(tag = "key", content = "what", rename_all = "kebab-case")]
pub enum Error {
    #[error("the name or the password is wrong")]
    WrongPassword,
    #[error("log in first: the token is missing, wrong or expired")]
    NotLoggedIn,
    #[error("the login provider no longer confirms this token's user; if they still have an account, let them log in")]
    NotConfirmed,
    #[error("too many wrong passwords; try again in {0} seconds")]
    Throttled(u64),
    #[error("the login provider refused: {0}")]
    Provider(String),
    #[error("you need the {role} role on {path}")]
    Forbidden { role: &'static str, path: String },
    #[error(
        "{0} is outside this job's folder, and not all who can edit the job have the right to it; \
         an editor of that folder can add it to the job's rule `uses`"
    )]
    OutOfReach(String),
    #[error(
        "{0} is in a folder that this job does not use; \
         name it from the job's own folder, with `..`, or add its folder to the job's rule `uses`"
    )]
    NotUsed(String),
    #[error(
        "none of the job's files names the connection {0}, and not all who can edit them have the connect role on it"
    )]
    ConnectionOutOfReach(String),
    #[error("a password needs at least {0} characters")]
    ShortPassword(usize),
    #[error("that would leave no administrator who can log in")]
    LastAdmin,
    #[error("there is no {0} in the repository")]
    NoDocument(String),
    #[error("there is no run {0}")]
    NoRun(i64),
    #[error("there is no schedule {0}")]
    NoSchedule(i64),
    #[error("{0:?} is not the name of a departure from Kettle")]
    NoDeparture(String),
    #[error("{0} runs strictly, so it accepts no departure from Kettle; turn that off first")]
    Strict(String),
    #[error("{0} does not exist")]
    Missing(String),
    #[error("{0} exists already")]
    Exists(String),
    #[error("{0} exists already, so that name is taken; choose another, or edit the one that has it")]
    NameTaken(String),
    #[error("{name} is used by {by}")]
    InUse { name: String, by: String },
    #[error("{path} is at version {latest}, saved by {author}; take up those changes first")]
    Conflict { path: String, latest: i64, author: String },
    #[error("nothing was done, because this needs confirming: {0}")]
    Unconfirmed(Question),
    #[error("{path} needs {shared}, which would also change {other}; publish {shared} first")]
    SharedNotPublished { path: String, shared: String, other: String },
    #[error("run {run} has been taken up by run {by}; go on from that one")]
    TakenUp { run: i64, by: i64 },
    #[error("{0} is running already; use Run now for a second run with these parameters")]
    AlreadyRunning(String),
    #[error("the schedules of {0} have their own parameters; change those, or use Run now")]
    SchedulesHaveParameters(String),
    #[error("{0} was changed here as well as in Kettle, and was kept; import with overwrite to take Kettle's")]
    ChangedInBoth(String),
    #[error("{0} holds a placeholder for a password that this file never had; type the password in")]
    UnknownSecret(String),
    #[error("{0} is neither a job (.kjb) nor a transformation (.ktr)")]
    NotRunnable(String),
    #[error("run {0} has no such failed entry to resume from, or its result rows were too many to keep")]
    NotResumable(i64),
    #[error("{0:?} cannot be a repository path: it is too long, or holds \"..\", a backslash or a control character")]
    BadPath(String),
    #[error("{0} cannot be both a file and a folder; choose another folder")]
    FileAndFolder(String),
    #[error("{folder} exists already, and folders are not merged; move it to {inside}, or move its files")]
    FolderExists { folder: String, inside: String },
    #[error("both {one} and {other} were imported from the called file; call one of them by its repository path")]
    ImportedTwice { one: String, other: String },
    #[error("{0} cannot move to where it is, or into itself")]
    MovesIntoItself(String),
    #[error("{from} cannot become {to}: the extension must stay. To move it to a new folder, add its name")]
    ExtensionChanges { from: String, to: String },
    #[error("nothing was done, because others kept changing the repository meanwhile; try again")]
    KeepsChanging,
    #[error("{field} is not valid: {cause}")]
    Invalid { field: &'static str, cause: String },
    #[error("{expression:?} is not a cron expression: {cause}")]
    BadCron { expression: String, cause: String },
    #[error("line {line} of the calendar: {}", fault.describe(text))]
    BadCalendar { line: usize, fault: CalendarFault, text: String },
    #[error("{0:?} has no fire in the future")]
    NeverFires(String),
    #[error("{0:?} is not a time zone; use a name such as Asia/Shanghai or UTC")]
    BadTimezone(String),
    #[error("{file} cannot be read: {cause}")]
    Unreadable { file: String, cause: String },
    #[error(
        "{path} is in {encoding}, which has no {character}; leave that out, or upload the file in another encoding"
    )]
    NotInEncoding { path: String, encoding: String, character: char },
    #[error("{what} is larger than the limit of {mebibytes} MiB")]
    TooLarge { what: String, mebibytes: usize },
    #[error("there are more than {0} files; import them in parts")]
    TooManyFiles(usize),
    #[error("there is no file to import")]
    NothingToImport,
    /// A database or an alert's receiver, and not this server.
    #[error("{0}")]
    Remote(String),
    #[error("a stored secret cannot be decrypted: every process needs the same secret.key, or SAMOVAR_SECRET_KEY")]
    WrongKey,
    #[error(
        "{0} was encrypted with another secret key; put the original secret.key in the data folder, \
         or type the password in again"
    )]
    LacksSecret(String),
    #[error(
        "{0} holds a password, which the daemons could not decrypt; \
         give this process their secret.key, or SAMOVAR_SECRET_KEY"
    )]
    DaemonsLackKey(String),
    #[error("{}: {source}", path.display())]
    #[serde(skip)]
    Disk { path: PathBuf, source: std::io::Error },
    #[error("the repository's database failed: {}", crate::db::cause_of(.0))]
    #[serde(skip)]
    Database(#[from] sea_orm::DbErr),
    /// The installation is set up in a way that cannot work.
    #[error("{0}")]
    #[serde(skip)]
    Setup(String),
    #[error("internal error: {0}")]
    #[serde(skip)]
    Internal(String),
}

impl Error {
    pub(crate) fn disk(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::Disk { path: path.to_owned(), source }
    }

    pub(crate) fn unreadable(file: impl ToString, cause: impl ToString) -> Self {
        Self::Unreadable { file: file.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn invalid(field: &'static str, cause: impl ToString) -> Self {
        Self::Invalid { field, cause: cause.to_string() }
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    pub fn too_large(what: impl ToString, bytes: usize) -> Self {
        Self::TooLarge { what: what.to_string(), mebibytes: bytes >> 20 }
    }
}

/// The name of a user, pool, calendar or the like, without the blanks around it.
pub(crate) fn checked_name<'a>(field: &'static str, name: &'a str) -> Result<&'a str> {
    let name = name.trim();
    if !(1..=150).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(Error::invalid(field, "it needs 1 to 150 characters, on one line"));
    }
    Ok(name)
}

pub(crate) fn within(field: &'static str, value: i64, range: std::ops::RangeInclusive<i64>) -> Result<()> {
    let cause = || format!("{value} is not between {} and {}", range.start(), range.end());
    if range.contains(&value) { Ok(()) } else { Err(Error::invalid(field, cause())) }
}
