// The columns of Kettle's log tables, for the SQL that makes them.

import type { FieldShape } from "../api";
import { all, flag, type Tree, text } from "../model/tree.ts";

/** Kettle's length for a text without a limit. */
const UNBOUNDED = 9_999_999;
const COUNTS = "LINES_READ LINES_WRITTEN LINES_UPDATED LINES_INPUT LINES_OUTPUT LINES_REJECTED ERRORS";
const RUN = `STATUS ${COUNTS} STARTDATE ENDDATE LOGDATE DEPDATE REPLAYDATE LOG_FIELD`;
const HEADING = "ID_BATCH CHANNEL_ID LOG_DATE";
/** What a table has unless its document says otherwise: a field's id, and after `=` its column if that differs. */
const USUAL: Record<string, string> = {
  trans: `ID_BATCH CHANNEL_ID TRANSNAME ${RUN}`,
  job: `ID_JOB CHANNEL_ID JOBNAME ${RUN}`,
  step: `${HEADING} TRANSNAME STEPNAME STEP_COPY ${COUNTS}`,
  jobentry: `${HEADING} JOBNAME=TRANSNAME JOBENTRYNAME=STEPNAME ${COUNTS} RESULT NR_RESULT_ROWS NR_RESULT_FILES`,
  perf: `ID_BATCH SEQ_NR LOGDATE TRANSNAME STEPNAME STEP_COPY ${COUNTS} INPUT_BUFFER_ROWS OUTPUT_BUFFER_ROWS`,
  channel: `${HEADING} LOGGING_OBJECT_TYPE OBJECT_NAME OBJECT_COPY REPOSITORY_DIRECTORY FILENAME OBJECT_ID OBJECT_REVISION PARENT_CHANNEL_ID ROOT_CHANNEL_ID`,
};

function shapeOf(id: string): [type: string, length: number] {
  if (id.endsWith("DATE")) return ["Date", -1];
  if (/^(ID_|LINES_|NR_)|^(ERRORS|STEP_COPY)$|_(NR|ROWS)$/.test(id)) return ["Integer", 18];
  return id === "RESULT" ? ["Boolean", -1] : ["String", id === "LOG_FIELD" ? UNBOUNDED : 255];
}

/** `settings` is the table's element in the document. */
export function logColumns(kind: string, settings: Tree): FieldShape[] {
  const usual = (USUAL[kind] ?? "").split(" ").map((word) => word.split("="));
  const columns = new Map(usual.map(([id = "", name = id]) => [id, name]));
  for (const field of all(settings, "field")) {
    if (flag(field, "enabled")) columns.set(text(field, "id"), text(field, "name"));
    else columns.delete(text(field, "id"));
  }
  return [...columns].map(([id, name]) => {
    const [type, length] = shapeOf(id);
    return { name, type, length, precision: type === "Integer" ? 0 : -1 };
  });
}
