//! The entries of the palette's File management category.

mod add_result_files;
mod compare_files;
mod compare_folders;
mod convert_line_ends;
mod copy_files;
mod create_file;
mod create_folder;
mod delete_file;
mod delete_files;
mod delete_folders;
mod disposal;
mod forget_result_files;
mod move_files;
mod process_result_files;
pub mod remote_copy;
mod result_selection;
mod transfer;
mod unzip_files;
mod wait_for_file;
mod write_to_file;
mod zip_files;

samovar_runtime::register! {
    entry add_result_files::AddResultFiles,
    entry compare_files::CompareFiles,
    entry compare_folders::CompareFolders,
    entry convert_line_ends::ConvertLineEnds,
    entry copy_files::CopyFiles,
    entry create_file::CreateFile,
    entry create_folder::CreateFolder,
    entry delete_file::DeleteFile,
    entry delete_files::DeleteFiles,
    entry delete_folders::DeleteFolders,
    entry forget_result_files::ForgetResultFiles,
    entry move_files::MoveFiles,
    entry process_result_files::ProcessResultFiles,
    entry unzip_files::UnzipFiles,
    entry wait_for_file::WaitForFile,
    entry write_to_file::WriteToFile,
    entry zip_files::ZipFiles,
}
