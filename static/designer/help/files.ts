// "Get fields" for steps that read files. The engine reads the file, in a preview of a step made for that.

import type { FileFormat, Previewed } from "../api";
import type { Design } from "../model/design.ts";
import { typeFor } from "../model/palette.ts";
import { freeName, hopsPath } from "../model/parts.ts";
import { all, assign, element, flag, fromXml, setItems, setText, type Tags, type Tree, text } from "../model/tree.ts";
import { ask } from "../server.ts";
import { t } from "../words.ts";
import { bestSeparator, propose, records } from "./columns.ts";

const ROWS = 200;
const SHEET_COLUMNS = 256;
/** The most that a preview gives of one value. */
const WHOLE_FILE_CHARACTERS = 2_000_000;

type Cell = string | null | undefined;

interface Column {
  tags: Tags & { name: string };
  values: Cell[];
}

type Finder = (design: Design, step: Tree) => Promise<Column[]>;

async function rowsOf(design: Design, step: Tree, rows: number): Promise<Previewed> {
  const root = structuredClone(design.root);
  setItems(root, "step", [assign(step, { name: "file", copies: 1, "GUI/draw": "Y" })]);
  setItems(root, hopsPath(root), []);
  const found = await ask<Previewed>("POST", "/designer/preview", {
    ...design.unsaved(root),
    step: "file",
    rows,
    params: design.params,
  });
  if (found.error) throw new Error(found.error);
  if (!found.rows.length) throw new Error(t("file-no-rows-or"));
  return found;
}

function fileOf(step: Tree): Tags {
  const name = text(step, "filename") || text(step, "file/name");
  if (!name) throw new Error(t("choose-a-file-first"));
  return {
    name,
    filemask: text(step, "file/filemask"),
    file_required: "Y",
    include_subfolders: text(step, "file/include_subfolders"),
  };
}

function tabular([head = [], ...rest]: Cell[][], hasHeader: boolean): Column[] {
  const [names, rows] = [[] as string[], hasHeader ? rest : [head, ...rest]];
  const width = Math.max(...[head, ...rest].map((row) => row.findLastIndex((cell) => cell?.trim()) + 1));
  return Array.from({ length: width }, (_, index) => {
    names.push(freeName((hasHeader && head[index]?.trim()) || `field${index + 1}`, names));
    return { tags: { name: names[index] ?? "" }, values: rows.map((row) => row[index]) };
  });
}

async function delimited(design: Design, step: Tree, compression: string): Promise<Column[]> {
  const file = {
    ...fileOf(step),
    type: "CSV",
    compression,
  };
  const settings = { file, separator: "$[01]", format: "mixed", noempty: "Y", encoding: text(step, "encoding") };
  const lines = element("step", {
    type: typeFor("read_lines").id,
    ...settings,
    "fields/field": [{ name: "line", type: "String" }],
  });
  const { rows, log } = await rowsOf(design, lines, ROWS);
  const damage = log.find((line) => line.includes("bytes that are not"));
  if (damage) throw new Error(`${t("choose-files-encoding-first")} ${damage}`);
  const titles = flag(step, "header") ? Math.max(0, Number(text(step, "nr_headerlines")) - 1) : 0;
  const [content, enclosure] = [
    rows
      .slice(titles)
      .map(([line]) => line ?? "")
      .join("\n"),
    text(step, "enclosure"),
  ];
  const separator = bestSeparator(content, text(step, "separator").replace("$[09]", "\t"), enclosure);
  const found = records(content, separator, enclosure);
  if (found[0]?.length === 1 && (found[1]?.length ?? 1) > 1) {
    throw new Error(t("first-line-looks-like"));
  }
  setText(step, "separator", separator.replace("\t", "$[09]"));
  return tabular(found, flag(step, "header"));
}

async function sheet(design: Design, step: Tree): Promise<Column[]> {
  const fields = Array.from({ length: SHEET_COLUMNS }, (_, index) => ({ name: `c${index}`, type: "String" }));
  const cells = element("step", {
    type: typeFor("read_sheet").id,
    file: fileOf(step),
    noempty: "Y",
    sheetfield: "sheet",
    "fields/field": fields,
  });
  setItems(cells, "sheets/sheet", all(step, "sheets/sheet").slice(0, 1));
  const { rows } = await rowsOf(design, cells, ROWS);
  const name = rows[0]?.at(-1) ?? "";
  if (!all(step, "sheets/sheet").length) assign(step, { "sheets/sheet": [{ name, startrow: 0, startcol: 0 }] });
  // Excel has no integers, so a whole number is read as 42.0.
  const whole = (cell: Cell): Cell => cell?.replace(/^(-?\d+)\.0$/, "$1");
  return tabular(
    rows.filter((row) => row.at(-1) === name).map((row) => row.slice(0, -1).map(whole)),
    flag(step, "header"),
  );
}

