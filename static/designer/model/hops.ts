// Hops, and the settings of steps that say what a hop is for.

import type { HopRole } from "../api";
import { pick, t, type Words } from "../words.ts";
import type { Option } from "./palette.ts";
import { ERRORS, hasStartsType, hopsPath, isStart, keyOf, type Part, partsIn, sameName, typeOf } from "./parts.ts";
import { addItem, all, assign, element, flag, removeItems, setText, type Tree, text, yesNo } from "./tree.ts";

export type Follow = "true" | "false" | "unconditional";
export type HopKind = Follow | "plain" | "copy" | "error" | "info";

export interface Hop {
  key: string;
  from: Part;
  to: Part;
  element: Tree;
  isEnabled: boolean;
  kind: HopKind;
  label: string;
}

/** A setting of the step at one end of a hop, which names the step at the other. */
export interface Role {
  owner: "from" | "to";
  tag: string;
  kind: HopKind;
  words: Words;
  /** Whether a new hop takes it, given how many hops its owner has on that side. */
  isTakenAt: (hops: number) => boolean;
}

type Ends = Pick<Hop, "from" | "to">;

const always = (): boolean => true;
/** A case has its own place in a list, so it is no role that a hop can be given. */
const ROLES: Record<Exclude<HopRole, "case">, Omit<Role, "tag" | "words">> = {
  when_true: { owner: "from", kind: "true", isTakenAt: always },
  when_false: { owner: "from", kind: "false", isTakenAt: always },
  otherwise: { owner: "from", kind: "plain", isTakenAt: () => false },
  input: { owner: "to", kind: "info", isTakenAt: always },
  lookup: { owner: "to", kind: "info", isTakenAt: (hops) => hops === 2 },
};

function rolesOf(part: Part): Role[] {
  return (typeOf(part)?.options ?? []).flatMap(({ tag, hop }) =>
    hop && hop.role !== "case" ? [{ ...ROLES[hop.role], tag, words: hop.label }] : [],
  );
}

export function rolesFor(ends: Ends): Role[] {
  const of = (owner: Role["owner"]): Role[] => rolesOf(ends[owner]).filter((role) => role.owner === owner);
  return [...of("from"), ...of("to")];
}

/** The column in which a step's cases name their targets, if it has cases. */
function caseColumn(part: Part): Option | undefined {
  return typeOf(part)?.options.find((option) => option.hop?.role === "case");
}

/** The items of a step's cases that lead to the step `target`. */
function casesFor(part: Part, target: string): Tree[] {
  const column = caseColumn(part);
  return column?.list ? all(part.element, column.list).filter((it) => sameName(text(it, column.tag), target)) : [];
}

function otherEnd(ends: Ends, role: Role): string {
  return ends[role.owner === "from" ? "to" : "from"].name;
}

function hasRole(ends: Ends, role: Role): boolean {
  return sameName(text(ends[role.owner].element, role.tag), otherEnd(ends, role));
}

function clearRoles(ends: Ends, roles: Role[]): void {
  for (const role of roles.filter((it) => hasRole(ends, it))) setText(ends[role.owner].element, role.tag, "");
}

export function giveRole(ends: Ends, role: Role): void {
  clearRoles(
    ends,
    rolesFor(ends).filter((other) => other.owner === role.owner),
  );
  setText(ends[role.owner].element, role.tag, otherEnd(ends, role));
}

export function errorHandling(root: Tree, step: string): Tree | undefined {
  return all(root, ERRORS).find((error) => sameName(text(error, "source_step"), step));
}

export function newErrorHandling(step: string): Tree {
  const tags =
    "nr_valuename descriptions_valuename fields_valuename codes_valuename max_errors max_pct_errors min_pct_rows";
  return element("error", {
    source_step: step,
    target_step: "",
    is_enabled: "N",
    ...Object.fromEntries(tags.split(" ").map((tag) => [tag, ""])),
  });
}

function isErrorHop(root: Tree, { from, to }: Ends): boolean {
  const error = errorHandling(root, from.name);
  return Boolean(error && flag(error, "is_enabled") && sameName(text(error, "target_step"), to.name));
}

export function setErrorHop(root: Tree, ends: Ends, isOn: boolean): void {
  const error = errorHandling(root, ends.from.name) ?? addItem(root, ERRORS, newErrorHandling(ends.from.name));
  assign(error, { target_step: isOn ? ends.to.name : "", is_enabled: yesNo(isOn) });
  clearRoles(
    ends,
    rolesFor(ends).filter((role) => isOn && role.owner === "from"),
  );
}

export function setFollow(hop: Tree, follow: Follow): void {
  assign(hop, { evaluation: yesNo(follow !== "false"), unconditional: yesNo(follow === "unconditional") });
}

function meaningInJob(hop: Tree): [HopKind, string] {
  if (flag(hop, "unconditional")) return ["unconditional", t("always")];
  return flag(hop, "evaluation", true) ? ["true", t("true")] : ["false", t("false")];
}

