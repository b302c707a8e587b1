//! What the previous job entry has left: `previous_result`, its rows and its files.

use std::{
    cell::{OnceCell, RefCell},
    path::PathBuf,
};

use samovar_operators::folders::file_name;
use samovar_runtime::{files, prelude::*};

use super::{
    RowMeta,
    rows::{GETTERS, ValueMeta, fit_row, get_as, or_default, position},
};
use crate::jdk::{Array, Call, Class, Env, Java, List, Map, Object, Try, ok};

pub(crate) struct PreviousResult {
    outcome: RefCell<Outcome>,
    /// The list that scripts get, and may change.
    rows: RefCell<OnceCell<Java>>,
}

impl PreviousResult {
    pub fn of(outcome: &Outcome) -> Java {
        Java::object(Self { outcome: outcome.clone().into(), rows: RefCell::default() })
    }

    pub fn rows(&self) -> Java {
        let row = |row: Row| Java::object(ResultRow(row.to_batch().into()));
        self.rows.borrow().get_or_init(|| List::of(self.outcome.borrow().each_row().map(row))).clone()
    }

    /// The outcome with the script's changes.
    pub fn outcome(&self) -> Try<Outcome> {
        let mut outcome = self.outcome.borrow().clone();
        if let Some(rows) = self.rows.borrow().get() {
            let batch = |row: &Java| {
                row.get::<ResultRow>().map_or_else(|| row.is_no("RowMetaAndData"), |row| Ok(row.0.borrow().clone()))
            };
            let rows = rows.items()?.iter().map(batch).collect::<Try<Vec<_>>>()?;
            if !rows.iter().cloned().eq(outcome.each_row().map(|row| row.to_batch())) {
                outcome.rows = rows.chunk_by(|one, two| one.layout() == two.layout()).map(Batch::concat).collect();
                outcome.has_new_rows = true;
            }
        }
        Ok(outcome)
    }
}

impl Object for PreviousResult {
    fn class(&self) -> &'static Class {
        &RESULT
    }
}

/// One row.
struct ResultRow(RefCell<Batch>);

impl Object for ResultRow {
    fn class(&self) -> &'static Class {
        &RESULT_ROW
    }

    fn text(&self, env: &Env) -> String {
        self.0
            .borrow()
            .row(0)
            .values()
            .map(|value| format!("[{}]", Java::from(value).text(env)))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// It stands for Kettle's result file, for its file, and for that file's name.
struct ResultFile(PathBuf);

impl Object for ResultFile {
    fn class(&self) -> &'static Class {
        &RESULT_FILE
    }

    fn text(&self, _: &Env) -> String {
        files::address(&self.0)
    }
}

pub(super) static CLASSES: &[&Class] = &[&RESULT, &RESULT_ROW, &RESULT_FILE];

static RESULT: Class = Class {
    name: "org.pentaho.di.core.Result",
    methods: &[
        ("getResult", |call| read(call, |outcome| outcome.success)),
        ("isStopped", |call| read(call, |outcome| outcome.stopped)),
        ("getExitStatus", |call| read(call, |outcome| outcome.exit_status)),
        ("setExitStatus", |call| ok(own(call)?.outcome.borrow_mut().exit_status = call.int(0)?)),
        ("getEntryNr", |call| read(call, |outcome| outcome.entry_number as i64)),
        ("getNrErrors", |call| read(call, |outcome| outcome.errors as i64)),
        ("getNrFilesRetrieved", |call| read(call, |outcome| outcome.files_retrieved as i64)),
        ("getNrLinesRead", |call| read(call, |outcome| outcome.lines.read as i64)),
        ("getNrLinesWritten", |call| read(call, |outcome| outcome.lines.written as i64)),
        ("getNrLinesInput", |call| read(call, |outcome| outcome.lines.input as i64)),
        ("getNrLinesOutput", |call| read(call, |outcome| outcome.lines.output as i64)),
        ("getNrLinesUpdated", |call| read(call, |outcome| outcome.lines.updated as i64)),
        ("getNrLinesDeleted", |call| read(call, |outcome| outcome.lines.deleted as i64)),
        ("getNrLinesRejected", |call| read(call, |outcome| outcome.lines.rejected as i64)),
        ("getRows", |call| Ok(own(call)?.rows())),
        ("setRows", |call| ok(drop(own(call)?.rows.replace(List::of(call.arg(0)?.items()?).into())))),
        ("getResultFilesList", |call| read(call, |outcome| List::of(outcome.files.keys().map(file)))),
        ("getResultFiles", |call| {
            read(call, |outcome| Map::of(outcome.files.keys().map(|path| (files::address(path).into(), file(path)))))
        }),
    ],
    ..Class::EMPTY
};

