//! Walking a job depth first, on a stack of our own, so that a loop of any length runs in constant memory.

use std::{
    collections::{HashSet, VecDeque},
    sync::{Arc, OnceLock},
    thread,
};

use parking_lot::Mutex;
use samovar_document::{Follow, JobGraph, JobHop};
use samovar_values::departures::REPEATED_RESULT_ROWS;

use super::{
    AnyEntry, EntryContext,
    setbacks::{Setback, Setbacks},
};
use crate::{
    Checkpoint, Error, Execution, Outcome, Result, Scope, Turn,
    error::catching,
    trail::{Frontier, Mark},
    warnings,
};

/// Kettle logs "Finished job entry" when all that follows the entry has ended. Past this many waiting lines the job is
/// looping, and they are logged early.
const MAX_WAITING_LINES: usize = 1000;
const BRANCH_STACK_BYTES: usize = 16 << 20;

pub(crate) fn run(execution: &Arc<Execution>) -> Result<Outcome> {
    let graph = execution.document().job();
    let start = graph.start().ok_or_else(|| Error::new("the job has no Start entry"))?;
    let catalog = execution.engine.catalog();
    let entries =
        graph.entries.iter().map(|node| Some((catalog.entry(node.kind)?.load)(node.element).ok()?.1)).collect();
    let is_top = execution.parent().is_none();
    let leaves_trail = execution.commits.are_kept() && (is_top || execution.request.calling_entry.is_some());
    let walk = Walk {
        execution,
        outgoing: graph.outgoing(),
        main_flows: graph.entries.iter().map(|_| OnceLock::new()).collect(),
        graph,
        entries,
        unhandled_failure: Mutex::default(),
        frontier: leaves_trail.then(|| Frontier::new(execution)),
    };
    let repeats = is_top && !execution.request.skip_start_timer && walk.entry(start).repeats();
    if is_top {
        execution.log.minimal("Start of job execution");
    }
    let mut outcome = match &execution.request.resume[..] {
        [] => walk.start_at(start),
        checkpoints => walk.resume(checkpoints)?,
    };
    while repeats && !execution.stop.is_stopped() {
        outcome = walk.start_at(start);
    }
    walk.report_hidden_failure(&mut outcome);
    if is_top {
        execution.log.minimal("Job execution finished");
    }
    Ok(outcome)
}

struct Walk<'a> {
    execution: &'a Arc<Execution>,
    graph: JobGraph<'a>,
    outgoing: Vec<Vec<JobHop>>,
    /// `None` for an unsupported entry, which the check before the run has shown to be out of reach.
    entries: Vec<Option<Box<dyn AnyEntry>>>,
    /// The first entry that failed and had no hop to follow, with its error.
    unhandled_failure: Mutex<Option<(usize, Error)>>,
    /// For each entry, those that follow it when nothing is false.
    main_flows: Vec<OnceLock<HashSet<usize>>>,
    frontier: Option<Arc<Frontier>>,
}

/// An entry that is to be run.
struct Next {
    entry: usize,
    setbacks: Setbacks,
    mark: Option<Arc<Mark>>,
    /// How far it had come in the run that this one resumes.
    resumed: Option<Turn>,
}

/// An entry that has run, and the hops from it that are still to be followed.
struct Visit {
    entry: usize,
    outcome: Outcome,
    next: VecDeque<Next>,
}

