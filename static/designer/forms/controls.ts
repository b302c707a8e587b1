// One option's control. It writes its tag only when the user changes it.

import { h, select } from "../dom.ts";
import { newCondition } from "../model/fresh.ts";
import type { Control, Option } from "../model/palette.ts";
import { addItem, element, first, flag, setText, type Tree, text, yesNo } from "../model/tree.ts";
import { pick, t } from "../words.ts";
import { codeEditor, type Language } from "./code.ts";
import { conditionBuilder } from "./condition.ts";
import type { Form } from "./form.ts";
import { type Picker, pickerFor, tablesOf, variablesOf } from "./pickers.ts";
import { suggest } from "./suggest.ts";
import { uploadButton } from "./upload.ts";

const LANGUAGES: Partial<Record<Control, Language>> = { sql: "sql", script: "script", lines: "text" };

export function languageOf({ control }: Option): Language | undefined {
  return LANGUAGES[control];
}

function choice({ choices, choice_labels }: Option, value: string): HTMLSelectElement {
  const known = choices.find((own) => own.toLowerCase() === value.trim().toLowerCase());
  const other = known === undefined ? [[value, value || t("default")] as const] : [];
  const labelled = choices.map((own, index) => [own, pick(choice_labels[index] ?? [own, own])] as const);
  return select([...other, ...labelled], known ?? value);
}

function code(form: Form, owner: Tree, option: Option, language: Language): HTMLElement {
  const names = async (): Promise<{ name: string }[]> =>
    language === "sql" ? tablesOf(form.design, text(form.element, "connection")) : ((await form.input()) ?? []);
  let words: Promise<string[]> | undefined;
  return codeEditor({
    language,
    label: pick(option.label),
    value: text(owner, option.tag),
    onChange: (value) => setText(owner, option.tag, value),
    words: () =>
      (words ??= names().then(
        (all) => all.map(({ name }) => name),
        () => [],
      )),
    variables: () => variablesOf(form.design),
    isReadOnly: !form.design.rights.edits,
  });
}

/** A step that has none gets one only when the user starts on it. */
function condition(form: Form, owner: Tree, tag: string): HTMLElement {
  const own = first(owner, tag) ?? element("condition", newCondition());
  const builder = conditionBuilder(own, form.input);
  builder.addEventListener("input", () => first(owner, tag) ?? addItem(owner, tag, own));
  return builder;
}

export function control(form: Form, owner: Tree, option: Option, picker?: Picker): HTMLElement {
  const { tag, kind } = option;
  const language = languageOf(option);
  if (language) return code(form, owner, option, language);
  if (kind === "tree") return condition(form, owner, tag);
  if (kind === "flag") {
    const box = h("input", { type: "checkbox", checked: flag(owner, tag, option.default === "Y") });
    box.onchange = (): void => setText(owner, tag, yesNo(box.checked));
    return box;
  }
  const value = text(owner, tag);
  const field =
    kind === "choice"
      ? choice(option, value)
      : value.includes("\n")
        ? h("textarea", { value, rows: 2 })
        : h("input", { value, spellcheck: false, autocomplete: "off" });
  field.addEventListener("input", () => setText(owner, tag, field.value));
  if (!(field instanceof HTMLInputElement)) return field;
  if (option.control === "password" && !value.startsWith("${"))
    Object.assign(field, { type: "password", autocomplete: "new-password" });
  if (kind === "number") field.addEventListener("input", () => field.setAttribute("pattern", "\\s*-?[0-9.Ee]*\\s*"));
  else suggest(field, picker ?? pickerFor(form, option), () => variablesOf(form.design));
  return field;
}

export function uploadFor(form: Form, owner: Tree, option: Option): HTMLElement | false {
  const take = (name: string): void => {
    setText(owner, option.tag, name);
    form.redraw();
  };
  return option.control === "file" && form.design.rights.edits && uploadButton(form, take);
}
