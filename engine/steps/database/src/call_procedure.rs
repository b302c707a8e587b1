use samovar_databases::{Call, Database, Direction, Writer, values};
use samovar_runtime::prelude::*;

use crate::shared::{Columns, reject};

/// Calls a stored procedure or function for each row, or once if no hop leads here.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CallProcedure {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The procedure's name, as it is written in SQL. It may hold variables.
    procedure: String,
    /// The procedure's arguments, in order.
    #[serde(rename = "lookup/arg")]
    arguments: Vec<Argument>,
    /// A new field for a function's result. Empty for a procedure.
    #[serde(rename = "result/name")]
    #[schemars(extend("control" = Control::Field))]
    result_name: String,
    /// The type of that field.
    #[serde(rename = "result/type")]
    result_type: Type,
    /// Commits each call, which is the default. Otherwise all are committed at the end.
    auto_commit: OnByDefault,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Argument {
    /// The incoming field or, for OUT, a new one.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// Which way the value goes.
    direction: Direction,
    /// The type of a value that comes back.
    #[serde(rename = "type")]
    kind: Type,
}

impl Declared for CallProcedure {
    const ABOUT: About = About::new("DBProc", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, "")]
    }

    fn trace(&self, flow: &mut Dataflow) {
        let passed = self.arguments.iter().filter(|argument| !matches!(argument.direction, Direction::Out));
        let passed: Vec<&String> = passed.map(|argument| &argument.name).collect();
        flow.adds(&self.result_name, &passed);
        for argument in &self.arguments {
            match argument.direction {
                Direction::In => {}
                Direction::Out => flow.adds(&argument.name, &passed),
                Direction::InOut => flow.replaces(&argument.name, &passed),
            }
        }
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        Some(self.procedure.clone())
    }
}

impl ExternalStep for CallProcedure {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        let outgoing = self.arguments.iter().filter(|argument| argument.direction == Direction::Out);
        Ok(Some(input.with(self.result().into_iter().chain(outgoing.map(Argument::field)))))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let mut writer =
            (!self.auto_commit.is_on()).then(|| Writer::new(cx, &database, 0, cx.has_error_hop())).transpose()?;
        let call = Call {
            name: cx.resolve(&self.procedure),
            arguments: self
                .arguments
                .iter()
                .map(|argument| (argument.direction, argument.kind.or(Type::String)))
                .collect(),
            result: self.result().map(|field| field.kind),
        };
        let mut next = if cx.has_input() { io.read()? } else { Some(values::row([])) };
        while let Some(batch) = next {
            let arguments = self.arguments(&batch)?;
            let targets = self.targets(batch.layout())?;
            for row in batch.rows() {
                let work = || {
                    self.outgoing(
                        cx,
                        row,
                        &database.call(&call, &arguments.slice(row.index, 1))?,
                        &io.output.layout(),
                        &targets,
                    )
                };
                match writer.as_mut().map_or_else(|| database.attempt(work), |writer| writer.write_one(work))? {
                    Ok(values) => io.push_row(values)?,
                    Err(error) => reject(io, row, "DBP001", &error)?,
                }
            }
            next = io.read()?;
        }
        writer.as_mut().map_or(Ok(()), Writer::finish)
    }
}

impl Argument {
    fn field(&self) -> Field {
        Field::new(&self.name, self.kind.or(Type::String))
    }
}

impl CallProcedure {
    fn result(&self) -> Option<Field> {
        (!self.result_name.is_empty()).then(|| Field::new(&self.result_name, self.result_type.or(Type::String)))
    }

    /// A column for each argument; those that only go out are null.
    fn arguments(&self, batch: &Batch) -> Result<Batch> {
        let mut parts = vec![values::columns(batch, &[])];
        for argument in &self.arguments {
            parts.push(match argument.direction {
                Direction::Out => Batch::nulls(&Layout::from_iter([argument.field()]), batch.len()),
                _ => values::columns(batch, &[batch.layout().index(&argument.name)?]),
            });
        }
        Ok(values::beside(&Vec::from_iter(&parts)))
    }

    /// Where in the outgoing row each value goes that the call gives back.
    fn targets(&self, input: &Layout) -> Result<Vec<usize>> {
        let mut new = input.len()..;
        let mut targets = Vec::from_iter(self.result().and_then(|_| new.next()));
        for argument in &self.arguments {
            match argument.direction {
                Direction::In => {}
                Direction::Out => targets.extend(new.next()),
                Direction::InOut => targets.push(input.index(&argument.name)?),
            }
        }
        Ok(targets)
    }

    fn outgoing(
        &self,
        cx: &Context,
        row: Row,
        returned: &Batch,
        layout: &Layout,
        targets: &[usize],
    ) -> Result<Vec<Value<'static>>> {
        if returned.layout().len() < targets.len() {
            let count = returned.layout().len();
            let wanted = targets.len();
            return Err(Error::new(format_args!(
                "[{}] gave {count} values back, and {wanted} are expected",
                self.procedure
            )));
        }
        let fields = targets.iter().map(|&target| layout[target].clone()).enumerate();
        let returned = Columns::new(cx, returned.layout(), fields)?.convert_all(returned)?;
        let mut values = row.to_vec();
        values.resize(layout.len(), Value::Null);
        for (&target, value) in targets.iter().zip(returned.rows().take(1).flat_map(Row::values)) {
            values[target] = value.into_owned();
        }
        Ok(values)
    }
}