impl Walk<'_> {
    fn entry(&self, index: usize) -> &dyn AnyEntry {
        self.entries[index].as_deref().expect("unsupported entries are refused before the run")
    }

    fn start_at(&self, start: usize) -> Outcome {
        let previous = self.execution.previous();
        let first = self.next(start, previous, Setbacks::default(), false);
        self.begin_trail(Vec::from_iter(first.mark.clone()));
        self.branch(first, previous.clone())
    }

    fn begin_trail(&self, open: Vec<Arc<Mark>>) {
        let (Some(frontier), Some(trail)) = (&self.frontier, self.execution.commits.trail()) else { return };
        frontier.begin(open);
        match &self.execution.request.calling_entry {
            Some(caller) => caller.enter(frontier.clone()),
            None => trail.set_job(frontier.clone()),
        }
    }

    fn resume(&self, checkpoints: &[Checkpoint]) -> Result<Outcome> {
        let reachable = self.graph.reachable();
        let mut pending = VecDeque::new();
        for checkpoint in checkpoints {
            let name = &checkpoint.entry;
            let entry = self.graph.find(name, checkpoint.copy).filter(|index| reachable[*index]);
            let entry =
                entry.ok_or_else(|| Error::new(format_args!("the job no longer leads to the entry [{name}]")))?;
            let mark = self.frontier.as_ref().map(|_| Mark::new(checkpoint.clone(), Vec::new()));
            let next = Next { entry, setbacks: Setbacks::default(), mark, resumed: checkpoint.turn.clone() };
            pending.push_back((next, checkpoint));
        }
        self.begin_trail(pending.iter().filter_map(|(next, _)| next.mark.clone()).collect());
        let mut last = Outcome::default();
        while let Some((_, first)) = pending.front().filter(|_| !self.execution.stop.is_stopped()) {
            let together = pending.iter().take_while(|(_, other)| first.is_parallel && other.is_parallel).count();
            last = self.resume_together(pending.drain(..together.max(1)).collect());
        }
        Ok(last)
    }

    fn resume_together(&self, branches: Vec<(Next, &Checkpoint)>) -> Outcome {
        let mut starts = Vec::new();
        for (next, checkpoint) in branches {
            self.execution.variables().extend((*checkpoint.variables.all()).clone());
            self.execution.extension::<super::LeftVariables>().resume(&checkpoint.left_variables);
            self.execution.log.basic(format_args!("Starting entry [{}]", checkpoint.entry));
            starts.push((next, (*checkpoint.previous).clone()));
        }
        let entries: Vec<usize> = starts.iter().map(|(next, _)| next.entry).collect();
        let mut outcome = Outcome { success: true, ..Outcome::default() };
        if starts.len() > 1 {
            outcome.rows = starts[0].1.rows.clone();
            let ended = self.run_together(starts, &mut outcome);
            self.join(entries[0], ended, &mut outcome);
            outcome.success &= outcome.errors == 0;
        } else if let Some((next, previous)) = starts.pop() {
            outcome = self.branch(next, previous);
        }
        for entry in entries {
            self.log_finished(entry, &outcome);
        }
        outcome
    }

    /// Runs `first` and all that follows it, and returns the outcome of the last entry to run.
    fn branch(&self, first: Next, previous: Outcome) -> Outcome {
        let mut stack = vec![self.visit(first, previous)];
        let mut last = stack[0].outcome.clone();
        let mut tidy_at = MAX_WAITING_LINES;
        while let Some(top) = stack.last_mut() {
            if !top.next.is_empty() {
                _ = self.execution.monitor.pause.sit_out(&self.execution.stop);
            }
            match top.next.pop_front().filter(|_| !self.execution.stop.is_stopped()) {
                Some(next) => {
                    let previous = self.hand_over(&mut top.outcome, next.entry);
                    if top.next.is_empty() {
                        top.outcome = Outcome::default();
                    }
                    let visit = self.visit(next, previous);
                    last = visit.outcome.clone();
                    stack.push(visit);
                }
                None => {
                    let ended = top.entry;
                    stack.pop();
                    if !stack.is_empty() {
                        self.log_finished(ended, &last);
                    }
                }
            }
            if stack.len() > tidy_at {
                stack
                    .extract_if(1.., |visit| visit.next.is_empty())
                    .for_each(|visit| self.log_finished(visit.entry, &last));
                tidy_at = stack.len() * 2 + MAX_WAITING_LINES;
            }
        }
        last.success &= last.errors == 0;
        last
    }

    /// The outcome is that of the last entry, which says nothing of a branch that has failed before it.
    fn report_hidden_failure(&self, outcome: &mut Outcome) {
        let Some((entry, error)) = self.unhandled_failure.lock().take() else { return };
        if outcome.errors > 0 || self.execution.stop.is_stopped() {
            return;
        }
        let name = self.graph.entries[entry].name;
        let warnings = self.execution.warnings_in(self.execution.log.clone());
        if let Err(error) = warnings.refuse_hiding(error.context(format_args!("the entry [{name}] has failed"))) {
            self.execution.log.error(&error);
            outcome.fail(error.in_step(name));
        }
    }

    fn log_finished(&self, entry: usize, last: &Outcome) {
        let name = self.graph.entries[entry].name;
        let result = last.success && last.errors == 0;
        self.execution.log.basic(format_args!("Finished job entry [{name}] (result=[{result}])"));
    }

    /// The outcome that `next` starts from.
    fn hand_over(&self, outcome: &mut Outcome, next: usize) -> Outcome {
        self.execution.log.basic(format_args!("Starting entry [{}]", self.graph.entries[next].name));
        if !self.entry(next).keeps_errors() {
            outcome.clear_errors();
        }
        Outcome { entry_number: outcome.entry_number + 1, ..outcome.clone() }
    }

    /// `entry` as it waits for its turn, after an entry that left `outcome`.
    fn next(&self, entry: usize, outcome: &Outcome, mut setbacks: Setbacks, is_parallel: bool) -> Next {
        let node = &self.graph.entries[entry];
        let judges_errors = self.entry(entry).keeps_errors();
        let mut passed = None;
        if !judges_errors && !self.entry(entry).aborts() {
            passed = setbacks.get_past(|earlier| self.main_flow(earlier).contains(&entry));
        }
        let Some(frontier) = &self.frontier else { return Next { entry, setbacks, mark: None, resumed: None } };
        if let Some(failure) = passed {
            frontier.pass(failure);
        }
        let mut previous = Outcome { entry_number: outcome.entry_number + 1, ..outcome.clone() };
        if !judges_errors {
            previous.clear_errors();
        }
        let start = Checkpoint {
            entry: node.name.into(),
            copy: node.copy,
            previous: Arc::new(previous),
            is_parallel,
            ..Checkpoint::default()
        };
        let handled = setbacks.handled.iter().filter_map(|failure| Some(failure.mark.as_ref()?.later.clone()));
        let mark = Mark::new(start, setbacks.passed.iter().cloned().chain(handled).collect());
        Next { entry, setbacks, mark: Some(mark), resumed: None }
    }

    fn main_flow(&self, entry: usize) -> &HashSet<usize> {
        self.main_flows[entry].get_or_init(|| {
            let mut reached = HashSet::new();
            let mut pending = vec![entry];
            while let Some(from) = pending.pop() {
                let hops = self.outgoing[from].iter().filter(|hop| hop.follow != Follow::OnFalse);
                pending.extend(hops.map(|hop| hop.to).filter(|to| reached.insert(*to)));
            }
            reached
        })
    }

    fn visit(&self, current: Next, mut outcome: Outcome) -> Visit {
        let entry = current.entry;
        let errors_before = outcome.errors;
        self.run_entry(&current, &mut outcome);
        let answer = if outcome.success { Follow::OnTrue } else { Follow::OnFalse };
        let is_taken =
            |hop: &&JobHop| hop.follow == Follow::Always || (hop.follow == answer && self.entry(entry).evaluates());
        let mut targets: Vec<usize> = self.outgoing[entry].iter().filter(is_taken).map(|hop| hop.to).collect();
        // An entry that is true in spite of errors has been told how many to bear.
        let has_failed = !outcome.success && outcome.errors > errors_before;
        if has_failed && self.execution.stop.is_stopped() {
            targets.clear();
        }
        let mut is_open = targets.is_empty() && !outcome.success;
        let mut cause = None;
        if has_failed && targets.is_empty() {
            cause = self.name_first_cause(&current, &mut outcome);
            let error = outcome.error.clone().unwrap_or_else(|| Error::new("it has counted errors"));
            self.unhandled_failure.lock().get_or_insert((entry, error));
        }
        let setbacks = self.setbacks_after(&current, &outcome, has_failed);
        let is_parallel = self.graph.entries[entry].parallel;
        let mut next: VecDeque<Next> =
            targets.into_iter().map(|to| self.next(to, &outcome, setbacks.clone(), is_parallel)).collect();
        // A top job that ends on a false entry has succeeded there. A called one has failed, if that is its last.
        is_open &= has_failed || self.execution.parent().is_some();
        self.move_on(&current, is_open, cause, &next);
        if is_parallel && !next.is_empty() && !self.execution.stop.is_stopped() {
            let mut starts = Vec::new();
            for branch in std::mem::take(&mut next) {
                let previous = Outcome { has_new_rows: false, ..self.hand_over(&mut outcome, branch.entry) };
                let name = self.graph.entries[branch.entry].name;
                self.execution.log.basic(format_args!("Launched job entry [{name}] in parallel."));
                starts.push((branch, previous));
            }
            let branches = self.run_together(starts, &mut outcome);
            self.join(entry, branches, &mut outcome);
        }
        Visit { entry, outcome, next }
    }

    /// For an entry whose failure ends its branch. If it only followed from an earlier setback, the error in `outcome`
    /// begins with that one, which is returned.
    fn name_first_cause<'n>(&self, current: &'n Next, outcome: &mut Outcome) -> Option<&'n Setback> {
        let own = outcome.error.as_ref().filter(|error| !error.is_stopped())?;
        let cause = match self.entry(current.entry).aborts() {
            true => current.setbacks.cause(),
            false => current.setbacks.handled.as_ref().filter(|failure| self.has_main_flow(failure.entry)),
        }?;
        let name = self.graph.entries[current.entry].name;
        outcome.error = Some(match &cause.error {
            Some(first) => first.clone().followed_by(format_args!("then [{name}]: {own}")),
            None => own.clone().followed_by(format_args!("[{}] was false", self.graph.entries[cause.entry].name)),
        });
        Some(cause)
    }

    /// Where an entry has only a failure hop, that is how the job goes on, and it handles nothing.
    fn has_main_flow(&self, entry: usize) -> bool {
        !self.main_flow(entry).is_empty()
    }

    fn setbacks_after(&self, current: &Next, outcome: &Outcome, has_failed: bool) -> Setbacks {
        let mut setbacks = current.setbacks.clone();
        let own = Setback { entry: current.entry, error: outcome.error.clone(), mark: current.mark.clone() };
        if has_failed {
            match setbacks.handled.as_ref().filter(|failure| self.has_main_flow(failure.entry)) {
                // What failed while handling the first failure may be another way to load the same rows.
                Some(Setback { mark: Some(first), .. }) => own.mark.iter().for_each(|mark| first.later.add(&mark.own)),
                Some(_) => {}
                None => {
                    setbacks.get_past(|_| true);
                    setbacks.handled = Some(own);
                }
            }
        } else if !outcome.success {
            setbacks.last_false = Some(own);
        } else if self.outgoing[current.entry].iter().any(|hop| hop.follow == Follow::OnFalse) {
            setbacks.last_false = None;
        }
        setbacks
    }

    /// Brings the frontier up to date for an entry that has run. If it `is_open`, the job goes on at it or at its `cause`.
    fn move_on(&self, current: &Next, is_open: bool, cause: Option<&Setback>, next: &VecDeque<Next>) {
        let (Some(frontier), Some(mark), Some(trail)) = (&self.frontier, &current.mark, self.execution.commits.trail())
        else {
            return;
        };
        let mut open: Vec<Arc<Mark>> = next.iter().filter_map(|next| next.mark.clone()).collect();
        match cause.and_then(|cause| cause.mark.clone()) {
            Some(first) if self.entry(current.entry).aborts() => open.push(first),
            Some(first) => {
                frontier.pass(mark.clone());
                open.push(first);
            }
            None if is_open => open.push(mark.clone()),
            None => {}
        }
        frontier.replace(mark, open);
        // The caller of a job that has ended says at once what comes next.
        if !frontier.is_empty() {
            trail.tell();
        }
    }

    /// Runs each entry, and all that follows it, on a thread of its own. Gives the outcome of each branch.
    fn run_together(&self, starts: Vec<(Next, Outcome)>, outcome: &mut Outcome) -> Vec<Outcome> {
        let run_branch = |first: Next, previous: Outcome| {
            let _current = self.execution.stop.enter();
            let ended = self.branch(first, previous);
            if let Some(frontier) = self.frontier.as_ref().filter(|_| ended.has_new_rows && ended.errors == 0) {
                frontier.note_lost_rows();
            }
            ended
        };
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (first, previous) in starts {
                let builder = thread::Builder::new().stack_size(BRANCH_STACK_BYTES);
                threads.push((first.entry, builder.spawn_scoped(scope, move || run_branch(first, previous))));
            }
            let mut branches = Vec::new();
            for (entry, thread) in threads {
                match thread.map(thread::ScopedJoinHandle::join) {
                    Ok(Ok(ended)) => branches.push(ended),
                    Ok(Err(panic)) => std::panic::resume_unwind(panic),
                    Err(error) => {
                        let error = Error::new(error).context("cannot start a parallel branch");
                        self.execution.log.error(&error);
                        self.unhandled_failure.lock().get_or_insert((entry, error.clone()));
                        outcome.fail(error);
                    }
                }
            }
            branches
        })
    }

    /// Each branch began with the rows of `outcome`. Those that branches made replace them, and the others go.
    fn join(&self, entry: usize, mut branches: Vec<Outcome>, outcome: &mut Outcome) {
        let rows = outcome.row_count();
        let name = self.graph.entries[entry].name;
        let warnings = self.execution.warnings_in(self.execution.log.clone());
        if rows > 0 && !warnings.accepts(&REPEATED_RESULT_ROWS, format_args!("[{name}] leaves {rows} rows")) {
            for branch in &mut branches {
                let old_rows = if branch.has_new_rows { &mut outcome.rows } else { &mut branch.rows };
                old_rows.clear();
            }
        }
        for branch in branches {
            outcome.add(branch);
        }
    }

    fn run_entry(&self, current: &Next, outcome: &mut Outcome) {
        let node = &self.graph.entries[current.entry];
        let ticket = self.execution.monitor.start_entry(node.name, node.copy);
        let mut scope = Scope::new(self.execution, node.name, node.name);
        if let Some(mark) = &current.mark {
            mark.begin(self.execution);
            let ledgers = std::iter::once(mark.own.clone()).chain(current.setbacks.passed.iter().cloned());
            scope = scope.with_commits(self.execution.commits.also_in(ledgers));
        }
        let cx = EntryContext { scope, mark: current.mark.clone(), resumed: current.resumed.clone() };
        let run = || {
            // An earlier entry may have set the variable.
            warnings::acceptance(cx.variables())?;
            self.entry(current.entry).run(&cx, outcome)
        };
        match catching(run) {
            Ok(success) => outcome.success = success,
            Err(error) => {
                if !error.is_stopped() {
                    cx.log().error(&error);
                }
                outcome.fail(error.in_step(node.name));
            }
        }
        if let Some(mark) = current.mark.as_ref().filter(|_| !outcome.success) {
            mark.fail(self.execution.variables());
        }
        self.execution.monitor.end_entry(ticket, outcome.success, outcome.errors);
        for observer in &self.execution.engine.catalog().observers {
            observer.entry_finished(self.execution, node.name, outcome);
        }
    }
}
