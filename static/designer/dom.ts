// Elements, dialogs and menus. Text only ever goes in as text.

import { showNotice } from "../notice.ts";
import { t } from "./words.ts";

export type Child = Node | string | false | null | undefined;
export type Action = () => unknown;
export type Command = readonly [label: string, action: Action];
type Properties<E> = Partial<Omit<E, "style">>;

export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Properties<HTMLElementTagNameMap[K]> | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

/** In the uppermost dialog, since that hides the page's own notice. */
export function tell(text: string, tone: string = "bad"): void {
  const own = [...document.querySelectorAll<HTMLElement>("dialog[open] > output")].at(-1);
  if (own) Object.assign(own, { textContent: text, className: `banner ${tone}` });
  else if (text) showNotice(text, tone);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function attempt(action: Action): Promise<void> {
  try {
    await action();
  } catch (error) {
    tell(messageOf(error));
  }
}

export function button(label: Child, action: Action, className: string = ""): HTMLButtonElement {
  const element = h("button", { type: "button", className }, label);
  element.onclick = async (): Promise<void> => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await attempt(action);
    element.ariaBusy = null;
  };
  return element;
}

export function iconButton(icon: string, label: string, action: Action): HTMLButtonElement {
  return Object.assign(button(h("i", `icon ${icon}`), action, "plain"), { title: label, ariaLabel: label });
}

export function labelled(label: string, control: HTMLElement, hint: string = ""): HTMLElement {
  const isFlag = control instanceof HTMLInputElement && control.type === "checkbox";
  control.ariaLabel = label;
  const name = h("span", {}, label);
  const field = isFlag ? h("label", "check", control, name) : h("label", {}, name, control);
  return h("div", "option", field, hint && h("small", {}, hint));
}

export function select(
  choices: readonly (readonly [value: string, label: string])[],
  value?: string,
): HTMLSelectElement {
  return h("select", {}, ...choices.map(([own, label]) => h("option", { value: own, selected: own === value }, label)));
}

export function table(head: Child[], rows: Child[][]): HTMLElement {
  const line = (cells: Child[], tag: "th" | "td"): HTMLElement => h("tr", {}, ...cells.map((it) => h(tag, {}, it)));
  const body = h("tbody", {}, ...rows.map((row) => line(row, "td")));
  return h("div", { className: "scrolls", tabIndex: 0 }, h("table", {}, h("thead", {}, line(head, "th")), body));
}

export interface Tabs {
  element: HTMLElement;
  show: (index: number) => void;
}

/** A page is made each time that it is shown, so it has what other pages have changed. */
export function tabs(pages: readonly (readonly [label: Child, make: () => Node])[]): Tabs {
  const panel = h("div", { className: "page", role: "tabpanel" });
  const show = (index: number): void => {
    for (const [own, tab] of all.entries()) tab.ariaSelected = String(own === index);
    panel.replaceChildren(pages[index]?.[1]() ?? "");
  };
  const all = pages.map(([label], index) =>
    Object.assign(
      button(label, () => show(index)),
      { role: "tab" },
    ),
  );
  show(0);
  const strip = h("div", { className: "tab-strip", role: "tablist", hidden: pages.length < 2 }, ...all);
  return { element: h("div", "tabbed", strip, panel), show };
}

export interface DialogPlan {
  title: string;
  body: Child[];
  /** The first is what Enter does. Each closes the dialog, unless it throws. */
  answers?: Command[];
  tools?: Child[];
  size?: "small" | "large";
}

export function dialog({ title, body, answers = [], tools = [], size = "small" }: DialogPlan): HTMLDialogElement {
  const answer = ([label, action]: Command, index: number): HTMLButtonElement => {
    const closing = async (): Promise<void> => {
      await action();
      element.close();
    };
    return button(label, closing, index ? "" : "primary");
  };
  const buttons = answers.map(answer);
  const leave = button(answers.length ? t("cancel") : t("close"), () => element.close());
  const footer = h("footer", {}, ...tools, h("span", "grows"), leave, ...buttons.toReversed());
  const parts = [h("h2", {}, title), h("div", "body", ...body), h("output", { role: "alert" }), footer];
  const element = h("dialog", { className: size, ariaLabel: title }, ...parts);
  element.onclose = (): void => element.remove();
  element.onkeydown = (event: KeyboardEvent): void => {
    const isInField = (event.target as Element).matches("input:not(td input)");
    if (event.key !== "Enter" || event.isComposing || !(isInField || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    buttons[0]?.click();
  };
  document.body.append(element);
  element.showModal();
  return element;
}

export function menu(x: number, y: number, commands: (Command | false | undefined)[]): void {
  const item = ([label, action]: Command): HTMLElement => {
    const choose = (): unknown => {
      element.hidePopover();
      return action();
    };
    return Object.assign(button(label, choose), { role: "menuitem" });
  };
  const items = commands.filter((command): command is Command => Boolean(command)).map(item);
  if (!items.length) return;
  const element = h("div", { className: "menu", role: "menu", popover: "manual" }, ...items);
  element.addEventListener("focusout", ({ relatedTarget }: FocusEvent): void => {
    if (!element.contains(relatedTarget as Node | null)) setTimeout(() => element.remove());
  });
  element.onkeydown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) items.at((items.indexOf(document.activeElement as HTMLElement) + step) % items.length)?.focus();
    if (event.key === "Escape") element.hidePopover();
    event.stopPropagation();
  };
  // Safari does not focus a button that is clicked, which would close the menu before the click.
  element.onmousedown = (event: MouseEvent): void => event.preventDefault();
  document.body.append(element);
  element.showPopover();
  element.style.left = `${Math.min(x, innerWidth - element.offsetWidth - 8)}px`;
  element.style.top = `${Math.min(y, innerHeight - element.offsetHeight - 8)}px`;
  items[0]?.focus();
}
