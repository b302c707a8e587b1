// A Kettle file as a tree. Paths are the engine's: any letter case, and `step#` for `step0`, `step1` and so on.

import type { Element as Tree } from "../api";

export type { Tree };

/** Texts by their paths. A list is that many elements. */
export interface Tags {
  [path: string]: string | number | Tags | (string | Tags)[];
}

export function element(name: string, content: string | number | Tags = ""): Tree {
  const made: Tree = { name, text: typeof content === "object" ? "" : String(content), children: [] };
  return typeof content === "object" ? assign(made, content) : made;
}

export function assign(tree: Tree, tags: Tags): Tree {
  for (const [path, content] of Object.entries(tags)) {
    if (Array.isArray(content))
      setItems(
        tree,
        path,
        content.map((item) => element("", item)),
      );
    else if (typeof content === "object") assign(ensure(tree, path), content);
    else ensure(tree, path).text = String(content);
  }
  return tree;
}

function isNamed(tree: Tree, name: string): boolean {
  const own = name.endsWith("#") ? tree.name.replace(/\d+$/, "#") : tree.name;
  return own.length === name.length && (own === name || own.toLowerCase() === name.toLowerCase());
}

function segments(path: string): string[] {
  return path.split("/").filter(Boolean);
}

export function all(tree: Tree, path: string): Tree[] {
  let found = [tree];
  // Every look at a document comes through here, and `flatMap` takes several times as long.
  for (const name of segments(path)) {
    const next: Tree[] = [];
    for (const parent of found) for (const child of parent.children) if (isNamed(child, name)) next.push(child);
    found = next;
  }
  return found;
}

export function first(tree: Tree, path: string): Tree | undefined {
  return all(tree, path)[0];
}

export function text(tree: Tree, path: string): string {
  return first(tree, path)?.text ?? "";
}

export function flag(tree: Tree, path: string, ifEmpty: boolean = false): boolean {
  const own = text(tree, path).trim();
  return own ? /^(y|t|true|yes)$/i.test(own) : ifEmpty;
}

export function yesNo(isOn: boolean): string {
  return isOn ? "Y" : "N";
}

export function append(parent: Tree, child: Tree): Tree {
  if (!parent.text.trim()) parent.text = "";
  parent.children.push(child);
  return child;
}

export function ensure(tree: Tree, path: string): Tree {
  return segments(path).reduce((parent, name) => first(parent, name) ?? append(parent, element(name)), tree);
}

export function setText(tree: Tree, path: string, value: string): void {
  if (text(tree, path) !== value) ensure(tree, path).text = value;
}

/** Makes `items` the elements at `path`, where the present ones stand. */
export function setItems(tree: Tree, path: string, items: Tree[]): void {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const parent = ensure(tree, path.slice(0, -name.length));
  const place = parent.children.findIndex((child) => isNamed(child, name));
  for (const [index, item] of items.entries()) {
    if (name.endsWith("#") || !item.name) item.name = name.replace("#", String(index));
  }
  if (items.length && !parent.text.trim()) parent.text = "";
  parent.children = parent.children.filter((child) => !isNamed(child, name));
  parent.children.splice(place < 0 ? parent.children.length : place, 0, ...items);
}

export function addItem(tree: Tree, path: string, item: Tree): Tree {
  setItems(tree, path, [...all(tree, path), item]);
  return item;
}

export function removeItems(tree: Tree, path: string, isMeant: (item: Tree) => boolean): void {
  const items = all(tree, path);
  if (items.some(isMeant))
    setItems(
      tree,
      path,
      items.filter((item) => !isMeant(item)),
    );
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function escaped(content: string, special: RegExp): string {
  return content.replace(special, (letter) => ENTITIES[letter] ?? `&#x${letter.charCodeAt(0).toString(16)};`);
}

/** Without `indent`, as inside mixed content, no blanks are added. */
export function toXml({ name, text, attributes = [], children }: Tree, indent: string | null = "\n"): string {
  if (name === "#comment") return `<!--${text}-->`;
  const own = escaped(text, /[&<>]|[^\t\n -\uffff]/g);
  if (name === "#text") return own;
  const tag = name + attributes.map(([key, value]) => ` ${key}="${escaped(value, /[&<>"]|[^ -\uffff]/g)}"`).join("");
  if (!own && !children.length) return `<${tag}/>`;
  const hasOnlyTags = children.some((it) => !it.name.startsWith("#")) && children.every((it) => it.name !== "#text");
  const inner = hasOnlyTags && indent ? `${indent}  ` : null;
  return `<${tag}>${own}${children.map((it) => (inner ?? "") + toXml(it, inner)).join("")}${inner ? indent : ""}</${name}>`;
}

export function toFile(root: Tree): string {
  return `<?xml version="1.0" encoding="UTF-8"?>\n${toXml(root)}\n`;
}

function fromDom(node: Element): Tree {
  const [attributes, children] = [[...node.attributes], [...node.children].map(fromDom)];
  const tree: Tree = { name: node.tagName, text: children.length ? "" : (node.textContent ?? ""), children };
  return attributes.length ? { ...tree, attributes: attributes.map((it) => [it.name, it.value]) } : tree;
}

/** For what is typed or pasted. Files are read by the server, which takes more than a browser does. */
export function fromXml(xml: string): Tree {
  const parsed = new DOMParser().parseFromString(xml.trim(), "application/xml");
  const fault = parsed.querySelector("parsererror");
  if (fault) throw new Error((fault.querySelector("div") ?? fault).textContent ?? "");
  return fromDom(parsed.documentElement);
}
