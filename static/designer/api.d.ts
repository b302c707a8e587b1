// The shapes of the REST API, generated from its OpenAPI document. Do not edit it:
// SAMOVAR_WRITE_DOCS=1 scripts/test release writes it anew.

export type Shape =
  | Comparison
  | ConnectionTest
  | CopyPlan
  | Created
  | FileList
  | Imported
  | Inspection
  | Log
  | Opened
  | Palette
  | Previewed
  | Progress
  | Run
  | Saved
  | SharedObjectList
  | TableFacts
  | TableList
  | Unsaved
  | VariableList;
export type NodeChange = "added" | "removed" | "changed";
/**
 * A file or folder, such as `/sales/load.kjb`.
 */
export type RepoPath = string;
export type Kind = "job" | "transformation" | "shared" | "file";
export type Opened = Stored & {
  tree: Element;
};
/**
 * A text in English and in Chinese.
 *
 * Items: A text in English and in Chinese.
 */
export type Words = [string, string];
/**
 * What a tag holds. A tree is nested elements, such as a condition.
 */
export type PaletteKind = "text" | "flag" | "number" | "choice" | "tree";
/**
 * How a text option is edited, and what it may be chosen from. Anything else can still be typed.
 */
export type Control =
  | "plain"
  | "password"
  | "lines"
  | "sql"
  | "script"
  | "field"
  | "step"
  | "connection"
  | "schema"
  | "table"
  | "column"
  | "slave_server"
  | "file"
  | "file_name"
  | "mask"
  | "encoding";
/**
 * What a hop means, when an option names the step at its other end.
 */
export type HopRole = "when_true" | "when_false" | "case" | "otherwise" | "input" | "lookup";
/**
 * What a type is good for, to code that has to make a step or entry, or to find one in a document. Code that makes
 * one may rely on the tags of the first type that has the role.
 */
export type StepRole =
  | "pass_through"
  | "inlet"
  | "read_result_rows"
  | "write_result_rows"
  | "read_variables"
  | "change_types"
  | "replace_nulls"
  | "sort"
  | "compare_rows"
  | "log_rows"
  | "read_lines"
  | "read_sheet"
  | "read_whole_file"
  | "query"
  | "insert"
  | "upsert"
  | "apply_changes"
  | "start"
  | "check_table"
  | "run_sql"
  | "run_transformation"
  | "run_job"
  | "succeed";
/**
 * A step's picture.
 */
export type Icon =
  | "archive"
  | "box"
  | "braces"
  | "calculator"
  | "check"
  | "clock"
  | "code"
  | "database"
  | "dot"
  | "file"
  | "filter"
  | "folder"
  | "job"
  | "list"
  | "log"
  | "mail"
  | "merge"
  | "play"
  | "search"
  | "sheet"
  | "shuffle"
  | "sort"
  | "split"
  | "stop"
  | "sum"
  | "terminal"
  | "text"
  | "transformation"
  | "unique"
  | "variable";
/**
 * How a list's items stand in the XML.
 */
export type ListShape = "items" | "side_by_side" | "cells";
/**
 * The kind of file from which "Get fields" proposes a step's fields.
 */
export type FileFormat = "delimited" | "gzip_delimited" | "sheet" | "json" | "xml";
export type Previewed = Preview & {
  /**
   * Warnings and errors.
   */
  log: string[];
  error: string | null;
  /**
   * The minute ran out before all rows had come.
   */
  timed_out: boolean;
};
export type Status = "queued" | "running" | "paused" | "succeeded" | "failed" | "stopped" | "interrupted";
/**
 * A time in RFC 3339.
 */
export type Time = string;
/**
 * Why a run was queued.
 */
export type Cause = "manual" | "schedule" | "after" | "backfill" | "retry" | "resume";
/**
 * `daemon`, `auto`, `cluster`, `spark`, `slave:NAME` or `group:NAME`.
 */
export type Target = string;
export type Destination = "table" | "file" | "unknown";
export type Commits = Commit[];
/**
 * By the tag at the top of its file.
 */
export type SharedKind = "connection" | "slaveserver" | "partitionschema" | "clusterschema";

export interface Comparison {
  graph: Graph;
  /**
   * The changed lines with those around them, in stretches.
   */
  hunks: DiffLine[][];
  truncated: boolean;
  /**
   * Byte for byte. Files without hunks may still differ: in encoding, in the layout of XML, or as they are no text.
   */
  identical: boolean;
  /**
   * The old one and the new one, if they differ.
   */
  encodings: [string, string] | null;
}
export interface Graph {
  nodes: Node[];
  hops: Hop[];
}
export interface Node {
  name: string;
  /**
   * The number of a job entry's shadow copy.
   */
  copy: number;
  kind: string;
  x: number;
  y: number;
  change: NodeChange | null;
}
export interface Hop {
  /**
   * Positions among the nodes.
   */
  from: number;
  to: number;
  /**
   * `plain`, `true`, `false`, `error` or `disabled`.
   */
  kind: string;
  change: NodeChange | null;
}
export interface DiffLine {
  change: NodeChange | null;
  text: string;
}
/**
 * What the test of a connection has found.
 */
