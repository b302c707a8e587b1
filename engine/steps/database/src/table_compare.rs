use std::cmp::Ordering;

use samovar_databases::{Database, Table};
use samovar_operators::Sorter;
use samovar_runtime::{BatchQueue, prelude::*};

use crate::shared::texts;

/// Compares two tables that each incoming row names, counts their differences, and sends each one to the error hop.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableCompare {
    /// The connection of the reference table.
    #[schemars(extend("control" = Control::Connection))]
    reference_connection: String,
    /// The field that names its schema.
    #[schemars(extend("control" = Control::Field))]
    reference_schema_field: String,
    /// The field that names it.
    #[schemars(extend("control" = Control::Field))]
    reference_table_field: String,
    /// The connection of the table to compare.
    #[schemars(extend("control" = Control::Connection))]
    compare_connection: String,
    /// The field that names its schema.
    #[schemars(extend("control" = Control::Field))]
    compare_schema_field: String,
    /// The field that names it.
    #[schemars(extend("control" = Control::Field))]
    compare_table_field: String,
    /// The field that lists the key columns, with commas between them.
    #[schemars(extend("control" = Control::Field))]
    key_fields_field: String,
    /// The field that lists the columns to leave out.
    #[schemars(extend("control" = Control::Field))]
    exclude_fields_field: String,
    /// The new field for the number of all differences.
    #[schemars(extend("control" = Control::Field))]
    nr_errors_field: String,
    /// The new field for the number of rows in the reference.
    #[schemars(extend("control" = Control::Field))]
    nr_records_reference_field: String,
    /// The new field for the number of rows in the other table.
    #[schemars(extend("control" = Control::Field))]
    nr_records_compare_field: String,
    /// The new field for the number of keys that only the reference has.
    #[schemars(extend("control" = Control::Field))]
    nr_errors_left_join_field: String,
    /// The new field for the number of keys whose rows differ.
    #[schemars(extend("control" = Control::Field))]
    nr_errors_inner_join_field: String,
    /// The new field for the number of keys that only the other table has.
    #[schemars(extend("control" = Control::Field))]
    nr_errors_right_join_field: String,
    /// The incoming String field that gets the key of a difference.
    #[schemars(extend("control" = Control::Field))]
    key_description_field: String,
    /// The incoming String field that gets the reference's value.
    #[schemars(extend("control" = Control::Field))]
    value_reference_field: String,
    /// The incoming String field that gets the other table's value.
    #[schemars(extend("control" = Control::Field))]
    value_compare_field: String,
}

impl Declared for TableCompare {
    const ABOUT: About = About::new("TableCompare", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([
            &self.reference_schema_field,
            &self.reference_table_field,
            &self.compare_schema_field,
            &self.compare_table_field,
            &self.key_fields_field,
            &self.exclude_fields_field,
        ]);
        flow.creates([
            &self.nr_errors_field,
            &self.nr_records_reference_field,
            &self.nr_records_compare_field,
            &self.nr_errors_left_join_field,
            &self.nr_errors_inner_join_field,
            &self.nr_errors_right_join_field,
        ]);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.reference_connection, &self.compare_connection]
    }
}

impl ExternalStep for TableCompare {
    type Opened = [Database; 2];

    fn open(&self, cx: &Context) -> Result<[Database; 2]> {
        Ok([Database::connect(cx, &self.reference_connection)?, Database::connect(cx, &self.compare_connection)?])
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        let names = [
            &self.nr_errors_field,
            &self.nr_records_reference_field,
            &self.nr_records_compare_field,
            &self.nr_errors_left_join_field,
            &self.nr_errors_inner_join_field,
            &self.nr_errors_right_join_field,
        ];
        if names.iter().any(|name| name.is_empty()) {
            return Err(Error::new("each of the six counts needs a field name"));
        }
        Ok(Some(input.with(names.map(|name| Field::new(name, Type::Integer).with_size(9, 0)))))
    }

    fn run(&self, databases: [Database; 2], cx: &Context, io: &mut Io) -> Result<()> {
        while let Some(batch) = io.read()? {
            let details = batch.layout().indexes([
                &self.key_description_field,
                &self.value_reference_field,
                &self.value_compare_field,
            ])?;
            if details.iter().any(|&index| batch.column(index).kind() != Type::String) {
                return Err(Error::new("the fields for the key and the two values of a difference must be Strings"));
            }
            for row in batch.rows() {
                let mut report = Report { cx, io, row, details: &details, errors: 0 };
                let counts = self.compare(&databases, &mut report).map_err(|error| error.at_row(row.index))?;
                let values = report.row_with([None, None, None]);
                let errors = report.errors;
                io.push_row(
                    values.into_iter().chain([errors.into()]).chain(counts.into_iter().flatten().map(Value::from)),
                )?;
            }
        }
        Ok(())
    }
}

