// The builder for Kettle's conditions: comparisons, and groups of them that are read from the top down.

import type { FieldShape } from "../api";
import { button, h, iconButton, select } from "../dom.ts";
import { newCondition } from "../model/fresh.ts";
import {
  addItem,
  all,
  assign,
  element,
  first,
  flag,
  removeItems,
  setItems,
  setText,
  type Tree,
  text,
  yesNo,
} from "../model/tree.ts";
import { t } from "../words.ts";
import { choiceLabel } from "./labels.ts";
import { suggest } from "./suggest.ts";

const PARTS = "conditions/condition";
const TESTS = "=,<>,<,<=,>,>=,IS NULL,IS NOT NULL,IN LIST,CONTAINS,STARTS WITH,ENDS WITH,LIKE,REGEXP,TRUE".split(",");
const TYPES = ["String", "Integer", "Number", "BigNumber", "Date", "Timestamp", "Boolean"];
const MASKS: Record<string, string> = { Date: "yyyy/MM/dd HH:mm:ss.SSS", Timestamp: "yyyy/MM/dd HH:mm:ss.SSSSSSSSS" };

type Fields = () => Promise<FieldShape[] | null>;

function choose(label: string, choices: string[], value: string, take: (value: string) => void): HTMLSelectElement {
  const own = select(
    [...new Set([...choices, value])].map((choice) => [choice, choiceLabel(choice)]),
    value,
  );
  return Object.assign(own, { ariaLabel: label, onchange: () => take(own.value) });
}

function typed(label: string, value: string, take: (value: string) => void, fields?: Fields): HTMLInputElement {
  const field = h("input", { value, ariaLabel: label, placeholder: label, autocomplete: "off" });
  field.addEventListener("input", () => take(field.value));
  if (fields) suggest(field, async () => ((await fields()) ?? []).map(({ name }) => name));
  return field;
}

function setConstant(condition: Tree, type: string, value: string): void {
  const constant = {
    name: "constant",
    type,
    text: value,
    length: -1,
    precision: -1,
    isnull: yesNo(!value),
    mask: MASKS[type] ?? "",
  };
  assign(condition, { rightvalue: "", value: constant });
}

/** Kettle reads a constant date in one form only. */
function completed(type: string, value: string): string {
  const [, year, month = "", day = "", time = ""] =
    value.trim().match(/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d:[\d:.]+))?$/) ?? [];
  return year && MASKS[type]
    ? `${year}/${month.padStart(2, "0")}/${day.padStart(2, "0")} ${time}${"00:00:00.000".slice(time.length)}`
    : value;
}

/** The type that holds a typed number. An Integer would drop its fraction, or overflow. */
function typeFor(type: string, value: string): string {
  if (type !== "Integer") return type;
  if (/^\s*[-+]?\d{19,}/.test(value)) return "BigNumber";
  return /\.\d*[1-9]/.test(value) ? "Number" : type;
}

function rightSide(condition: Tree, fields: Fields, redraw: () => void): HTMLElement[] {
  const [type, asField] = [text(condition, "value/type"), t("field")];
  const kind = choose(
    t("compare-with"),
    [...TYPES, asField],
    first(condition, "value") ? type || "String" : asField,
    (chosen) => {
      if (chosen === asField) removeItems(condition, "value", () => true);
      else setConstant(condition, chosen, completed(chosen, text(condition, "value/text")));
      redraw();
    },
  );
  if (!first(condition, "value"))
    return [
      kind,
      typed(t("other-field"), text(condition, "rightvalue"), (name) => setText(condition, "rightvalue", name), fields),
    ];
  const write = (value: string): void => {
    const own = typeFor(text(condition, "value/type"), value);
    if (own !== text(condition, "value/type")) {
      setConstant(condition, own, value);
      kind.value = own;
    }
    assign(condition, { "value/text": completed(own, value), "value/isnull": yesNo(!value) });
  };
  return [kind, typed(t("value"), text(condition, "value/text"), write)];
}

function comparison(condition: Tree, fields: Fields): HTMLElement[] {
  const right = h("span", "right");
  const redraw = (): void =>
    right.replaceChildren(
      ...(/NULL|TRUE/i.test(text(condition, "function")) ? [] : rightSide(condition, fields, redraw)),
    );
  const left = typed(
    t("field"),
    text(condition, "leftvalue"),
    async (name) => {
      setText(condition, "leftvalue", name);
      const field = (await fields())?.find((own) => own.name === text(condition, "leftvalue"));
      if (text(condition, "value/text") || text(condition, "rightvalue")) return;
      const type = field?.type ?? "String";
      if (type === text(condition, "value/type")) return;
      setConstant(condition, type, "");
      redraw();
    },
    fields,
  );
  const test = choose(t("test"), TESTS, text(condition, "function").toUpperCase() || "=", (chosen) => {
    setText(condition, "function", chosen);
    if (TESTS.indexOf(chosen) > TESTS.indexOf("IS NOT NULL") && first(condition, "value"))
      setText(condition, "value/type", "String");
    redraw();
  });
  redraw();
  return [left, test, right];
}

/** A comparison becomes a group of itself first. */
function extend(condition: Tree): void {
  if (!all(condition, PARTS).length) {
    const own = structuredClone(condition);
    condition.children = condition.children.filter((child) => child.name === "operator");
    removeItems(own, "operator", () => true);
    setItems(assign(condition, { negated: "N" }), PARTS, [own]);
  }
  addItem(condition, PARTS, element("condition", { ...newCondition(), operator: "AND" }));
}

function row(condition: Tree, parent: Tree | null, fields: Fields, redraw: () => void): HTMLElement {
  const [parts, siblings] = [all(condition, PARTS), parent ? all(parent, PARTS) : []];
  const and = (edit: () => void) => (): void => {
    edit();
    redraw();
  };
  const joint =
    siblings.indexOf(condition) > 0 &&
    choose(t("joined-by"), ["AND", "OR", "AND NOT", "OR NOT", "XOR"], text(condition, "operator"), (it) =>
      setText(condition, "operator", it),
    );
  const not = h("input", { type: "checkbox", checked: flag(condition, "negated") });
  not.onchange = (): void => setText(condition, "negated", yesNo(not.checked));
  const add = (): HTMLElement =>
    button(
      t("add-a-condition"),
      and(() => extend(condition)),
    );
  const inner = parts.length
    ? [h("div", "group", ...parts.map((part) => row(part, condition, fields, redraw)), add())]
    : comparison(condition, fields);
  const nest =
    !parts.length &&
    (parent
      ? iconButton(
          "group",
          t("make-it-a-group"),
          and(() => extend(condition)),
        )
      : add());
  const remove =
    parent &&
    siblings.length > 1 &&
    iconButton(
      "delete",
      t("remove"),
      and(() => removeItems(parent, PARTS, (it) => it === condition)),
    );
  return h(
    "div",
    "condition",
    parent && h("span", "joint", joint),
    h("label", "check", not, t("not")),
    ...inner,
    nest,
    remove,
  );
}

export function conditionBuilder(condition: Tree, fields: Fields): HTMLElement {
  const builder = h("div", { className: "conditions", role: "group" });
  const redraw = (): void => builder.replaceChildren(row(condition, null, fields, redraw));
  redraw();
  return builder;
}
