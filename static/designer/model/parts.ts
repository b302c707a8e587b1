// What stands on the canvas: steps or job entries, and notes.

import type { PaletteType } from "../api";
import { t } from "../words.ts";
import type { Design } from "./design.ts";
import { declarationOf, stepTags } from "./palette.ts";
import { addItem, all, element, flag, removeItems, setText, type Tree, text } from "./tree.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Part extends Point {
  /** Tells a job entry from its shadow copies. */
  key: string;
  name: string;
  copy: number;
  type: string;
  element: Tree;
}

export const ERRORS = "step_error_handling/error";
export const NOTES = "notepads/notepad";

export function partsPath(root: Tree): string {
  return root.name === "job" ? "entries/entry" : "step";
}

export function hopsPath(root: Tree): string {
  return root.name === "job" ? "hops/hop" : "order/hop";
}

export function keyOf(name: string, copy: number | string = 0): string {
  return `${Number(copy) || 0}:${name}`;
}

function placePrefix(element: Tree): string {
  return element.name.toLowerCase() === "step" ? "GUI/" : "";
}

export function placeOf(element: Tree): Point {
  const at = (tag: string): number => Number(text(element, placePrefix(element) + tag)) || 0;
  return { x: at("xloc"), y: at("yloc") };
}

export function move(element: Tree, { x, y }: Point): void {
  setText(element, `${placePrefix(element)}xloc`, String(Math.max(0, Math.round(x))));
  setText(element, `${placePrefix(element)}yloc`, String(Math.max(0, Math.round(y))));
}

export function partOf(element: Tree): Part {
  const [name, copy] = [text(element, "name"), placePrefix(element) ? 0 : Number(text(element, "nr")) || 0];
  return { key: keyOf(name, copy), name, copy, type: text(element, "type"), element, ...placeOf(element) };
}

export function partsIn(root: Tree): Part[] {
  return all(root, partsPath(root)).map(partOf);
}

export function findPart(root: Tree, key: string): Part | undefined {
  return partsIn(root).findLast((part) => part.key === key);
}

export function typeOf({ element, type }: Part): PaletteType | undefined {
  return declarationOf(element.name.toLowerCase() === "step" ? "transformation" : "job", type);
}

/** Start shares its type with an entry that does nothing. */
export function hasStartsType(part: Part): boolean {
  return typeOf(part)?.role === "start";
}

export function isStart(part: Part): boolean {
  return hasStartsType(part) && flag(part.element, "start");
}

export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.some((other) => sameName(other, name)); number++)
    name = `${wanted.replace(/ \d+$/, "")} ${number}`;
  return name;
}

export function addPart(root: Tree, made: Tree, at: Point): Part {
  setText(
    made,
    "name",
    freeName(
      text(made, "name"),
      partsIn(root).map((part) => part.name),
    ),
  );
  move(made, at);
  return partOf(addItem(root, partsPath(root), made));
}

/** Makes all that names a step or entry follow its new name. An empty one clears the steps' settings. */
export function renameReferences(root: Tree, from: string, to: string): void {
  const ends = ["from", "to"].map((end) => `${hopsPath(root)}/${end}`);
  const inSteps = [...stepTags().map((path) => `step/${path}`), `${ERRORS}/source_step`, `${ERRORS}/target_step`];
  const others = root.name === "job" ? ["entries/entry/name"] : [...inSteps, "info/log/trans-log-table/field/subject"];
  for (const tag of [...ends, ...others].flatMap((path) => all(root, path))) {
    if (!tag.children.length && sameName(tag.text, from)) tag.text = to;
  }
}

/** Puts an edited step or entry in the place of `part`. Shadow copies share an entry's options. */
export function replacePart(root: Tree, part: Part, edited: Tree): void {
  const [name, parts] = [text(edited, "name"), partsIn(root)];
  if (!name.trim()) throw new Error(t("it-needs-a-name"));
  if (parts.some((other) => other.name !== part.name && sameName(other.name, name))) {
    throw new Error(t("name-name-taken", { name }));
  }
  for (const same of parts.filter(
    (other) => other.name === part.name && (root.name === "job" || other.key === part.key),
  )) {
    const own = ["nr", "xloc", "yloc", "parallel"].map((tag) => [tag, text(same.element, tag)] as const);
    Object.assign(same.element, structuredClone(edited));
    if (same.key !== part.key) for (const [tag, value] of own) setText(same.element, tag, value);
  }
  if (name !== part.name) renameReferences(root, part.name, name);
}

export function removePart(root: Tree, part: Part): void {
  const isAt = (hop: Tree, end: string): boolean => sameName(keyOf(text(hop, end), text(hop, `${end}_nr`)), part.key);
  removeItems(root, hopsPath(root), (hop) => isAt(hop, "from") || isAt(hop, "to"));
  removeItems(root, ERRORS, (error) => ["source_step", "target_step"].some((end) => text(error, end) === part.name));
  removeItems(root, partsPath(root), (other) => other === part.element);
  if (root.name !== "job") renameReferences(root, part.name, "");
}

export function addNote(root: Tree, note: string, { x, y }: Point): void {
  const colours = { fontcolor: [14, 58, 90], backgroundcolor: [201, 232, 251], bordercolor: [14, 58, 90] };
  const shades = Object.entries(colours).flatMap(([part, rgb]) =>
    ["red", "green", "blue"].map((name, index) => [part + name, rgb[index]]),
  );
  // "heigth" is how Kettle spells it.
  const tags = {
    note,
    xloc: x,
    yloc: y,
    width: 160,
    heigth: 26,
    fontname: "",
    fontsize: -1,
    fontbold: "N",
    fontitalic: "N",
  };
  addItem(root, NOTES, element("notepad", { ...tags, ...Object.fromEntries(shades), drawshadow: "Y" }));
}

/** `x4` for copies, `Px4` for partitions, and `Cx4` for the slaves of a cluster. */
export function badgeOf(design: Design, { element }: Part): string {
  const schema = (kind: string, name: string): Tree | undefined =>
    all(design.settings, `${kind}s/${kind}`).find((it) => sameName(text(it, "name"), name));
  const [copies, cluster] = [text(element, "copies").trim(), text(element, "cluster_schema")];
  const [slaves, parts] = [
    schema("clusterschema", cluster),
    schema("partitionschema", text(element, "partitioning/schema_name")),
  ];
  const slaveCount = slaves && !flag(slaves, "dynamic") && Math.max(0, all(slaves, "slaveservers/name").length - 1);
  const isPartitioned = !/^(none)?$/i.test(text(element, "partitioning/method"));
  return [
    cluster && `Cx${slaveCount || "N"}`,
    isPartitioned ? `Px${(parts && all(parts, "partition").length) || "N"}` : copies && copies !== "1" && `x${copies}`,
    flag(element, "parallel") && design.isJob && "∥",
  ]
    .filter(Boolean)
    .join(" ");
}
