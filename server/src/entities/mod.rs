//! The repository's tables, as sea-orm's entities. The schema itself is in `migrations/`.

pub mod alert;
pub mod audit;
pub mod backfill;
pub mod calendar;
pub mod call;
pub mod channel;
pub mod checkpoint;
pub mod column_flow;
pub mod column_use;
pub mod daemon;
pub mod document;
pub mod ending;
pub mod fire;
pub mod folder;
pub mod followed;
pub mod gap;
pub mod grant;
pub mod imported;
pub mod lock;
pub mod log_chunk;
pub mod login;
pub mod member;
pub mod migration;
pub mod migration_step;
pub mod origin;
pub mod own_connection;
pub mod place_use;
pub mod pool;
pub mod publication;
pub mod published;
pub mod run;
pub mod run_count;
pub mod schedule;
pub mod setting;
pub mod slave_check;
pub mod summary;
pub mod text;
pub mod upgrade;
pub mod user;
pub mod variable;
pub mod version;
pub mod warning;

#[cfg(test)]
mod tests;
