//! Asking before an action does more than its caller may expect.
//!
//! An action works out its effects and hands them to [`Consent`]. If they have not been confirmed, it fails with a
//! [`Question`] and changes nothing. The caller then repeats the request with the question's token.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::disk::sha256;
use crate::{Error, RepoPath, Result};

/// A question lists this many effects, and counts the rest.
const MAX_LISTED: usize = 40;
const TOKEN_LENGTH: usize = 16;

/// One thing that an action would do. It serialises as a key and its parts, so that pages can say it in any language.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error, Serialize)]
#[serde(tag = "key", content = "what", rename_all = "kebab-case")]
pub enum Effect {
    #[error("version {version} of {path}, a draft by {author}, will be published")]
    Publishes { path: RepoPath, version: i64, author: String },
    #[error("{path} begins to use {shared}")]
    BeginsToUse { path: RepoPath, shared: RepoPath },
    #[error("{path} would use {to}, and no longer {from}")]
    ChangesShared { path: RepoPath, from: RepoPath, to: RepoPath },
    #[error("{shared} is used by {path}, which would then use its own definition of that name, or fail")]
    LosesShared { path: RepoPath, shared: RepoPath },
    #[error("{used} is used by {path}, which would no longer find it")]
    LosesFile { path: RepoPath, used: RepoPath },
    #[error("{path} may use {used} through a script or a variable, and that is not updated")]
    MayUse { path: RepoPath, used: RepoPath },
    #[error("{path} runs after {leader}, and so would no longer run")]
    LosesLeader { path: RepoPath, leader: RepoPath },
    #[error("in {path}, the variable {name} would have the value that is set for {folder}")]
    ChangesVariable { path: RepoPath, name: String, folder: RepoPath },
    #[error("in {path}, the variable {name} would no longer be set")]
    LosesVariable { path: RepoPath, name: String },
    #[error("whoever has a role on {folder} gets it on {path}")]
    GainsRoles { path: RepoPath, folder: RepoPath },
    #[error("the roles on {folder} no longer hold for {path}")]
    LosesRoles { path: RepoPath, folder: RepoPath },
    #[error("the alert channels of {folder} would no longer hear of {path}")]
    LeavesChannel { path: RepoPath, folder: RepoPath },
    #[error("the repeated import from Kettle goes on writing to {0}, at the paths that the files have in Kettle")]
    ImportGoesOn(RepoPath),
    #[error("files that runs wrote in {0} stay in the old folder on disk")]
    LeavesOutputs(RepoPath),
    #[error("{0} is running, and that run may fail when its folder is gone")]
    IsRunning(RepoPath),
    #[error("with another extension, a password in {0} may no longer be recognised and hidden")]
    ShowsPassword(RepoPath),
    #[error("{from} moves to {to} (files: {files})")]
    Moves { from: RepoPath, to: RepoPath, files: usize },
    #[error("{0} is updated, as a new version")]
    Rewrites(RepoPath),
    #[error("{path} goes to the bin, and its runs stop (files: {files})")]
    Deletes { path: RepoPath, files: usize },
    #[error("the schedules of {0} go off")]
    TurnsOff(RepoPath),
    #[error("{path} comes back as it was published, with its schedules off (files: {files})")]
    Restores { path: RepoPath, files: usize },
    #[error("nobody is in a group called {0}; whoever joins it later will get this role")]
    GrantsToEmptyGroup(String),
    #[error("the slave at {0} will be contacted with the stored login, now and every 30 seconds")]
    ContactsSlave(String),
    #[error("{0} runs now")]
    RunsNow(RepoPath),
    #[error("the schedules of {0} go on, although someone had turned them off")]
    TurnsOn(RepoPath),
    #[error("run {0} of this job has not ended, so two would run side by side")]
    RunsBeside(i64),
    #[error("the retry that waits, run {0}, is cancelled")]
    CancelsRetry(i64),
    #[error("run {0} has already done this work, and it is done again")]
    DoneAlready(i64),
    #[error("rows that are already in {name} are added again: {rows}")]
    AppendsAgain { name: String, rows: u64 },
    #[error("rows that are already in {name} are added again: {rows} or more")]
    AppendsAtLeastAgain { name: String, rows: u64 },
    #[error("rows may already have been added through {0}, and would be added again")]
    MayAppendAgain(String),
    #[error("what run {0} wrote is not known, and it would be written again")]
    WritesUnknownAgain(i64),
    #[error("{0} is written again")]
    WritesAgain(String),
    #[error("runs that are queued: {runs}; fires that have succeeded or still run, and are left out: {skipped}")]
    Backfills { runs: usize, skipped: usize },
    #[error("and {0} more")]
    More(usize),
}

