//! The replies that several subjects give.

use samovar_server::repository::TableName;
use serde::Serialize;
use utoipa::ToSchema;

/// The change was made, and there is no more to say.
#[derive(Serialize, ToSchema)]
pub(super) struct Done {}

#[derive(Serialize, ToSchema)]
pub(super) struct Created {
    pub id: i64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct FileCount {
    pub files: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct TableList {
    /// With the views.
    pub tables: Vec<TableName>,
}

/// A file's bytes, as an attachment.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes the reply")]
pub(super) struct Attachment(Vec<u8>);
