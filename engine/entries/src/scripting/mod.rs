//! The entries of the palette's Scripting category.

mod batch;
mod shell;

samovar_runtime::register! {
    entry shell::Shell,
}
