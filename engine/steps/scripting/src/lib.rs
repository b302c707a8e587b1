//! The steps and the job entry that run scripts and formulas, one a file.

mod computed;
mod formula;
mod java_class;
mod java_expression;
mod java_filter;
mod javascript;
mod javascript_entry;

samovar_runtime::register! {
    map formula::FormulaStep,
    task java_class::JavaClass,
    map java_expression::JavaExpression,
    map java_filter::JavaFilter,
    task javascript::JavaScript,
    entry javascript_entry::JavaScriptEntry,
}
