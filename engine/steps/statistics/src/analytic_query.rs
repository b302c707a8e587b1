use samovar_operators::{GroupFinder, KeyEncoder, start_flags};
use samovar_runtime::prelude::*;

/// Adds values from earlier or later rows of the same group. The rows must be sorted by their group.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AnalyticQuery {
    /// The fields that make a group.
    #[serde(rename = "group/field/name")]
    #[schemars(extend("inject" = "GROUP_FIELDS", "control" = Control::Field))]
    group: Vec<String>,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<Neighbour>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Neighbour {
    /// The new field.
    #[schemars(extend("inject" = "OUTPUT.AGGREGATE_FIELD"))]
    aggregate: String,
    /// The field whose value it takes.
    #[schemars(extend("inject" = "OUTPUT.SUBJECT_FIELD", "control" = Control::Field))]
    subject: String,
    /// Whether the value comes from a later row or an earlier one.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "OUTPUT.AGGREGATE_TYPE"))]
    direction: Direction,
    /// How many rows away.
    #[schemars(extend("inject" = "OUTPUT.VALUE_FIELD"))]
    valuefield: i32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Direction {
    /// From a later row.
    #[default]
    Lead = 1,
    /// From an earlier row.
    Lag = -1,
}

impl Declared for AnalyticQuery {
    const ABOUT: About = About::new("AnalyticQuery", Category::Statistics);
    const FORM: Form = Form::new().icon(Icon::Sum).fills(&[Fill::new("group/field", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::Groups;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::of_sorted_groups(&self.group)
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(&self.group);
        for field in &self.fields {
            flow.adds(&field.aggregate, [&field.subject]);
        }
    }
}

/// The rows that are not yet written, after those that they may look back at.
struct Window {
    rows: Batch,
    /// The number of each row's group.
    groups: Vec<u64>,
    written: usize,
    /// The column and the distance of each new field.
    looks: Vec<(usize, isize)>,
    layout: Layout,
}

impl TaskStep for AnalyticQuery {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let mut groups = GroupFinder::new(KeyEncoder::new(input, &input.indexes(&self.group)?, cx.conventions()), cx);
        let look = |field: &Neighbour| {
            Ok((input.index(&field.subject)?, field.direction as isize * field.valuefield as isize))
        };
        let looks = self.fields.iter().map(look).collect::<Result<Vec<_>>>()?;
        let layout =
            input.with(self.fields.iter().zip(&looks).map(|(field, look)| input[look.0].renamed(&field.aggregate)));
        let mut window = Window { rows: Batch::nulls(input, 0), groups: Vec::new(), written: 0, looks, layout };
        Ok(Task::new(&window.layout.clone(), move |io| {
            let mut group = 0;
            while let Some(batch) = io.read()? {
                for is_first in start_flags(batch.len(), groups.starts(&batch)?) {
                    group += u64::from(is_first);
                    window.groups.push(group);
                }
                window.rows = Batch::concat(&[window.rows, batch]);
                io.push(window.take(window.reach(Direction::Lead)))?;
            }
            groups.finish()?;
            io.push(window.take(0))
        }))
    }
}

impl Window {
    fn reach(&self, direction: Direction) -> usize {
        self.looks.iter().map(|(_, distance)| (distance * direction as isize).max(0) as usize).max().unwrap_or(0)
    }

    /// The rows that are not yet written, but for the last `waiting`.
    fn take(&mut self, waiting: usize) -> Batch {
        let due = self.written..self.rows.len().saturating_sub(waiting).max(self.written);
        let column = |&(index, distance): &(usize, isize)| {
            let neighbour = |row: usize| {
                row.checked_add_signed(distance).filter(|other| self.groups.get(*other) == Some(&self.groups[row]))
            };
            self.rows.column(index).take(&due.clone().map(|row| neighbour(row).map(|row| row as u32)).collect())
        };
        let output = self.rows.slice(due.start, due.len()).extended(&self.layout, self.looks.iter().map(column));
        let forgotten = due.end.saturating_sub(self.reach(Direction::Lag));
        self.groups.drain(..forgotten);
        self.rows = self.rows.slice(forgotten, self.groups.len());
        self.written = due.end - forgotten;
        output
    }
}