async function wholeFile(design: Design, step: Tree): Promise<string> {
  const field = { name: "content", element_type: "content", type: "String" };
  const load = element("step", {
    type: typeFor("read_whole_file").id,
    file: fileOf(step),
    encoding: text(step, "encoding") || "UTF-8",
    "fields/field": [field],
  });
  const content = (await rowsOf(design, load, 1)).rows[0]?.[0] ?? "";
  if (content.length >= WHOLE_FILE_CHARACTERS) throw new Error(t("fields-proposed-for-files"));
  return content.replace(/^\ufeff/, "");
}

function gathered(leaves: [path: string, name: string, value: Cell][], tags: (path: string) => Tags): Column[] {
  const columns = new Map<string, Column>();
  for (const [path, name, value] of leaves) {
    const free = (): string =>
      freeName(
        name,
        [...columns.values()].map((column) => column.tags.name),
      );
    const column = columns.get(path) ?? { tags: { ...tags(path), name: free() }, values: [] };
    columns.set(path, column).get(path)?.values.push(value);
  }
  return [...columns.values()];
}

/** The rows are the items of the longest list near the top. */
async function json(design: Design, step: Tree): Promise<Column[]> {
  const members = (path: string, value: unknown, name: string = "value"): [string, string, unknown][] => {
    if (!value || typeof value !== "object" || Array.isArray(value)) return [[path, name, value]];
    return Object.entries(value).flatMap(([key, inner]) =>
      members(path + (/^[\p{L}\w]+$/u.test(key) ? `.${key}` : `['${key}']`), inner, key),
    );
  };
  const top = members("$", JSON.parse(await wholeFile(design, step)));
  const lists = top.flatMap(([path, , value]) => (Array.isArray(value) ? [{ path, items: value }] : []));
  const [list] = lists.sort((one, other) => other.items.length - one.items.length);
  const leaves = list ? list.items.slice(0, ROWS).flatMap((item) => members(`${list.path}[*]`, item)) : top;
  const shown = (value: unknown): Cell => (typeof value === "string" || value === null ? value : JSON.stringify(value));
  return gathered(
    leaves.map(([path, name, value]) => [path, name, shown(value)]),
    (path) => ({ path }),
  );
}

/** Without a loop path, the rows are the elements that repeat most. */
async function xml(design: Design, step: Tree): Promise<Column[]> {
  const byPath = new Map<string, Tree[]>();
  const visit = (node: Tree, path: string): void => {
    if (node.children.length || node.attributes)
      byPath
        .set(path, byPath.get(path) ?? [])
        .get(path)
        ?.push(node);
    for (const child of node.children) visit(child, `${path}/${child.name}`);
  };
  const root = fromXml(await wholeFile(design, step));
  visit(root, `/${root.name}`);
  const [commonest] = [...byPath].sort(([, one], [, other]) => other.length - one.length);
  if (!byPath.has(text(step, "loopxpath"))) setText(step, "loopxpath", commonest?.[0] ?? "");
  const leaves = (node: Tree, path: string): [string, string, Cell][] => [
    ...(node.attributes ?? [])
      .filter(([key]) => !key.startsWith("xmlns"))
      .map(([key, value]): [string, string, Cell] => [`${path}@${key}`, key, value]),
    ...(node.children.length
      ? node.children.flatMap((child) => leaves(child, `${path}${child.name}/`))
      : [[path.slice(0, -1) || ".", node.name, node.text] as [string, string, Cell]]),
  ];
  const rows = (byPath.get(text(step, "loopxpath")) ?? []).slice(0, ROWS);
  return gathered(
    rows.flatMap((row) => leaves(row, "")),
    (xpath) => ({ xpath, element_type: "node", result_type: "valueof" }),
  );
}

const FINDERS: Record<FileFormat, Finder> = {
  delimited: (design, step) => delimited(design, step, text(step, "file/compression")),
  gzip_delimited: (design, step) => delimited(design, step, "GZip"),
  sheet,
  json,
  xml,
};

/** It may also set the step's separator, sheet or loop path. The doubts are sentences for the user. */
export async function fieldsInFile(
  design: Design,
  format: FileFormat,
  step: Tree,
): Promise<{ fields: Tags[]; doubts: string[] }> {
  const columns = (await FINDERS[format](design, step)).map(({ tags, values }) => ({
    own: tags,
    ...propose(values),
  }));
  const doubt = (name: string, other: string): string => t("check-name-values-could", { name, other });
  return {
    fields: columns.map(({ own, tags }) => ({ ...own, ...tags })),
    doubts: columns.flatMap(({ own, rival }) => (rival ? doubt(own.name, rival) : [])),
  };
}