impl TableCompare {
    /// The counts after the first; none when the tables cannot be compared.
    fn compare(&self, databases: &[Database; 2], report: &mut Report) -> Result<Option<[i64; 5]>> {
        let cx = report.cx;
        let row = report.row.to_batch();
        let text = |field: &str| texts(cx, &row, field).map(|texts| texts.get(0).to_owned());
        let list = |field| {
            text(field).map(|text| {
                Vec::from_iter(text.split(',').map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()))
            })
        };
        let keys = list(&self.key_fields_field)?;
        let excluded = list(&self.exclude_fields_field)?;
        let reference = databases[0].table(&text(&self.reference_schema_field)?, &text(&self.reference_table_field)?);
        let compared = databases[1].table(&text(&self.compare_schema_field)?, &text(&self.compare_table_field)?);
        for error in [&reference, &compared].into_iter().filter_map(|table| table.as_ref().err()) {
            report.fault("TAC008", error.message())?;
        }
        if keys.is_empty() {
            report.fault("TAC007", "no key columns are given")?;
        }
        let (Ok(reference), Ok(compared), 0) = (reference, compared, report.errors) else { return Ok(None) };
        let has = |names: &[String], field: &Field| names.iter().any(|name| field.is_named(name));
        let kept = |table: &Table| {
            table.layout().map(|all| Layout::from_iter(all.iter().filter(|field| !has(&excluded, field)).cloned()))
        };
        let layouts = [kept(&reference)?, kept(&compared)?];
        if layouts[0].len() != layouts[1].len() {
            report
                .fault("TAC001", &format!("the tables have {} and {} columns", layouts[0].len(), layouts[1].len()))?;
            return Ok(Some([0; 5]));
        }
        for (layout, table, code) in [(&layouts[0], &reference, "TAC002"), (&layouts[1], &compared, "TAC003")] {
            for key in keys.iter().filter(|key| layout.find(key).is_none()) {
                report.count(code, &format!("the table {} has no key column [{key}]", table.name()), None)?;
            }
        }
        if report.errors > 0 {
            return Ok(None);
        }
        let read = |table: &Table, layout: &Layout| {
            let others = layout.iter().filter(|field| !has(&keys, field)).map(|field| field.name.clone());
            Side::read(cx, table, &Vec::from_iter(keys.iter().cloned().chain(others)), &keys)
        };
        merge(read(&reference, &layouts[0])?, read(&compared, &layouts[1])?, keys.len(), report).map(Some)
    }
}

/// The rows of one table, in the order of its keys.
struct Side {
    rest: BatchQueue,
    batch: Batch,
    at: usize,
    rows: i64,
}

impl Side {
    fn read(cx: &Context, table: &Table, columns: &[String], keys: &[String]) -> Result<Self> {
        let mut side = Self { rest: BatchQueue::new(cx.memory()), batch: Batch::default(), at: 0, rows: 0 };
        // A server orders texts and nulls by its own rules, which the comparison of the two sides would not follow.
        let key_places = Vec::from_iter(0..keys.len());
        let mut sorter = None;
        table.read(columns, "", cx.memory(), &mut |rows| {
            cx.counters().input.add(rows.len());
            side.batch = rows.slice(0, 0);
            side.rows += rows.len() as i64;
            if rows.is_empty() {
                return Ok(());
            }
            sorter.get_or_insert_with(|| Sorter::by(cx, rows.layout(), &key_places)).push(rows)
        })?;
        if let Some(mut sorter) = sorter {
            let mut sorted = sorter.finish()?;
            while let Some(rows) = sorted.read()? {
                side.rest.push(rows)?;
            }
        }
        Ok(side)
    }

    fn row(&mut self) -> Result<Option<Row<'_>>> {
        if self.at == self.batch.len()
            && let Some(batch) = self.rest.pop()?
        {
            self.batch = batch;
            self.at = 0;
        }
        Ok((self.at < self.batch.len()).then(|| self.batch.row(self.at)))
    }
}

