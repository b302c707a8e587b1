// What a text option may be chosen from. Anything else can still be typed.

import type { FieldShape, FileList, SharedKind, TableList, TableName, VariableList } from "../api";
import { nameFrom } from "../help/calls.ts";
import { askTable } from "../help/tables.ts";
import type { Design } from "../model/design.ts";
import type { Option } from "../model/palette.ts";
import { all, type Tree, text } from "../model/tree.ts";
import { ask, sharedNames } from "../server.ts";
import type { Form } from "./form.ts";

export type Picker = () => Promise<string[]>;

const MASKS = [
  "#",
  "0.00",
  "#,##0.00",
  "#.#########",
  "yyyy-MM-dd",
  "yyyy-MM-dd HH:mm:ss",
  "yyyy/MM/dd",
  "yyyy/MM/dd HH:mm:ss.SSS",
  "yyyyMMdd",
  "dd/MM/yyyy",
  "MM/dd/yyyy",
  "yyyy年M月d日",
];
const ENCODINGS = ["UTF-8", "GBK", "GB18030", "Big5", "UTF-16", "ISO-8859-1", "windows-1252", "Shift_JIS"];

export function fieldsFor(form: Form, { stream }: Option): Promise<FieldShape[] | null> {
  return stream ? form.outputOf(text(form.element, stream)) : form.input();
}

export async function variablesOf(design: Design): Promise<string[]> {
  const { variables } = await ask<VariableList>("GET", "/variables");
  const stored = variables
    .filter(({ folder }) => design.path.startsWith(folder.replace(/\/?$/, "/")))
    .map(({ name }) => name);
  const own = [design.isJob ? "Job" : "Transformation"].flatMap((kind) => [
    `Internal.${kind}.Filename.Directory`,
    `Internal.${kind}.Name`,
  ]);
  return [
    ...all(design.settings, "parameters/parameter/name").map((name) => name.text),
    ...stored,
    ...own,
    "java.io.tmpdir",
  ];
}

async function objectsOf(design: Design, kind: SharedKind, root: Tree = design.root): Promise<string[]> {
  const own = all(root, kind === "connection" ? kind : `${design.isJob ? "" : "info/"}${kind}s/${kind}`);
  return [...new Set([...own.map((it) => text(it, "name")), ...(await sharedNames(kind, design.path))])];
}

export async function tablesOf(design: Design, connection: string, root?: Tree): Promise<TableName[]> {
  return connection
    ? (await ask<TableList>("POST", "/designer/tables", { ...design.unsaved(root), connection })).tables
    : [];
}

async function filesOf({ design, type }: Form): Promise<string[]> {
  const { files } = await ask<FileList>("GET", "/files");
  const called = type?.call?.extension;
  const fits = files.filter(({ path, kind }) => (called ? path.endsWith(`.${called}`) : kind === "file"));
  return fits.map(({ path }) => nameFrom(design.path, path)).sort((one, other) => one.length - other.length);
}

/** The tables of the connection that stands beside an option, or else of the form's first. */
function tablesFor(form: Form, { tag }: Option): Promise<TableName[]> {
  const parent = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);
  const connections = form.options.filter((it) => !it.list && it.control === "connection");
  const connection = connections.find((it) => parent(it.tag) === parent(tag)) ?? connections[0];
  return tablesOf(form.design, connection ? text(form.element, connection.tag) : "", form.root);
}

export function pickerFor(form: Form, option: Option): Picker | undefined {
  const names = (found: { name: string }[] | null): string[] => (found ?? []).map(({ name }) => name);
  const shared =
    (kind: SharedKind): Picker =>
    () =>
      objectsOf(form.design, kind, form.root);
  switch (option.control) {
    case "connection":
      return shared("connection");
    case "slave_server":
      return shared("slaveserver");
    case "cluster_schema":
      return shared("clusterschema");
    case "partition_schema":
      return shared("partitionschema");
    case "step":
      return async () => form.neighbours;
    case "table":
      return async () => names(await tablesFor(form, option));
    case "schema":
      return async () => (await tablesFor(form, option)).map(({ schema }) => schema);
    case "column":
      return async () => names((await askTable(form)).columns);
    case "file":
    case "file_name":
      return () => filesOf(form);
    case "mask":
      return async () => MASKS;
    case "encoding":
      return async () => ENCODINGS;
    case "field":
      return form.design.isJob ? undefined : async () => names(await fieldsFor(form, option));
    default:
      return undefined;
  }
}
