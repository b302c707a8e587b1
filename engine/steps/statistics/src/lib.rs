//! The steps that group, sample or measure rows, one a file.

mod analytic_query;
mod group_by;
mod grouping;
mod memory_group_by;
mod reservoir_sampling;
mod sample_rows;
mod steps_metrics;
mod univariate_stats;

samovar_runtime::register! {
    task analytic_query::AnalyticQuery,
    task group_by::GroupBy,
    task memory_group_by::MemoryGroupBy,
    task reservoir_sampling::ReservoirSampling,
    task sample_rows::SampleRows,
    task steps_metrics::StepsMetrics,
    task univariate_stats::UnivariateStats,
}
