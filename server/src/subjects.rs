//! What a [`Session`] can do, by subject.
//!
//! Each public method of a subject checks its user's rights. None hands out the [`Server`], so code outside this crate
//! that holds a subject can do only what that subject allows that user.

use crate::{Server, Session};

macro_rules! subjects {
    ($($(#[$doc:meta])* $accessor:ident: $name:ident,)+) => {
        $(
            $(#[$doc])*
            #[derive(Clone)]
            pub struct $name {
                pub(crate) server: Server,
                pub(crate) session: Session,
            }

            impl From<Session> for $name {
                fn from(session: Session) -> Self {
                    Self { server: session.server.clone(), session }
                }
            }
        )+

        impl Session {
            $(
                $(#[$doc])*
                pub fn $accessor(&self) -> $name {
                    self.clone().into()
                }
            )+
        }
    };
}

subjects! {
    /// The user's own password, login and API tokens.
    own_account: OwnAccount,
    /// Users, groups, grants and login providers.
    accounts: Accounts,
    /// The record of who changed what.
    audit: Audit,
    /// The installation's settings and pools.
    administration: Administration,
    /// Backing the repository up, and restoring it.
    backups: Backups,
    /// Files and folders: reading, saving, publishing, moving and deleting.
    repository: Repository,
    /// Connections, slave servers' definitions, and partition and cluster schemas.
    shared_objects: SharedObjects,
    /// The folders' variables.
    variables: FolderVariables,
    /// Files into the repository and out again, and the sync with the file repository.
    transfer: Transfer,
    /// Moving in from Kettle.
    onboarding: Onboarding,
    /// Which documents read and write a table, a file or a column.
    lineage: LineageIndex,
    /// The engine's help with a document that is not saved.
    designer: Designer,
    /// Jobs with their rules, their Start and their Stop.
    jobs: Jobs,
    /// Queueing, watching and stopping runs.
    runs: Runs,
    /// Schedules, with their ledgers, gaps and backfills.
    schedules: Schedules,
    /// Working-day calendars.
    calendars: Calendars,
    /// The state of everything at a glance.
    dashboard: Dashboard,
    /// Alert channels, and the alerts that went to them.
    alerts: Alerts,
    /// Slave servers' state, and the networks that they are trusted in.
    slaves: Slaves,
}

/// What can be done without a login: logging in, and asking whether the server is well.
#[derive(Clone)]
pub struct Anonymous {
    pub(crate) server: Server,
}

impl Server {
    /// All that the web role gets.
    pub fn anonymous(&self) -> Anonymous {
        Anonymous { server: self.clone() }
    }
}
