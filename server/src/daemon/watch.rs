//! Gathers what a run's page shows beyond counters and log: variables and rejected rows.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use samovar_runtime::values::Batch;
use samovar_runtime::{Context, OrExplain, Rejection, Result, Run, Trail, Variables, Watcher};
use samovar_workers::Link;

use super::journal::Journal;
use super::order::Message;
use super::remote::UnderWay;
use crate::repository::Preview;
use crate::runs::{Details, Origin, Rejected, RunVariable};
use crate::secrets::{HIDDEN, Redactor, is_secret_name};

const REJECTED_ROWS_PER_STEP: usize = 50;
const REJECTED_BYTES: usize = 512 << 10;
const VARIABLES: usize = 300;
const TEXT_CHARACTERS: usize = 500;

pub(super) struct Watch {
    link: Link<Message>,
    pub redactor: Arc<Redactor>,
    is_on_slave: AtomicBool,
    pub relayed: Mutex<Vec<u64>>,
    state: Mutex<State>,
    journal: Mutex<Journal>,
}

#[derive(Default)]
struct State {
    initial: Variables,
    known: BTreeMap<String, RunVariable>,
    rejected: Vec<Rejected>,
    rejected_bytes: usize,
}

impl Watch {
    pub fn new(link: &Link<Message>, under_way: Option<&UnderWay>) -> Self {
        Self {
            link: link.clone(),
            redactor: Arc::default(),
            is_on_slave: under_way.is_some().into(),
            relayed: under_way.map(|stored| stored.lines.clone()).unwrap_or_default().into(),
            state: Mutex::default(),
            journal: Mutex::default(),
        }
    }

    pub fn is_on_slave(&self) -> bool {
        self.is_on_slave.load(Ordering::Relaxed)
    }

    /// Notes the run's place, if the journal's last line lacks it.
    pub fn catch_up(&self, run: &Run) {
        let mut journal = self.journal.lock();
        if let Some(trail) = run.trail().filter(|_| journal.is_behind()) {
            journal.note(trail, &self.redactor, &self.link);
        }
    }

    /// Of several values for one name, the last counts.
    pub fn begin(&self, system: &Variables, given: Vec<RunVariable>) {
        self.redactor
            .add(given.iter().filter(|variable| is_secret_name(&variable.name)).map(|variable| &variable.value));
        let mut state = self.state.lock();
        state.initial = system.clone();
        state.initial.extend(given.iter().map(|variable| (variable.name.clone(), variable.value.clone())));
        state.known = given.into_iter().map(|variable| (variable.name.clone(), variable)).collect();
    }

    fn shown(&self, text: &str) -> String {
        self.redactor.redact(text).chars().take(TEXT_CHARACTERS).collect()
    }

    /// `last` are the variables as the run left them.
    pub fn end(&self, last: Option<&Variables>, secret_names: &[String]) -> Details {
        let State { initial, mut known, rejected, .. } = std::mem::take(&mut *self.state.lock());
        for (name, value) in last.map(Variables::all).unwrap_or_default().iter() {
            if !name.starts_with("Internal.") && initial.get(name).as_ref() != Some(value) {
                known.insert(
                    name.clone(),
                    RunVariable { name: name.clone(), value: value.clone(), origin: Origin::Run, folder: None },
                );
            }
        }
        let hide = |variable: RunVariable| {
            let is_secret = is_secret_name(&variable.name) || secret_names.contains(&variable.name);
            RunVariable { value: if is_secret { HIDDEN.into() } else { self.shown(&variable.value) }, ..variable }
        };
        let variables = known.into_values().take(VARIABLES).map(hide).collect();
        Details { variables, rejected, failed_entries: Vec::new() }
    }
}

impl Watcher for Watch {
    fn rejected(&self, cx: &Context, rows: &Batch, rejections: &[Rejection]) {
        let mut state = self.state.lock();
        let transformation = cx.execution().name();
        let known = state.rejected.iter().position(|it| it.step == cx.name() && it.transformation == transformation);
        let room = REJECTED_ROWS_PER_STEP - known.map_or(0, |index| state.rejected[index].causes.len());
        if room == 0 || state.rejected_bytes > REJECTED_BYTES {
            return;
        }
        let table =
            Preview::of(&rows.slice(0, room.min(rows.len())), cx.conventions(), |text| self.redactor.redact(text));
        let causes: Vec<String> =
            rejections.iter().take(room).map(|rejection| self.shown(&rejection.description)).collect();
        state.rejected_bytes += table.rows.iter().flatten().flatten().chain(&causes).map(String::len).sum::<usize>();
        match known.map(|index| &mut state.rejected[index]) {
            Some(earlier) => {
                earlier.table.rows.extend(table.rows);
                earlier.causes.extend(causes);
            }
            None => state.rejected.push(Rejected { transformation, step: cx.name().into(), table, causes }),
        }
    }

    fn dispatched(&self, servers: &str, ticket: &str) -> Result<()> {
        let message = Message::Ticket { servers: servers.into(), ticket: ticket.into() };
        self.link.ask::<()>(&message).or_explain(|| "cannot record where it runs")?;
        self.is_on_slave.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn relayed(&self, server: usize, line: u64) {
        let mut relayed = self.relayed.lock();
        let servers = relayed.len().max(server + 1);
        relayed.resize(servers, 0);
        relayed[server] = line;
    }

    fn moved(&self, trail: &Trail) {
        self.journal.lock().note(trail, &self.redactor, &self.link);
    }
}
