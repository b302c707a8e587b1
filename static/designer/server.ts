// The REST API, and the shapes of its answers.

import { csrfToken } from "../csrf.ts";
import { isQuestion, type Question } from "../question.ts";
import type { Tree } from "./model/tree.ts";
import { t, type Words } from "./words.ts";

export type Kind = "transformation" | "job";

export interface Option {
  list: string | null;
  tag: string;
  kind: "text" | "flag" | "number" | "choice" | "tree";
  choices: string[];
  description: string;
}

export interface Declaration {
  id: string;
  aliases: string[];
  in_palette: boolean;
  names: Words;
  category: Words;
  description: string;
  options: Option[];
}

export type Catalog = Record<Kind, Declaration[]>;

export interface Opened {
  latest_version: number;
  published_version: number | null;
  tree: Tree;
}

export interface Field {
  name: string;
  type: string;
  length: number;
  precision: number;
}

export interface Inspection {
  /** With places in `layouts`. */
  steps: Record<string, { input: number | null; output: number | null }>;
  layouts: Field[][];
  problems: { place: string; message: string }[];
  departures: { name: string; place: string; detail: string; cause: string; cause_zh: string }[];
}

export interface Rows {
  fields: [name: string, type: string][];
  rows: (string | null)[][];
}

export interface Previewed extends Rows {
  log: string[];
  error: string | null;
  timed_out: boolean;
}

export interface TableName {
  schema: string;
  name: string;
}

export interface TableFacts {
  name: string;
  columns: Field[] | null;
  quoted: string[];
  key: string[];
  create: string;
  statements: string[];
}

export interface CopiedColumn {
  name: string;
  type: string;
  in_source: string;
  in_target: string;
  read_source: string;
  read_target: string;
  parameter: string;
}

export interface CopyPlan {
  source: string;
  target: string;
  key: string[];
  create: string;
  columns: CopiedColumn[];
}

export interface Unsaved {
  path: string;
  content: string;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly question?: Question,
  ) {
    super(message);
  }
}

export async function ask<T>(method: "GET" | "POST" | "PUT", route: string, input: object | FormData = {}): Promise<T> {
  const query = method === "GET" ? `?${new URLSearchParams(input as Record<string, string>)}` : "";
  const body = method === "GET" ? null : input instanceof FormData ? input : JSON.stringify(input);
  const response = await fetch(`api/v1${route}${query}`, {
    method,
    body,
    headers: { "X-CSRF-Token": csrfToken() },
  }).catch(() => {
    throw new Refusal(document.getElementById("notice")?.dataset.offline ?? "", 0);
  });
  // A proxy that has lost the server answers with a page of its own.
  const answer = await response.json().catch(() => ({ error: `${response.status} ${response.statusText}` }));
  if (response.ok) return answer;
  const expired = t("your-login-ended-reload");
  throw new Refusal(
    response.status === 401 ? expired : answer.error,
    response.status,
    isQuestion(answer) ? answer : undefined,
  );
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

export function stemOf(path: string): string {
  return path.slice(folderOf(path).length).replace(/\.[^.]*$/, "");
}

export function designerAddress(path: string): string {
  return `designer?${new URLSearchParams({ path })}`;
}

/** The names of the shared objects of one kind that serve the document at `path`. */
export async function sharedNames(kind: string, path: string): Promise<string[]> {
  const { objects } = await ask<{ objects: { path: string; kind: string }[] }>("GET", "/shared");
  return objects.filter((it) => it.kind === kind && path.startsWith(folderOf(it.path))).map((it) => stemOf(it.path));
}
