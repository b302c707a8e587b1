// Lays a form's options out on pages: by hand for the commonest steps, and by their groups for the others.

import type { FieldShape, PaletteItem, PaletteList } from "../api";
import { button, type Child, h, labelled, tabs, tell } from "../dom.ts";
import { fieldsInFile } from "../help/files.ts";
import { incoming } from "../help/tables.ts";
import { newItem } from "../model/fresh.ts";
import type { Option } from "../model/palette.ts";
import {
  addItem,
  all,
  assign,
  element,
  first,
  removeItems,
  setItems,
  setText,
  type Tags,
  type Tree,
  text,
} from "../model/tree.ts";
import { asWords, isChinese, pick, t, type Words } from "../words.ts";
import { control, languageOf, uploadFor } from "./controls.ts";
import { type Form, plainOption } from "./form.ts";
import { gridOf } from "./grid.ts";
import { listWords } from "./labels.ts";
import { fieldsFor } from "./pickers.ts";

/** A form with more options and lists than this, or more lists, has a page for each group. */
const MOST_ON_ONE_PAGE = 9;
const MOST_LISTS_ON_ONE_PAGE = 2;
/** Where Kettle's steps list their own fields. */
const FIELDS = "fields/field";
const UNGROUPED: Words = asWords(t("options"));

export type Page = readonly [label: string, make: () => Node, paths?: string[]];

function listAt(form: Form, path: string): PaletteList {
  const declared = form.type?.lists.find((list) => list.path === path);
  return declared ?? { path, label: listWords(path), shape: "items", fill: null, first_item: null };
}

function fillButton(form: Form, list: string, columns: Option[]): Child {
  const item = (tags: Tags): Tree => assign(newItem(columns), tags);
  const format = form.type?.file_format;
  if (format && list === FIELDS) {
    return button(t("get-fields"), async () => {
      const { fields, doubts } = await fieldsInFile(form.design, format, form.element);
      setItems(form.element, list, fields.map(item));
      form.redraw();
      tell(doubts.join(" "), "warning");
    });
  }
  const { fill } = listAt(form, list);
  const named = columns.find((column) => column.tag === fill?.name_tags[0]);
  if (!fill || !named) return null;
  const tagsFor = ({ name, type }: FieldShape): Tags => ({
    ...Object.fromEntries(fill.name_tags.map((tag) => [tag, name])),
    ...(fill.type_tag && { [fill.type_tag]: type }),
  });
  return button(t("get-fields"), async () => {
    const [own, present] = [await fieldsFor(form, named), all(form.element, list).map((it) => text(it, named.tag))];
    for (const field of own?.length ? own : await incoming(form)) {
      if (!present.includes(field.name)) addItem(form.element, list, item(tagsFor(field)));
    }
    form.redraw();
  });
}

/** A data grid's cells are `<item>`s by position. They are edited under numbered tags, and put back after each change. */
function dataRows(form: Form, list: string): HTMLElement {
  const names = all(form.element, FIELDS).map((field) => text(field, "name"));
  const columns = names.map((name, index) => plainOption("line", `c${index}`, [name, name]));
  const renamed = (line: Tree, name: (index: number) => string): Tree => ({
    ...line,
    children: line.children.map((cell, index) => ({ ...cell, name: name(index) })),
  });
  const lines = all(form.element, list).map((line) => ({ ...line, children: all(line, "item") }));
  const owner = { ...element("data"), children: lines.map((line) => renamed(line, (index) => `c${index}`)) };
  // A short line gets cells only up to the last that has been typed in.
  const inOrder = (line: Tree): Tree => {
    const length = Math.max(0, ...line.children.map(({ name }) => Number(name.slice(1)) + 1));
    return { ...line, children: Array.from({ length }, (_, index) => first(line, `c${index}`) ?? element("")) };
  };
  const onChange = (): void =>
    setItems(
      form.element,
      list,
      owner.children.map((line) => renamed(inOrder(line), () => "item")),
    );
  return gridOf({ form, owner, list: "line", columns, onChange });
}

/** For lists whose items hold a script. */
function stacked(form: Form, list: string, columns: Option[]): HTMLElement {
  const card = (item: Tree): HTMLElement => {
    const remove = (): void => {
      removeItems(form.element, list, (other) => other === item);
      form.redraw();
    };
    const tools = all(form.element, list).length > 1 && h("div", {}, button(t("remove-this-script"), remove));
    return h("div", "options", ...columns.map((option) => field(form, item, option)), tools);
  };
  const add = (): void => {
    addItem(form.element, list, newItem(columns));
    form.redraw();
  };
  return h(
    "div",
    "stack",
    ...all(form.element, list).map(card),
    h("div", "grid-tools", button(t("add-a-script"), add)),
  );
}

