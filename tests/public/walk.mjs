// In the page: takes one file after another through the designer's own modules, without a reload.

import { EditorView } from "@codemirror/view";
import { editSettings } from "../../static/designer/forms/settings.ts";
import { Design } from "../../static/designer/model/design.ts";
import { loadCatalog } from "../../static/designer/model/palette.ts";
import { ask } from "../../static/designer/server.ts";
import { Studio } from "../../static/designer/studio.ts";
import { save } from "../../static/designer/work/saving.ts";

const COMMON_PAGES = ["Copies", "Error hop", "Entry", "XML"];
const CONTROLS = ".page :is(input, select, textarea, .cm-content):not(.conditions *, [aria-label=XML])";

// The files name other people's servers, so nothing is asked that would make the engine look at one.
const realFetch = window.fetch;
window.fetch = async (address, options) =>
  /\/(palette|document|file)(\?|$)/.test(address)
    ? realFetch(address, options)
    : Response.json({ steps: {}, layouts: [], problems: [], departures: [] });

// A studio listens for as long as its page lives.
let closing;
for (const target of [window, document]) {
  const listen = target.addEventListener.bind(target);
  target.addEventListener = (kind, hear, options) => listen(kind, hear, options ?? { signal: closing?.signal });
}

// Laying out and painting would take most of the time, and can throw no error.
const unseen = new CSSStyleSheet();
unseen.replaceSync("dialog, main { display: none !important }");
document.adoptedStyleSheets = [unseen];

const catalog = loadCatalog();
/** Each option of each type is changed in the first file that has it. */
const tried = new Set();
/** A step that differs from an earlier one only in its name and place has the same form. */
const seen = new Set();

/** The paths of the elements that differ, are new or are gone. */
function differences(before, after, within = "") {
  const path = `${within}/${after.name}`;
  const own = ({ name, text, attributes = [] }) => JSON.stringify([name, text, attributes]);
  const [old, now] = [before.children, after.children];
  // An empty element that gets a child loses its blanks.
  const isSame = own(before) === own(after) || (!old.length && now.length && !before.text.trim());
  if (!isSame || now.length < old.length) return [path];
  // A data grid's cells count by their place, so a new one may need empty ones before it.
  const added = (child) => (child.name === "item" && !child.text ? [] : `${path}/${child.name}`);
  return now.flatMap((child, index) => (old[index] ? differences(old[index], child, path) : added(child)));
}

function change(control) {
  if (control.matches(".cm-content"))
    return EditorView.findFromDOM(control).dispatch({ changes: { from: 0, insert: "7" } });
  if (control.type === "checkbox") return control.click();
  if (control.options) control.selectedIndex = (control.selectedIndex + 1) % control.length;
  else control.value = control.value === "7" ? "8" : "7";
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Opens a dialog, lets `use` work in it, and accepts it. Throws what it shows as a fault. */
async function accepted(open, use) {
  open();
  const form = document.querySelector("dialog");
  if (!form) throw new Error(`no form: ${document.getElementById("notice").textContent}`);
  try {
    use([...form.querySelectorAll("[role=tab]")], () => [...form.querySelectorAll(CONTROLS)]);
    form.querySelector("footer .primary").click();
    // A fault is shown a few turns later.
    for (let turn = 0; turn < 5; turn++) await null;
    const fault = form.querySelector(":scope > output").textContent;
    if (fault) throw new Error(fault);
  } finally {
    form.remove();
  }
}

/** Returns the changes that are worth a try, as functions. */
async function lookThrough(design, kind, open, withCommonPages) {
  const [changes, before] = [[], design.snapshot];
  await accepted(open, (tabs, controls) => {
    for (const [page, tab] of tabs.entries()) {
      if (COMMON_PAGES.includes(tab.textContent) && !withCommonPages) continue;
      if (page) tab.click();
      for (const [index, control] of controls().entries()) {
        const option = `${kind} ${tab.textContent} ${control.ariaLabel?.replace(/ \d+$/, "")}`;
        if (control.length === 1) continue;
        const use = (tabs, controls) => {
          if (page) tabs[page].click();
          change(controls()[index]);
        };
        changes.push({ option, make: () => accepted(open, use) });
      }
    }
  });
  if (design.snapshot !== before)
    throw new Error(`accepting a form of ${kind} changed ${differences(JSON.parse(before), design.root)}`);
  return changes;
}

async function walk({ design, canvas }, counts) {
  const [original, faults, changes] = [structuredClone(design.root), [], []];
  const saved = async () => {
    await save(design, "");
    return differences(original, (await ask("GET", "/designer/document", { path: design.path })).tree);
  };
  const parts = [...new Map(canvas.parts.map((part) => [part.key, part])).values()];
  if (canvas.container.querySelectorAll("[data-part]").length !== parts.length) faults.push("a step is not drawn");
  for (const { key, type, element } of parts) {
    const options = JSON.stringify(element.children.filter(({ name }) => !/^(name|GUI|[xy]loc)$/.test(name)));
    counts.steps++;
    if (seen.has(options)) continue;
    seen.add(options);
    const open = () => {
      canvas.choose([key]);
      canvas.container.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    };
    changes.push(...(await lookThrough(design, type, open, !changes.length)));
    counts.forms++;
  }
  await lookThrough(design, "Settings", () => editSettings(design), false);
  faults.push(...(await saved()).map((path) => `saving changed ${path}`));
  // An entry's shadow copies share its options.
  const copies = (changed) => (design.isJob ? new Set(changed).size : changed.length);
  const expectOne = (option, changed) => copies(changed) === 1 || faults.push(`[${option}] changed [${changed}]`);
  let last;
  for (const { option, make } of changes) {
    if (tried.has(option)) continue;
    tried.add(option);
    design.undo();
    await make();
    expectOne(option, differences(original, design.root));
    last = option;
  }
  if (last) expectOne(last, await saved());
  counts.options = tried.size;
  return faults;
}

const counts = { steps: 0, forms: 0, options: 0 };

/** Several may be under way: between two requests, each has the page to itself. */
window.walkThrough = async (path) => {
  const [page, tools, own] = [document.createElement("main"), document.createElement("div"), new AbortController()];
  let studio;
  try {
    const opened = await ask("GET", "/designer/document", { path });
    const design = new Design(path, opened, await catalog, { user: "", edits: true, runs: false });
    closing = own;
    studio = new Studio(design, document.body.appendChild(page), tools);
    return { faults: await walk(studio, counts), ...counts };
  } catch (error) {
    return { faults: [error.message], ...counts };
  } finally {
    own.abort();
    studio?.canvas.graph.dispose();
    studio?.design.forget();
    page.remove();
  }
};
