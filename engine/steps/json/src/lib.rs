//! The steps that read and write JSON and YAML.

mod json_input;
mod json_output;
mod parse;
mod path;
mod tree;
mod value_reader;
mod yaml;
mod yaml_input;

samovar_runtime::register! {
    external json_input::JsonInput,
    external yaml_input::YamlInput,
    task json_output::JsonOutput,
}
