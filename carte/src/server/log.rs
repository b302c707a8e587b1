//! An object's latest log lines. As in Kettle, they are numbered through the whole server.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use samovar_runtime::{Level, LogLine};

use super::Config;

const LINE_BYTES: usize = 32 << 10;
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

pub(super) struct ObjectLog {
    lines: Mutex<VecDeque<(u64, Instant, String)>>,
    /// The number of the last line that has been dropped.
    dropped: AtomicU64,
    most: usize,
    lifetime: Duration,
    prints: bool,
}

impl ObjectLog {
    pub fn new(config: &Config) -> Self {
        Self {
            lines: Mutex::default(),
            dropped: AtomicU64::new(0),
            most: config.log_lines.max(1),
            lifetime: config.log_lifetime,
            prints: config.prints_logs,
        }
    }

    pub fn push(&self, line: &LogLine) {
        if self.prints {
            line.print();
        }
        let mut text = line.to_string();
        let mut lines = self.lines.lock();
        text.truncate(text.floor_char_boundary(LINE_BYTES));
        while lines.len() >= self.most || lines.front().is_some_and(|(_, written, _)| written.elapsed() > self.lifetime)
        {
            self.dropped.store(lines.pop_front().map_or(0, |(number, ..)| number), Ordering::Relaxed);
        }
        lines.push_back((LAST_NUMBER.fetch_add(1, Ordering::Relaxed) + 1, Instant::now(), text + "\n"));
    }

    /// The lines after number `from`, and the number to go on from.
    pub fn after(&self, from: u64) -> (String, u64) {
        let lines = self.lines.lock();
        let gap = (from < self.dropped.load(Ordering::Relaxed)).then(|| {
            let text =
                format!("WARNING: lines are missing here; the slave keeps the latest {} (max_log_lines)", self.most);
            format!(
                "{}\n",
                LogLine { time: jiff::Timestamp::now(), level: Level::Minimal, subject: "Carte".into(), text }
            )
        });
        let new = lines.range(lines.partition_point(|(number, ..)| *number <= from)..);
        let kept = new.filter(|(_, written, _)| written.elapsed() <= self.lifetime);
        (
            gap.unwrap_or_default() + &kept.map(|(.., text)| text.as_str()).collect::<String>(),
            LAST_NUMBER.load(Ordering::Relaxed),
        )
    }

    pub fn clear(&self) {
        self.lines.lock().clear();
        self.dropped.store(0, Ordering::Relaxed);
    }
}
