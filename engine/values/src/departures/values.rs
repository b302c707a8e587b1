//! Departures and notes in reading, writing and converting single values.

departures! {
    MISPLACED_GROUPING {
        name: "misplaced-grouping",
        cause: "a grouping symbol stands where it groups no thousands, as in 3,75",
        kettle: "passes over the symbol and reads 375",
        samovar: "fails the row",
        cure: "if it marks decimals, set the field's decimal and grouping symbols",
    }
    FRACTION_IN_INTEGER {
        name: "fraction-in-integer",
        cause: "a text with a fraction is read as an Integer",
        kettle: "drops the fraction",
        samovar: "fails the row, unless the fraction is zero",
        cure: "make the field a Number or a BigNumber",
    }
    INTEGER_OVERFLOW {
        name: "integer-overflow",
        cause: "a value is beyond what an Integer holds",
        kettle: "gives another number",
        samovar: "fails the row",
        cure: "make the field a BigNumber",
    }
    LONG_NUMBER {
        name: "long-number",
        cause: "a whole number has more digits than a Number keeps",
        kettle: "changes its last digits",
        samovar: "fails the row",
        cure: "make the field a String, an Integer or a BigNumber",
    }
    NUMBER_SPELLING {
        name: "number-spelling",
        cause: "a number has blanks around it, a plus sign, or an exponent such as E+01",
        kettle: "refuses it",
        samovar: "reads the number",
        cure: "write the number plainly",
    }
    PARTLY_READ_CONSTANT {
        name: "partly-read-constant",
        cause: "only the start of a value in Add constants is a number",
        kettle: "ignores the rest",
        samovar: "fails the step",
        cure: "check the value, and the field's format and decimal symbol",
    }
    UNKNOWN_BOOLEAN {
        name: "unknown-boolean",
        cause: "a text is read as a Boolean, and is not exactly a word for true or false",
        kettle: "takes it for false",
        samovar: "reads T, on, 是 and words with blanks around them, and fails the row for other texts",
        cure: "read it as a String, and map it to Y and N",
    }
    IMPOSSIBLE_DATE {
        name: "impossible-date",
        cause: "there is no such date or time",
        kettle: "rolls it over to another day where dates are lenient",
        samovar: "fails the row, unless the box for lenient dates is ticked in Select values",
        cure: "check the value, and the order of day and month in the format",
    }
    SKIPPED_TIME {
        name: "skipped-time",
        cause: "the clocks of the time zone skipped that time",
        kettle: "moves it by an hour where dates are lenient",
        samovar: "fails the row, unless the box for lenient dates is ticked in Select values",
        cure: "read it in the zone that it was written in",
    }
    SHORT_YEAR {
        name: "short-year",
        cause: "a year has too few or too many digits for its format",
        kettle: "takes it as it stands, so that 26 is the year 26",
        samovar: "fails the row",
        cure: "write yy in the format for years of two digits",
    }
    IGNORED_HALF_OF_DAY {
        name: "ignored-am-pm",
        cause: "AM or PM follows a time whose format has no place for it",
        kettle: "ignores it, and is twelve hours off",
        samovar: "fails the row",
        cure: "use hh and a in the format, as in hh:mm a",
    }
    IGNORED_ZONE {
        name: "ignored-zone",
        cause: "a time ends in Z or an offset that is not the running zone's, and its format has no place for that",
        kettle: "ignores it, and is some hours off",
        samovar: "fails the row",
        cure: "end the format with XXX, or with 'Z' in quotes to take the time as it is written",
    }
    DATE_LETTERS {
        name: "date-letters",
        cause: "a date format has a letter in the wrong case, as in YYYY-mm-DD, or reads by hh without AM or PM",
        kettle: "takes the week's year, the minute, the day of the year, and 12 for midnight",
        samovar: "takes the year, the month, the day of the month, and 12 for noon",
        cure: "write the format as in yyyy-MM-dd HH:mm:ss",
    }
    SECOND_FRACTION {
        name: "second-fraction",
        cause: "a Date's fraction of a second has more or fewer than three digits",
        kettle: "takes the digits for a count of milliseconds, so that .123456 adds two minutes",
        samovar: "takes them for a fraction",
        cure: "make the field a Timestamp",
    }
    UNKNOWN_ZONE {
        name: "unknown-zone",
        cause: "there is no time zone of that name",
        kettle: "uses UTC",
        samovar: "fails the step",
        cure: "write a name such as Asia/Shanghai",
    }
    UNDECODABLE_BYTES {
        name: "undecodable-bytes",
        cause: "some bytes are not of the chosen encoding",
        kettle: "puts \u{fffd} in their place",
        samovar: "fails the row or the step",
        cure: "choose the encoding that the data has, such as GBK or UTF-8",
    }
    UNENCODABLE_CHARACTER {
        name: "unencodable-character",
        cause: "the chosen encoding lacks a character",
        kettle: "writes ? in its place",
        samovar: "fails the row or the step",
        cure: "choose an encoding that has all characters, such as UTF-8 or GB18030",
    }
}

notes! {}
