//! The steps that look rows up in other streams, or look for files, one a file.

mod file_exists;
mod file_locked;
mod fuzzy_match;
mod stream_lookup;

samovar_runtime::register! {
    task file_exists::FileExists,
    task file_locked::FileLocked,
    task fuzzy_match::FuzzyMatch,
    task stream_lookup::StreamLookup,
}
