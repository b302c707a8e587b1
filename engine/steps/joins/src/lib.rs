//! The steps that join or merge streams, one a file.

mod join_rows;
mod merge_join;
mod merge_rows;
mod missed_matches;
mod multiway_merge_join;
mod sorted_join;
mod sorted_merge;

samovar_runtime::register! {
    task join_rows::JoinRows,
    task merge_join::MergeJoin,
    task merge_rows::MergeRows,
    task multiway_merge_join::MultiwayMergeJoin,
    task sorted_merge::SortedMerge,
}
