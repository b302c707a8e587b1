// Rows as a table, and a step's preview.

import type { Preview, Previewed } from "../api";
import { button, h, labelled, table } from "../dom.ts";
import type { Design } from "../model/design.ts";
import { all, type Tree, text } from "../model/tree.ts";
import { ask } from "../server.ts";
import type { Studio } from "../studio.ts";
import { t } from "../words.ts";

const ROWS = 100;

export function rowsTable({ fields, rows }: Preview): HTMLElement {
  const head = fields.map(([name, type]) => h("span", {}, h("b", {}, name), " ", type));
  const cell = (value: string | null): HTMLElement =>
    value === null ? h("i", "faint", "null") : h("span", { className: "value", title: value }, value);
  return table(
    ["#", ...head],
    rows.map((row, index) => [h("span", "faint", String(index + 1)), ...row.map(cell)]),
  );
}

export function parameterFields(design: Design): HTMLElement[] {
  return all(design.settings, "parameters/parameter").map((parameter) => {
    const [name, usual] = [text(parameter, "name"), text(parameter, "default_value")];
    const field = h("input", {
      value: design.given.get(name) ?? "",
      placeholder: usual.replace(/^SAMOVAR-SECRET.*/, "********"),
    });
    field.oninput = (): unknown => design.given.set(name, field.value);
    return labelled(name, field, text(parameter, "description"));
  });
}

/** `root` is asked again for each preview, since the design may have changed. */
export async function previewOf(studio: Studio, root: () => Tree, step: string): Promise<HTMLElement> {
  const [rows, parameters] = [h("div", {}, await firstRows(studio, root(), step)), parameterFields(studio.design)];
  const again = button(t("preview-again"), async () => rows.replaceChildren(await firstRows(studio, root(), step)));
  return h("div", "stack preview", parameters.length > 0 && h("div", "parameters", ...parameters, again), rows);
}

async function firstRows({ design, inspector }: Studio, root: Tree, step: string): Promise<HTMLElement> {
  const found = await ask<Previewed>("POST", "/designer/preview", {
    ...design.unsaved(root),
    step,
    rows: ROWS,
    params: design.params,
  });
  if (found.fields.length)
    inspector.previewed.set(
      step,
      found.fields.map(([name, type]) => ({ name, type, length: -1, precision: -1 })),
    );
  const warnings = found.log.filter((line) => line.includes(" - WARNING"));
  const count = found.rows.length;
  return h(
    "div",
    "stack",
    found.error && h("p", "banner bad", found.error),
    found.timed_out && h("p", "banner warning", t("these-rows-that-came")),
    ...warnings.map((line) => h("p", "banner warning", line.replace(/^\S+ \S+ - /, ""))),
    h("small", {}, t("step-count-rows-at", { step, count, most: ROWS })),
    found.fields.length > 0 && rowsTable(found),
  );
}
