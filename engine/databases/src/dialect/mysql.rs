//! The SQL of MySQL, and of the servers that speak it.

use samovar_values::{Field, Type};

use super::{Dialect, Family, ObjectKind, Refusal, Undo};
use crate::{definition::Types, script::Syntax};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mysql {
    /// MySQL or MariaDB itself. Only these are known to give the same result by the fast paths.
    Standard,
    /// It has savepoints, but its `LOAD DATA` commits by itself and gives no warnings.
    OceanBase,
    /// Its `LOAD DATA` commits by itself, and old releases have no savepoints.
    Tidb,
    /// And StarRocks: every statement commits.
    Doris,
    /// Any other server, or a proxy. Nothing is asked of it but plain statements and transactions.
    Unknown,
}

const RESERVED: &str = "accessible add all alter analyze and as asc asensitive before between bigint binary blob both \
    by call cascade case change char character check collate column condition connection constraint continue convert \
    create cross cube cume_dist current_date current_time current_timestamp current_user cursor database databases \
    day_hour day_microsecond day_minute day_second dec decimal declare default delayed delete dense_rank desc \
    describe deterministic distinct distinctrow div double drop dual each else elseif empty enclosed escaped except \
    exists exit explain false fetch first_value float float4 float8 for force foreign from fulltext function \
    generated get goto grant group grouping groups having high_priority hour_microsecond hour_minute hour_second if \
    ignore in index infile inner inout insensitive insert int int1 int2 int3 int4 int8 integer intersect interval \
    into is iterate join json_table key keys kill lag last_value lateral lead leading leave left like limit linear \
    lines load localtime localtimestamp lock long longblob longtext loop low_priority manual match maxvalue \
    mediumblob mediumint mediumtext middleint minute_microsecond minute_second mod modifies natural not \
    no_write_to_binlog nth_value ntile null numeric of offset on optimize option optionally or order out outer \
    outfile over parallel partition percent_rank position precision primary procedure purge qualify range rank read \
    reads read_write real recursive references regexp release rename repeat replace require resignal restrict return \
    returning revoke right rlike row rows row_number schema schemas second_microsecond select sensitive separator \
    set show signal smallint spatial specific sql sqlexception sqlstate sqlwarning ssl starting stored straight_join \
    system table terminated then tinyblob tinyint tinytext to trailing trigger true undo union unique unlock \
    unsigned update usage use using utc_date utc_time utc_timestamp values varbinary varchar varcharacter varying \
    virtual when where while window with write xor year_month zerofill";

/// Each part names the table again, because a server reads its catalog quickly only by constants.
const HABITS: &str = "SELECT
    engine IS NULL
    OR EXISTS (SELECT 1 FROM information_schema.triggers
        WHERE event_object_schema = {schema} AND event_object_table = {table})
    OR EXISTS (SELECT 1 FROM information_schema.key_column_usage
        WHERE table_schema = {schema} AND table_name = {table} AND referenced_table_name = {table}),
    (SELECT min(column_name) FROM information_schema.columns
        WHERE table_schema = {schema} AND table_name = {table} AND extra LIKE '%auto_increment%'),
    engine IS NULL OR engine IN (SELECT engine FROM information_schema.engines WHERE savepoints = 'YES')
    FROM information_schema.tables WHERE table_schema = {schema} AND table_name = {table}";

impl Dialect for Mysql {
    fn family(&self) -> Family {
        Family::Mysql
    }

    fn refusal_marks(&self) -> &'static [(&'static str, Refusal)] {
        &[
            ("(error 1062)", Refusal::TakenKey),
            ("(error 1213)", Refusal::Deadlock),
            ("(error 1205)", Refusal::LockTimeout),
        ]
    }

    fn syntax(&self) -> Syntax {
        Syntax { mysql: true, backslash_escapes: true, ..Syntax::default() }
    }

    fn reserved_words(&self) -> &'static str {
        RESERVED
    }

    fn column_type(&self, field: &Field, types: Types) -> String {
        let length = field.length;
        let precision = field.precision;
        let name = match field.kind {
            Type::Date | Type::Timestamp => "DATETIME",
            Type::Boolean if types.has_booleans => "BOOLEAN",
            Type::Boolean => "CHAR(1)",
            Type::Binary => "LONGBLOB",
            Type::None | Type::String => match length {
                ..=0 => "TINYTEXT",
                1 => "CHAR(1)",
                2..256 => return format!("VARCHAR({length})"),
                256..65_536 => "TEXT",
                65_536..16_777_216 => "MEDIUMTEXT",
                _ => "LONGTEXT",
            },
            Type::Integer if length <= 0 => "BIGINT",
            _ if precision == 0 || field.kind == Type::Integer => match length {
                ..=9 => "INT",
                10..=18 => "BIGINT",
                _ => return format!("DECIMAL({length})"),
            },
            _ if length > 15 => return format!("DECIMAL({length}, {})", precision.max(0)),
            _ => "DOUBLE",
        };
        name.to_owned()
    }

    fn list(&self, kind: ObjectKind) -> Option<&'static str> {
        Some(match kind {
            ObjectKind::Catalog => "SELECT '', schema_name FROM information_schema.schemata ORDER BY 2",
            ObjectKind::Table => {
                "SELECT table_schema, table_name FROM information_schema.tables
                WHERE table_schema = {schema} AND table_type NOT LIKE '%VIEW' AND table_type <> 'SEQUENCE' ORDER BY 2"
            }
            ObjectKind::View => {
                "SELECT table_schema, table_name FROM information_schema.views WHERE table_schema = {schema} ORDER BY 2"
            }
            ObjectKind::Procedure => {
                "SELECT routine_schema, routine_name FROM information_schema.routines
                WHERE routine_schema = {schema} ORDER BY 2"
            }
            ObjectKind::Schema | ObjectKind::Synonym => return None,
        })
    }

    fn unique_keys(&self) -> &'static str {
        "SELECT index_name, index_name = 'PRIMARY', IF(sub_part IS NULL, column_name, '')
        FROM information_schema.statistics
        WHERE table_schema = {schema} AND table_name = {table} AND non_unique = 0 ORDER BY 1, seq_in_index"
    }

    fn table_traits(&self) -> Option<&'static str> {
        (*self != Self::Doris).then_some(HABITS)
    }

    fn usual_schema(&self) -> &'static str {
        "database()"
    }

    fn quotes(&self) -> (char, char) {
        ('`', '`')
    }

    fn system_prefixes(&self) -> &'static [&'static str] {
        &["sys", "dtproperties"]
    }

    fn undo(&self) -> Undo {
        match self {
            Self::Standard | Self::OceanBase => Undo::Savepoints,
            Self::Tidb | Self::Unknown => Undo::Transactions,
            Self::Doris => Undo::Nothing,
        }
    }

    fn lock(&self, table: &str) -> (Option<String>, Option<&'static str>) {
        match self {
            Self::Tidb | Self::Doris => (None, None),
            _ => (Some(format!("LOCK TABLES {table} WRITE")), Some("UNLOCK TABLES")),
        }
    }

    fn unknown_key(&self, auto_increment: bool) -> (i64, bool) {
        (auto_increment.into(), true)
    }
}