function meaning(root: Tree, ends: Ends, isOneOfSeveral: boolean): [HopKind, string] {
  if (isErrorHop(root, ends)) return ["error", t("errors")];
  const roles = rolesFor(ends).filter((role) => hasRole(ends, role));
  const cases = casesFor(ends.from, ends.to.name);
  const labels = [...cases.map((it) => text(it, "value") || "null"), ...roles.map((role) => pick(role.words))];
  if (labels.length) return [roles[0]?.kind ?? "plain", labels.join(", ")];
  if (!isOneOfSeveral || caseColumn(ends.from)) return ["plain", ""];
  return flag(ends.from.element, "distribute", true) ? ["plain", t("deal")] : ["copy", t("copy")];
}

/** Without those that name a step which is not there. */
export function hopsIn(root: Tree, parts: Part[] = partsIn(root)): Hop[] {
  const byKey = new Map([
    ...parts.map((it) => [it.key.toLowerCase(), it] as const),
    ...parts.map((it) => [it.key, it] as const),
  ]);
  const hops = all(root, hopsPath(root)).flatMap((hop) => {
    const [from, to] = ["from", "to"]
      .map((end) => keyOf(text(hop, end), text(hop, `${end}_nr`)))
      .map((key) => byKey.get(key) ?? byKey.get(key.toLowerCase()));
    return from && to
      ? [{ key: `${from.key}\n${to.key}`, from, to, element: hop, isEnabled: flag(hop, "enabled", true) }]
      : [];
  });
  return hops.map((hop) => {
    const hasSibling = hops.some(
      (other) => other !== hop && other.from === hop.from && other.isEnabled && !isErrorHop(root, other),
    );
    const [kind, label] = root.name === "job" ? meaningInJob(hop.element) : meaning(root, hop, hasSibling);
    return { ...hop, kind, label };
  });
}

function leadsTo(hops: Hop[], from: string, to: string): boolean {
  const reached = new Set([from]);
  for (const key of reached) for (const hop of hops) if (hop.from.key === key) reached.add(hop.to.key);
  return reached.has(to);
}

function connectEntries(root: Tree, hops: Hop[], { from, to }: Ends): Tree {
  if (isStart(to)) throw new Error(t("no-hop-can-lead"));
  const hop = element("hop", { from: from.name, to: to.name, from_nr: from.copy, to_nr: to.copy, enabled: "Y" });
  const kinds = hops.filter((other) => other.from.key === from.key).map((other) => other.kind);
  setFollow(
    hop,
    hasStartsType(from) ? "unconditional" : kinds.includes("true") && !kinds.includes("false") ? "false" : "true",
  );
  return addItem(root, hopsPath(root), hop);
}

/** A new hop takes the first role that is free at each of its ends. */
export function connect(root: Tree, from: Part, to: Part): Tree {
  const [hops, ends] = [hopsIn(root), { from, to }];
  const present = hops.find((hop) => hop.from.key === from.key && hop.to.key === to.key);
  if (present) return present.element;
  if (root.name === "job") return connectEntries(root, hops, ends);
  if (leadsTo(hops, to.key, from.key)) throw new Error(t("that-hop-would-make"));
  for (const owner of ["from", "to"] as const) {
    const count = hops.filter((hop) => hop[owner].key === ends[owner].key).length + 1;
    const role = rolesFor(ends).find(
      (it) => it.owner === owner && !text(ends[owner].element, it.tag) && it.isTakenAt(count),
    );
    if (role) giveRole(ends, role);
  }
  return addItem(root, hopsPath(root), element("hop", { from: from.name, to: to.name, enabled: "Y" }));
}

export function disconnect(root: Tree, hop: Hop): void {
  if (isErrorHop(root, hop)) setErrorHop(root, hop, false);
  clearRoles(hop, rolesFor(hop));
  removeItems(root, hopsPath(root), (other) => other === hop.element);
}

/** Puts `middle` into a hop. Each end keeps what it meant by the other. */
export function split(root: Tree, hop: Hop, middle: Part): void {
  const [before, after] = [
    { from: hop.from, to: middle },
    { from: middle, to: hop.to },
  ];
  const [roles, wasError] = [rolesFor(hop).filter((role) => hasRole(hop, role)), isErrorHop(root, hop)];
  disconnect(root, hop);
  const [made] = [before, after].map(({ from, to }) => connect(root, from, to));
  clearRoles(
    before,
    rolesFor(before).filter((role) => role.owner === "from"),
  );
  clearRoles(
    after,
    rolesFor(after).filter((role) => role.owner === "to"),
  );
  for (const role of roles) giveRole(role.owner === "from" ? before : after, role);
  for (const item of casesFor(hop.from, hop.to.name)) setText(item, caseColumn(hop.from)?.tag ?? "", middle.name);
  if (wasError) setErrorHop(root, before, true);
  if (made && root.name === "job") setFollow(made, hop.kind as Follow);
}
