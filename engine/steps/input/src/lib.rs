//! The steps that read text and other plain files, or make rows, one a file.

mod access_input;
mod csv_input;
mod cube_input;
mod data_grid;
mod delimited;
mod fixed_input;
mod generate_rows;
mod get_file_names;
mod get_files_rows_count;
mod get_sub_folders;
mod gzip_csv_input;
mod load_file_input;
mod property_input;
mod random_value;
mod s3_csv_input;
mod system_info;
mod text_file_input;
mod xbase_input;

samovar_runtime::register! {
    external access_input::AccessInput,
    task csv_input::CsvInput,
    external cube_input::CubeInput,
    task data_grid::DataGrid,
    external fixed_input::FixedInput,
    task generate_rows::GenerateRows,
    external get_file_names::GetFileNames,
    task get_files_rows_count::GetFilesRowsCount,
    task get_sub_folders::GetSubFolders,
    task gzip_csv_input::GzipCsvInput,
    external load_file_input::LoadFileInput,
    external property_input::PropertyInput,
    task random_value::RandomValue,
    task s3_csv_input::S3CsvInput,
    task system_info::SystemInfo,
    external text_file_input::TextFileInput,
    external xbase_input::XBaseInput,
}
