use std::collections::HashMap;

use parking_lot::Mutex;
use samovar_databases::Database;
use samovar_runtime::prelude::*;

/// Numbers the rows, from a counter or from a database sequence.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddSequence {
    /// The new field.
    #[schemars(extend("control" = Control::Field, "start" = "valuename"))]
    valuename: String,
    /// Takes the numbers from a database sequence.
    use_database: bool,
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The sequence's schema. It may hold variables.
    #[schemars(extend("control" = Control::Schema))]
    schema: String,
    /// The sequence. It may hold variables.
    seqname: String,
    /// Takes the numbers from a counter that starts anew with each run.
    #[schemars(extend("start" = "Y"))]
    use_counter: bool,
    /// Steps and copies with the same counter name share their numbers. Without one it is the field's name.
    counter_name: String,
    /// The first number. It may hold variables.
    #[schemars(extend("start" = "1"))]
    start_at: String,
    /// The difference between two numbers. It may hold variables.
    #[schemars(extend("start" = "1"))]
    increment_by: String,
    /// The last number before the counter starts again. It may hold variables.
    #[schemars(extend("control" = Control::Field, "start" = "999999999"))]
    max_value: String,
}

impl Declared for AddSequence {
    const ABOUT: About = About::new("Sequence", Category::Transform);
    const FORM: Form = Form::new().pages(&[
        Page::new("counter", &["valuename", "start_at", "increment_by", "max_value", "use_counter", "counter_name"]),
        Page::new("database-sequence", &["use_database", "connection", "schema", "seqname"]),
    ]);

    fn effects(&self) -> Vec<Effect> {
        Vec::from_iter(self.use_database.then(|| Effect::database(&self.connection, &self.schema)))
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates([&self.valuename]);
    }

    fn connections(&self) -> Vec<&str> {
        Vec::from_iter(self.use_database.then_some(self.connection.as_str()))
    }
}

/// The counters of a run, by name, each with its next number.
#[derive(Default)]
struct Counters(Mutex<HashMap<String, (Counting, i64)>>);

#[derive(Clone, Copy, PartialEq)]
struct Counting {
    start: i64,
    increment: i64,
    last: i64,
}

impl Counting {
    fn after(self, number: i64) -> i64 {
        let next = number.wrapping_add(self.increment);
        let is_over = self.increment > 0 && self.last > self.start && next > self.last;
        let is_under = self.increment < 0 && self.last < self.start && next < self.last;
        if is_over || is_under { self.start } else { next }
    }
}

/// Gives the next so many numbers.
type Numbers = Box<dyn FnMut(usize) -> Result<Vec<i64>>>;

impl ExternalStep for AddSequence {
    type Opened = Numbers;

    fn open(&self, cx: &Context) -> Result<Numbers> {
        if self.use_database {
            let database = Database::connect(cx, &self.connection)?;
            let schema = cx.resolve(&self.schema);
            let sequence = cx.resolve(&self.seqname);
            return Ok(Box::new(move |count| database.next_values(&schema, &sequence, count)));
        }
        if self.use_counter { self.counter(cx) } else { Err(Error::new("choose a counter or a database sequence")) }
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.with([Field::new(&self.valuename, Type::Integer)])))
    }

    fn run(&self, mut numbers: Numbers, _: &Context, io: &mut Io) -> Result<()> {
        let layout = io.output.layout();
        while let Some(batch) = io.read()? {
            let column = Column::Integer(numbers(batch.len())?.into());
            io.push(batch.extended(&layout, [column]))?;
        }
        Ok(())
    }
}

impl AddSequence {
    fn counter(&self, cx: &Context) -> Result<Numbers> {
        let number =
            |option, text| cx.resolve_number(option, text)?.ok_or_else(|| Error::new(format!("{option} is empty")));
        let counting = Counting {
            start: number("the start value", &self.start_at)?,
            increment: number("the increment", &self.increment_by)?,
            last: number("the maximum value", &self.max_value)?,
        };
        let name = if cx.resolve(&self.counter_name).is_empty() { &self.valuename } else { &self.counter_name }.clone();
        let counters = cx.execution().extension::<Counters>();
        if counters.0.lock().entry(name.clone()).or_insert((counting, counting.start)).0 != counting {
            return Err(Error::new(format_args!(
                "another step uses the counter [{name}] with other settings; give this one a counter name of its own"
            )));
        }
        Ok(Box::new(move |count| {
            let mut counters = counters.0.lock();
            let (_, next) = counters.entry(name.clone()).or_insert((counting, counting.start));
            Ok((0..count).map(|_| std::mem::replace(next, counting.after(*next))).collect())
        }))
    }
}
