// The designer's script: it opens a file, or offers to make one.

import "./designer.css";
import type { Opened } from "./designer/api";
import { attempt } from "./designer/dom.ts";
import { Design } from "./designer/model/design.ts";
import { newDocument } from "./designer/model/fresh.ts";
import { loadCatalog } from "./designer/model/palette.ts";
import { ask, designerAddress, stemOf } from "./designer/server.ts";

async function start(page: HTMLElement, tools: HTMLElement): Promise<void> {
  const { path = "/", user = "" } = page.dataset;
  const asked = loadCatalog();
  if (!/\.k(tr|jb)$/i.test(path)) return (await import("./designer/start.ts")).showStart(page, path, await asked);
  const tree = newDocument(/b$/i.test(path) ? "job" : "transformation", stemOf(path));
  const isNew = new URLSearchParams(location.search).has("new");
  // The libraries set themselves up while the server answers.
  const [opened, catalog, { Studio }] = await Promise.all([
    isNew ? { tree, latest_version: 0, published_version: null } : ask<Opened>("GET", "/designer/document", { path }),
    asked,
    import("./designer/studio.ts"),
  ]);
  const design = new Design(path, opened, catalog, {
    user,
    edits: "edits" in page.dataset,
    runs: "runs" in page.dataset,
  });
  design.addEventListener(
    "change",
    () =>
      design.version && location.search.endsWith("&new=true") && history.replaceState(null, "", designerAddress(path)),
  );
  document.title = `${stemOf(path)} · Samovar`;
  new Studio(design, page, tools);
  page.dataset.ready = String(Math.round(performance.now()));
}

void attempt(() =>
  start(document.getElementById("designer") as HTMLElement, document.getElementById("tools") as HTMLElement),
);
