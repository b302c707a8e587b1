use samovar_databases::Database;
use samovar_runtime::{prelude::*, values::is_true};

use super::row_count::RowCount;

/// Is true if the number of rows in a table, or from a query, compares with a limit as it should.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EvaluateRows {
    #[serde(rename = ".")]
    test: RowCount,
}

impl Declared for EvaluateRows {
    const ABOUT: About = About::new("EVAL_TABLE_CONTENT", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.test.trace(flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.test.connection]
    }
}

impl Entry for EvaluateRows {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        self.test.check(cx)?;
        let database = Database::connect(cx, &self.test.connection)?;
        self.test.clear_rows(outcome);
        let counted = self.test.count(cx, &database)?;
        outcome.rows.extend(counted.rows);
        outcome.lines.read = counted.count as u64;
        let false_is_error = cx.variables().get("KETTLE_COMPATIBILITY_SET_ERROR_ON_SPECIFIC_JOB_ENTRIES");
        if !counted.passes && false_is_error.is_some_and(|switch| is_true(&switch)) {
            return Err(Error::new(format_args!("{} rows do not meet the condition", counted.count)));
        }
        Ok(counted.passes)
    }
}
