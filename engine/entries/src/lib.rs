//! Job entries, one a file, in a folder for each subject.

mod conditions;
mod database;
mod files;
mod general;
mod scripting;
mod shared;
mod transfer;
mod utility;

use samovar_runtime::Catalog;

pub fn register(catalog: &mut Catalog) {
    general::register(catalog);
    conditions::register(catalog);
    files::register(catalog);
    transfer::register(catalog);
    scripting::register(catalog);
    database::register(catalog);
    utility::register(catalog);
}
