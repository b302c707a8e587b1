//! The entries of the palette's General category.

mod call;
mod job;
mod parameters;
mod set_variables;
mod special;
mod success;
mod transformation;

samovar_runtime::register! {
    entry job::Job,
    entry set_variables::SetVariables,
    entry special::Special,
    entry success::Success,
    entry transformation::Transformation,
}
