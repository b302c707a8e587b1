// What programs are written against. A release may add to these, and take nothing away.
// SAMOVAR_WRITE_DOCS=1 writes them anew, for the change to be read in the diff.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import test from "node:test";
import { typesOf } from "../support/api-types.mjs";
import { DOCUMENT, inputsOf } from "../support/openapi.mjs";
import { BINARY, Site } from "../support/server.mjs";

function assertSnapshot(name, text) {
  const file = new URL(name, import.meta.url);
  if (process.env.SAMOVAR_WRITE_DOCS) writeFileSync(file, text);
  assert.equal(text, readFileSync(file, "utf8"));
}

function help(...words) {
  const { stdout, stderr } = spawnSync(BINARY, [...words, "--help"], { env: {}, encoding: "utf8" });
  return `$ samovar ${[...words, "--help"].join(" ")}\n${stdout}${stderr}`;
}

test("the command line is as in its snapshot", () => {
  const commands = [...help().matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name).filter((name) => name !== "help");
  assert.ok(commands.includes("kitchen"));
  assertSnapshot("snapshots/help.txt", [help(), ...commands.map((name) => help(name))].join("\n"));
});

test("the OpenAPI document is as in its snapshot, and the designer's types are made from it", async (t) => {
  const server = await new Site(t).serve();
  const document = JSON.parse(await server.text("/openapi.json"));
  assertSnapshot("snapshots/openapi.json", `${JSON.stringify(document, null, 2)}\n`);
  assertSnapshot("../../static/designer/api.d.ts", await typesOf(document));
});

test("every operation has a named reply, and every name in the document is defined", () => {
  for (const [path, methods] of Object.entries(DOCUMENT.paths)) {
    for (const [method, { responses }] of Object.entries(methods)) {
      const [{ schema }] = Object.values(responses[200].content);
      assert.ok(schema.$ref, `${method} ${path}`);
    }
  }
  for (const [, name] of JSON.stringify(DOCUMENT).matchAll(/"#\/components\/schemas\/([^"]+)"/g)) {
    assert.ok(DOCUMENT.components.schemas[name], name);
  }
});

// The list is never written anew, so that a route or a field cannot go unnoticed in the diff of the snapshot.
test("every route and field that programs may use is still there", () => {
  const promised = readFileSync(new URL("snapshots/promised-api.txt", import.meta.url), "utf8");
  const present = new Set(inputsOf(DOCUMENT));
  const gone = promised.split("\n").filter((line) => line && !present.has(line));
  assert.deepEqual(gone, []);
});