export interface ConnectionTest {
  /**
   * The product and release.
   */
  server: string;
  protection: string;
  /**
   * Unknown for a file, and where the driver does not tell.
   */
  encrypted?: boolean | null;
  /**
   * Whether the server's certificate was checked.
   */
  verified?: boolean | null;
}
/**
 * How a table is copied.
 */
export interface CopyPlan {
  /**
   * The two tables, as SQL names them.
   */
  source: string;
  target: string;
  /**
   * The columns of the primary key.
   */
  key: string[];
  /**
   * The statement that makes the target.
   */
  create: string;
  columns: CopiedColumn[];
}
export interface CopiedColumn {
  name: string;
  /**
   * The type in which the two sides are compared.
   */
  type: string;
  /**
   * Its name in the SQL of each side.
   */
  in_source: string;
  in_target: string;
  /**
   * What a `SELECT` of each side lists to read it without loss.
   */
  read_source: string;
  read_target: string;
  /**
   * The source's SQL for a parameter that is given one of the target's values.
   */
  parameter: string;
}
export interface Created {
  id: number;
}
export interface FileList {
  files: Stored[];
}
/**
 * A path in the repository, with the numbers of its versions.
 */
export interface Stored {
  path: RepoPath;
  kind: Kind;
  latest_version: number;
  published_version: number | null;
}
export interface Imported {
  saved: Saved[];
  /**
   * Why each of the other files was left out.
   */
  refused: string[];
  /**
   * The variables that were new or changed.
   */
  variables: string[];
}
export interface Saved {
  path: RepoPath;
  kind: Kind;
  version: number;
  /**
   * False when the repository had these bytes already.
   */
  changed: boolean;
}
export interface Inspection {
  steps: {
    [k: string]: Fields;
  };
  /**
   * Each is here once, since most steps pass on the fields that they get.
   */
  layouts: FieldShape[][];
  problems: Problem[];
  departures: Departure[];
}
/**
 * Places in the list of layouts; null where only running shows the fields.
 */
export interface Fields {
  input: number | null;
  output: number | null;
}
export interface FieldShape {
  name: string;
  type: string;
  /**
   * -1 for none, as is the precision.
   */
  length: number;
  precision: number;
}
export interface Problem {
  /**
   * The step or entry; empty for the whole document.
   */
  place: string;
  message: string;
}
/**
 * A place where the result will not be Kettle's, unless that is asked for.
 */
export interface Departure {
  name: string;
  /**
   * The step or entry.
   */
  place: string;
  /**
   * The field or the option that meets it.
   */
  detail: string;
  cause: string;
  cause_zh: string;
}
/**
 * A stretch of a run's log.
 */
export interface Log {
  text: string;
  /**
   * Where to read on from.
   */
  next: number;
  /**
   * Whether the run had ended, so that no more will come.
   */
  complete: boolean;
}
/**
 * An element. Only the indentation between child elements is dropped.
 *
 * Tag names match in any letter case, as in Kettle. A path is tag names joined by `/`.
 */
export interface Element {
  /**
   * `#comment` and `#text` stand for what lies between elements.
   */
  name: string;
  text: string;
  attributes?: [string, string][];
  children: Element[];
}
/**
 * The types of steps and of job entries.
 */
export interface Palette {
  transformation: PaletteType[];
  job: PaletteType[];
}
/**
 * A type of step or entry. Its paths are as Kettle spells them for this type.
 */
export interface PaletteType {
  /**
   * The `<type>` in Kettle's files.
   */
  id: string;
  /**
   * Other `<type>`s that mean the same.
   */
  aliases: string[];
  /**
   * The designer offers it for new files.
   */
  in_palette: boolean;
  names: Words;
  category: Words;
  description: string;
  options: PaletteOption[];
  role: StepRole | null;
  icon: Icon;
  lists: PaletteList[];
  /**
   * The pages that are laid out by hand. They need not hold all options.
   */
  pages: PalettePage[];
  /**
   * What a new step has in the tags that are no options, and that only Kettle reads.
   */
  other_tags: PaletteTag[];
  /**
   * If there are any, the palette offers these in the type's place.
   */
  variants: PaletteVariant[];
  /**
   * The paths of the tags that name other steps.
   */
  step_tags: string[];
  file_format: FileFormat | null;
  table: TableMapping | null;
  call: CallTags | null;
  count: ItemCount | null;
}
/**
 * One tag of a step or entry.
 */
