//! Departures and notes in job entries, transfers and mail.

departures! {
    HIDDEN_FAILURE {
        name: "hidden-failure",
        cause: "a job entry or an executor's job has failed, and no hop handles that",
        kettle: "succeeds if what runs later does",
        samovar: "runs the rest too, and then fails",
        cure: "if the failure is expected, give the entry a false hop, or the executor a step for its results",
    }
    UNSEEN_STATUS {
        name: "unseen-status",
        cause: "a web server or a program reports an error, and the step has no field for that",
        kettle: "passes the row on as if all were well",
        samovar: "fails the row",
        cure: "if the error is expected, name the step's field for the status or the error output",
    }
    STALE_RESULT_ROWS {
        name: "stale-result-rows",
        cause: "a transformation that copies rows to the result has no row to copy",
        kettle: "passes on the rows of an earlier entry",
        samovar: "passes on no rows",
        cure: "tick the entry's option that clears the result rows",
    }
    REPEATED_RESULT_ROWS {
        name: "repeated-result-rows",
        cause: "result rows go into parallel branches",
        kettle: "passes them on once more for each branch",
        samovar: "passes on the rows that the branches made, or else the old ones once",
        cure: "make the rows after the branches have ended",
    }
    TWO_DEFAULTS {
        name: "two-defaults",
        cause: "an entry lists some parameters and passes all others, and the job and the transformation have different defaults for one",
        kettle: "7 takes the transformation's",
        samovar: "takes the job's, as Kettle 8.1 does",
        cure: "list that parameter on the entry too",
    }
    MISSING_PARAMETER_FIELD {
        name: "missing-parameter-field",
        cause: "a parameter is to come from a field, and no row gives it",
        kettle: "runs with the fixed value or the default",
        samovar: "fails the step or the entry",
        cure: "check the field's name, and on an entry tick \"execute for every input row\"",
    }
    BATCH_SCRIPT {
        name: "batch-script",
        cause: "a Shell entry has a Windows batch script, and this system is not Windows",
        kettle: "gives it to sh, and succeeds if its last line does",
        samovar: "fails the entry",
        cure: "write the script for sh, or run the job on Windows; a first line `#!/bin/sh` says that it is for sh",
    }
    MISSING_SOURCE {
        name: "missing-source",
        cause: "a file or folder to send, get or copy is not there",
        kettle: "succeeds without it",
        samovar: "fails the entry or the row",
        cure: "check its name, or test first that it exists",
    }
    MISSING_ATTACHMENT {
        name: "missing-attachment",
        cause: "what a mail is to attach is not there",
        kettle: "sends the mail without it",
        samovar: "sends no mail, and fails the row or the entry",
        cure: "check the name and the wildcard, and that nothing has moved the file",
    }
    REPLACED_ARCHIVE {
        name: "replaced-archive",
        cause: "several rows of Zip file name one archive, and the step does not append",
        kettle: "keeps only the last row's file",
        samovar: "keeps the files of all these rows",
        cure: "tick the step's option to append",
    }
}

notes! {
    UNDECLARED_PARAMETER {
        name: "undeclared-parameter",
        cause: "a run is given a parameter that its file does not declare, so the value is ignored",
    }
    ENDLESS_WAIT {
        name: "endless-wait",
        cause: "Wait for has the time 0, so it waits until the job is stopped",
    }
    NOTHING_DELETED {
        name: "nothing-deleted",
        cause: "an entry deletes nothing, because its wildcard is empty or its folder is not",
    }
    NOTHING_TO_ATTACH {
        name: "nothing-to-attach",
        cause: "a mail is set to attach whatever files there are, and there are none",
    }
    RESULT_FILE_GONE {
        name: "result-file-gone",
        cause: "some of the result files to send have been moved or deleted, and the others are sent",
    }
}
