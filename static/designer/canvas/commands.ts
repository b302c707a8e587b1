// What can be done to what is chosen: the menus, and the keys.

import { type Action, attempt, type Command, dialog, h, menu } from "../dom.ts";
import { editPart } from "../forms/part.ts";
import { calledPath } from "../help/calls.ts";
import { align, GRID, layOut, spread } from "../model/arrange.ts";
import { copied, paste } from "../model/clipboard.ts";
import {
  connect,
  disconnect,
  type Follow,
  giveRole,
  type Hop,
  rolesFor,
  setErrorHop,
  setFollow,
} from "../model/hops.ts";
import { addNote, move, NOTES, type Part, type Point, placeOf, removePart } from "../model/parts.ts";
import { flag, removeItems, setText, type Tree, text, yesNo } from "../model/tree.ts";
import { designerAddress } from "../server.ts";
import type { Studio } from "../studio.ts";
import { pick, t } from "../words.ts";
import type { Chosen } from "./canvas.ts";

type Commands = (Command | false | undefined)[];

export function editNote({ design }: Studio, note: Tree | Point): void {
  const box = h("textarea", { rows: 6, ariaLabel: t("note"), value: "name" in note ? text(note, "note") : "" });
  const write = (): void => ("name" in note ? setText(note, "note", box.value) : addNote(design.root, box.value, note));
  dialog({
    title: t("note"),
    body: [box],
    answers: design.rights.edits ? [[t("ok"), () => design.change(write)]] : [],
  });
}

export function open(studio: Studio, { parts: [part], notes: [note] }: Chosen): void {
  if (part) void attempt(() => editPart(studio, part));
  else if (note) editNote(studio, note);
}

function remove({ design, canvas }: Studio): void {
  const { parts, hops, notes } = canvas.chosen;
  design.change(() => {
    for (const hop of hops) disconnect(design.root, hop);
    for (const part of parts) removePart(design.root, part);
    removeItems(design.root, NOTES, (note) => notes.includes(note));
  });
}

function pasteText({ design, canvas }: Studio, xml: string): void {
  let keys: string[] = [];
  design.change(() => {
    keys = paste(design.root, xml);
  });
  if (keys.length) canvas.choose(keys);
}

function hopEdits({ design }: Studio, hop: Hop): Commands {
  const switched: Command = [
    hop.isEnabled ? t("disable") : t("enable"),
    () => setText(hop.element, "enabled", yesNo(!hop.isEnabled)),
  ];
  const follow = (label: string, how: Follow): Command => [label, () => setFollow(hop.element, how)];
  if (design.isJob) {
    const always = follow(t("follow-always"), "unconditional");
    return [follow(t("follow-when-true"), "true"), follow(t("follow-when-false"), "false"), always, switched];
  }
  const roles = rolesFor(hop).map(
    (role): Command => [t("use-as-role", { role: pick(role.words) }), () => giveRole(hop, role)],
  );
  const isError = hop.kind === "error";
  return [
    ...roles,
    [isError ? t("send-the-main-rows") : t("send-the-errors"), () => setErrorHop(design.root, hop, !isError)],
    switched,
  ];
}

function partEdits({ design }: Studio, [part, ...others]: Part[]): Commands {
  if (!part) return [];
  const [second, parts] = [others[0], [part, ...others]];
  if (second) {
    return [
      others.length === 1 && [t("hop-to-name", { name: second.name }), () => connect(design.root, part, second)],
      [t("align-in-a-row"), () => align(parts, "y")],
      [t("align-in-a-column"), () => align(parts, "x")],
      [t("space-evenly-across"), () => spread(parts, "x")],
      [t("space-evenly-down"), () => spread(parts, "y")],
    ];
  }
  const deals = flag(part.element, "distribute", true);
  const label = deals ? t("copy-rows-each-next") : t("deal-rows-over-next");
  return [!design.isJob && [label, () => setText(part.element, "distribute", yesNo(!deals))]];
}

function partViews(studio: Studio, part: Part): Commands {
  const { design, panel, runner } = studio;
  const [called, isStep] = [calledPath(design.path, part), !design.isJob && design.rights.edits];
  return [
    [design.rights.edits ? t("edit") : t("view"), () => editPart(studio, part)],
    called !== null && [t("open-what-it-calls"), () => window.open(designerAddress(called))],
    isStep && [t("preview"), () => panel.preview(part.name)],
    isStep && [t("show-fields"), () => panel.show("fields")],
    !design.isJob && design.rights.runs && [t("breakpoint"), () => runner.editBreakpoint(part)],
  ];
}

