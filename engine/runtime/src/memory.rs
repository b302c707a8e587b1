//! One memory budget for every run of an engine.

use std::{
    str::FromStr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Error;

/// The default budget is the machine's memory divided by this; the rest is for batches on their way and for the system.
const MACHINE_SHARE: usize = 4;
/// The budget where the machine's memory cannot be read.
const FALLBACK_BYTES: usize = 2 << 30;
/// Each holder may always have this fraction of the budget, so that a late one still spills in large pieces.
const GUARANTEED_SHARE: usize = 32;
/// Holders leave this fraction of the budget, for what the allocator has not yet been able to reuse after a spill.
const SLACK_SHARE: usize = 4;
/// What a process may hold of a shared budget without telling the others.
const UNCLAIMED_BYTES: usize = 1 << 20;
/// A lender that has refused is asked again only after this long.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(5);

/// Reads how much memory this process can have: the machine's, or its container's or service's when that is less.
pub struct MemoryGauge(Option<System>);

impl Default for MemoryGauge {
    fn default() -> Self {
        Self(System::new().ok())
    }
}

/// In bytes; the total is 0 where it cannot be read.
pub struct MachineMemory {
    pub total: u64,
    pub available: u64,
}

impl MemoryGauge {
    pub fn read(&mut self) -> MachineMemory {
        let Some(system) = &mut self.0 else { return MachineMemory { total: 0, available: 0 } };
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let machine = MachineMemory { total: system.total_memory(), available: system.available_memory() };
        let own = Vec::from_iter(sysinfo::get_current_pid());
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&own), false, nothing);
        let Some(group) = own.first().and_then(|id| system.process(*id)?.cgroup_limits()) else { return machine };
        // The group's own figure of free memory counts cached files as used.
        let available = group.total_memory.saturating_sub(group.rss).min(machine.available);
        MachineMemory { total: group.total_memory, available }
    }
}

/// Holds a budget that several processes share.
pub trait Lender: Send + Sync {
    /// Says that this process holds `bytes`, and returns how many it may hold. It blocks for a moment.
    fn claim(&self, bytes: usize) -> usize;
}

/// This process's part of a shared budget.
struct Loan {
    lender: Arc<dyn Lender>,
    allowed: AtomicUsize,
    /// What the lender counts for this process.
    claimed: AtomicUsize,
    /// Held while the lender is asked.
    refused_at: Mutex<Option<Instant>>,
}

impl Loan {
    fn covers(&self, used: usize) -> bool {
        if used <= self.allowed.load(Ordering::Relaxed) {
            return true;
        }
        let mut refused_at = self.refused_at.lock();
        if refused_at.is_some_and(|time| time.elapsed() < ASK_AGAIN_AFTER) {
            return false;
        }
        let is_covered = used <= self.renew(used);
        *refused_at = if is_covered { None } else { Some(Instant::now()) };
        is_covered
    }

    /// Lets the others have what is no longer used, once that is more than `spare`.
    fn repay(&self, used: usize, spare: usize) {
        if used + spare < self.claimed.load(Ordering::Relaxed) {
            let mut refused_at = self.refused_at.lock();
            self.renew(used);
            *refused_at = None;
        }
    }

    fn renew(&self, used: usize) -> usize {
        let allowed = self.lender.claim(used);
        self.allowed.store(allowed, Ordering::Relaxed);
        self.claimed.store(allowed.max(used), Ordering::Relaxed);
        allowed
    }
}