fn merge(mut left: Side, mut right: Side, keys: usize, report: &mut Report) -> Result<[i64; 5]> {
    let pairs = left.batch.layout().iter().zip(right.batch.layout().iter());
    let comparators = pairs
        .map(|(one, other)| Comparator::new(one, other, report.cx.conventions()))
        .collect::<Result<Vec<_>, _>>()?;
    let mut only_left = 0;
    let mut different = 0;
    let mut only_right = 0;
    loop {
        report.cx.stop().check()?;
        let one = left.row()?;
        let other = right.row()?;
        let orders = one.zip(other).map(|(one, other)| {
            comparators
                .iter()
                .enumerate()
                .map(|(index, comparator)| comparator.compare(&one.get(index), &other.get(index)))
                .collect::<Result<Vec<_>, _>>()
        });
        let orders = orders.transpose()?.unwrap_or_default();
        let order = orders.iter().take(keys).copied().find(|order| order.is_ne());
        match (one.filter(|_| order != Some(Ordering::Greater)), other.filter(|_| order != Some(Ordering::Less))) {
            (None, None) => return Ok([left.rows, right.rows, only_left, different, only_right]),
            (Some(one), None) => {
                report.count("TAC005", "only the reference has this key", Some((one, keys)))?;
                left.at += 1;
                only_left += 1;
            }
            (None, Some(other)) => {
                report.count("TAC004", "the reference does not have this key", Some((other, keys)))?;
                right.at += 1;
                only_right += 1;
            }
            (Some(one), Some(other)) => {
                let columns: Vec<_> = (keys..orders.len()).filter(|&column| orders[column].is_ne()).collect();
                report.differences(one, other, keys, &columns)?;
                left.at += 1;
                right.at += 1;
                different += i64::from(!columns.is_empty());
            }
        }
    }
}

/// The differences found for one incoming row.
struct Report<'a, 'io> {
    cx: &'a Context,
    io: &'a mut Io<'io>,
    row: Row<'a>,
    /// The fields for the key and the two values.
    details: &'a [usize],
    errors: i64,
}

impl Report<'_, '_> {
    /// Without an error hop it fails the step.
    fn fault(&mut self, code: &str, description: &str) -> Result<()> {
        self.errors += 1;
        self.send(Rejection::new(0, code, description), [None, None, None])
    }

    /// Takes the table's row and its number of keys, if the difference has one.
    fn count(&mut self, code: &str, description: &str, at: Option<(Row, usize)>) -> Result<()> {
        self.errors += 1;
        if !self.cx.has_error_hop() {
            return Ok(());
        }
        self.send(Rejection::new(0, code, description), [at.map(|(row, keys)| self.key(row, keys)), None, None])
    }

    fn differences(&mut self, one: Row, other: Row, keys: usize, columns: &[usize]) -> Result<()> {
        self.errors += i64::from(!columns.is_empty());
        for &column in columns.iter().filter(|_| self.cx.has_error_hop()) {
            let field = &one.batch.layout()[column];
            let quote = if field.kind == Type::String { "'" } else { "" };
            let [left, right] = [one, other].map(|row| Some(format!("{quote}{}{quote}", self.text(row, column))));
            let rejection = Rejection::new(0, "TAC006", "the value differs from the reference").in_field(&field.name);
            self.send(rejection, [Some(self.key(one, keys)), left, right])?;
        }
        Ok(())
    }

    fn key(&self, row: Row, keys: usize) -> String {
        let pair = |key: usize| format!("{} = '{}'", row.batch.layout()[key].name, self.text(row, key));
        (0..keys).map(pair).collect::<Vec<_>>().join(" and ")
    }

    fn text(&self, row: Row, column: usize) -> String {
        let formatter = Formatter::new(&row.batch.layout()[column], self.cx.conventions());
        formatter.ok().and_then(|formatter| formatter.text(&row.get(column))).unwrap_or_else(|| "null".into())
    }

    fn row_with(&self, details: [Option<String>; 3]) -> Vec<Value<'static>> {
        let mut values = self.row.to_vec();
        for (&index, text) in self.details.iter().zip(details) {
            values[index] = text.into();
        }
        values
    }

    fn send(&mut self, rejection: Rejection, details: [Option<String>; 3]) -> Result<()> {
        let row = Batch::from_rows(self.row.batch.layout(), [self.row_with(details)]);
        self.io.reject(&row, vec![rejection])
    }
}
