// Requests to the REST API. The shapes of its answers are in `api.d.ts`.

import { csrfToken } from "../csrf.ts";
import { isQuestion, type Question } from "../question.ts";
import type { SharedKind, SharedObjectList } from "./api";
import { t } from "./words.ts";

export type Kind = "transformation" | "job";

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
export async function sharedNames(kind: SharedKind, path: string): Promise<string[]> {
  const { objects } = await ask<SharedObjectList>("GET", "/shared");
  return objects.filter((it) => it.kind === kind && path.startsWith(folderOf(it.path))).map((it) => stemOf(it.path));
}
