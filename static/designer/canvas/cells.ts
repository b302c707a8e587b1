// How steps, notes and hops look, as X6's descriptions of cells.

import type { EdgeMetadata, NodeMetadata } from "@antv/x6";
import type { Design } from "../model/design.ts";
import type { Hop } from "../model/hops.ts";
import { typeFor } from "../model/palette.ts";
import { badgeOf, hasStartsType, isStart, type Part, placeOf } from "../model/parts.ts";
import { type Tree, text } from "../model/tree.ts";
import { colourOf, iconOf } from "./icons.ts";

export const TILE = 40;
const LABEL_CHARACTERS = 28;

export const partId = (key: string): string => `part ${key}`;
export const hopId = (key: string): string => `hop ${key}`;
export const noteId = (index: number): string => `note ${index}`;

/** What the engine says of a step or entry. */
export interface Marks {
  problem: string;
  status: string;
  counters: string;
  hasBreakpoint: boolean;
}

export const ARROW = "arrow";

type Shape = Extract<NodeMetadata["markup"], { tagName: string }>;

/** X6 sets what is in a cell's markup once. Its `attrs` it works through at each update, which takes far longer. */
function shape(
  tagName: string,
  className: string,
  attrs: Record<string, string | number> = {},
  textContent: string = "",
): Shape {
  return { tagName, className, attrs, textContent };
}

export function partCell(design: Design, part: Part): NodeMetadata {
  const type = design.declaration(part.type);
  const isDummy = hasStartsType(part) && !isStart(part);
  const picture = iconOf(isDummy ? typeFor("pass_through") : type);
  const name = part.name.length > LABEL_CHARACTERS ? `${part.name.slice(0, LABEL_CHARACTERS - 1)}…` : part.name;
  const markup = [
    shape("rect", "halo", { x: -4, y: -4, width: TILE + 8, height: TILE + 8, rx: 12 }),
    shape("rect", "tile", { width: TILE, height: TILE, rx: 9, fill: colourOf(type) }),
    shape("image", "picture", { href: picture, x: 9, y: 9, width: 22, height: 22 }),
    shape("text", "name", { x: TILE / 2, y: TILE + 18 }, name),
    shape("text", "badge", { x: 0, y: -8 }, badgeOf(design, part)),
    shape("text", "counters", { x: TILE / 2, y: TILE + 33 }),
    shape("text", "alarm", { x: TILE + 2, y: 0 }),
    shape("circle", "breakpoint", { cy: TILE }),
    shape("circle", "handle", { cx: TILE + 4, cy: TILE / 2, r: design.rights.edits ? 7 : 0, magnet: "true" }),
    shape("title", "tip"),
  ];
  const [size, attrs] = [{ width: TILE, height: TILE }, { root: { "data-part": part.name } }];
  return { id: partId(part.key), shape: "plain", x: part.x, y: part.y, ...size, zIndex: 3, markup, attrs };
}

/** Straight onto the drawing: through X6, each mark would also draw the step's hops again. */
export function showMarks(drawing: Element, part: Part, { problem, status, counters, hasBreakpoint }: Marks): void {
  const tip = [`${part.name} (${part.type})`, problem].filter(Boolean).join("\n");
  drawing.setAttribute("data-status", problem ? "problem" : status);
  drawing.querySelector(".breakpoint")?.setAttribute("r", hasBreakpoint ? "6" : "0");
  for (const [name, content] of Object.entries({ alarm: problem && "!", counters, tip }))
    drawing.querySelector(`.${name}`)?.replaceChildren(content);
}

export function noteCell(note: Tree, index: number): NodeMetadata {
  const lines = text(note, "note").replace(/\r/g, "").trimEnd().split("\n");
  const widthOf = (line: string): number => [...line].reduce((sum, letter) => sum + (letter < "\u2e80" ? 6.6 : 12), 20);
  const [width, height] = [Math.max(...lines.map(widthOf)), lines.length * 16 + 14];
  const markup = [
    { tagName: "rect", selector: "paper", className: "paper" },
    { tagName: "text", selector: "note", className: "note" },
  ];
  const attrs = {
    paper: { width, height, rx: 4 },
    note: { text: lines.join("\n"), x: 10, y: height / 2, textVerticalAnchor: "middle", lineHeight: 16 },
  };
  return {
    id: noteId(index),
    shape: "plain",
    ...placeOf(note),
    width,
    height,
    zIndex: 1,
    markup,
    attrs,
  } as NodeMetadata;
}

export function hopCell({ key, from, to, kind, label, isEnabled }: Hop): EdgeMetadata {
  const markup = [
    { tagName: "rect", selector: "back", className: "back" },
    { tagName: "text", selector: "words" },
  ];
  const around = {
    ref: "words",
    refX: -5,
    refY: -1,
    refWidth: "100%",
    refHeight: "100%",
    refWidth2: 10,
    refHeight2: 2,
    rx: 8,
  };
  const attrs = {
    words: { text: label.slice(0, LABEL_CHARACTERS), textAnchor: "middle", textVerticalAnchor: "middle" },
    back: around,
  };
  return {
    id: hopId(key),
    shape: "hop",
    markup: [
      { ...shape("path", "reach"), groupSelector: "lines" },
      { ...shape("path", "line", { "marker-end": `url(#${ARROW})` }), groupSelector: "lines" },
    ],
    source: partId(from.key),
    target: partId(to.key),
    zIndex: 2,
    labels: label ? [{ markup, attrs }] : [],
    attrs: {
      root: { "data-hop": `${from.name} → ${to.name}`, "data-kind": isEnabled ? kind : "disabled" },
      lines: { connection: true },
    },
  };
}