export function showMenu(studio: Studio, chosen: Chosen, onScreen: Point, onCanvas: Point): void {
  const { design } = studio;
  const [[part, another], [hop], count] = [chosen.parts, chosen.hops, Object.values(chosen).flat().length];
  const edits = (part ? partEdits(studio, chosen.parts) : hop ? hopEdits(studio, hop) : []).map(
    (it): Command | false => (it ? [it[0], () => design.change(it[1])] : false),
  );
  const always: Commands = [
    part && [t("duplicate"), () => pasteText(studio, copied(design.root, chosen.parts, chosen.notes))],
    count ? [t("delete"), () => remove(studio)] : [t("new-note"), () => editNote(studio, onCanvas)],
    !count && [t("lay-out"), () => layOutAll(studio)],
  ];
  menu(onScreen.x, onScreen.y, [
    ...(part && !another ? partViews(studio, part) : []),
    hop && !part && !design.isJob && [t("show-sampled-rows"), () => studio.panel.show("rows")],
    ...(design.rights.edits ? [...edits, ...always] : []),
  ]);
}

export function layOutAll({ design, canvas }: Studio): void {
  design.change(() => layOut(design.root));
  canvas.fit();
}

function nudge({ design, canvas }: Studio, dx: number, dy: number): void {
  const { parts, notes } = canvas.chosen;
  design.change(() => {
    for (const moved of [...parts.map((part) => part.element), ...notes]) {
      move(moved, { x: placeOf(moved).x + dx * GRID, y: placeOf(moved).y + dy * GRID });
    }
  });
}

function keysOf(studio: Studio): Record<string, Action> {
  const { design, canvas } = studio;
  const step = (by: number): void => {
    const keys = [...new Set(canvas.parts.map((part) => part.key))];
    const at = keys.indexOf(canvas.chosen.parts[0]?.key ?? "");
    const next = keys.at((at < 0 ? Math.min(by, 0) : at + by) % keys.length);
    if (next) canvas.reveal(next);
  };
  return {
    "mod z": () => design.undo(),
    "mod shift z": () => design.redo(),
    "mod y": () => design.redo(),
    "mod a": () => canvas.chooseAll(),
    delete: () => remove(studio),
    backspace: () => remove(studio),
    enter: () => open(studio, canvas.chosen),
    escape: () => canvas.choose([]),
    arrowleft: () => nudge(studio, -1, 0),
    arrowright: () => nudge(studio, 1, 0),
    arrowup: () => nudge(studio, 0, -1),
    arrowdown: () => nudge(studio, 0, 1),
    pagedown: () => step(1),
    pageup: () => step(-1),
    "/": () => document.querySelector<HTMLInputElement>("#find-step")?.select(),
    "=": () => canvas.zoom(0.1),
    "-": () => canvas.zoom(-0.1),
    "0": () => canvas.fit(),
  };
}

export function keyName(event: KeyboardEvent): string {
  return [
    (event.ctrlKey || event.metaKey) && "mod",
    event.shiftKey && event.key !== "/" && "shift",
    event.key?.toLowerCase(),
  ]
    .filter(Boolean)
    .join(" ");
}

export function listenForKeys(studio: Studio): void {
  const { design, canvas } = studio;
  const [keys, isOnCanvas] = [keysOf(studio), (): boolean => document.activeElement === canvas.container];
  canvas.container.addEventListener("keydown", (event: KeyboardEvent): void => {
    const action = keys[keyName(event)];
    if (action) event.preventDefault();
    if (action) void attempt(action);
  });
  for (const kind of ["copy", "cut"] as const) {
    document.addEventListener(kind, (event: ClipboardEvent): void => {
      const { parts, notes } = canvas.chosen;
      if (!isOnCanvas() || !(parts.length || notes.length)) return;
      event.preventDefault();
      event.clipboardData?.setData("text/plain", copied(design.root, parts, notes));
      if (kind === "cut") remove(studio);
    });
  }
  document.addEventListener("paste", (event: ClipboardEvent): void => {
    if (isOnCanvas()) void attempt(() => pasteText(studio, event.clipboardData?.getData("text/plain") ?? ""));
  });
}
