//! Which waiting task begins next, and in which worker.
//!
//! Hundreds of short tasks that come at once end soonest, and in the least memory, when a few warm workers take them in
//! turn. Tasks that last must not hold up the queue, so more workers are started whenever it does not move.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::View;

/// A task that has run for this long is not expected to free its worker soon.
const SHORT_TASK: Duration = Duration::from_millis(100);

/// A worker that is idle, or does a task.
pub(crate) struct Seat<'a> {
    pub worker: u64,
    pub view: &'a View,
    pub is_idle: bool,
    pub since: Instant,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Admission {
    /// The task's place in the queue.
    pub position: usize,
    /// None for a new one.
    pub worker: Option<u64>,
}

#[derive(Default)]
struct Team<'a> {
    /// The last to become idle, which is the warmest. The others can then expire.
    idle: Option<Seat<'a>>,
    short_tasks: usize,
}

/// `is_stalled` says that no task has begun for a while.
pub(crate) fn choose<'a>(
    queue: impl Iterator<Item = &'a View>,
    seats: impl Iterator<Item = Seat<'a>>,
    cores: usize,
    is_stalled: bool,
) -> Option<Admission> {
    let now = Instant::now();
    let mut teams: HashMap<&View, Team> = HashMap::new();
    for seat in seats {
        let team = teams.entry(seat.view).or_default();
        if !seat.is_idle {
            team.short_tasks += usize::from(now - seat.since < SHORT_TASK);
        } else if team.idle.as_ref().is_none_or(|other| other.since < seat.since) {
            team.idle = Some(seat);
        }
    }
    // Twice the cores, because a task also waits for its server.
    let is_full = teams.values().map(|team| team.short_tasks).sum::<usize>() >= 2 * cores;
    if is_full && !is_stalled {
        return None;
    }
    for (position, view) in queue.enumerate() {
        let team = teams.get(view);
        let worker = team.and_then(|team| team.idle.as_ref()).map(|seat| seat.worker);
        if is_stalled || worker.is_some() || team.is_none_or(|team| team.short_tasks < cores) {
            return Some(Admission { position, worker });
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seat(worker: u64, view: &View, is_idle: bool, millis: u64) -> Seat<'_> {
        Seat { worker, view, is_idle, since: Instant::now() - Duration::from_millis(millis) }
    }

    fn admitted(queue: &[&View], seats: Vec<Seat>, is_stalled: bool) -> Option<(usize, Option<u64>)> {
        let admission = choose(queue.iter().copied(), seats.into_iter(), 1, is_stalled)?;
        Some((admission.position, admission.worker))
    }

    #[test]
    fn the_warmest_worker_of_the_same_view_is_taken() {
        let sales = View::new("sales", vec![]);
        let staff = View::new("staff", vec![]);
        let seats = vec![seat(1, &sales, true, 900), seat(2, &sales, true, 500), seat(3, &staff, true, 0)];
        assert_eq!(admitted(&[&sales], seats, false), Some((0, Some(2))));
        assert_eq!(admitted(&[&sales], vec![seat(3, &staff, true, 0)], false), Some((0, None)));
    }

    #[test]
    fn a_task_waits_for_a_short_one_and_lets_another_view_pass() {
        let sales = View::new("sales", vec![]);
        let staff = View::new("staff", vec![]);
        // Its task begins in the future, so it is short however slowly this test runs.
        let busy = || Seat { since: Instant::now() + Duration::from_secs(60), ..seat(1, &sales, false, 0) };
        assert_eq!(admitted(&[&sales], vec![busy()], false), None);
        assert_eq!(admitted(&[&sales, &staff], vec![busy()], false), Some((1, None)));
        assert_eq!(admitted(&[&sales, &staff], vec![busy(), busy()], false), None);
        assert_eq!(admitted(&[&sales, &staff], vec![busy(), busy()], true), Some((0, None)));
    }

    #[test]
    fn long_tasks_hold_up_nothing() {
        let sales = View::new("sales", vec![]);
        let seats = (0..100).map(|worker| seat(worker, &sales, false, 5000)).collect();
        assert_eq!(admitted(&[&sales], seats, false), Some((0, None)));
    }
}
