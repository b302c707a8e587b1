// The types of steps and entries, as their declarations describe them. The designer knows no type by itself.

import { ask, type Kind } from "../server.ts";
import type { Words } from "../words.ts";

/** The last two are only for the settings that every step has. */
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
  | "encoding"
  | "cluster_schema"
  | "partition_schema";

export type HopRole = "when_true" | "when_false" | "case" | "otherwise" | "input" | "lookup";

export type FileFormat = "delimited" | "gzip_delimited" | "sheet" | "json" | "xml";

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

/** What a type is good for, where the designer has to make a step or entry, or to find one. */
export type StepRole =
  | "pass_through"
  | "change_types"
  | "replace_nulls"
  | "sort"
  | "compare_rows"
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
  | "succeed";

export interface Option {
  list: string | null;
  tag: string;
  kind: "text" | "flag" | "number" | "choice" | "tree";
  choices: string[];
  description: string;
  label: Words;
  choice_labels: Words[];
  /** What a file that lacks the tag means. */
  default: string;
  /** What a new step or item has in it. */
  start: string;
  control: Control;
  group: Words | null;
  /** The tag of a flag without which it is hidden. */
  needs: string | null;
  /** The tag that names the step whose fields it is chosen from, where that is not the main input. */
  stream: string | null;
  hop: { role: HopRole; label: Words } | null;
  /** The title of the list inside an item that it belongs to. */
  inner_list: Words | null;
}

export interface Tag {
  path: string;
  text: string;
}

export interface List {
  path: string;
  label: Words;
  shape: "items" | "side_by_side" | "cells";
  /** The tags of an item that "Get fields" gives an incoming field's name and type. */
  fill: { name_tags: string[]; type_tag: string | null } | null;
  first_item: Tag[] | null;
}

/** An option, or a list with its first columns. */
export interface PageItem {
  path: string;
  columns: string[];
}

/** A list whose items pair a table's column with a field, by these two tags. */
export interface ColumnList {
  list: string;
  column: string;
  field: string;
}

export interface Declaration {
  id: string;
  aliases: string[];
  in_palette: boolean;
  names: Words;
  category: Words;
  description: string;
  options: Option[];
  role: string | null;
  icon: Icon;
  lists: List[];
  pages: { title: Words; items: PageItem[] }[];
  /** What a new step has in the tags that only Kettle reads. */
  other_tags: Tag[];
  variants: { names: Words; tags: Tag[] }[];
  /** The paths of the tags that name other steps. */
  step_tags: string[];
  file_format: FileFormat | null;
  /** Without its `flag`, every field goes to the column of its name. */
  table: { written: ColumnList; keys: ColumnList | null; flag: string | null } | null;
  /** The tags that name the document that it runs. */
  call: { extension: string; file: string; folder: string; name: string; method: string } | null;
  count: { tag: string; list: string } | null;
}

export type Catalog = Record<Kind, Declaration[]>;

/** A page has one palette, which is loaded before any document is shown. */
let loaded: Catalog = { transformation: [], job: [] };
const byId = new Map<string, Declaration>();

export async function loadCatalog(): Promise<Catalog> {
  loaded = await ask<Catalog>("GET", "/designer/palette");
  for (const [kind, types] of Object.entries(loaded)) {
    for (const type of types)
      for (const id of [...type.aliases, type.id]) byId.set(`${kind} ${id.toLowerCase()}`, type);
  }
  return loaded;
}

export function declarationOf(kind: Kind, id: string): Declaration | undefined {
  return byId.get(`${kind} ${id.trim().toLowerCase()}`);
}

export function typeFor(role: StepRole): Declaration {
  const type = [...loaded.transformation, ...loaded.job].find((it) => it.role === role);
  if (!type) throw new Error(`The engine has no type for ${role}.`);
  return type;
}

/** Of all types together, since a step that Samovar does not know may use the same tags. */
export function stepTags(): string[] {
  return [...new Set(loaded.transformation.flatMap((type) => type.step_tags))];
}

export function pathOf({ list, tag }: Option): string {
  return [list, tag].filter(Boolean).join("/");
}

export function asTags(tags: Tag[]): Record<string, string> {
  return Object.fromEntries(tags.map(({ path, text }) => [path, text]));
}
