// Between a file's path in the repository and the name that a step or entry has for it.

import { type Part, typeOf } from "../model/parts.ts";
import { text } from "../model/tree.ts";
import { folderOf } from "../server.ts";

const OWN_FOLDER = /^\$\{Internal\.(Entry\.Current|(Transformation|Job)\.(Filename|Repository))\.Directory\}/;

/** Null when the step calls nothing, or names it by a variable. */
export function calledPath(caller: string, part: Part): string | null {
  const call = typeOf(part)?.call;
  if (!call) return null;
  const option = (tag: string): string => (tag ? text(part.element, tag) : "");
  const file = option(call.file);
  const name = option(call.name);
  const isByName = name && (!file || option(call.method) === "rep_name");
  const given = isByName ? `${option(call.folder)}/${name}.${call.extension}` : file;
  const named = given.replace(OWN_FOLDER, folderOf(caller)).replaceAll("\\", "/");
  if (!given || named.includes("${")) return null;
  const kept: string[] = [];
  for (const segment of (named.startsWith("/") ? named : folderOf(caller) + named).split("/")) {
    if (segment === "..") kept.pop();
    else if (segment && segment !== ".") kept.push(segment);
  }
  return `/${kept.join("/")}`;
}

/** A name that holds wherever the folder is moved or exported to. */
export function nameFrom(caller: string, path: string): string {
  const [from, to] = [folderOf(caller).split("/").slice(1, -1), path.split("/").slice(1)];
  const differs = from.findIndex((segment, index) => segment !== to[index]);
  const shared = differs < 0 ? from.length : differs;
  const kind = /\.kjb$/i.test(caller) ? "Job" : "Transformation";
  return [`\${Internal.${kind}.Filename.Directory}`, ...from.slice(shared).map(() => ".."), ...to.slice(shared)].join(
    "/",
  );
}
