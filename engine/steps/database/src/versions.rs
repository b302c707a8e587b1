//! Writes a dimension's versions: new ones, changes to one, and changes to all.

use samovar_databases::{
    Assignments, Condition, Fate, Key, KeyedTable, Keys, Lookup, Procedure, Table, Target, Writer, values,
};
use samovar_runtime::{
    Period,
    prelude::*,
    values::{Civil, Zone},
};

use crate::{
    dimension::{Dimension, Start},
    technical_key::{TechnicalKeys, constant, now},
};

/// What a column is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Insert,
    Update,
    PunchThrough,
    Touched,
    Inserted,
    Updated,
    LastVersion,
}

impl Role {
    /// Old files hold the words of Spoon's dialog, or only Y for a punch through.
    fn named(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "update" | "更新" => Self::Update,
            "punch through" | "y" | "穿透" => Self::PunchThrough,
            "dateinsertedorupdated" => Self::Touched,
            "dateinserted" => Self::Inserted,
            "dateupdated" => Self::Updated,
            "lastversion" => Self::LastVersion,
            name if name.starts_with("date of last insert or update") => Self::Touched,
            name if name.starts_with("date of last insert") => Self::Inserted,
            name if name.starts_with("date of last update") => Self::Updated,
            name if name.starts_with("last version") => Self::LastVersion,
            _ => Self::Insert,
        }
    }

    fn has_field(self) -> bool {
        matches!(self, Self::Insert | Self::Update | Self::PunchThrough)
    }
}

#[derive(Clone, Copy)]
pub struct Write {
    /// The number of the version to insert; none to overwrite the one that was found.
    version: Option<i64>,
    punches: bool,
}

impl Write {
    fn closes(self) -> bool {
        self.version > Some(1)
    }
}

/// Columns, with their values for some rows.
struct Filled {
    columns: Vec<String>,
    values: Batch,
}

impl Filled {
    fn new(rows: &Batch) -> Self {
        Self { columns: Vec::new(), values: values::columns(rows, &[]) }
    }

    fn with(mut self, column: &str, values: &Batch) -> Self {
        self.columns.push(column.to_owned());
        Self { values: values::beside(&[&self.values, values]), ..self }
    }
}

/// It works on batches that have each row's date and start date after the input's fields.
pub struct Versions<'a> {
    step: &'a Dimension,
    cx: &'a Context,
    technical: TechnicalKeys,
    natural: Keys,
    /// The columns that take a field's value.
    attributes: Vec<(String, Role, usize)>,
    /// The columns that the step fills itself.
    stamps: Vec<(String, Role)>,
    comparators: Vec<Comparator>,
    date: usize,
    earliest: i64,
    latest: i64,
}

impl<'a> Versions<'a> {
    pub fn new(step: &'a Dimension, cx: &'a Context, input: &Layout, technical: TechnicalKeys) -> Result<Self> {
        let roles = step.attributes.iter().map(|attribute| (attribute, Role::named(&attribute.update)));
        let (given, stamps): (Vec<_>, Vec<_>) = roles.partition(|(_, role)| role.has_field());
        let attributes = given
            .into_iter()
            .map(|(attribute, role)| Ok((attribute.lookup.clone(), role, input.index(&attribute.name)?)));
        let new_year = |year| Zone::new(&cx.conventions().zone).instant(&Civil::date(year, 1, 1));
        Ok(Self {
            step,
            cx,
            technical,
            natural: step.natural_keys(input)?,
            attributes: attributes.collect::<Result<_>>()?,
            stamps: stamps.into_iter().map(|(attribute, role)| (attribute.lookup.clone(), role)).collect(),
            comparators: Vec::new(),
            date: input.len(),
            earliest: new_year(step.min_year.unwrap_or(1900)),
            latest: new_year(step.max_year.unwrap_or(2199).saturating_add(1)) - 1,
        })
    }

