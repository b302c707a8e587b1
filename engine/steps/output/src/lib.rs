//! The steps that write text and other plain files, one a file.

mod cube_output;
mod property_output;
mod s3_file_output;
mod sql_file_output;
mod text_file_output;

samovar_runtime::register! {
    external cube_output::CubeOutput,
    task property_output::PropertyOutput,
    external s3_file_output::S3FileOutput,
    task sql_file_output::SqlFileOutput,
    external text_file_output::TextFileOutput,
}
