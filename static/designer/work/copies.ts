// The documents that the copy-tables wizard writes.

import type { CopyPlan, StepRole } from "../api";
import { nameFrom } from "../help/calls.ts";
import { layOut } from "../model/arrange.ts";
import { newDocument, newPart } from "../model/fresh.ts";
import { connect, type Follow, setFollow } from "../model/hops.ts";
import { typeFor } from "../model/palette.ts";
import { addPart, type Part } from "../model/parts.ts";
import { assign, type Tags, type Tree } from "../model/tree.ts";
import { type Kind, stemOf } from "../server.ts";
import { t } from "../words.ts";

export type Method = "full" | "incremental" | "sync";

export interface Copy {
  /** Of its transformation. */
  path: string;
  table: string;
  method: Method;
  /** The column that tells when a row last changed. */
  timestamp: string;
  plan: CopyPlan;
}

export interface Route {
  source: string;
  target: string;
  schema: string;
}

class Sketch {
  readonly root: Tree;

  constructor(
    private readonly kind: Kind,
    path: string,
  ) {
    this.root = newDocument(kind, stemOf(path));
  }

  add(role: StepRole, name: string, options: Tags, ...before: Part[]): Part {
    const part = addPart(this.root, newPart(this.kind, typeFor(role), name, options), { x: 0, y: 0 });
    for (const from of before) connect(this.root, from, part);
    return part;
  }

  finished(): Tree {
    layOut(this.root);
    return this.root;
  }
}

function readSource(sketch: Sketch, route: Route, { plan }: Copy, condition = "", ...before: Part[]): Part {
  const columns = plan.columns.map((column) => column.read_source).join("\n  , ");
  const sql = `SELECT ${columns}\nFROM ${plan.source}${condition}`;
  return sketch.add("query", t("read-source"), { connection: route.source, sql }, ...before);
}

/** The options of a step that writes the target's rows by their key. */
function keyedOptions(route: Route, { table, plan }: Copy): Tags {
  const key = plan.key.map((name) => ({ name, field: name, condition: "=", name2: "" }));
  const value = plan.columns.map(({ name }) => ({ name, rename: name, update: plan.key.includes(name) ? "N" : "Y" }));
  return { connection: route.target, commit: 10000, lookup: { schema: route.schema, table, key, value } };
}

function copyInFull(sketch: Sketch, route: Route, copy: Copy): void {
  const options = { connection: route.target, schema: route.schema, table: copy.table, truncate: "Y", commit: 10000 };
  sketch.add("insert", t("write-target"), options, readSource(sketch, route, copy));
}

function copyIncrementally(sketch: Sketch, route: Route, copy: Copy): void {
  const column = copy.plan.columns.find(({ name }) => name === copy.timestamp);
  const latest = sketch.add("query", t("latest-in-target"), {
    connection: route.target,
    sql: `SELECT MAX(${column?.in_target}) AS since\nFROM ${copy.plan.target}`,
  });
  const start = sketch.add(
    "replace_nulls",
    t("or-the-beginning"),
    {
      selectFields: "Y",
      "fields/field": [{ name: "since", value: "0001-01-01", mask: "yyyy-MM-dd", set_empty_string: "N" }],
    },
    latest,
  );
  // Rows of the latest moment are read again, since more of them may have come. In order, a run that fails leaves no gap.
  const time = column?.in_source;
  const condition = `\nWHERE ${time} >= ${column?.parameter} OR ${time} IS NULL\nORDER BY ${time}`;
  const rows = readSource(sketch, route, copy, condition, start);
  sketch.add("upsert", t("write-target"), keyedOptions(route, copy), rows);
}

function syncDifferences(sketch: Sketch, route: Route, copy: Copy): void {
  const { columns, key, target } = copy.plan;
  // Two servers may give one column different types, and may order texts differently.
  const types = {
    "fields/meta": columns.map(({ name, type }) => ({ name, rename: name, type, length: -2, precision: -2 })),
  };
  const order = { "fields/field": key.map((name) => ({ name, ascending: "Y", case_sensitive: "Y" })) };
  const targetRows = sketch.add("query", t("read-target"), {
    connection: route.target,
    sql: `SELECT ${columns.map((column) => column.read_target).join("\n  , ")}\nFROM ${target}`,
  });
  const typedTarget = sketch.add("change_types", t("types-of-target"), types, targetRows);
  const old = sketch.add("sort", t("sort-target"), order, typedTarget);
  const sourceRows = readSource(sketch, route, copy);
  const typedSource = sketch.add("change_types", t("types-of-source"), types, sourceRows);
  const now = sketch.add("sort", t("sort-source"), order, typedSource);
  const compared = {
    flag_field: "samovar_change",
    "keys/key": key,
    "values/value": columns.map(({ name }) => name).filter((name) => !key.includes(name)),
  };
  const merged = sketch.add("compare_rows", t("compare"), compared, old, now);
  const options = { ...keyedOptions(route, copy), operation_order_field: "samovar_change" };
  sketch.add("apply_changes", t("write-target"), options, merged);
}

const METHODS = { full: copyInFull, incremental: copyIncrementally, sync: syncDifferences };

export function copyTransformation(route: Route, copy: Copy): Tree {
  const sketch = new Sketch("transformation", copy.path);
  const keepsEmptyTexts = {
    name: "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL",
    default_value: "Y",
    description: t("empty-text-copied-as"),
  };
  assign(sketch.root, { "info/parameters/parameter": [keepsEmptyTexts] });
  METHODS[copy.method](sketch, route, copy);
  return sketch.finished();
}

export function copyJob(route: Route, path: string, copies: Copy[]): Tree {
  const sketch = new Sketch("job", path);
  let last = sketch.add("start", t("start"), { start: "Y", dummy: "N" });
  const join = (from: Part, to: Part, follow: Follow): void => setFollow(connect(sketch.root, from, to), follow);
  for (const { table, plan, path: own } of copies) {
    const exists = sketch.add(
      "check_table",
      t("table-exists", { table }),
      { connection: route.target, schemaname: route.schema, tablename: table },
      last,
    );
    const create = sketch.add("run_sql", t("create-table", { table }), {
      connection: route.target,
      sql: plan.create,
      sendOneStatement: "Y",
    });
    last = sketch.add(
      "run_transformation",
      t("copy-table", { table }),
      { filename: nameFrom(path, own) },
      exists,
      create,
    );
    join(exists, create, "false");
  }
  sketch.add("succeed", t("success"), {}, last);
  return sketch.finished();
}
