//! Jobs: the trait that an entry implements, and the walk along the hops.

mod left_variables;
mod setbacks;
mod timer;
mod walk;

use std::{ops::Deref, sync::Arc};

pub(crate) use left_variables::{LeftVariables, SetByRuns};
use samovar_document::Kind;
pub(crate) use walk::run;

pub use self::timer::{StartTimer, Timer};
use crate::{Declared, Outcome, Request, Result, Scope, Turn, trail::Mark};

/// A job entry.
pub trait Entry: Declared {
    /// Whether it sees the errors of the entry before it; for most they are cleared first.
    const KEEPS_ERRORS: bool = false;

    /// Whether it only ends the job with an error, whose cause lies in the entries before it.
    const ABORTS: bool = false;

    /// Does the entry's work. `outcome` starts as the previous entry left it, and the answer is the true or false
    /// that hops follow. An error is logged and counted, and is false.
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool>;

    /// Whether true and false hops may leave it; if not, only unconditional ones are followed.
    fn evaluates(&self) -> bool {
        true
    }

    /// For the Start entry: whether the job begins again when it ends.
    fn repeats(&self) -> bool {
        false
    }
}

/// What a job entry is given.
pub struct EntryContext {
    scope: Scope,
    /// Its place in the run's trail, if the run leaves one.
    mark: Option<Arc<Mark>>,
    /// How far it had come in the run that this one resumes.
    resumed: Option<Turn>,
}

impl EntryContext {
    /// For an entry that works in rounds: how many had ended in the run that this one resumes. `outcome` becomes what
    /// they had left.
    pub fn ended_turns(&self, outcome: &mut Outcome) -> usize {
        let Some(turn) = self.resumed.as_ref().filter(|turn| turn.number > 0) else { return 0 };
        *outcome = Outcome { entry_number: outcome.entry_number, ..(*turn.so_far).clone() };
        turn.number
    }

    /// The round with this number, from 0, has ended well and left `outcome`. A resumed run does not repeat it.
    pub fn end_turn(&self, number: usize, outcome: &Outcome) {
        if let (Some(mark), Some(trail)) = (&self.mark, self.commits().trail()) {
            let next = Turn { number: number + 1, so_far: Arc::new(outcome.clone()), job: Vec::new() };
            mark.begin_turn(next, self.execution());
            trail.tell();
        }
    }

    /// Like [`Scope::run`], for one round's call. A job goes on where it was in the run that this one resumes.
    pub fn run_turn(&self, number: usize, mut request: Request) -> Outcome {
        if let Some(turn) = self.resumed.as_ref().filter(|turn| turn.number == number) {
            request.resume = turn.job.clone();
        }
        request.calling_entry = self.mark.clone();
        if request.source.document.kind() != Kind::Job {
            return self.run(request);
        }
        let left = self.execution().extension::<LeftVariables>();
        left.restore(self.name(), number, &request.variables);
        let called = self.call(request);
        let initial = called.variables().clone();
        let outcome = called.run();
        left.keep(self.name(), &initial, called.variables());
        outcome
    }

    /// Whether a scheduler keeps the timer of this job's Start entry, which must then not wait.
    pub fn skips_start_timer(&self) -> bool {
        self.execution().request.skip_start_timer
    }
}

impl Deref for EntryContext {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.scope
    }
}

/// [`Entry`] without its type.
pub(crate) trait AnyEntry: Send + Sync {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool>;
    fn keeps_errors(&self) -> bool;
    fn aborts(&self) -> bool;
    fn evaluates(&self) -> bool;
    fn repeats(&self) -> bool;
}

impl<T: Entry> AnyEntry for T {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        Entry::run(self, cx, outcome)
    }

    fn keeps_errors(&self) -> bool {
        T::KEEPS_ERRORS
    }

    fn aborts(&self) -> bool {
        T::ABORTS
    }

    fn evaluates(&self) -> bool {
        Entry::evaluates(self)
    }

    fn repeats(&self) -> bool {
        Entry::repeats(self)
    }
}
