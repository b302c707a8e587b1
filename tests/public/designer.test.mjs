// Other people's files open in the designer, and come out of it as they went in. None is published or run.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { logIn } from "../support/browser.mjs";
import { VIEWPORT } from "../support/designer.mjs";
import { Site } from "../support/server.mjs";

const FOLDER = `${process.env.SAMOVAR_SHARED ?? "../shared"}/public/files`;
const EVERY = Number(process.env.DESIGNER_FILES_EVERY ?? 120);
const UPLOADED_TOGETHER = 100;
/** So that the browser works while the server does. */
const WALKS = 3;

async function walker() {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("walk.mjs", import.meta.url))],
    bundle: true,
    write: false,
    loader: { ".svg": "dataurl", ".ftl": "text" },
  });
  return outputFiles[0].text;
}

test("every form opens, an unedited file is saved with an equal tree, and one option changes one element", async (t) => {
  const server = await new Site(t).serve({ flags: ["--only", "web"] });
  const names = readdirSync(FOLDER, { recursive: true }).filter((name) => /\.k(tr|jb)$/i.test(name));
  const chosen = names.sort().filter((_, index) => index % EVERY === 0);
  const page = await logIn(t, server, { viewport: VIEWPORT });
  await page.route("**/static/designer.js*", (route) => route.fulfill({ contentType: "text/javascript", body: "" }), {
    times: 1,
  });
  await page.goto(`${server.url}/designer`);
  await page.evaluate(await walker());
  const faults = [];
  let [files, last] = [0, {}];
  for (let start = 0; start < chosen.length; start += UPLOADED_TOGETHER) {
    const some = chosen.slice(start, start + UPLOADED_TOGETHER);
    const { saved } = await server.upload(
      Object.fromEntries(some.map((name) => [name, readFileSync(`${FOLDER}/${name}`)])),
    );
    const paths = saved.filter(({ kind }) => kind !== "shared").values();
    const walk = async () => {
      for (const { path } of paths) {
        last = await page.evaluate((path) => walkThrough(path), path);
        faults.push(...last.faults.map((fault) => `${path}: ${fault}`));
        files++;
      }
    };
    await Promise.all(Array.from({ length: WALKS }, walk));
  }
  t.diagnostic(
    `${files} of ${chosen.length} files load, with ${last.steps} steps and entries, of which ${last.forms} differ`,
  );
  t.diagnostic(`${last.options} options were changed`);
  assert.deepEqual(faults, []);
  assert.ok(files > chosen.length * 0.9 && last.forms > files && last.options > files);
  await page.done();
});
