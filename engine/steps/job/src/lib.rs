//! The steps that trade rows, files and variables with their job, one a file.

mod files_from_result;
mod files_to_result;
mod get_variables;
mod records_from_stream;
mod rows_from_result;
mod rows_to_result;
mod set_variables;

samovar_runtime::register! {
    task files_from_result::FilesFromResult,
    task files_to_result::FilesToResult,
    task get_variables::GetVariables,
    task records_from_stream::RecordsFromStream,
    task rows_from_result::RowsFromResult,
    task rows_to_result::RowsToResult,
    task set_variables::SetVariables,
}
