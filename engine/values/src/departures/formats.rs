//! Departures and notes in workbooks, JSON, XML and other formats.

departures! {
    STORED_FRACTION {
        name: "stored-fraction",
        cause: "a number with a fraction, in a workbook, JSON, Parquet, Access or MongoDB, is read into an Integer",
        kettle: "rounds the number or drops its fraction",
        samovar: "fails the row",
        cure: "make the field a Number or a BigNumber",
    }
    DIGITS_NOT_STORED {
        name: "digits-not-stored",
        cause: "a value has more digits than its place in Parquet, MongoDB or JSON holds",
        kettle: "writes it without them",
        samovar: "fails the row or the step",
        cure: "choose a wider type for it, or round it or convert it to a String first",
    }
    REPEATED_KEY {
        name: "repeated-key",
        cause: "a JSON or YAML object, or the rows for a properties file, give two values for one key",
        kettle: "keeps one of them",
        samovar: "fails the row or the step",
        cure: "give each key one value",
    }
    UNSET_LOGICAL {
        name: "unset-logical",
        cause: "a logical field of a dBase file holds ?, which stands for no value",
        kettle: "reads false",
        samovar: "gives null",
        cure: "give null a value in a later step",
    }
    ERROR_CELL {
        name: "error-cell",
        cause: "a cell holds an error, such as #N/A",
        kettle: "gives null",
        samovar: "fails the row",
        cure: "mend the cell, or tick the step's option that ignores errors",
    }
    UNCALCULATED_FORMULA {
        name: "uncalculated-formula",
        cause: "a formula has never been worked out, so its cell has no result",
        kettle: "gives 0",
        samovar: "fails the row",
        cure: "open the workbook in a spreadsheet program and save it",
    }
    DURATION_AS_DATE {
        name: "duration-as-date",
        cause: "a cell holds a duration, such as 26:45:00",
        kettle: "takes it for a date around 1900",
        samovar: "gives a String its text and a Number its days, and fails the row for a Date unless it is under a day",
        cure: "make the field a String or a Number",
    }
    NUMBER_AS_DATE {
        name: "number-as-date",
        cause: "a cell with a plain number, such as 20240305, is read into a Date",
        kettle: "takes it for milliseconds since 1970",
        samovar: "reads it by the format if its digits fill that, and else as Excel's count of days",
        cure: "format the cell as a date",
    }
    LONG_VALUE_IN_CELL {
        name: "long-value-in-cell",
        cause: "a number for a cell has more than 15 digits, or a Timestamp without a format has microseconds",
        kettle: "loses the last digits",
        samovar: "writes it as a text with all its digits, and reads all that a file has",
        cure: "round it, or convert it to a String",
    }
    STALE_CELL {
        name: "stale-cell",
        cause: "Excel writer writes a null over a value in a file that exists",
        kettle: "leaves the old value in the new row",
        samovar: "empties the cell, unless it has a formula",
        cure: "replace the sheet, or name the file as a template",
    }
    MISSING_SHEET {
        name: "missing-sheet",
        cause: "a workbook has none of the sheets that the step lists",
        kettle: "reads no row from it",
        samovar: "fails the step",
        cure: "list the sheets by the names that they have",
    }
    EXTRA_SHEET {
        name: "extra-sheet",
        cause: "all sheets are read, and one has none of the fields' names in its header while another has them",
        kettle: "reads its rows as data",
        samovar: "fails the step",
        cure: "list the sheets to read",
    }
    NOT_JSON {
        name: "not-json",
        cause: "a text, or the end of it, is not JSON",
        kettle: "finds no value in it",
        samovar: "fails the row or the step",
        cure: "check where the text comes from; it may be an error page",
    }
    JSON_LINES {
        name: "json-lines",
        cause: "several JSON values follow each other, such as one object a line",
        kettle: "reads only the first",
        samovar: "reads them all",
        cure: "put them in an array",
    }
    JSON_SHAPE {
        name: "json-shape",
        cause: "the paths are written for an object and the JSON is an array of such, or the other way round",
        kettle: "finds no value",
        samovar: "gives a row for each object",
        cure: "start the paths with $[*] for an array, and with $ for an object",
    }
    MISALIGNED_PATHS {
        name: "misaligned-paths",
        cause: "two JSON paths find as many values, but in different items of an array",
        kettle: "puts values of different items in one row",
        samovar: "fails the row or the step",
        cure: "read each item whole, and take it apart in a second JSON input",
    }
    DEFAULT_NAMESPACE {
        name: "default-namespace",
        cause: "an XPath finds nothing only because the document has a default namespace",
        kettle: "gives no rows, or empty fields",
        samovar: "finds the elements",
        cure: "turn on the step's namespace awareness",
    }
    XML_NAME {
        name: "xml-name",
        cause: "XML does not allow a name, such as one with a blank in it",
        kettle: "writes a file that is not XML",
        samovar: "fails the step",
        cure: "give the element another name",
    }
    ROUNDED_IN_XML {
        name: "rounded-in-xml",
        cause: "Add XML writes a number that has more than three decimals and no format",
        kettle: "rounds it to three",
        samovar: "writes all its decimals",
        cure: "give the field a format",
    }
    SEVERAL_XML_TARGETS {
        name: "several-xml-targets",
        cause: "the target step of XML join gives more than one document",
        kettle: "drops all but the first",
        samovar: "fails the step",
        cure: "join the documents into one first",
    }
    PROPERTIES_ENCODING {
        name: "properties-encoding",
        cause: "a properties file has letters in UTF-8, or in the step's encoding",
        kettle: "reads them as ISO-8859-1, and gives other letters",
        samovar: "reads them as they were written",
        cure: "write such letters as \\uXXXX",
    }
    UNREAD_DBF_COLUMN {
        name: "unread-dbf-column",
        cause: "a dBase file has values in a memo column, or in one of FoxPro's own types",
        kettle: "gives the number of a memo's block, and leaves the other columns out",
        samovar: "fails the step",
        cure: "export the table without those columns, or as CSV",
    }
    NULL_MATCH_FIELD {
        name: "null-match-field",
        cause: "a field by which MongoDB output finds its documents is null",
        kettle: "matches by the other fields alone, and drops the row if there are none",
        samovar: "fails the row",
        cure: "allow nulls for that field, or filter such rows out",
    }
}

notes! {
    ABSENT_SHEET {
        name: "absent-sheet",
        cause: "a workbook has some of the sheets that the step lists, but not all",
    }
}