export interface PaletteOption {
  /**
   * The path of the list that it is in.
   */
  list: string | null;
  /**
   * Its path in the step, or in an item of the list; empty for an item that is just a text.
   */
  tag: string;
  kind: PaletteKind;
  choices: string[];
  description: string;
  label: Words;
  /**
   * A label for each of the choices.
   */
  choice_labels: Words[];
  /**
   * What a file that lacks the tag means. Empty where the description has to say that.
   */
  default: string;
  /**
   * What a new step or item has in it.
   */
  start: string;
  control: Control;
  group: Words | null;
  /**
   * The tag of a flag without which it is hidden.
   */
  needs: string | null;
  /**
   * The tag that names the step whose fields it is chosen from, where that is not the main input.
   */
  stream: string | null;
  hop: PaletteHop | null;
  inner_list: Words | null;
}
/**
 * The meaning of a hop to or from the step that an option names.
 */
export interface PaletteHop {
  role: HopRole;
  label: Words;
}
/**
 * A list of items, whose columns are among the options.
 */
export interface PaletteList {
  path: string;
  label: Words;
  shape: ListShape;
  fill: ListFill | null;
  /**
   * The tags of the item that a new step has in the list.
   */
  first_item: PaletteTag[] | null;
}
/**
 * A list that "Get fields" fills with the incoming fields.
 */
export interface ListFill {
  list: string;
  /**
   * The tags of an item that get the field's name.
   */
  name_tags: string[];
  /**
   * The tag of an item that gets the field's type.
   */
  type_tag: string | null;
}
/**
 * A path with its text.
 */
export interface PaletteTag {
  path: string;
  text: string;
}
export interface PalettePage {
  title: Words;
  items: PaletteItem[];
}
/**
 * An option or a list on a page.
 */
export interface PaletteItem {
  path: string;
  /**
   * The tags of a list's first columns.
   */
  columns: string[];
}
/**
 * One of the palette's items for a type that has several.
 */
export interface PaletteVariant {
  names: Words;
  /**
   * The starting values that set it apart.
   */
  tags: PaletteTag[];
}
/**
 * Where a step says which field goes to which column of its table.
 */
export interface TableMapping {
  written: ColumnList;
  keys: ColumnList | null;
  /**
   * A flag without which every field goes to the column of its name.
   */
  flag: string | null;
}
/**
 * A list whose items pair a table's column with a field.
 */
export interface ColumnList {
  list: string;
  /**
   * The tag of an item that names the column.
   */
  column: string;
  /**
   * The tag of an item that names the field.
   */
  field: string;
}
/**
 * The tags with which a step or entry names the document that it runs. One that it lacks is empty.
 */
export interface CallTags {
  /**
   * `ktr` or `kjb`.
   */
  extension: string;
  file: string;
  /**
   * The tag of the folder in Kettle's repository.
   */
  folder: string;
  /**
   * The tag of the name in Kettle's repository.
   */
  name: string;
  /**
   * The tag that chooses between the file and the name.
   */
  method: string;
}
/**
 * A tag in which Kettle keeps the number of a list's items.
 */
export interface ItemCount {
  tag: string;
  list: string;
}
/**
 * Some rows, as text.
 */
export interface Preview {
  /**
   * Each with its type.
   */
  fields: [string, string][];
  rows: (string | null)[][];
}
export interface Progress {
  /**
   * The run's own document first, then those that it ran.
   */
  parts: Part[];
  entries: EntryProgress[];
  steps: StepProgress[];
  /**
   * For each slave, the number there of the last line in the log. They are stored together.
   */
  relayed?: number[];
  /**
   * The first rows of each step of a trial.
   */
  samples?: Sampled[];
  halt?: Halt | null;
  /**
   * The database connection of which the run waits for a session.
   */
  awaited_connection?: string | null;
}
export interface Part {
  name: string;
  path?: RepoPath | null;
  is_job: boolean;
  status: Status;
}
export interface EntryProgress {
  /**
   * The position of its job among the parts.
   */
  part: number;
  name: string;
  copy: number;
  /**
   * 0 for the job's own entries, 1 for those of a job that it calls.
   */
  depth: number;
  status: Status;
  /**
   * From the start of the run.
   */
  offset: number;
  milliseconds: number;
}
/**
 * All copies of a step together.
 */
export interface StepProgress {
  part: number;
  name: string;
  status: Status;
  input: number;
  output: number;
  read: number;
  written: number;
  updated: number;
  rejected: number;
  errors: number;
  /**
   * The time that it worked, and did not wait for a hop.
   */
  busy_micros: number;
}
export interface Sampled {
  step: string;
  read: Preview;
  written: Preview;
}
/**
 * The breakpoint that a trial waits at.
 */
