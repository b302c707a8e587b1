//! The row that says how one run of an executor ended.

use std::time::Duration;

use samovar_runtime::prelude::*;

/// The names of the row's fields. One without a name is left out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::Result))]
pub struct ResultFields {
    /// The field for the run's time, in milliseconds.
    #[schemars(extend("control" = Control::Field))]
    execution_time_field: String,
    /// The field for its true or false.
    #[schemars(extend("control" = Control::Field))]
    execution_result_field: String,
    /// The field for its number of errors.
    #[schemars(extend("control" = Control::Field))]
    execution_errors_field: String,
    /// The field for its lines read.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_read_field: String,
    /// The field for its lines written.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_written_field: String,
    /// The field for its lines input.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_input_field: String,
    /// The field for its lines output.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_output_field: String,
    /// The field for its lines rejected.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_rejected_field: String,
    /// The field for its lines updated.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_updated_field: String,
    /// The field for its lines deleted.
    #[schemars(extend("control" = Control::Field))]
    execution_lines_deleted_field: String,
    /// The field for the number of files that it fetched.
    #[schemars(extend("control" = Control::Field))]
    execution_files_retrieved_field: String,
    /// The field for its last shell script's exit status.
    #[schemars(extend("control" = Control::Field))]
    execution_exit_status_field: String,
    /// The field for its log.
    #[schemars(extend("control" = Control::Field))]
    execution_log_text_field: String,
    /// The field for an id of the run.
    #[schemars(extend("control" = Control::Field))]
    execution_log_channelid_field: String,
}

impl ResultFields {
    pub fn wants_log(&self) -> bool {
        !self.execution_log_text_field.is_empty()
    }

    pub fn row(&self, outcome: &Outcome, time: Duration, log: &str) -> Batch {
        let count = |count: u64| Value::Integer(count as i64);
        let lines = outcome.lines;
        let cells = [
            (&self.execution_time_field, count(time.as_millis() as u64)),
            (&self.execution_result_field, outcome.success.into()),
            (&self.execution_errors_field, count(outcome.errors)),
            (&self.execution_lines_read_field, count(lines.read)),
            (&self.execution_lines_written_field, count(lines.written)),
            (&self.execution_lines_input_field, count(lines.input)),
            (&self.execution_lines_output_field, count(lines.output)),
            (&self.execution_lines_rejected_field, count(lines.rejected)),
            (&self.execution_lines_updated_field, count(lines.updated)),
            (&self.execution_lines_deleted_field, count(lines.deleted)),
            (&self.execution_files_retrieved_field, count(outcome.files_retrieved)),
            (&self.execution_exit_status_field, i64::from(outcome.exit_status).into()),
            (&self.execution_log_text_field, log.into()),
            (&self.execution_log_channelid_field, uuid::Uuid::new_v4().to_string().into()),
        ];
        let named = cells.into_iter().filter(|(name, _)| !name.is_empty());
        let (fields, values): (Vec<_>, Vec<_>) =
            named.map(|(name, value)| (Field::new(name, value.kind()), value)).unzip();
        Batch::from_rows(&Layout::default().with(fields), [values])
    }
}
