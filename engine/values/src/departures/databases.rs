//! Departures and notes in databases.

departures! {
    CUT_MICROSECONDS {
        name: "cut-microseconds",
        cause: "a time has digits below a millisecond, which a Date does not hold",
        kettle: "gives its steps, an SQL file or SQLite the time without them",
        samovar: "reads such a column as a Timestamp, and fails where the digits cannot be kept",
        cure: "use a Timestamp and a column that holds one, which in SQLite needs the option date_class=TEXT",
    }
    NUMBER_AS_BOOLEAN {
        name: "number-as-boolean",
        cause: "a column that is read as a Boolean, such as MySQL's tinyint(1), holds more than 0 and 1",
        kettle: "reads true or false",
        samovar: "fails the step",
        cure: "add 0 to the column in the query, or set the connection's option tinyInt1isBit to false",
    }
    MOVED_TIME {
        name: "moved-time",
        cause: "a column without a zone holds a time that the clocks of the running zone skipped",
        kettle: "moves it by an hour",
        samovar: "writes it to a table as it was read, and fails the step if the time an hour later is read too",
        cure: "run in the zone that the times are in, such as user.timezone=UTC",
    }
    ALTERED_VALUE {
        name: "altered-value",
        cause: "a value does not fit its column, and MySQL's bulk loader or a lax sql_mode would store another",
        kettle: "lets the server cut or replace it",
        samovar: "fails the row",
        cure: "widen the column, or correct the value",
    }
    UNLOADED_ROW {
        name: "unloaded-row",
        cause: "the table refuses a row of a bulk loader, as when its key is taken",
        kettle: "leaves the row out and succeeds",
        samovar: "fails the step, unless MySQL's loader is set to ignore such rows",
        cure: "correct the row, or use Table output with an error hop",
    }
    DECLARED_PRECISION {
        name: "declared-precision",
        cause: "a Number has more decimals than its input step declared, and its column could hold them",
        kettle: "rounds it on its way to the database",
        samovar: "writes all its decimals; a precision that Select values or a calculation sets still rounds",
        cure: "clear the field's precision, or round it in a step",
    }
    ROUNDED_KEY {
        name: "rounded-key",
        cause: "the key of a lookup changes when it is converted to its column's type, as 2.5 does for an Integer",
        kettle: "looks the changed key up",
        samovar: "fails the row",
        cure: "round the field first, or for a tinyint(1) set the connection's option tinyInt1isBit to false",
    }
    CUT_TIME_OF_DAY {
        name: "cut-time-of-day",
        cause: "a Date has a time of day, and the Oracle bulk loader has no date mask for it",
        kettle: "loads only the day",
        samovar: "loads the time too",
        cure: "choose the mask DATE or DATETIME",
    }
    QUERY_NOT_RUN {
        name: "query-not-run",
        cause: "Table input is to run its query for each row, and no step is chosen to give rows",
        kettle: "never runs the query, and gives no rows",
        samovar: "fails the step",
        cure: "choose that step, or clear the box for each row",
    }
    UNUSABLE_TABLE_SETTING {
        name: "unusable-table-setting",
        cause: "a table to truncate has no name, or the count that a table's rows are compared with is no number",
        kettle: "passes over the table, or takes 0 for the count",
        samovar: "fails the entry",
        cure: "check the setting and its variables",
    }
}

notes! {
    ZERO_DATE {
        name: "zero-date",
        cause: "a MariaDB connection read the date 0000-00-00 as null, and zeroDateTimeBehavior does not ask for that",
    }
    LOG_TABLE_NOT_WRITTEN {
        name: "log-table-not-written",
        cause: "a row of a log table could not be written",
    }
    LEFT_IN_DATABASE {
        name: "left-in-database",
        cause: "a session or a staging table could not be removed from the database",
    }
    LOGIN_WITHOUT_TLS {
        name: "login-without-tls",
        cause: "TLS failed, so the login to SQL Server was sent without it",
    }
}
