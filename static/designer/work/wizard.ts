// The copy-tables wizard: two connections and some tables become a job, with a transformation for each table.

import type { CopyPlan, TableFacts, TableName } from "../api";
import { attempt, dialog, h, labelled, select, table } from "../dom.ts";
import { newDocument } from "../model/fresh.ts";
import { freeName } from "../model/parts.ts";
import { type Tree, toFile } from "../model/tree.ts";
import { ask, designerAddress, sharedNames } from "../server.ts";
import { t } from "../words.ts";
import { type Copy, copyJob, copyTransformation, type Method, type Route } from "./copies.ts";

interface Row {
  name: TableName;
  chosen: HTMLInputElement;
  method: HTMLSelectElement;
  timestamp: HTMLSelectElement;
}

function askDatabase<T>(route: string, folder: string, question: object): Promise<T> {
  return ask("POST", route, {
    path: `${folder}wizard.ktr`,
    content: toFile(newDocument("transformation", "")),
    ...question,
  });
}

function rowFor(folder: string, connection: string, name: TableName): Row {
  const methods = [
    ["full", t("in-full")],
    ["incremental", t("incrementally")],
    ["sync", t("sync-differences")],
  ] as const;
  const [chosen, method, timestamp] = [
    h("input", { type: "checkbox", ariaLabel: name.name }),
    select(methods),
    h("select", { hidden: true }),
  ];
  [method.ariaLabel, timestamp.ariaLabel] = [`${t("method")} ${name.name}`, `${t("timestamp")} ${name.name}`];
  const facts = (): Promise<TableFacts> =>
    askDatabase("/designer/table", folder, { connection, schema: name.schema, table: name.name });
  method.onchange = (): Promise<void> =>
    attempt(async () => {
      [chosen.checked, timestamp.hidden] = [true, method.value !== "incremental"];
      const dates = timestamp.hidden
        ? []
        : ((await facts()).columns ?? []).filter(({ type }) => type === "Date" || type === "Timestamp");
      timestamp.replaceChildren(
        ...dates.map((column) =>
          h("option", { selected: /updat|modif|chang|更新|修改/i.test(column.name) }, column.name),
        ),
      );
    });
  return { name, chosen, method, timestamp };
}

async function planned(folder: string, route: Route, row: Row, path: string): Promise<Copy> {
  if (route.source === route.target && (!route.schema || route.schema === row.name.schema)) {
    throw new Error(t("source-and-target-same"));
  }
  const table = row.name.name;
  const method = row.method.value as Method;
  const plan = await askDatabase<CopyPlan>("/designer/copy", folder, {
    source: route.source,
    schema: row.name.schema,
    table,
    target: route.target,
    target_schema: route.schema,
  });
  if (method !== "full" && !plan.key.length) throw new Error(t("table-no-primary-key", { table }));
  if (method === "incremental" && !row.timestamp.value) throw new Error(t("table-no-column-with", { table }));
  return { path, table, method, timestamp: row.timestamp.value, plan };
}

async function create(folder: string, name: string, route: Route, rows: Row[]): Promise<void> {
  if (!rows.length || !name) throw new Error(t("give-name-and-choose"));
  const twice = rows.find((row, index) => rows.findIndex((other) => other.name.name === row.name.name) < index);
  if (twice) throw new Error(t("two-tables-named-name", { name: twice.name.name }));
  const [jobPath, stems, copies] = [`${folder}${name}/${name}.kjb`, [] as string[], [] as Copy[]];
  for (const row of rows) {
    stems.push(freeName(row.name.name.replace(/[\\/:*?"<>|$%]/g, "_"), stems));
    copies.push(await planned(folder, route, row, `${folder}${name}/${stems.at(-1)}.ktr`));
  }
  const files = [
    ...copies.map((copy): [string, Tree] => [copy.path, copyTransformation(route, copy)]),
    [jobPath, copyJob(route, jobPath, copies)] as const,
  ];
  for (const [path, root] of files)
    await ask("PUT", "/file", { path, content: toFile(root), message: t("made-by-the-wizard") });
  location.assign(designerAddress(jobPath));
}

export async function openWizard(folder: string): Promise<void> {
  const connections = (await sharedNames("connection", folder)).map((name) => [name, name] as const);
  if (!connections.length) throw new Error(t("make-connections-first-on"));
  const [source, target] = [select([["", ""], ...connections]), select(connections, connections.at(-1)?.[0])];
  const [name, schema, search] = [
    h("input", { value: t("wizard-copy-tables") }),
    h("input"),
    h("input", { type: "search" }),
  ];
  const list = h("div", "grid");
  let rows: Row[] = [];
  const draw = (): void => {
    const shown = rows.filter((row) => row.name.name.toLowerCase().includes(search.value.toLowerCase()));
    const every = h("input", { type: "checkbox", ariaLabel: t("all-tables") });
    every.onchange = (): void => {
      for (const row of shown) row.chosen.checked = every.checked;
    };
    const head = [every, t("schema"), t("table"), t("method"), t("timestamp")];
    list.replaceChildren(
      table(
        head,
        shown.map((row) => [row.chosen, row.name.schema, row.name.name, row.method, row.timestamp]),
      ),
    );
  };
  search.oninput = draw;
  source.onchange = (): Promise<void> =>
    attempt(async () => {
      const connection = source.value;
      const { tables } = await askDatabase<{ tables: TableName[] }>("/designer/tables", folder, { connection });
      if (connection === source.value) rows = tables.map((own) => rowFor(folder, connection, own));
      draw();
    });
  const fields = Object.entries({
    [t("source")]: source,
    [t("target")]: target,
    [t("target-schema")]: schema,
    [t("name-of-the-job")]: name,
    [t("find-a-table")]: search,
  });
  const about = t("table-that-target-lacks");
  const finish = (): Promise<void> =>
    create(
      folder,
      name.value.trim(),
      { source: source.value, target: target.value, schema: schema.value.trim() },
      rows.filter((row) => row.chosen.checked),
    );
  dialog({
    title: t("wizard-copy-tables"),
    body: [
      h("div", "options", ...fields.map(([label, control]) => labelled(label, control))),
      h("p", "muted", about),
      list,
    ],
    answers: [[t("make-the-job"), finish]],
    size: "large",
  });
}
