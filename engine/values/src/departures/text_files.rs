//! Departures and notes in delimited and fixed-width text files. Those on headers and empty rows hold for sheets too.

departures! {
    EMPTY_ROW {
        name: "empty-row",
        cause: "a row has only separators or blanks, as a spreadsheet saves an empty one",
        kettle: "gives a row of nulls",
        samovar: "gives no row, unless the step is set to keep empty lines",
        cure: "remove the empty rows",
    }
    COLUMN_ORDER {
        name: "column-order",
        cause: "the header has the fields' names in another order",
        kettle: "puts values in the wrong fields",
        samovar: "goes by the names where the header has all of them, and otherwise fails the step",
        cure: "give the fields the names and the order of the file's columns",
    }
    HEADER_AS_DATA {
        name: "header-as-data",
        cause: "a row has the fields' names, so it is a header",
        kettle: "reads it as data",
        samovar: "passes over a title above the header, and otherwise fails the row",
        cure: "tick the step's header option, or remove the title above the header",
    }
    DATA_AS_HEADER {
        name: "data-as-header",
        cause: "the header has none of the fields' names, and has the numbers or dates of a row",
        kettle: "loses that row",
        samovar: "fails the step",
        cure: "untick the step's header option",
    }
    MISSING_COLUMNS {
        name: "missing-columns",
        cause: "the file has fewer columns than the step has fields",
        kettle: "leaves the other fields null",
        samovar: "fails the step",
        cure: "check the separator and the fields, and that no title stands above the header",
    }
    EXTRA_VALUES {
        name: "extra-values",
        cause: "a row has more values than the file has columns",
        kettle: "shifts the values to other fields, and drops the last ones",
        samovar: "fails the row",
        cure: "put an enclosure around each value that holds the separator",
    }
    LINE_BREAK_IN_ENCLOSURE {
        name: "line-break-in-enclosure",
        cause: "an enclosed value in Text file input has a line break",
        kettle: "makes two broken rows of it",
        samovar: "reads one row",
        cure: "read the file with CSV file input",
    }
    UNCLOSED_ENCLOSURE {
        name: "unclosed-enclosure",
        cause: "an enclosure is not closed",
        kettle: "puts what follows in one field",
        samovar: "fails the step",
        cure: "close or double it, or leave the step's enclosure empty",
    }
    CR_LINE_ENDS {
        name: "cr-line-ends",
        cause: "the lines end with a carriage return alone, and the format is mixed",
        kettle: "reads the file as one line",
        samovar: "reads each line",
        cure: "set the format to Unix",
    }
    LINE_WIDTH {
        name: "line-width",
        cause: "a line of a fixed-width file does not have the fields' width",
        kettle: "reads on into the next line",
        samovar: "fails the step",
        cure: "check the widths, which count bytes and not characters",
    }
    FIRST_ZIP_ENTRY {
        name: "first-zip-entry",
        cause: "a zip archive that Text file input reads has several files",
        kettle: "reads only the first",
        samovar: "fails the step",
        cure: "list zip: and the archive's name with a wildcard, and choose no compression",
    }
    CUT_TEXT {
        name: "cut-text",
        cause: "a text for a delimited file is longer than the length that its field arrived with",
        kettle: "cuts it",
        samovar: "writes all of it, unless the step pads its fields or sets another length",
        cure: "clear the field's length",
    }
    UNENCLOSED_SEPARATOR {
        name: "unenclosed-separator",
        cause: "a value for a delimited file holds the separator or a line break, and is not enclosed",
        kettle: "writes a file whose columns are shifted, and never encloses a number, a date or a line break",
        samovar: "encloses the value, or fails the step if its settings forbid that",
        cure: "set an enclosure, and untick \"disable the enclosure fix\"",
    }
    UNPADDED_NULL {
        name: "unpadded-null",
        cause: "a field with a length is null, and the step pads its fields",
        kettle: "writes no blanks for it, unless it is a listed String, so that the rest of the line moves",
        samovar: "writes the blanks",
        cure: "give the field a text for null",
    }
    INEXACT_LIMIT {
        name: "inexact-limit",
        cause: "a step that lists or reads files has reached its limit of rows",
        kettle: "lists one name too few, and reads one more row from each later file",
        samovar: "stops at the limit",
        cure: "clear the limit, and use Sample rows",
    }
    SHARED_FILE {
        name: "shared-file",
        cause: "two steps, or two copies of one, write the same file without appending",
        kettle: "lets one write over the other's rows",
        samovar: "fails the step",
        cure: "lead all rows to one step that runs in one copy, or put the step number in the file's name",
    }
}

notes! {
    SHORT_ROW {
        name: "short-row",
        cause: "a row of a text file ends early, so its last fields are null",
    }
    DROPPED_CARRIAGE_RETURN {
        name: "dropped-carriage-return",
        cause: "a line has a carriage return inside it, which the format mixed drops",
    }
    APPEND_WITHOUT_HEADER {
        name: "append-without-header",
        cause: "Text file output makes a file at the start and appends to it, so that it gets no header, as in Kettle",
    }
    IGNORED_ERROR {
        name: "ignored-error",
        cause: "something failed, and the step or entry is set to go on",
    }
}
