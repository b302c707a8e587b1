//! Opens a connection for a run or for the console, and shares those of a transactional transformation.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
};

use parking_lot::{Mutex, ReentrantMutex};
use samovar_document::Element;
use samovar_runtime::{Error, Execution, KettleHome, Log, Outcome, Result, Scope, Stop, Variables, Warnings};
use samovar_values::{Conventions, departures, find_zone, jiff::tz::TimeZone};

use super::{Database, Inner, Session};
use crate::{
    binding::Binding,
    clock::Clocks,
    definition::{Definition, Protocol},
    driver::{DriverContext, TimeFields},
    lasting::Uncommitted,
    names::Names,
    sessions::{Leased, Reserve, Wanted},
};

/// The size of the batches of a connection that serves no run.
const STANDALONE_BATCH_ROWS: usize = 1024;

/// What a run opens a connection for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// One step or entry.
    Own,
    /// All steps of a transactional transformation.
    Shared,
    /// Work beside the steps, such as log tables.
    Apart,
}

/// What a connection takes from the run or the page that opens it.
struct Caller<'a> {
    conventions: &'a Conventions,
    warnings: Arc<Warnings>,
    clocks: Arc<Clocks>,
    stop: &'a Stop,
    log: Log,
    batch_rows: usize,
    /// What is read may go to a database again, where Kettle's Date brings its microseconds along.
    may_feed_database: bool,
}

/// The connections of a transactional transformation, by name.
#[derive(Default)]
struct Shared(Mutex<HashMap<String, Database>>);

impl Database {
    /// Opens the named connection for a step or entry. A stop of the run cancels whatever it is doing.
    pub fn connect(scope: &Scope, name: &str) -> Result<Self> {
        Self::connect_as(scope, &scope.connection(name)?)
    }

    /// Like [`Database::connect`], for a `<connection>` that the caller has changed.
    pub fn connect_as(scope: &Scope, element: &Element) -> Result<Self> {
        let open = |stop: &Stop, purpose| {
            let database = Self::open_for(scope, element, stop, purpose)?;
            database.0.commits.get_or_init(|| scope.commits().clone());
            Ok(database)
        };
        let Some(owner) = transaction_owner(scope.execution()) else { return open(scope.stop(), Purpose::Own) };
        let shared = owner.extension::<Shared>();
        let mut connections = shared.0.lock();
        if let Some(database) = connections.get(element.text_at("name")) {
            return Ok(database.clone());
        }
        let database = open(owner.stop(), Purpose::Shared)?;
        if connections.is_empty() {
            let shared = shared.clone();
            let log = owner.log().clone();
            owner.on_finish(move |outcome| shared.finish(outcome, &log));
        }
        connections.insert(database.0.name.clone(), database.clone());
        Ok(database)
    }

    /// Opens a connection that is no part of the run's transaction, and that only `stop` cancels.
    pub fn apart(scope: &Scope, name: &str, stop: &Stop) -> Result<Self> {
        Self::open_for(scope, &scope.connection(name)?, stop, Purpose::Apart)
    }

    fn open_for(scope: &Scope, element: &Element, stop: &Stop, purpose: Purpose) -> Result<Self> {
        let is_shared = purpose == Purpose::Shared;
        let run = scope.execution();
        let caller = Caller {
            conventions: scope.conventions(),
            warnings: scope.warnings().clone(),
            clocks: run.extension(),
            stop,
            log: scope.log().clone(),
            batch_rows: scope.batch_rows(),
            may_feed_database: is_shared || scope.may_feed_database(),
        };
        let mut definition = read(element, scope.variables(), run.engine().home())?;
        if definition.protocol == Protocol::Sqlite && ![":memory:", ""].contains(&definition.database.as_str()) {
            definition.database = scope.path(&definition.database)?.to_string_lossy().into_owned();
        }
        let around = caller.surroundings(&definition)?;
        let connection = match purpose {
            Purpose::Own | Purpose::Shared => Leased::for_step(scope, &definition, around.clone()),
            Purpose::Apart => Leased::apart(scope, &definition, around.clone()),
        };
        let mut connection = connection.map_err(|error| definition.unopened(error))?;
        if run.request().options.is_preview
            && !connection.refuse_writes().map_err(|error| definition.unopened(error))?
        {
            scope.log().basic(format_args!(
                "The database of connection [{}] has no read-only mode, so a query that writes is not refused",
                definition.name
            ));
        }
        Self::begin(connection, &definition, caller, around, is_shared)
    }

    /// Opens a `<connection>` outside any run, as the console does to test it and to list its tables.
    pub fn standalone(connection: &Element, variables: &Variables, home: &KettleHome, stop: &Stop) -> Result<Self> {
        let conventions = Conventions::from_variables(|name| variables.get(name));
        let caller = Caller::silent(&conventions, stop);
        let definition = read(connection, variables, home)?;
        let around = caller.surroundings(&definition)?;
        let connection = Leased::standalone(&definition, around.clone()).map_err(|error| definition.unopened(error))?;
        Self::begin(connection, &definition, caller, around, false)
    }

