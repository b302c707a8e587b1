// The labels of what belongs to no type of step: a document's settings, those that all steps have, and conditions.

import { asWords, hasText, t, type Words } from "../words.ts";

/** Fluent's keys take only ASCII letters, digits, `_` and `-`. */
function label(prefix: string, name: string): string | undefined {
  const key = `${prefix}-${name.replace(/[^\w-]/g, "-")}`;
  return hasText(key) ? t(key) : undefined;
}

/** By the setting's path, or else by its last tag. */
export function settingWords(path: string): Words {
  const tag = path.slice(path.lastIndexOf("/") + 1);
  return asWords(label("setting", path) ?? label("setting", tag) ?? tag);
}

export function listWords(path: string): Words {
  return asWords(label("list", path) ?? path);
}

/** A choice that has no label, such as a type's name, is shown as it is. */
export function choiceLabel(choice: string): string {
  return label("choice", choice) ?? choice;
}

export function choiceWords(choice: string): Words {
  return asWords(choiceLabel(choice));
}
