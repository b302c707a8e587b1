// The dialog of one step or entry.

import { button, dialog, h, labelled } from "../dom.ts";
import { mapFields, showSql } from "../help/tables.ts";
import { errorHandling, newErrorHandling } from "../model/hops.ts";
import { ERRORS, findPart, type Part, replacePart } from "../model/parts.ts";
import { addItem, fromXml, setText, type Tree, text, toXml } from "../model/tree.ts";
import type { Studio } from "../studio.ts";
import { pick, t } from "../words.ts";
import { previewOf } from "../work/preview.ts";
import { codeEditor } from "./code.ts";
import { declared, type Form } from "./form.ts";
import { finish, itemsOf, type Page, pageOf, pagesOf, tabbed } from "./pages.ts";

const PLACEMENT =
  declared(`copies distribute? cluster_schema@cluster_schema partitioning/method=none|ModPartitioner|Mirror
  partitioning/schema_name@partition_schema partitioning/field_name@field description`);
const ENTRY = declared("parallel? description");
const ERROR_HANDLING = declared(`is_enabled? target_step nr_valuename descriptions_valuename fields_valuename
  codes_valuename max_errors max_pct_errors min_pct_rows`);

function formFor({ design, canvas, inspector }: Studio, part: Part): Form {
  const type = design.declaration(part.type);
  const ends = canvas.hops.flatMap(({ from, to }) => (from === part ? [to.name] : to === part ? [from.name] : []));
  return {
    design,
    type,
    element: structuredClone(part.element),
    options: type?.options ?? [],
    input: () => inspector.settled().then(() => inspector.input(part.name)),
    outputOf: (step) => inspector.settled().then(() => inspector.output(step)),
    neighbours: ends,
    redraw: () => {},
  };
}

/** Whatever else the step has can be changed here. */
function xmlPage(form: Form, name: HTMLInputElement, faults: Error[]): Page {
  const onChange = (xml: string): void => {
    faults.length = 0;
    try {
      const typed = fromXml(xml);
      if (typed.name !== form.element.name) throw new Error(t("xml-must-one-tag", { tag: form.element.name }));
      Object.assign(form.element, { attributes: undefined }, typed);
      name.value = text(typed, "name");
    } catch (fault) {
      faults.push(fault as Error);
    }
  };
  const editor = (): HTMLElement =>
    codeEditor({
      language: "text",
      label: "XML",
      value: toXml(form.element),
      onChange,
      isReadOnly: !form.design.rights.edits,
    });
  return [
    "XML",
    () => h("div", "tall", faults.splice(0).length > 0 && h("p", "bad", t("faulty-xml-was-dropped")), editor()),
  ];
}

export function editPart(studio: Studio, part: Part): void {
  const [{ design }, form, faults] = [studio, formFor(studio, part), [] as Error[]];
  const type = design.declaration(part.type);
  const errors = structuredClone(errorHandling(design.root, part.name) ?? newErrorHandling(part.name));
  const errorsBefore = JSON.stringify(errors);
  const extra = (label: string, own: Partial<Form> & Pick<Form, "options">): Page => [
    label,
    () => pageOf({ ...form, type: undefined, ...own }, itemsOf(own.options)),
  ];
  const common = design.isJob
    ? [extra(t("entry"), { options: ENTRY })]
    : [extra(t("copies"), { options: PLACEMENT }), extra(t("error-hop"), { options: ERROR_HANDLING, element: errors })];
  const name = h("input", { value: part.name, readOnly: !design.rights.edits });
  name.oninput = (): void => {
    setText(form.element, "name", name.value);
    // The editor would bring the old name back.
    if (shown.querySelector(".cm-content[aria-label=XML]")) form.redraw();
  };
  const xml = xmlPage(form, name, faults);
  const pages = type ? [...pagesOf(form), ...common, xml] : [xml, ...common];
  const applyTo = (root: Tree): void => {
    const [invalid, own] = [shown.querySelector<HTMLInputElement>("input:invalid"), findPart(root, part.key)];
    if (faults[0]) throw faults[0];
    if (invalid) throw new Error(t("label-must-number", { label: invalid.ariaLabel ?? "" }));
    if (JSON.stringify(errors) !== errorsBefore)
      Object.assign(
        errorHandling(root, part.name) ?? addItem(root, ERRORS, newErrorHandling("")),
        structuredClone(errors),
      );
    if (!own || JSON.stringify(own.element) === JSON.stringify(form.element)) return;
    finish(form);
    replacePart(root, own, form.element);
  };
  const preview = async (): Promise<void> => {
    const root = structuredClone(design.root);
    applyTo(root);
    dialog({
      title: t("preview"),
      body: [await previewOf(studio, () => root, text(form.element, "name"))],
      size: "large",
    });
  };
  const tools = design.rights.edits && !design.isJob ? [button(t("preview"), preview)] : [];
  if (tools.length && type?.table)
    tools.push(
      button(t("map-fields"), () => mapFields(form)),
      button("SQL", () => showSql(form)),
    );
  const unknown = t("samovar-does-not-know", { type: part.type });
  const shown = dialog({
    title: type ? pick(type.names) : part.type,
    body: [!type && h("p", "banner warning", unknown), labelled(t("name"), name), tabbed(form, pages)],
    answers: design.rights.edits ? [[t("ok"), () => design.change(() => applyTo(design.root))]] : [],
    tools,
    size: "large",
  });
  shown.addEventListener("close", () => studio.canvas.container.focus());
}
