//! Departures and notes in the steps that work on rows, and in the hops between them.

departures! {
    NARROW_OPERAND {
        name: "narrow-operand",
        cause: "a calculation, a comparison or one field takes values of different types, or Integers are divided into a Number",
        kettle: "works in the type of one of them, so that 3 × 19.90 is 60 and 7 / 2 is 3.0",
        samovar: "works in the type that holds all their digits",
        cure: "convert the fields to one type first",
    }
    INTEGER_AVERAGE {
        name: "integer-average",
        cause: "a grouping takes the average of Integers",
        kettle: "gives an Integer, without the fraction, and may write a median or a deviation without it too",
        samovar: "gives a Number, and writes its fraction",
        cure: "convert the field to a Number first",
    }
    UNSORTED_GROUPS {
        name: "unsorted-groups",
        cause: "the input is not sorted, and a key comes back after others",
        kettle: "makes a second group of it",
        samovar: "fails the step",
        cure: "put Sort rows before this step",
    }
    UNSORTED_JOIN {
        name: "unsorted-join",
        cause: "the streams are not sorted alike, and rows with one key have missed each other",
        kettle: "takes them for rows without a match",
        samovar: "fails the step",
        cure: "put Sort rows on each stream, since a database may order text differently",
    }
    HASH_COLLISION {
        name: "hash-collision",
        cause: "Unique rows (HashSet) stores no values, and different rows can share a hash",
        kettle: "drops the later row",
        samovar: "compares the values, and keeps both",
        cure: "tick \"compare using stored row values\"",
    }
    MIXED_FIELDS {
        name: "mixed-fields",
        cause: "streams meet whose fields have another order or other types",
        kettle: "matches the fields by position",
        samovar: "fails the step, unless no later step looks at the values",
        cure: "give the streams the same fields with Select values",
    }
    UNREADABLE_DEFAULT {
        name: "unreadable-default",
        cause: "Stream lookup needs a default that is not of its field's type",
        kettle: "gives null",
        samovar: "fails the step",
        cure: "correct the default, or leave it empty for null",
    }
    UNREADABLE_RANGE {
        name: "unreadable-range",
        cause: "a range in Sample rows is not written as in 1,5..9",
        kettle: "passes over it",
        samovar: "reads a range with blanks, and otherwise fails the step",
        cure: "write it in that form",
    }
    UNREADABLE_SETTING {
        name: "unreadable-setting",
        cause: "a count, length or position in a step's settings is not a whole number",
        kettle: "takes 0, or the setting's default",
        samovar: "fails the step",
        cure: "check the setting, and that its variable is set",
    }
    DEALT_LOOKUP_ROWS {
        name: "dealt-lookup-rows",
        cause: "a step that looks up in a stream has several copies, and that stream is dealt among them",
        kettle: "gives each copy a part of the stream, and misses matches",
        samovar: "gives each copy all of it",
        cure: "set the step that sends the stream to copy its rows",
    }
    DEALT_KEYS {
        name: "dealt-keys",
        cause: "a step that groups or joins has several copies, and rows are dealt among them whatever their keys",
        kettle: "splits groups, keeps duplicates and misses matches",
        samovar: "fails the step, unless it groups and a later step groups again",
        cure: "run the step in one copy, or partition it by its key",
    }
}

notes! {
    UNKNOWN_TAG {
        name: "unknown-tag",
        cause: "a step or entry sets a tag that Samovar does not know",
    }
    ODD_DOCUMENT {
        name: "odd-document",
        cause: "the file has something that is passed over, such as a hop to a step that is not there, or one that is there twice",
    }
    OTHER_FIELD_COUNT {
        name: "other-field-count",
        cause: "streams meet, and one has more fields at its end",
    }
    UNSORTED_MERGE {
        name: "unsorted-merge",
        cause: "an input of Sorted merge is not sorted, so its output is not either",
    }
    NO_EFFECT {
        name: "no-effect",
        cause: "a setting has no effect, here and in Kettle",
    }
    STALE_MAPPING {
        name: "stale-mapping",
        cause: "a mapping of Metadata injection names a step or a field that is not there, so it is left out",
    }
    WOULD_FAIL {
        name: "would-fail",
        cause: "a step got no row, and one would have failed it",
    }
}
