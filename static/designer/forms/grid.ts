// A list of items as a table of controls, which takes a paste from a spreadsheet.

import { button, type Child, dialog, h, iconButton } from "../dom.ts";
import { records } from "../help/columns.ts";
import { newItem } from "../model/fresh.ts";
import type { Option } from "../model/palette.ts";
import { sameName } from "../model/parts.ts";
import { all, append, element, ensure, setItems, setText, type Tree, yesNo } from "../model/tree.ts";
import { pick, t } from "../words.ts";
import { control, uploadFor } from "./controls.ts";
import type { Form } from "./form.ts";
import { rowWindow } from "./rows.ts";

export interface Grid {
  form: Form;
  owner: Tree;
  list: string;
  columns: Option[];
  tools?: Child[];
  /** Hears of each change. */
  onChange?: () => void;
}

/** A file's name, mask and so on stand side by side in Kettle's XML, without an element around each file. */
function isFlat({ form, list }: Grid): boolean {
  return form.type?.lists.find(({ path }) => path === list)?.shape === "side_by_side";
}

function read(grid: Grid): Tree[] {
  if (!isFlat(grid)) return all(grid.owner, grid.list);
  const lists = grid.columns.map(({ tag }) => all(grid.owner, `${grid.list}/${tag}`));
  const cells = (index: number): Tree[] =>
    grid.columns.map(({ tag }, column) => lists[column]?.[index] ?? element(tag));
  return (lists[0] ?? []).map((_, index) => ({ ...element(grid.list), children: cells(index) }));
}

function write(grid: Grid, items: Tree[]): void {
  setItems(grid.owner, grid.list, isFlat(grid) ? [flattened(grid, items)] : items);
}

function flattened(grid: Grid, items: Tree[]): Tree {
  const [file = element(grid.list)] = all(grid.owner, grid.list);
  const others = file.children.filter((child) => grid.columns.every(({ tag }) => !sameName(tag, child.name)));
  return { ...file, text: "", children: [...items.flatMap((item) => item.children), ...others] };
}

/** A file's cell may be new to the step. Cells count by their place, so those above it must be there too. */
function adopt(grid: Grid, items: Tree[], row: number, { tag }: Option): void {
  const file = ensure(grid.owner, grid.list);
  const missing = items.slice(all(file, tag).length, row + 1);
  for (const item of missing) append(file, ensure(item, tag));
}

function pasted({ kind, choices, choice_labels }: Option, cell: string): string {
  if (kind === "flag") return yesNo(/^(y|yes|t|true|1|是)$/i.test(cell.trim()));
  const isMeant = (choice: string, index: number): boolean =>
    [choice, pick(choice_labels[index] ?? [choice, choice])].some(
      (it) => it.toLowerCase() === cell.trim().toLowerCase(),
    );
  return choices.find(isMeant) ?? cell;
}

function innerList(form: Form, item: Tree, options: Option[], title: string): HTMLElement {
  const [list = "", isPlain] = [options[0]?.tag.split("/")[0], options.length === 1];
  const columns = options.map((option) => ({
    ...option,
    list,
    inner_list: null,
    tag: isPlain ? "" : option.tag.slice(list.length + 1),
  }));
  const own = isPlain ? (options[0]?.tag ?? "") : list;
  return button("…", () => dialog({ title, body: [gridOf({ form, owner: item, list: own, columns })] }));
}

export function gridOf(grid: Grid): HTMLElement {
  const { form, tools = [] } = grid;
  const columns = grid.columns.filter((it) => !it.inner_list);
  const inner = grid.columns.filter((it) => it.inner_list);
  const innerTitles = inner[0]?.inner_list ? [pick(inner[0].inner_list)] : [];
  const labels = columns.map((column) => pick(column.label));
  const items = read(grid);
  const focus = (row: number, column: number): void =>
    rows.reveal(row)?.children[column + 1]?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  const change = (edit: () => unknown, row: number = -1, column: number = 0): void => {
    edit();
    write(grid, items);
    grid.onChange?.();
    rows.redraw();
    if (row >= 0) focus(row, column);
  };
  const fresh = (): Tree => newItem(columns);
  const paste = (event: ClipboardEvent, row: number, start: number): void => {
    const content = (event.clipboardData?.getData("text/plain") ?? "").replace(/\r\n?/g, "\n");
    if (!/[\t\n]/.test(content)) return;
    event.preventDefault();
    const fill = (cells: string[], offset: number): void => {
      const item = items[row + offset] ?? (items[items.push(fresh()) - 1] as Tree);
      for (const [index, column] of columns.slice(start, start + cells.length).entries())
        setText(item, column.tag, pasted(column, cells[index] ?? ""));
    };
    change(() => records(content, "\t", '"').forEach(fill), row, start);
  };
  const cell = (item: Tree, row: number, option: Option, column: number): HTMLElement => {
    const own = control(form, item, option);
    own.ariaLabel = `${labels[column]} ${row + 1}`;
    own.addEventListener("paste", (event) => own instanceof HTMLTextAreaElement || paste(event, row, column));
    if (isFlat(grid)) own.addEventListener("input", () => adopt(grid, items, row, option));
    own.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing || event.ctrlKey || !(own instanceof HTMLInputElement)) return;
      if (row + 1 < items.length) focus(row + 1, column);
      else change(() => items.push(fresh()), row + 1);
    });
    return h("div", `cell holds-${option.kind}`, own, uploadFor(form, item, option));
  };
  const line = (row: number): Child[] => {
    const item = items[row] as Tree;
    const up = iconButton(
      "up",
      t("move-up"),
      () => row && change(() => items.splice(row - 1, 0, ...items.splice(row, 1)), row - 1),
    );
    const remove = iconButton("delete", t("remove"), () => change(() => items.splice(row, 1)));
    const more = innerTitles.map((title) => innerList(form, item, inner, title));
    return [
      String(row + 1),
      ...columns.map((option, column) => cell(item, row, option, column)),
      ...more,
      h("span", "row-tools", up, remove),
    ];
  };
  const head = [
    "#",
    ...labels.map((label, index) => h("span", { title: columns[index]?.description ?? "" }, label)),
    ...innerTitles,
    h("span", { ariaLabel: t("actions"), role: "img" }),
  ];
  const rows = rowWindow(head, () => items.length, line);
  const add = button(t("add-a-row"), () => change(() => items.push(fresh()), items.length));
  const hint = h("small", {}, t("cells-take-paste-from"));
  rows.element.addEventListener("input", () => grid.onChange?.());
  return h("div", "grid", rows.element, h("div", "grid-tools", add, ...tools, hint));
}
