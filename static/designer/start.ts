// The designer without a file: what can be made, and what can be opened.

import type { FileList, Palette } from "./api";
import { attempt, button, h, labelled } from "./dom.ts";
import { ask, designerAddress } from "./server.ts";
import { t } from "./words.ts";
import { openWizard } from "./work/wizard.ts";

const LISTED = 30;

export async function showStart(page: HTMLElement, at: string, catalog: Palette): Promise<void> {
  const { files } = await ask<FileList>("GET", "/files");
  const [folder, name, search] = [h("input", { value: at }), h("input"), h("input", { type: "search" })];
  const within = (): string => `/${folder.value.trim()}/`.replace(/\/+/g, "/");
  const make = (extension: string) => (): void => {
    const path = `${within()}${name.value.trim().replace(/\.k(tr|jb)$/i, "")}.${extension}`;
    if (!name.value.trim()) throw new Error(t("give-name-first"));
    if (files.some((file) => file.path === path)) throw new Error(t("path-exists-already", { path }));
    location.assign(`${designerAddress(path)}&new=true`);
  };
  const list = h("ul", "rows");
  const draw = (): void => {
    const found = files.filter(
      ({ path, kind }) => kind in catalog && path.toLowerCase().includes(search.value.toLowerCase()),
    );
    const row = ({ path, kind }: (typeof files)[number]): HTMLElement =>
      h("li", {}, h("a", { className: "document", href: designerAddress(path) }, h("i", `icon ${kind}`), path));
    list.replaceChildren(...found.slice(0, LISTED).map(row));
  };
  search.oninput = draw;
  draw();
  const buttons = [
    button(t("new-transformation"), make("ktr"), "primary"),
    button(t("new-job"), make("kjb")),
    button(t("copy-tables"), () => attempt(() => openWizard(within()))),
  ];
  const fresh = h(
    "section",
    "card fields",
    h("h1", {}, t("designer")),
    labelled(t("folder"), folder),
    labelled(t("name"), name),
    h("div", "grid-tools", ...buttons),
  );
  page.append(
    h("div", "start", fresh, h("section", "card", h("div", "fields", labelled(t("open-a-file"), search)), list)),
  );
  name.focus();
}