function listOf(form: Form, list: string, order: string[]): HTMLElement {
  const place = ({ tag }: Option): number => [...order, tag].indexOf(tag);
  const columns = form.options.filter((option) => option.list === list).sort((one, other) => place(one) - place(other));
  const grid = (): HTMLElement =>
    gridOf({ form, owner: form.element, list, columns, tools: [fillButton(form, list, columns)] });
  const { shape, label: words } = listAt(form, list);
  const body =
    shape === "cells"
      ? dataRows(form, list)
      : columns.some((it) => languageOf(it))
        ? stacked(form, list, columns)
        : grid();
  const label = pick(words);
  return h("section", { className: "wide", ariaLabel: label }, h("h3", {}, label), body);
}

/** The declarations' descriptions are in English only. */
export function field(form: Form, owner: Tree, option: Option): HTMLElement {
  const own = control(form, owner, option);
  const label = pick(option.label);
  const hint = isChinese ? "" : option.description.replaceAll("`", "");
  const isLarge = !own.matches("input, select");
  const whole = isLarge
    ? h("div", `option wide ${languageOf(option) ?? ""}`, h("span", {}, label), own)
    : labelled(label, own, hint);
  const upload = uploadFor(form, owner, option);
  if (upload) whole.append(upload);
  whole.classList.toggle("file", option.control === "file" || option.control === "file_name");
  if (own.role === "group" || own instanceof HTMLTextAreaElement) own.ariaLabel = label;
  return Object.assign(whole, { title: isChinese ? option.description : "" });
}

/** An option, or the first column of a list. */
function optionAt(form: Form, path: string): Option | undefined {
  return form.options.find((option) => (option.list ?? option.tag) === path);
}

/** Each option and each list once, in the order of their declaration. */
export function itemsOf(options: Option[]): PaletteItem[] {
  return [...new Set(options.map((option) => option.list ?? option.tag))].map((path) => ({ path, columns: [] }));
}

/** An option is hidden while the flag that it needs is off. */
export function pageOf(form: Form, shown: PaletteItem[]): HTMLElement {
  const parts = shown.flatMap(({ path, columns }): [Option, HTMLElement][] => {
    const option = optionAt(form, path);
    if (!option) return [];
    return [[option, option.list ? listOf(form, path, columns) : field(form, form.element, option)]];
  });
  const page = h(
    "fieldset",
    { className: "options", disabled: !form.design.rights.edits },
    ...parts.map(([, part]) => part),
  );
  const hideUnneeded = (): void => {
    for (const [{ needs }, part] of parts) if (needs) part.hidden = !/^(y|true)/i.test(text(form.element, needs));
  };
  page.addEventListener("change", hideUnneeded);
  hideUnneeded();
  return page;
}

interface Group {
  title: Words;
  items: PaletteItem[];
}

function grouped(form: Form, items: PaletteItem[]): Group[] {
  const isList = ({ path }: PaletteItem): boolean => Boolean(optionAt(form, path)?.list);
  const lists = items.filter(isList);
  if (items.length <= MOST_ON_ONE_PAGE && lists.length <= MOST_LISTS_ON_ONE_PAGE)
    return [{ title: UNGROUPED, items: [...items.filter((item) => !isList(item)), ...lists] }];
  const titleOf = (item: PaletteItem): Words => {
    const { shape, label } = listAt(form, item.path);
    return isList(item) && shape !== "side_by_side" ? label : (optionAt(form, item.path)?.group ?? UNGROUPED);
  };
  const groups = new Map<string, Group>([[pick(UNGROUPED), { title: UNGROUPED, items: [] }]]);
  for (const item of items) {
    const title = titleOf(item);
    const group = groups.get(pick(title)) ?? { title, items: [] };
    group.items.push(item);
    groups.set(pick(title), group);
  }
  return [...groups.values()];
}

export function pagesOf(form: Form): Page[] {
  const byHand = form.type?.pages ?? [];
  const placed = byHand.flatMap(({ items }) => items.map(({ path }) => path));
  const rest = itemsOf(form.options).filter(({ path }) => !placed.includes(path));
  const others = grouped(form, rest).filter(({ items }) => items.length);
  const page = ({ title, items }: Group): Page => [
    byHand.length && title === UNGROUPED ? t("more") : pick(title),
    () => pageOf(form, items),
    items.map(({ path }) => path),
  ];
  return [...byHand, ...others].map(page);
}

export function tabbed(form: Form, pages: Page[]): HTMLElement {
  let current = 0;
  const remembering = ([label, make]: Page, index: number): [string, () => Node] => [
    label,
    () => {
      current = index;
      return make();
    },
  ];
  const { element: whole, show } = tabs(pages.map(remembering));
  form.redraw = (path?: string): void => {
    const wanted = pages.findIndex(([, , paths]) => path && paths?.includes(path));
    show(wanted < 0 ? current : wanted);
  };
  return whole;
}

/** Kettle keeps some counts beside their lists. */
export function finish({ type, element: own }: Form): void {
  if (type?.count) setText(own, type.count.tag, String(all(own, type.count.list).length));
}