/// The bytes that sorts, groups, joins, lookups and waiting rows may hold together. Clones share them.
#[derive(Clone)]
pub struct Memory {
    limit: usize,
    used: Arc<AtomicUsize>,
    /// The part of `used` that cannot spill.
    pub(crate) pinned: Arc<AtomicUsize>,
    loan: Option<Arc<Loan>>,
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} of {} bytes", self.used(), self.limit)
    }
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: Arc::default(), pinned: Arc::default(), loan: None }
    }

    /// A quarter of the machine's memory, or of the container's when that is less.
    pub fn of_machine() -> Self {
        Self::new(match MemoryGauge::default().read().total {
            0 => FALLBACK_BYTES,
            total => total as usize / MACHINE_SHARE,
        })
    }

    /// A budget of `limit` that is shared with other processes.
    pub fn lent(limit: usize, lender: Arc<dyn Lender>) -> Self {
        // Most runs hold so little that they need never ask.
        let allowed = AtomicUsize::new(UNCLAIMED_BYTES.min(limit / GUARANTEED_SHARE));
        let loan = Loan { lender, allowed, claimed: AtomicUsize::default(), refused_at: Mutex::default() };
        Self { loan: Some(loan.into()), ..Self::new(limit) }
    }

    /// What the holders may have together.
    pub fn usable(&self) -> usize {
        self.limit - self.limit / SLACK_SHARE
    }

    fn covers(&self, used: usize) -> bool {
        match &self.loan {
            Some(loan) => loan.covers(used),
            None => used <= self.usable(),
        }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// An empty share, for one holder to grow.
    pub fn reservation(&self) -> Reservation {
        Reservation { memory: self.clone(), bytes: 0 }
    }
}

/// Reads a size such as `256MiB`, `2G` or `500 MB`.
impl FromStr for Memory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_ascii_lowercase();
        let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
        let power = ["", "k", "m", "g", "t"]
            .iter()
            .position(|&prefix| unit.strip_prefix(prefix).is_some_and(|rest| ["", "b", "ib"].contains(&rest)));
        match (number.trim().parse::<f64>(), power) {
            (Ok(number), Some(power)) if number > 0.0 => Ok(Self::new((number * 1024_f64.powi(power as i32)) as usize)),
            _ => Err(Error::new(format_args!("[{text}] is not a size; write it like 256MiB or 4GiB"))),
        }
    }
}

/// One holder's share of the budget, given back when it is dropped.
#[derive(Debug)]
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

impl Reservation {
    /// Counts `bytes` that the holder now has, and says whether it may go on; if not, it must spill and [`Self::clear`].
    #[must_use]
    pub fn grow(&mut self, bytes: usize) -> bool {
        self.bytes += bytes;
        let used = self.memory.used.fetch_add(bytes, Ordering::Relaxed) + bytes;
        self.memory.covers(used) || self.bytes <= self.memory.limit / GUARANTEED_SHARE
    }

    /// Like [`Self::grow`], for a holder that knows its total.
    #[must_use]
    pub fn resize(&mut self, bytes: usize) -> bool {
        self.shrink(self.bytes.saturating_sub(bytes));
        self.grow(bytes - self.bytes)
    }

    pub fn shrink(&mut self, bytes: usize) {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        let used = self.memory.used.fetch_sub(bytes, Ordering::Relaxed) - bytes;
        if let Some(loan) = &self.memory.loan {
            loan.repay(used, self.memory.limit / GUARANTEED_SHARE);
        }
    }

    pub fn clear(&mut self) {
        self.shrink(self.bytes);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_their_usual_spellings() {
        for text in ["256MiB", "256m", "256 MB", "0.25GiB", "268435456"] {
            assert_eq!(text.parse::<Memory>().unwrap().limit(), 256 << 20, "{text}");
        }
        for text in ["", "lots", "-1G", "0", "5 parsecs"] {
            assert!(text.parse::<Memory>().is_err(), "{text}");
        }
    }

    #[test]
    fn holders_share_the_budget_and_give_it_back() {
        let memory = Memory::new(3200);
        let mut first = memory.reservation();
        let mut second = memory.reservation();
        assert!(first.grow(2400));
        assert!(second.grow(100));
        assert!(!second.grow(1));
        drop(first);
        assert!(second.resize(2000));
        assert_eq!(memory.used(), 2000);
    }
}
