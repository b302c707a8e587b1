// The list of steps or entries that can be added.

import type { PaletteType } from "../api";
import { attempt, h } from "../dom.ts";
import type { Design } from "../model/design.ts";
import { newPart } from "../model/fresh.ts";
import { connect, split } from "../model/hops.ts";
import { asTags } from "../model/palette.ts";
import { addPart, isStart, type Point, partsIn } from "../model/parts.ts";
import type { Tags } from "../model/tree.ts";
import { pick, t, type Words } from "../words.ts";
import type { Canvas } from "./canvas.ts";
import { colourOf, iconOf } from "./icons.ts";

const DRAGGED = "application/x-samovar-step";
const FIRST_CATEGORIES = ["General", "Input", "Output", "Transform", "Flow", "Lookup", "Joins", "Statistics"];

interface Item {
  type: PaletteType;
  names: Words;
  options: Tags;
}

function itemsOf(type: PaletteType): Item[] {
  if (!type.in_palette) return [];
  if (!type.variants.length) return [{ type, names: type.names, options: {} }];
  return type.variants.map(({ names, tags }) => ({ type, names, options: asTags(tags) }));
}

/** Without a place, it goes after the one step that is chosen, and is joined to it. */
function add(design: Design, canvas: Canvas, { type, names, options }: Item, place?: Point): void {
  if (options.start && partsIn(design.root).some(isStart)) throw new Error(t("job-one-start"));
  const [before, another] = canvas.chosen.parts;
  const after = !place && !another && !options.start && type.category[0] !== "Input" ? before : undefined;
  const at = place ?? (after ? { x: after.x + 160, y: after.y } : { x: 64, y: 64 });
  while (!place && canvas.parts.some((part) => Math.abs(part.x - at.x) < 64 && Math.abs(part.y - at.y) < 64))
    at.y += 96;
  let key = "";
  design.change(() => {
    const under = place && canvas.hopAt(place);
    const part = addPart(design.root, newPart(design.kind, type, pick(names), options), at);
    if (under) split(design.root, under, part);
    if (after) connect(design.root, after, part);
    key = part.key;
  });
  canvas.reveal(key);
}

function acceptDrops(design: Design, canvas: Canvas, items: Item[]): void {
  canvas.container.ondragover = (event: DragEvent): void => {
    if (event.dataTransfer?.types.includes(DRAGGED)) event.preventDefault();
  };
  canvas.container.ondrop = (event: DragEvent): void => {
    const item = items[Number(event.dataTransfer?.getData(DRAGGED))];
    if (item) void attempt(() => add(design, canvas, item, canvas.placeAt({ x: event.clientX, y: event.clientY })));
    canvas.container.focus();
  };
}

export function palette(design: Design, canvas: Canvas): HTMLElement {
  const rank = ({ type }: Item): number => [...FIRST_CATEGORIES, type.category[0]].indexOf(type.category[0]);
  const items = design.catalog[design.kind].flatMap(itemsOf).sort((one, other) => rank(one) - rank(other));
  const row = (item: Item): HTMLElement => {
    const picture = h("img", { src: iconOf(item.type), alt: "", draggable: false });
    picture.style.background = colourOf(item.type);
    const title = `${pick([item.names[1], item.names[0]])}\n${item.type.description}`;
    const element = h("div", { role: "button", tabIndex: 0, draggable: true, title }, picture, pick(item.names));
    element.ondragstart = (event: DragEvent): void => event.dataTransfer?.setData(DRAGGED, String(items.indexOf(item)));
    element.ondblclick = (): Promise<void> => attempt(() => add(design, canvas, item));
    element.onkeydown = (event: KeyboardEvent): unknown =>
      event.key !== "Enter" || attempt(() => add(design, canvas, item));
    return element;
  };
  const [list, search] = [
    h("div", "items"),
    h("input", { type: "search", id: "find-step", placeholder: t("find-a-step") }),
  ];
  const found = (): Item[] => {
    const wanted = search.value.trim().toLowerCase();
    const isExact = (item: Item): number => Number(item.names.some((name) => name.toLowerCase() === wanted));
    const matches = items.filter((item) => [...item.names, item.type.id].join("\n").toLowerCase().includes(wanted));
    return matches.sort((one, other) => isExact(other) - isExact(one));
  };
  const show = (): void => {
    const shown = found();
    const categories = [...new Set(shown.map((item) => pick(item.type.category)))];
    const group = (name: string, index: number): HTMLElement => {
      const details = h("details", { open: Boolean(search.value) || index === 0 }, h("summary", {}, name));
      // Each icon is a document of its own to the browser, so those out of sight wait.
      const fill = (): void => {
        if (details.open && details.children.length === 1)
          details.append(...shown.filter((item) => pick(item.type.category) === name).map(row));
      };
      fill();
      return Object.assign(details, { ontoggle: fill });
    };
    list.replaceChildren(...(shown.length ? categories.map(group) : [h("p", "muted", t("nothing-matches"))]));
  };
  search.ariaLabel = search.placeholder;
  search.oninput = show;
  search.onkeydown = (event: KeyboardEvent): void => {
    const [best] = found();
    if (event.key !== "Enter" || event.isComposing || !best || !search.value) return;
    void attempt(() => add(design, canvas, best));
    search.value = "";
    show();
    canvas.container.focus();
  };
  show();
  acceptDrops(design, canvas, items);
  return h("aside", { className: "palette", ariaLabel: t("palette") }, search, list);
}
