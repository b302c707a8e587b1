//! All the objects that a server holds.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use samovar_runtime::{Error, Result, document::Kind};

use super::{object::Object, running::STOP_GRACE};
use crate::protocol::{NOT_FOUND, words};

/// Beyond this the oldest that are not at work go early, so that a job every two seconds cannot fill the memory.
const MAX_OBJECTS: usize = 5000;

/// Oldest first.
#[derive(Default)]
pub(super) struct Objects {
    list: Mutex<Vec<Arc<Object>>>,
    swept: Mutex<Option<Instant>>,
}

impl Objects {
    pub fn add(&self, object: Object) -> Arc<Object> {
        let object = Arc::new(object);
        let mut list = self.list.lock();
        let spare = (list.len() >= MAX_OBJECTS).then(|| list.iter().position(|old| old.brief().phase.has_ended()));
        spare.flatten().map(|index| list.remove(index));
        list.push(object.clone());
        object
    }

    pub fn all(&self) -> Vec<Arc<Object>> {
        self.list.lock().clone()
    }

    /// An id wins over a name. A name means the newest that has it, inside or as its file's.
    pub fn find(&self, kind: Kind, name: &str, id: &str) -> Result<Arc<Object>> {
        let is_named = |object: &Object| {
            let file = &object.work.source.file;
            object.name == name || [file.file_stem(), file.file_name()].contains(&Some(name.as_ref()))
        };
        let is_meant = |object: &&Arc<Object>| {
            object.kind() == kind && if id.is_empty() { is_named(object) } else { object.id == id }
        };
        let missing = || {
            let with_id = if id.is_empty() { String::new() } else { format!(" with the id [{id}]") };
            Error::new(format_args!("The specified {} [{name}]{with_id} {NOT_FOUND}", words(kind).tag))
        };
        self.list.lock().iter().rfind(is_meant).cloned().ok_or_else(missing)
    }

    pub fn remove(&self, id: &str) {
        self.list.lock().retain(|object| object.id != id);
    }

    /// At most once a second.
    pub fn expire(&self, lifetime: Duration) {
        let mut swept = self.swept.lock();
        if swept.is_none_or(|swept| swept.elapsed().as_secs() > 0) {
            *swept = Some(Instant::now());
            self.list.lock().retain(|object| object.idle_for().is_none_or(|idle| idle < lifetime));
        }
    }

    pub fn stop_all(&self) {
        let runs: Vec<_> = self.all().iter().filter_map(|object| object.run()).collect();
        let began = Instant::now();
        runs.iter().for_each(|run| run.stop());
        runs.iter().for_each(|run| _ = run.wait_for(STOP_GRACE.saturating_sub(began.elapsed())));
        self.list.lock().clear();
    }
}
