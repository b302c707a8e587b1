//! The entries of the palette's Conditions category.

mod comparison;
mod connected_to_repository;
mod delay;
mod file_exists;
mod files_exist;
mod files_locked;
mod files_metrics;
mod folder_is_empty;
mod simple_evaluation;
mod web_service_available;
mod xml_well_formed;

samovar_runtime::register! {
    entry connected_to_repository::ConnectedToRepository,
    entry delay::Delay,
    entry file_exists::FileExists,
    entry files_exist::FilesExist,
    entry files_locked::FilesLocked,
    entry files_metrics::FilesMetrics,
    entry folder_is_empty::FolderIsEmpty,
    entry simple_evaluation::SimpleEvaluation,
    entry web_service_available::WebServiceAvailable,
    entry xml_well_formed::XmlWellFormed,
}
