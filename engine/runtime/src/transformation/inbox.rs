//! The rows waiting for one step copy, in a bounded lane for each copy that sends to it.
//!
//! Any deadlock among bounded hops has a step that waits on one lane while a sender waits on another of its lanes. So
//! a lane that is part of a split and rejoin is elastic: it grows, and spills, for as long as its reader is starved.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};
use samovar_values::{Batch, Layout};

use crate::{BatchQueue, Error, Result, Scope, Stop, StopGuard};

/// Enough for a sender to run ahead through its reader's hiccups.
const LANE_BATCHES: usize = 4;
const LANE_BYTES: usize = 2 * Batch::FULL_BYTES;
/// For this long after the first row, streams that meet are read in the order of their hops. Kettle leaves that to its
/// threads, which for a few rows mostly keep that order, and files have come to rely on it.
const ORDERLY_FOR: Duration = Duration::from_millis(100);

pub(crate) struct Inbox {
    state: Mutex<State>,
    arrived: Condvar,
    taken: Condvar,
    stop: Stop,
    batch_rows: usize,
    _waker: Mutex<Option<StopGuard>>,
}

struct State {
    lanes: Vec<Lane>,
    /// How many of the reader's threads wait.
    starved: usize,
    /// The reader has ended, so rows are dropped.
    abandoned: bool,
    turn: usize,
    /// Set by the first row, and brought forward by a full lane.
    orderly_until: Option<Instant>,
}

impl State {
    fn is_orderly(&self) -> bool {
        self.lanes.len() > 1 && self.orderly_until.is_some_and(|end| end > Instant::now())
    }

    /// Those of `lanes` whose rows may be read now.
    fn due<'a>(&self, lanes: &'a [usize]) -> &'a [usize] {
        let first = lanes.iter().position(|&lane| !self.lanes[lane].closed || !self.lanes[lane].queue.is_empty());
        first.filter(|_| self.is_orderly()).map_or(lanes, |first| &lanes[first..=first])
    }
}

struct Lane {
    queue: BatchQueue,
    layout: Option<Layout>,
    closed: bool,
    elastic: bool,
}

/// What a lane has, or will ever have.
pub(crate) enum Polled {
    Rows(Batch),
    NotYet,
    Ended,
}

impl Inbox {
    /// An inbox with a lane for each of `elastic`.
    pub fn new(scope: &Scope, elastic: &[bool]) -> Arc<Self> {
        let lane = |&elastic| Lane { queue: BatchQueue::new(scope.memory()), layout: None, closed: false, elastic };
        let inbox = Arc::new(Self {
            state: Mutex::new(State {
                lanes: elastic.iter().map(lane).collect(),
                starved: 0,
                abandoned: false,
                turn: 0,
                orderly_until: None,
            }),
            arrived: Condvar::new(),
            taken: Condvar::new(),
            stop: scope.stop().clone(),
            batch_rows: scope.batch_rows(),
            _waker: Mutex::default(),
        });
        let weak = Arc::downgrade(&inbox);
        let waker = scope.stop().on_stop(move || weak.upgrade().into_iter().for_each(|inbox| inbox.change(|_| {})));
        *inbox._waker.lock() = Some(waker);
        inbox
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.arrived.notify_all();
        self.taken.notify_all();
    }

    pub fn announce(&self, lane: usize, layout: &Layout) {
        self.change(|state| _ = state.lanes[lane].layout.get_or_insert_with(|| layout.clone()));
    }

    pub fn close(&self, lane: usize) {
        self.change(|state| state.lanes[lane].closed = true);
    }

    pub fn abandon(&self) {
        self.change(|state| state.abandoned = true);
    }

    /// Says that the reader waits for something other than rows.
    pub fn set_starved(&self, starved: bool) {
        self.change(|state| if starved { state.starved += 1 } else { state.starved -= 1 });
    }

    /// Waits for room, and returns whether anyone still reads.
    pub fn send(&self, lane: usize, batch: Batch) -> Result<bool> {
        let mut state = self.state.lock();
        state.orderly_until.get_or_insert_with(|| Instant::now() + ORDERLY_FOR);
        loop {
            self.stop.check()?;
            let State { lanes, starved, abandoned, .. } = &mut *state;
            let Lane { queue, elastic, .. } = &mut lanes[lane];
            match (*abandoned, queue.rows() < LANE_BATCHES * self.batch_rows && queue.held_bytes() < LANE_BYTES) {
                (true, _) => return Ok(false),
                (_, true) => break queue.push_held(batch)?,
                (_, false) if *elastic && *starved > 0 => break queue.push(batch)?,
                _ => {
                    state.orderly_until = Some(Instant::now());
                    self.arrived.notify_all();
                    self.taken.wait(&mut state);
                }
            }
        }
        self.arrived.notify_all();
        Ok(true)
    }