    pub fn keyed(&self, table: Table, keys: &Keys) -> KeyedTable {
        let updated: Vec<_> = self.attributes.iter().map(|(column, _, field)| (column.clone(), Some(*field))).collect();
        let natural = self.natural.0.iter().map(|key| (key.column.clone(), Some(key.fields[0])));
        let known = [&self.step.technical_key, &self.step.version_column].into_iter();
        let columns: Vec<_> = known.chain(updated.iter().map(|(column, _)| column)).cloned().collect();
        // Rows that come out of date order leave versions that overlap. Kettle's cache then gives the latest. The sum
        // keeps a server from walking the key's own index to find it.
        let order = format!("{} + 0 DESC", table.database().names().quote(&self.step.technical_key));
        let lookup = Lookup::new(&table, keys, &columns, &order, 1);
        KeyedTable::new(
            table,
            keys,
            lookup,
            &Assignments { inserted: natural.chain(updated.clone()).collect(), updated },
        )
    }

    /// Brings the dimension up to date, and returns the key of each row's version.
    pub fn run(&mut self, table: &mut KeyedTable, writer: &mut Writer, batch: &Batch) -> Result<Column> {
        self.technical.of_rows = vec![None; batch.len()];
        let counters = self.cx.counters();
        counters.input.add(batch.len());
        for fate in table.run(writer, batch, &Vec::from_iter(0..batch.len()), self)? {
            if let Fate::Written(Write { version, punches }) = fate {
                counters.output.add(version.is_some().into());
                counters.updated.add(usize::from(version.is_none()) + usize::from(punches));
            }
        }
        Ok(self.technical.as_column())
    }

    /// The roles of the attributes in which the row differs from its version.
    fn changed(&mut self, row: Row, found: Row) -> Result<Vec<Role>> {
        if self.comparators.is_empty() {
            let pairs = self.attributes.iter().zip(&found.batch.layout()[2..]);
            let comparator = |((_, _, field), column): (&(_, _, usize), _)| {
                Comparator::new(
                    &Field { trim: Trim::None, ..row.batch.layout()[*field].clone() },
                    column,
                    self.cx.conventions(),
                )
            };
            self.comparators = pairs.map(comparator).collect::<Result<_, _>>()?;
        }
        let mut roles = Vec::new();
        for (((_, role, field), comparator), stored) in
            self.attributes.iter().zip(&self.comparators).zip(found.values().skip(2))
        {
            roles.extend(comparator.compare(&row.get(*field), &stored)?.is_ne().then_some(*role));
        }
        Ok(roles)
    }

    fn with_attributes(&self, filled: Filled, rows: &Batch, only: Option<Role>) -> Filled {
        let chosen = self.attributes.iter().filter(|(_, role, _)| only.is_none_or(|only| only == *role));
        chosen.fold(filled, |filled, (column, _, field)| filled.with(column, &values::columns(rows, &[*field])))
    }

    /// Adds the stamps that have one of `roles`: dates get `time`, and a flag gets whether the row is being inserted.
    fn with_stamps(&self, filled: Filled, roles: &[Role], time: &Batch) -> Filled {
        let flags = constant(roles.contains(&Role::Inserted).into(), time.len());
        let chosen = self.stamps.iter().filter(|(_, role)| roles.contains(role));
        chosen.fold(filled, |filled, (column, role)| {
            filled.with(column, if *role == Role::LastVersion { &flags } else { time })
        })
    }

    fn insert(&mut self, on: &Target, writes: &[(usize, Write)]) -> Result<()> {
        let (indexes, rows) = picked(on, writes);
        let fixed = Period::of(self.cx.execution()).start;
        let start = |(row, (_, write)): (Row<'_>, &(usize, Write))| match self.step.start() {
            Start::None if !write.closes() => Value::Date(self.earliest),
            Start::DateRange => Value::Date(fixed),
            Start::Null => Value::Null,
            _ => row.get(self.date + 1).into_owned(),
        };
        let filled = Filled::new(&rows)
            .with(
                &self.step.version_column,
                &values::single(Type::Integer, writes.iter().map(|(_, write)| write.version)),
            )
            .with(&self.step.from_column, &values::single(Type::Date, rows.rows().zip(writes).map(start)))
            .with(&self.step.to_column, &constant(Value::Date(self.latest), rows.len()));
        let filled = self
            .natural
            .0
            .iter()
            .fold(filled, |filled, key| filled.with(&key.column, &values::columns(&rows, &key.fields)));
        let roles = [Role::Touched, Role::Inserted, Role::LastVersion];
        let filled = self.with_stamps(
            self.with_attributes(filled, &rows, None),
            &roles,
            &constant(Value::Date(now()), rows.len()),
        );
        self.technical.insert(on.table, &filled.columns, &filled.values, &indexes)
    }

