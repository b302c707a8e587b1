use samovar_databases::{Database, values};
use samovar_runtime::{Operation, Origin, QuerySource, Role, SplitUnit, prelude::*};

use crate::shared::size;

/// Reads the rows of an SQL query, as the database sends them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableInput {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTIONNAME", "control" = Control::Connection))]
    connection: String,
    /// The query. Its question marks are filled from the step named below.
    #[schemars(extend("inject" = "SQL", "control" = Control::Sql))]
    sql: String,
    /// Replaces variables in the query.
    #[schemars(extend("inject" = "REPLACE_VARIABLES"))]
    variables_active: bool,
    /// The step whose fields fill the question marks, in order.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Input))]
    lookup: String,
    /// Runs the query for each row of that step. Otherwise all its rows together fill one query.
    #[schemars(extend("inject" = "EXECUTE_FOR_EACH_ROW"))]
    execute_each_row: bool,
    /// The most rows to read from each query; 0 reads all. It may hold variables.
    #[schemars(extend("inject" = "LIMIT", "start" = "0"))]
    limit: String,
}

impl Declared for TableInput {
    const ABOUT: About = About::new("TableInput", Category::Input).role(Role::Query);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .pages(&[Page::new("query", &["connection", "limit", "sql", "variables_active", "lookup", "execute_each_row"])])
        .start(&[("lazy_conversion_active", "N")]);
    const NO_EFFECT: &[&str] = &["lazy_conversion_active", "cached_row_meta_active", "row-meta"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        if !input.is_absent {
            return Distribution::Whole;
        }
        Distribution::Split(SplitUnit::KeyRange(QuerySource {
            connection: self.connection.clone(),
            sql: self.sql.clone(),
            replaces_variables: self.variables_active,
            limit: self.limit.clone(),
            set_sql: |step, sql| {
                step.child_or_new("sql").set_text(sql);
                step.child_or_new("variables_active").set_text("Y");
            },
        }))
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.push(Operation::Use(vec![Origin::AllOfStream(self.lookup.clone())]));
        flow.drops_all();
        flow.queries(&self.connection, &self.sql, &[]);
    }

    fn departures(&self) -> Vec<Finding> {
        let has_no_rows = self.execute_each_row && self.lookup.is_empty();
        Vec::from_iter(has_no_rows.then(|| Finding::new(&departures::QUERY_NOT_RUN, "execute_each_row")))
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.lookup]
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for TableInput {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        if self.sql.trim().is_empty() {
            return Err(Error::new("the SQL query is empty"));
        }
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn fields(&self, cx: &Context, _: &Layout) -> Result<Option<Layout>> {
        let database = self.open(cx)?;
        let sql = self.query(cx);
        match self.parameters(cx)? {
            None => database.describe(&sql, &Layout::default()).map(Some),
            // Several rows may be about to fill its question marks together.
            Some(stream) => Ok(database.describe(&sql, stream.layout()).ok()),
        }
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let sql = self.query(cx);
        let limit = size(cx, "the row limit", &self.limit).unwrap_or(0);
        let has_lengths = database.gives_text_lengths();
        let leaving = |layout: &Layout| if has_lengths { layout.clone() } else { without_text_lengths(layout) };
        let query = |io: &mut Io, parameters: &Batch| {
            database.query(&sql, parameters, limit, cx.memory(), &mut |rows| {
                cx.counters().input.add(rows.len());
                let layout = &leaving(rows.layout());
                if rows.is_empty() { io.output.announce(layout) } else { io.push(rows.relabelled(layout)) }
            })
        };
        match (self.parameters(cx)?, self.execute_each_row) {
            (None, false) => query(io, &values::row([])),
            (None, true) => cx.refuse(&departures::QUERY_NOT_RUN, Error::new("the query would not run")),
            (Some(stream), false) => all_in_one_row(io, &stream).and_then(|parameters| query(io, &parameters)),
            (Some(stream), true) => {
                while let Some(parameters) = io.read_from(&stream)? {
                    query(io, &parameters)?;
                }
                // When no row came, the next steps still learn the fields.
                if io.output.layout().is_empty()
                    && let Ok(layout) = database.attempt(|| database.describe(&sql, stream.layout()))?
                {
                    io.output.announce(&leaving(&layout))?;
                }
                Ok(())
            }
        }
    }
}

impl TableInput {
    fn query(&self, cx: &Context) -> String {
        if self.variables_active { cx.resolve(&self.sql) } else { self.sql.clone() }
    }

    /// Files keep the name of a step that was deleted, and Kettle then runs the query without it.
    fn parameters(&self, cx: &Context) -> Result<Option<Stream>> {
        let steps = cx.execution().document().root().children("step");
        let exists = steps.iter().any(|step| step.text_at("name").to_lowercase() == self.lookup.to_lowercase());
        exists.then(|| cx.stream(&self.lookup)).transpose()
    }
}

fn without_text_lengths(layout: &Layout) -> Layout {
    let cleared = |field: &Field| match field.kind {
        Type::String => field.clone().with_size(-1, -1),
        _ => field.clone(),
    };
    layout.iter().map(cleared).collect()
}

fn all_in_one_row(io: &mut Io, stream: &Stream) -> Result<Batch> {
    /// No database takes more parameters.
    const MOST_VALUES: usize = 65_535;
    let mut batches = Vec::new();
    let mut count = 0;
    while let Some(batch) = io.read_from(stream)? {
        count += batch.len() * batch.layout().len();
        batches.push(batch);
        if count > MOST_VALUES {
            return Err(Error::new(format_args!(
                "[{}] gives over {MOST_VALUES} values for one query; is it meant to run for each row?",
                stream.name()
            )));
        }
    }
    if count == 0 {
        return Err(Error::new(format_args!("[{}] gave no values for the query's question marks", stream.name())));
    }
    Ok(values::as_one_row(&Batch::concat(&batches)))
}