export interface Halt {
  /**
   * Counts the run's halts from 1.
   */
  number: number;
  step: string;
  row: Preview;
}
export interface Run {
  id: number;
  path: RepoPath;
  status: Status;
  planned_at?: Time | null;
  started_at?: Time | null;
  ended_at?: Time | null;
  queued_at: Time;
  not_before: Time;
  cause: Cause;
  /**
   * Counts from 1, through the retries.
   */
  attempt: number;
  /**
   * The run that this one retries, resumes or repeats.
   */
  origin_id?: number | null;
  /**
   * Every file that the run calls is read as of this publication.
   */
  publication: number;
  params: Params;
  options?: RunOptions | null;
  /**
   * The slave servers that it was sent to.
   */
  place?: string | null;
  schedule_id?: number | null;
  started_by?: string | null;
  stop_requested: boolean;
  timed_out: boolean;
  /**
   * The first error.
   */
  error?: string | null;
  error_step?: string | null;
  /**
   * The departure from Kettle that the first error rests on.
   */
  departure?: string | null;
  warnings: Warnings;
  /**
   * The entry that a job ended on, if that was false and had no error.
   */
  false_entry?: string | null;
  commits?: Commits | null;
  retry_refused_for?: Commits | null;
  backfill_id?: number | null;
  /**
   * The time zone of the times in its log.
   */
  log_zone?: string | null;
}
/**
 * Values by name. One whose name ends in password, token or the like is hidden in replies.
 */
export interface Params {
  [k: string]: string;
}
export interface RunOptions {
  /**
   * @default null
   */
  target?: Target | null;
  /**
   * One of Kettle's log levels, such as `Basic` or `Debug`.
   *
   * @default "Basic"
   */
  level?: string;
  /**
   * Positional arguments, as on Kitchen's command line.
   *
   * @default []
   */
  arguments?: string[];
  /**
   * Fails a step where streams with different fields meet.
   *
   * @default false
   */
  safe_mode?: boolean;
  /**
   * @default null
   */
  trial?: Trial | null;
}
export interface Trial {
  /**
   * @default []
   */
  breakpoints?: Breakpoint[];
  /**
   * The version of the document itself; the latest when the trial is asked for, if not given.
   *
   * @default null
   */
  version?: number | null;
}
/**
 * Pauses the run at each row of a step that meets a condition.
 */
export interface Breakpoint {
  step: string;
  /**
   * A `<condition>`, as Filter rows has it.
   */
  condition: string;
}
/**
 * How often a run gave Kettle's result in each departure, and made each note.
 */
export interface Warnings {
  [k: string]: number;
}
export interface Commit {
  kind: Destination;
  name: string;
  rows: number;
  /**
   * False when there may be more rows.
   */
  exact: boolean;
  /**
   * The same work again would add them a second time. If not, it would replace or update them.
   */
  appended: boolean;
}
export interface SharedObjectList {
  objects: SharedObject[];
}
export interface SharedObject {
  path: RepoPath;
  kind: SharedKind;
  version: number;
  /**
   * Its plain tags, with passwords hidden. The file has the rest.
   */
  fields: {
    [k: string]: string;
  };
  settings?: ConnectionSettings | null;
}
/**
 * In a request, one that is left out stays as it is.
 */
export interface ConnectionSettings {
  /**
   * Booleans are written as such, and not as Y and N. A new connection has it on.
   *
   * @default null
   */
  booleans?: boolean | null;
  /**
   * Columns with a date and a time are read as Timestamps. A new connection has it on.
   *
   * @default null
   */
  timestamps?: boolean | null;
  /**
   * The driver's options, each as `name=value` on a line of its own.
   *
   * @default null
   */
  options?: string | null;
  /**
   * The JDBC URL of a connection of the type `GENERIC`.
   *
   * @default null
   */
  url?: string | null;
}
export interface TableFacts {
  /**
   * As SQL names it.
   */
  name: string;
  /**
   * Null when there is no such table.
   */
  columns: FieldShape[] | null;
  /**
   * The fields' names as SQL has them; without fields, the columns'.
   */
  quoted: string[];
  key: string[];
  /**
   * The statement that would make a table for the fields.
   */
  create: string;
  /**
   * What this one needs: that statement, or one for each column that it lacks.
   */
  statements: string[];
}
export interface TableList {
  /**
   * With the views.
   */
  tables: TableName[];
}
export interface TableName {
  schema: string;
  name: string;
}
/**
 * A job or transformation as the designer has it.
 */
export interface Unsaved {
  path: RepoPath;
  /**
   * Its XML, which may hold placeholders for the saved file's passwords.
   */
  content: string;
}
export interface VariableList {
  variables: Variable[];
}
export interface Variable {
  folder: RepoPath;
  name: string;
  value: string;
  secret: boolean;
}
