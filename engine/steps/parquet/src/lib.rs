//! The steps that read and write Parquet.

mod calendar;
mod columns;
mod decoding;
mod parquet_input;
mod parquet_output;

samovar_runtime::register! {
    external parquet_input::ParquetInput,
    task parquet_output::ParquetOutput,
}