    pub fn poll(&self, lanes: &[usize]) -> Result<Polled> {
        self.take(&mut self.state.lock(), lanes)
    }

    /// The next rows from any of `lanes`; `None` when all have ended.
    pub fn receive(&self, lanes: &[usize]) -> Result<Option<Batch>> {
        self.wait_for(|state| {
            Ok(match self.take(state, lanes)? {
                Polled::Rows(batch) => Some(Some(batch)),
                Polled::NotYet => None,
                Polled::Ended => Some(None),
            })
        })
    }

    /// The fields of `lanes` together, or `None` when they ended without naming any. Where the lanes may differ, the
    /// first row to arrive decides, as in Kettle.
    pub fn layout(&self, lanes: &[usize]) -> Result<Option<Layout>> {
        self.wait_for(|state| {
            let first = state.due(lanes).iter().map(|&lane| &state.lanes[lane]).find(|lane| !lane.queue.is_empty());
            let lanes = || lanes.iter().map(|&lane| &state.lanes[lane]);
            let named = lanes().find_map(|lane| lane.layout.as_ref());
            let agree = lanes().all(|lane| lane.layout.as_ref().map_or(lane.closed, |layout| Some(layout) == named));
            Ok(match first {
                Some(first) => Some(first.layout.clone()),
                None => (agree || lanes().all(|lane| lane.closed)).then(|| named.cloned()),
            })
        })
    }

    /// Waits for one of `lanes` to have rows; `None` when all have ended.
    pub fn ready_lane(&self, lanes: &[usize]) -> Result<Option<usize>> {
        self.wait_for(|state| {
            let ready = lanes.iter().copied().find(|&lane| !state.lanes[lane].queue.is_empty());
            Ok((ready.is_some() || lanes.iter().all(|&lane| state.lanes[lane].closed)).then_some(ready))
        })
    }

    fn wait_for<T>(&self, mut ready: impl FnMut(&mut State) -> Result<Option<T>>) -> Result<T> {
        let mut state = self.state.lock();
        loop {
            if self.stop.is_stopped() || state.abandoned {
                return Err(Error::stopped());
            }
            let was_orderly = state.is_orderly();
            if let Some(answer) = ready(&mut state)? {
                return Ok(answer);
            }
            self.starve(&mut state, was_orderly);
        }
    }

    fn starve(&self, state: &mut MutexGuard<State>, was_orderly: bool) {
        state.starved += 1;
        self.taken.notify_all();
        match state.orderly_until.filter(|_| was_orderly) {
            Some(end) => _ = self.arrived.wait_until(state, end),
            None => self.arrived.wait(state),
        }
        state.starved -= 1;
    }

    fn take(&self, state: &mut State, lanes: &[usize]) -> Result<Polled> {
        self.stop.check()?;
        state.turn += 1;
        let due = state.due(lanes);
        for offset in 0..due.len() {
            let queue = &mut state.lanes[due[(state.turn + offset) % due.len()]].queue;
            if let Some(first) = queue.pop()? {
                self.taken.notify_all();
                return self.gather(first, queue).map(Polled::Rows);
            }
        }
        Ok(if lanes.iter().all(|&lane| state.lanes[lane].closed) { Polled::Ended } else { Polled::NotYet })
    }

    /// Joins small batches that are already waiting, such as those left by a filter or dealt over many copies.
    fn gather(&self, first: Batch, queue: &mut BatchQueue) -> Result<Batch> {
        let mut rows = first.len();
        let mut bytes = first.bytes();
        let mut batches = vec![first];
        while bytes < Batch::FULL_BYTES && queue.next_len().is_some_and(|next| rows + next <= self.batch_rows / 2) {
            let Some(next) = queue.pop()? else { break };
            rows += next.len();
            bytes += next.bytes();
            batches.push(next);
        }
        Ok(Batch::concat(&batches))
    }
}
