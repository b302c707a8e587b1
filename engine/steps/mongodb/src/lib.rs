//! The steps that read and write MongoDB.

mod input;
mod output;
mod path;
mod query;
mod server;

samovar_runtime::register! {
    external input::MongoInput,
    external output::MongoOutput,
}