/// How much an action's effects matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Risk {
    /// They are what the action is for. Only a caller who asks to see them first is asked.
    Expected,
    /// They may do harm that the caller has not thought of, so every caller is asked.
    Surprising,
}

/// The effects of one action, as they are found.
#[derive(Default)]
pub(crate) struct Effects {
    found: Vec<(Risk, Effect)>,
    known: HashSet<Effect>,
}

impl Effects {
    pub fn add(&mut self, risk: Risk, effect: Effect) {
        if self.known.insert(effect.clone()) {
            self.found.push((risk, effect));
        }
    }

    pub fn extend(&mut self, more: Self) {
        for (risk, effect) in more.found {
            self.add(risk, effect);
        }
    }

    /// It leaves out what changes by itself while a question is read: which jobs run, and the count of a backfill that
    /// reaches to the present.
    fn token(&self) -> String {
        let is_lasting = |effect: &&Effect| !matches!(effect, Effect::Backfills { .. } | Effect::IsRunning(_));
        let lasting = self.found.iter().map(|(_, effect)| effect).filter(is_lasting);
        let text: String = lasting.map(|effect| format!("{effect}\n")).collect();
        sha256(text.as_bytes())[..TOKEN_LENGTH].into()
    }
}

/// `ask` to be told of any effect first, the `confirm` of such an answer to go on with those effects, or `yes` to go on
/// with any. Without it, only effects that may do harm get the answer 409.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Consent(Option<String>);

impl Consent {
    /// Whatever the effects are.
    pub fn given() -> Self {
        Self(Some("yes".into()))
    }

    pub(crate) fn require(&self, mut effects: Effects) -> Result<()> {
        let highest = effects.found.iter().map(|(risk, _)| *risk).max();
        let is_given = match self.0.as_deref() {
            None => highest != Some(Risk::Surprising),
            Some("yes") => true,
            Some(token) => highest.is_none() || token == effects.token(),
        };
        if is_given {
            return Ok(());
        }
        let confirm = effects.token();
        effects.found.sort_by_key(|(risk, _)| std::cmp::Reverse(*risk));
        let unlisted = effects.found.len().saturating_sub(MAX_LISTED);
        let mut effects: Vec<Effect> = effects.found.into_iter().map(|(_, effect)| effect).take(MAX_LISTED).collect();
        if unlisted > 0 {
            effects.push(Effect::More(unlisted));
        }
        Err(Error::Unconfirmed(Question { effects, confirm }))
    }
}

/// What an action would do, the most serious effects first.
#[derive(Debug, Serialize)]
pub struct Question {
    pub effects: Vec<Effect>,
    /// It confirms these effects and no others.
    pub confirm: String,
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effects: Vec<String> = self.effects.iter().map(Effect::to_string).collect();
        write!(out, "{}. To go on, repeat the request with confirm={}", effects.join("; "), self.confirm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(consent: Option<&str>, risk: Risk, run: i64) -> Result<(), String> {
        let mut effects = Effects::default();
        effects.add(risk, Effect::DoneAlready(run));
        match Consent(consent.map(String::from)).require(effects) {
            Err(Error::Unconfirmed(question)) => Err(question.confirm),
            Err(other) => panic!("{other}"),
            Ok(()) => Ok(()),
        }
    }

    #[test]
    fn only_a_caller_who_asks_is_told_of_what_is_expected() {
        assert!(answer(None, Risk::Expected, 1).is_ok());
        assert!(answer(Some("ask"), Risk::Expected, 1).is_err());
        assert!(Consent(Some("ask".into())).require(Effects::default()).is_ok());
    }

    #[test]
    fn a_token_confirms_only_the_effects_that_were_shown() {
        let token = answer(None, Risk::Surprising, 1).unwrap_err();
        assert!(answer(Some(&token), Risk::Surprising, 1).is_ok());
        assert!(answer(Some(&token), Risk::Surprising, 2).is_err());
        assert!(answer(Some("yes"), Risk::Surprising, 2).is_ok());
    }
}
