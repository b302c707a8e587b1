//! Departures and notes in JavaScript, Java and Formula.

departures! {
    LONG_NUMBER_IN_SCRIPT {
        name: "long-number-in-script",
        cause: "a number, such as a long id, has more digits than JavaScript keeps",
        kettle: "changes its last digits",
        samovar: "keeps them where the script copies the field or joins it to a text, and fails the row where it calculates",
        cure: "give it to the script as a String, and calculate with java.math.BigDecimal",
    }
    FRACTION_IN_RESULT {
        name: "fraction-in-result",
        cause: "a script or a formula gives a fraction for an Integer field",
        kettle: "drops the fraction, so that 19.9 * 100 is 1989",
        samovar: "takes 1989.9999999999998 for 1990, and fails the row for a true fraction",
        cure: "round it, as with Math.floor or INT, or make the field a Number",
    }
    NOT_A_NUMBER {
        name: "not-a-number",
        cause: "a script gives NaN, an invalid date or a text that is no number, for a field that cannot hold it",
        kettle: "puts 0 or null in its place",
        samovar: "fails the row",
        cure: "test for null and with isNaN or isNum, and give null for such a row",
    }
    BINARY_DIGITS {
        name: "binary-digits",
        cause: "JavaScript gives a fraction for a BigNumber field",
        kettle: "makes 0.1000000000000000055… of 0.1",
        samovar: "gives 0.1",
        cure: "give the result as a text, as toFixed does",
    }
    OCTAL_PARSE_INT {
        name: "octal-parse-int",
        cause: "parseInt gets a text with a leading zero, and no radix",
        kettle: "reads 010 as 8, and 08 as NaN",
        samovar: "reads 10 and 8",
        cure: "write parseInt(text, 10)",
    }
    DATE_AS_NUMBER {
        name: "date-as-number",
        cause: "JavaScript compares a Date field with < or >, or calculates with it",
        kettle: "goes by its text, which starts with the day of the week",
        samovar: "fails the row",
        cure: "use getTime() or dateDiff()",
    }
    UNKNOWN_DATE_UNIT {
        name: "unknown-date-unit",
        cause: "dateAdd or dateDiff gets a unit that it does not know",
        kettle: "adds nothing, or counts days",
        samovar: "fails the row",
        cure: "write y, m, w, d, wd, hh, mi or ss",
    }
    NULL_AS_ZERO {
        name: "null-as-zero",
        cause: "JavaScript in compatibility mode copies a null field to an Integer or Number output",
        kettle: "gives 0",
        samovar: "gives null",
        cure: "call getInteger() or getNumber(), which give 0 for null",
    }
    TEXT_IN_ARITHMETIC {
        name: "text-in-arithmetic",
        cause: "a formula calculates with a text that is no number",
        kettle: "takes it for 0",
        samovar: "fails the row",
        cure: "write N([field]) to take it for 0, or test it with ISERROR(VALUE([field]))",
    }
    NUMBER_AS_CONDITION {
        name: "number-as-condition",
        cause: "a formula has a numeric field as a condition, as in IF([count];1;0)",
        kettle: "takes it for false, whatever its value",
        samovar: "takes it for true unless it is 0",
        cure: "write [count]<>0",
    }
    DATE_AGAINST_TEXT {
        name: "date-against-text",
        cause: "a formula compares a Date field with a text such as 2024-01-31",
        kettle: "goes by the field's text, which starts with the day of the week",
        samovar: "compares the dates",
        cure: "write DATE(2024;1;31)",
    }
    LATE_TRANS_STATUS {
        name: "late-trans-status",
        cause: "a script sets trans_Status, but did not for its first row",
        kettle: "ignores it, and passes on the rows that were to be skipped",
        samovar: "fails the row",
        cure: "start the script with trans_Status = CONTINUE_TRANSFORMATION",
    }
}

notes! {
    UNSET_OUTPUT {
        name: "unset-output",
        cause: "JavaScript sets no variable for a String field that its step lists, so the field is null",
    }
    TIMESTAMP_AS_TEXT {
        name: "timestamp-as-text",
        cause: "JavaScript compares a Timestamp field by its text, which is right only against another such text",
    }
}