    /// Ends the versions that new ones follow.
    fn close(&self, on: &Target, writes: &[(usize, Write)]) -> Result<()> {
        let rows = picked(on, writes).1;
        let time = constant(Value::Date(now()), rows.len());
        let ends = match self.step.start() {
            Start::None | Start::ColumnValue => values::columns(&rows, &[self.date + 1]),
            Start::Sysdate => time.clone(),
            Start::DateRange => constant(Value::Date(self.cx.execution().started().as_millisecond()), rows.len()),
            Start::Null => values::single(Type::Date, vec![Value::Null; rows.len()]),
        };
        let filled = Filled::new(&rows).with(&self.step.to_column, &ends);
        let filled = self.with_stamps(filled, &[Role::Touched, Role::Updated, Role::LastVersion], &time);
        let mut keys = self.natural.clone();
        keys.0.push(Key::new(&self.step.version_column, Condition::Equal, rows.layout().len()));
        let previous =
            values::single(Type::Integer, writes.iter().map(|(_, write)| write.version.map(|version| version - 1)));
        on.update(&filled.columns, &filled.values, &keys, &values::beside(&[&rows, &previous]))
    }

    fn overwrite(&self, on: &Target, writes: &[(usize, Write)]) -> Result<()> {
        let (indexes, rows) = picked(on, writes);
        let filled = self.with_attributes(Filled::new(&rows), &rows, None);
        let filled = self.with_stamps(filled, &[Role::Touched, Role::Updated], &values::columns(&rows, &[self.date]));
        let keys = values::single(Type::Integer, indexes.iter().map(|&row| self.technical.of_rows[row]));
        on.update(
            &filled.columns,
            &filled.values,
            &Keys(vec![Key::new(&self.technical.column, Condition::Equal, 0)]),
            &keys,
        )
    }

    fn punch_through(&self, on: &Target, writes: &[(usize, Write)]) -> Result<()> {
        let rows = picked(on, writes).1;
        let filled = self.with_attributes(Filled::new(&rows), &rows, Some(Role::PunchThrough));
        let filled =
            self.with_stamps(filled, &[Role::Touched, Role::Updated], &constant(Value::Date(now()), rows.len()));
        on.update(&filled.columns, &filled.values, &self.natural, &rows)
    }
}

fn picked(on: &Target, writes: &[(usize, Write)]) -> (Vec<usize>, Batch) {
    let indexes: Vec<_> = writes.iter().map(|write| write.0).collect();
    let rows = values::pick(on.batch, &indexes);
    (indexes, rows)
}

impl Procedure for Versions<'_> {
    type Write = Write;

    fn decide(&mut self, row: Row, found: Option<Row>) -> Result<Option<Write>> {
        let Some(found) = found else { return Ok(Some(Write { version: Some(1), punches: false })) };
        let changed = self.changed(row, found)?;
        let version = changed.contains(&Role::Insert).then(|| values::integer(&found.get(1)).unwrap_or(1) + 1);
        self.technical.of_rows[row.index] = values::integer(&found.get(0)).filter(|_| version.is_none());
        Ok((!changed.is_empty()).then_some(Write { version, punches: changed.contains(&Role::PunchThrough) }))
    }

    /// Where the order of rows matters, only first versions go together.
    fn apply(&mut self, on: &Target, writes: &[(usize, Write)]) -> Result<()> {
        for together in
            writes.chunk_by(|one, next| on.is_unordered || one.1.version == Some(1) && next.1.version == Some(1))
        {
            let those =
                |test: fn(Write) -> bool| Vec::from_iter(together.iter().copied().filter(|(_, write)| test(*write)));
            self.insert(on, &those(|write| write.version.is_some()))?;
            self.close(on, &those(Write::closes))?;
            self.overwrite(on, &those(|write| write.version.is_none()))?;
            self.punch_through(on, &those(|write| write.punches))?;
        }
        Ok(())
    }
}