    /// Runs the connection's own opening script.
    fn begin(
        connection: Leased,
        definition: &Definition,
        caller: Caller,
        around: DriverContext,
        is_shared: bool,
    ) -> Result<Self> {
        let binding = Binding {
            conventions: caller.conventions.clone(),
            warnings: caller.warnings.clone(),
            has_booleans: definition.has_booleans,
            zone: around.local_clock.zone,
            clock: around.clock,
        };
        let database = Self(Arc::new(Inner {
            name: definition.name.clone(),
            names: Names {
                dialect: connection.dialect(),
                naming: definition.naming.clone(),
                types: definition.types(),
            },
            binding,
            undo: connection.undo(),
            log: caller.log,
            commits: OnceLock::new(),
            session: ReentrantMutex::new(RefCell::new(Session {
                connection,
                in_transactions: false,
                has_final_table: false,
                uncommitted: Uncommitted::default(),
            })),
            is_shared,
        }));
        database.run_script(&definition.connect_sql, false, None)?;
        if is_shared {
            database.use_transactions()?;
        }
        Ok(database)
    }
}

/// Gets the sessions for the steps of a transformation. `names` has a connection's name for each.
pub(crate) fn reserve(scope: &Scope, names: &[&str]) -> Result<()> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    let shared = transaction_owner(scope.execution()).map(Execution::extension::<Shared>);
    let want = |(name, count): (&str, usize)| {
        // What is wrong with a connection is for its step to report.
        let definition =
            read(&scope.connection(name).ok()?, scope.variables(), scope.execution().engine().home()).ok()?;
        let around = Caller::silent(scope.conventions(), scope.stop()).surroundings(&definition).ok()?;
        let count = match &shared {
            Some(shared) => usize::from(!shared.0.lock().contains_key(&definition.name)),
            None => count,
        };
        Some(Wanted { definition, around, count })
    };
    let wanted: Vec<Wanted> = counts.into_iter().filter_map(want).collect();
    scope.execution().extension::<Reserve>().fill(scope, &wanted)
}

/// The run whose end commits, if this one is transactional.
fn transaction_owner(run: &Execution) -> Option<&Execution> {
    run.lineage().take_while(|run| run.document().root().flag_at("info/unique_connections")).last()
}

impl Shared {
    fn finish(&self, outcome: &Outcome, log: &Log) -> Result<()> {
        let connections = std::mem::take(&mut *self.0.lock());
        if outcome.errors > 0 || outcome.stopped || connections.values().any(Database::is_broken) {
            let mut is_undone = true;
            for database in connections.values() {
                is_undone &= database.abandon_transaction();
            }
            log.basic(match is_undone {
                true => "The transformation is transactional, so all its changes were rolled back",
                false => "The transformation is transactional, but its changes to tables without transactions stay",
            });
            return Ok(());
        }
        connections.values().try_for_each(|database| database.commit_or_roll_back(true))
    }
}

fn read(connection: &Element, variables: &Variables, home: &KettleHome) -> Result<Definition> {
    let located = |error: Error| error.context(format_args!("connection [{}]", connection.text_at("name")));
    Definition::read(connection, variables, home).map_err(located)
}

impl<'a> Caller<'a> {
    /// One that logs and counts nothing.
    fn silent(conventions: &'a Conventions, stop: &'a Stop) -> Self {
        Self {
            conventions,
            warnings: Arc::new(Warnings::silent()),
            clocks: Arc::default(),
            stop,
            log: Log::silent(),
            batch_rows: STANDALONE_BATCH_ROWS,
            may_feed_database: true,
        }
    }

    fn surroundings(&self, definition: &Definition) -> Result<DriverContext> {
        Ok(DriverContext {
            stop: self.stop.clone(),
            clock: self.clocks.in_zone(&self.zone_of(definition)?, &self.warnings),
            local_clock: self.clocks.in_zone(&self.conventions.zone, &self.warnings),
            batch_rows: self.batch_rows,
            warnings: self.warnings.clone(),
            times: TimeFields {
                has_timestamps: definition.has_timestamps,
                keeps_dates: !self.may_feed_database && self.warnings.is_accepted(&departures::CUT_MICROSECONDS),
                date_mask: self.conventions.date_mask.clone(),
            },
            locale: self.conventions.locale.clone(),
        })
    }

    /// The zone of the connection's columns without one: the running zone, unless an option names another.
    fn zone_of(&self, definition: &Definition) -> Result<TimeZone> {
        let options = &definition.options;
        let name = options.get("serverTimezone").or(options.get("connectionTimeZone")).unwrap_or("LOCAL");
        if name.eq_ignore_ascii_case("LOCAL") || options.is("useTimezone", "false") {
            return Ok(self.conventions.zone.clone());
        }
        if let Some(zone) = find_zone(name).or_else(|| find_zone(&format!("GMT{}", name.trim_start_matches("UTC")))) {
            return Ok(zone);
        }
        let error = Error::new(format_args!("connection [{}] names the time zone [{name}]", definition.name));
        self.warnings.refuse(&departures::UNKNOWN_ZONE, error)?;
        Ok(TimeZone::UTC)
    }
}
