// Steps that write to a table: which field goes to which column, and the SQL that makes the table fit.

import type { ColumnList, FieldShape, TableFacts } from "../api";
import { dialog, h, select, table, tell } from "../dom.ts";
import { codeEditor } from "../forms/code.ts";
import type { Form } from "../forms/form.ts";
import { newItem } from "../model/fresh.ts";
import type { Control } from "../model/palette.ts";
import { sameName } from "../model/parts.ts";
import { all, assign, flag, setItems, setText, text } from "../model/tree.ts";
import { ask } from "../server.ts";
import { t } from "../words.ts";

/** The text of the form's one option with this control. */
function chosen(form: Form, control: Control): string {
  const option = form.options.find((it) => !it.list && it.control === control);
  return option ? text(form.element, option.tag) : "";
}

export function askTable(form: Form, more: object = {}): Promise<TableFacts> {
  const connection = chosen(form, "connection");
  const schema = chosen(form, "schema");
  const table = chosen(form, "table");
  if (!connection || !table) return Promise.reject(new Error(t("choose-connection-and-table")));
  return ask("POST", "/designer/table", { ...form.design.unsaved(form.root), connection, schema, table, ...more });
}

export async function incoming(form: Form): Promise<FieldShape[]> {
  const fields = await form.input();
  if (fields?.length) return fields;
  throw new Error(t("no-fields-reach-this"));
}

function pairs(form: Form, { list, column, field }: ColumnList): [column: string, field: string][] {
  return all(form.element, list).map((item) => [text(item, column), text(item, field) || text(item, column)]);
}

export async function mapFields(form: Form): Promise<void> {
  const fields = await incoming(form);
  const { columns } = await askTable(form);
  const mapping = form.type?.table;
  if (!columns || !mapping) throw new Error(t("table-does-not-exist"));
  const mapped = mapping.written;
  const present = pairs(form, mapped);
  const bare = (name: string): string => name.replace(/[\s_-]/g, "").toLowerCase();
  const rows = columns.map(({ name, type }) => {
    const field = present.length
      ? present.find(([column]) => sameName(column, name))?.[1]
      : fields.find((it) => bare(it.name) === bare(name))?.name;
    const choice = select([["", "–"], ...fields.map((it) => [it.name, `${it.name} (${it.type})`] as const)], field);
    return { name, type, choice: Object.assign(choice, { ariaLabel: name }) };
  });
  const apply = (): void => {
    const kept = (name: string) =>
      all(form.element, mapped.list).find((item) => sameName(text(item, mapped.column), name));
    const items = rows
      .filter(({ choice }) => choice.value)
      .map(({ name, choice }) => {
        const item =
          kept(name) ??
          assign(newItem(form.options.filter((it) => it.list === mapped.list)), { [mapped.column]: name });
        setText(item, mapped.field, choice.value);
        return item;
      });
    setItems(form.element, mapped.list, items);
    if (mapping.flag) setText(form.element, mapping.flag, "Y");
    form.redraw(mapped.list);
  };
  const grid = table(
    [t("column"), t("type"), t("tables-field")],
    rows.map(({ name, type, choice }) => [name, type, choice]),
  );
  dialog({ title: t("map-fields-to-columns"), body: [grid], answers: [[t("ok"), apply]] });
}

export async function showSql(form: Form): Promise<void> {
  const fields = await incoming(form);
  const mapping = form.type?.table;
  if (!mapping) return;
  const keys = mapping.keys ? pairs(form, mapping.keys) : [];
  const takesAll = mapping.flag && !flag(form.element, mapping.flag);
  const wanted = takesAll ? fields.map(({ name }) => [name, name]) : [...keys, ...pairs(form, mapping.written)];
  const columns = [...new Map(wanted as [string, string][])].flatMap(([name, own]) =>
    fields.filter((it) => sameName(it.name, own)).map((it) => ({ ...it, name })),
  );
  if (!columns.length) throw new Error(t("choose-fields-write-first"));
  await offerSql(form, { fields: columns, key: keys.map(([column]) => column) });
}

/** Shows the statements that give the form's table these columns, and runs them on request. */
export async function offerSql(form: Form, wanted: { fields: FieldShape[]; key: string[] }): Promise<void> {
  const { statements } = await askTable(form, wanted);
  if (!statements.length) return tell(t("table-every-column-already"), "good");
  let sql = statements.map((statement) => `${statement};\n`).join("");
  const editor = codeEditor({
    language: "sql",
    label: "SQL",
    value: sql,
    onChange: (value) => {
      sql = value;
    },
  });
  const run = async (): Promise<void> => {
    await ask("POST", "/designer/sql", {
      ...form.design.unsaved(form.root),
      connection: chosen(form, "connection"),
      sql,
    });
    setTimeout(() => tell(t("sql-been-run"), "good"));
  };
  dialog({
    title: t("sql-for-the-table"),
    body: [h("div", "tall", editor)],
    answers: [[t("execute"), run]],
  });
}
