// What the parts of one open form share.

import type { FieldShape, PaletteType } from "../api";
import type { Design } from "../model/design.ts";
import type { Control, Option } from "../model/palette.ts";
import type { Tree } from "../model/tree.ts";
import type { Words } from "../words.ts";
import { choiceWords, settingWords } from "./labels.ts";

export interface Form {
  design: Design;
  /** Absent for settings, and for a type that Samovar does not know. */
  type?: PaletteType | undefined;
  /** A copy, until the form is accepted. */
  element: Tree;
  /** The whole document, where the form has a copy of that. */
  root?: Tree;
  options: Option[];
  /** Null when the engine cannot tell. */
  input: () => Promise<FieldShape[] | null>;
  outputOf: (step: string) => Promise<FieldShape[] | null>;
  /** The steps at the other end of its hops. */
  neighbours: string[];
  /** With a path, it turns to the page that has that option. */
  redraw: (path?: string) => void;
}

/** A text option with nothing but its place and its label. */
export function plainOption(list: string | null, tag: string, label: Words): Option {
  return {
    list,
    tag,
    kind: "text",
    choices: [],
    description: "",
    label,
    choice_labels: [],
    default: "",
    start: "",
    control: "plain",
    group: null,
    needs: null,
    stream: null,
    hop: null,
    inner_list: null,
  };
}

/**
 * Settings in short: `tag` is text, `tag@control` text with that control, `tag?` a flag, `tag=a|b` a choice, and
 * `list:tag` is in a list.
 */
export function declared(short: string): Option[] {
  return short.trim().split(/\s+/).map(setting);
}

function setting(word: string): Option {
  const [, list = null, tag = "", mark, rest = ""] = word.match(/^(?:([^:=]+):)?([^?=@]*)([?=@])?(.*)$/) ?? [];
  const option = plainOption(list, tag, settingWords([list, tag].filter(Boolean).join("/")));
  if (mark === "?") return { ...option, kind: "flag", start: "N" };
  if (mark === "@") return { ...option, control: rest as Control };
  if (mark !== "=") return option;
  const choices = rest.split("|");
  return { ...option, kind: "choice", choices, choice_labels: choices.map(choiceWords), start: choices[0] ?? "" };
}
