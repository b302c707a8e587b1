//! The steps for nulls, logs, files and programs, one a file.

mod change_file_encoding;
mod clone_row;
mod delay;
mod execute_process;
mod if_null;
mod named_files;
mod null_if;
mod process_files;
mod step_metastructure;
mod write_to_log;
mod zip_file;

samovar_runtime::register! {
    task change_file_encoding::ChangeFileEncoding,
    task clone_row::CloneRow,
    task delay::Delay,
    task execute_process::ExecuteProcess,
    map if_null::IfNull,
    map null_if::NullIf,
    task process_files::ProcessFiles,
    task step_metastructure::StepMetastructure,
    task write_to_log::WriteToLog,
    task zip_file::ZipFile,
}