fn own<'a>(call: &Call<'a>) -> Try<&'a PreviousResult> {
    call.own()
}

fn read<T: Into<Java>>(call: &Call, part: impl FnOnce(&Outcome) -> T) -> Try<Java> {
    ok(part(&own(call)?.outcome.borrow()))
}

fn file(path: impl Into<PathBuf>) -> Java {
    Java::object(ResultFile(path.into()))
}

static RESULT_ROW: Class = Class {
    name: "org.pentaho.di.core.RowMetaAndData",
    new: Some(|call| {
        let layout =
            call.args.first().and_then(Java::get::<RowMeta>).map(|meta| meta.0.borrow().clone()).unwrap_or_default();
        Ok(Java::object(ResultRow(
            Batch::from_rows(&layout, [fit_row(call.env, &layout, &Array::of(call.rest(1)?))?]).into(),
        )))
    }),
    methods: &[
        ("size", |call| ok(row(call)?.layout().len())),
        ("getRowMeta", |call| Ok(RowMeta::of(row(call)?.layout()))),
        ("getData", |call| Ok(Array::of(row(call)?.row(0).values()))),
        ("clone", |call| Ok(Java::object(ResultRow(row(call)?.into())))),
        (GETTERS, |call| {
            let row = row(call)?;
            let index = position(call, 0, row.layout())?;
            Ok(or_default(get_as(call, &row.layout()[index], &row.row(0).get(index).into())?, call.args.get(1)))
        }),
        ("addValue", |call| {
            let row = row(call)?;
            let field = call.object::<ValueMeta>(0)?.0.borrow().clone();
            let column = Column::repeat(field.kind, &call.env.fit(call.arg(1)?, &field)?, 1);
            let layout = row.layout().with([field]);
            ok(drop(call.own::<ResultRow>()?.0.replace(row.extended(&layout, [column]))))
        }),
    ],
    ..Class::EMPTY
};

fn row(call: &Call) -> Try<Batch> {
    Ok(call.own::<ResultRow>()?.0.borrow().clone())
}

static RESULT_FILE: Class = Class {
    name: "org.pentaho.di.core.ResultFile",
    supertypes: &["FileObject", "FileName"],
    methods: &[
        ("getFile getName getContent", |call| ok(call.this.clone())),
        ("getBaseName", |call| ok(file_name(path(call)?))),
        ("getExtension", |call| ok(&*path(call)?.extension().unwrap_or_default().to_string_lossy())),
        ("getPath getPathDecoded", |call| ok(path(call)?.display().to_string())),
        ("getURI getURL getFriendlyURI", |call| ok(call.this.text(call.env))),
        ("getParent", |call| ok(path(call)?.parent().map(file))),
        ("exists", |call| ok(path(call)?.exists())),
        ("getSize", |call| ok(path(call)?.metadata()?.len() as i64)),
    ],
    ..Class::EMPTY
};

fn path<'a>(call: &Call<'a>) -> Try<&'a PathBuf> {
    Ok(&call.own::<ResultFile>()?.0)
}
