//! The steps that test rows against rules, one a file.

mod validator;

samovar_runtime::register! {
    task validator::Validator,
}
