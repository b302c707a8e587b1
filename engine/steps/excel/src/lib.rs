//! The steps that read and write spreadsheets.
//!
//! The writers edit a workbook in place, so that all that they do not touch in a template stays as it is. A new
//! workbook is an edit of a blank one.

mod book;
mod cells;
mod claim;
mod content;
mod excel_input;
mod excel_output;
mod excel_writer;
mod looks;
mod sheet_reader;
mod sheet_writer;
mod stored;
mod xls;
mod xlsx;

samovar_runtime::register! {
    external excel_input::ExcelInput,
    task excel_output::ExcelOutput,
    task excel_writer::ExcelWriter,
}
