// The copy-tables wizard: two connections and some tables become a job, with a transformation for each table.

import { attempt, dialog, h, labelled, select, table } from "../dom.ts";
import { newDocument } from "../model/fresh.ts";
import { freeName } from "../model/parts.ts";
import { type Tree, toFile } from "../model/tree.ts";
import { ask, type CopyPlan, designerAddress, sharedNames, type TableFacts, type TableName } from "../server.ts";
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
    ["full", t("In full", "全量")],
    ["incremental", t("Incrementally", "增量")],
    ["sync", t("Sync differences", "差异同步")],
  ] as const;
  const [chosen, method, timestamp] = [
    h("input", { type: "checkbox", ariaLabel: name.name }),
    select(methods),
    h("select", { hidden: true }),
  ];
  [method.ariaLabel, timestamp.ariaLabel] = [
    `${t("Method", "方式")} ${name.name}`,
    `${t("Timestamp", "时间字段")} ${name.name}`,
  ];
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
    throw new Error(
      t("Source and target are the same. Choose another connection or schema.", "源和目标相同，请选择其他连接或模式。"),
    );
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
  if (method !== "full" && !plan.key.length)
    throw new Error(
      t(`[${table}] has no primary key, so it can only be copied in full.`, `[${table}] 没有主键，只能全量复制。`),
    );
  if (method === "incremental" && !row.timestamp.value)
    throw new Error(t(`[${table}] has no column with a time.`, `[${table}] 没有时间字段。`));
  return { path, table, method, timestamp: row.timestamp.value, plan };
}

async function create(folder: string, name: string, route: Route, rows: Row[]): Promise<void> {
  if (!rows.length || !name)
    throw new Error(t("Give a name, and choose at least one table.", "请填写名称并至少选择一个表。"));
  const twice = rows.find((row, index) => rows.findIndex((other) => other.name.name === row.name.name) < index);
  if (twice)
    throw new Error(
      t(
        `Two tables named [${twice.name.name}] would go to one target.`,
        `两个名为 [${twice.name.name}] 的表会写入同一个目标。`,
      ),
    );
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
    await ask("PUT", "/file", { path, content: toFile(root), message: t("Made by the wizard", "由向导生成") });
  location.assign(designerAddress(jobPath));
}

export async function openWizard(folder: string): Promise<void> {
  const connections = (await sharedNames("connection", folder)).map((name) => [name, name] as const);
  if (!connections.length)
    throw new Error(t("Make the connections first, on the Connections page.", "请先在“连接”页面创建数据库连接。"));
  const [source, target] = [select([["", ""], ...connections]), select(connections, connections.at(-1)?.[0])];
  const [name, schema, search] = [
    h("input", { value: t("Copy tables", "复制表") }),
    h("input"),
    h("input", { type: "search" }),
  ];
  const list = h("div", "grid");
  let rows: Row[] = [];
  const draw = (): void => {
    const shown = rows.filter((row) => row.name.name.toLowerCase().includes(search.value.toLowerCase()));
    const every = h("input", { type: "checkbox", ariaLabel: t("All tables", "全部表") });
    every.onchange = (): void => {
      for (const row of shown) row.chosen.checked = every.checked;
    };
    const head = [every, t("Schema", "模式"), t("Table", "表"), t("Method", "方式"), t("Timestamp", "时间字段")];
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
    [t("Source", "源连接")]: source,
    [t("Target", "目标连接")]: target,
    [t("Target schema", "目标模式")]: schema,
    [t("Name of the job", "作业名称")]: name,
    [t("Find a table", "查找表")]: search,
  });
  const about = t(
    "A table that the target lacks is created. A copy in full empties the target's table first, and a sync deletes rows that the source does not have.",
    "目标中不存在的表会被创建。全量复制会先清空目标表；差异同步会删除源表中没有的记录。",
  );
  const finish = (): Promise<void> =>
    create(
      folder,
      name.value.trim(),
      { source: source.value, target: target.value, schema: schema.value.trim() },
      rows.filter((row) => row.chosen.checked),
    );
  dialog({
    title: t("Copy tables", "复制表"),
    body: [
      h("div", "options", ...fields.map(([label, control]) => labelled(label, control))),
      h("p", "muted", about),
      list,
    ],
    answers: [[t("Make the job", "生成作业"), finish]],
    size: "large",
  });
}
