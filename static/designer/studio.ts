// One open document: the canvas, with the palette, the toolbar and the panel around it.

import { Canvas } from "./canvas/canvas.ts";
import { editNote, keyName, layOutAll, listenForKeys, open, showMenu } from "./canvas/commands.ts";
import { palette } from "./canvas/palette.ts";
import { type Action, attempt, button, h, iconButton, tell } from "./dom.ts";
import { editSettings } from "./forms/settings.ts";
import { Inspector } from "./help/inspector.ts";
import type { Design } from "./model/design.ts";
import { MISSING } from "./model/passwords.ts";
import { folderOf } from "./server.ts";
import { t } from "./words.ts";
import { Panel } from "./work/panel.ts";
import { Runner } from "./work/runner.ts";
import { offerPublication, offerSave } from "./work/saving.ts";

export class Studio {
  readonly inspector: Inspector;
  readonly canvas: Canvas;
  readonly runner: Runner = new Runner(this);
  readonly panel: Panel;

  constructor(
    readonly design: Design,
    page: HTMLElement,
    tools: HTMLElement,
  ) {
    const container = h("div", {
      className: "canvas",
      tabIndex: 0,
      role: "application",
      ariaLabel: t("canvas"),
    });
    const [side, below] = [h("div", "side"), h("div", "below")];
    page.append(side, h("div", "stage", container), below);
    this.inspector = new Inspector(design);
    this.canvas = new Canvas(container, design, {
      open: (chosen) => open(this, chosen),
      showMenu: (...where) => showMenu(this, ...where),
      choose: () => this.panel?.refresh("fields", "rows"),
    });
    this.panel = new Panel(this);
    below.append(this.panel.element);
    if (design.rights.edits) side.append(palette(design, this.canvas));
    tools.append(...this.heading(), ...this.toolbar());
    this.inspector.addEventListener("change", () => this.canvas.mark());
    this.canvas.mark((part) => {
      const problems = this.inspector.found.problems.filter(({ place }) => place === part.name);
      return { ...this.runner.marks(part), problem: problems.map(({ message }) => message).join("\n") };
    });
    this.listen();
    void this.inspector.settled();
  }

  private heading(): HTMLElement[] {
    const { design } = this;
    const [state, folder] = [h("span", { className: "tag", role: "status" }), folderOf(design.path)];
    const show = (): void => {
      const [isUnsaved, isPublished] = [design.isChanged || !design.version, design.published === design.version];
      const saved = `v${design.version} · ${isPublished ? t("published") : t("not-published")}`;
      state.textContent = isUnsaved ? t("not-saved") : saved;
      state.className = `tag ${isUnsaved ? "warning" : isPublished ? "good" : "queued"}`;
    };
    design.addEventListener("change", show);
    show();
    const up = h("a", { href: `repository?${new URLSearchParams({ path: folder })}` }, folder);
    return [h("h1", {}, up, design.path.slice(folder.length)), state, h("span", "grows")];
  }

  private toolbar(): HTMLElement[] {
    const { design, canvas, runner } = this;
    const [{ edits, runs }, path] = [design.rights, new URLSearchParams({ path: design.path })];
    const link = (icon: string, label: string, address: string): HTMLElement =>
      h("a", { className: "button plain", href: address, title: label, ariaLabel: label }, h("i", `icon ${icon}`));
    const editing = [
      iconButton("undo", t("undo"), () => design.undo()),
      iconButton("redo", t("redo"), () => design.redo()),
      iconButton("lay-out", t("lay-out"), () => layOutAll(this)),
      iconButton("note", t("studio-new-note"), () => editNote(this, { x: 32, y: 16 })),
    ];
    return [
      ...(edits ? editing : []),
      iconButton("zoom-out", t("zoom-out"), () => canvas.zoom(-0.1)),
      iconButton("zoom-in", t("zoom-in"), () => canvas.zoom(0.1)),
      iconButton("fit", t("fit-to-the-window"), () => canvas.fit()),
      link("history", t("versions"), `repository/file?${path}`),
      runs && link("calendar", t("schedule"), `schedules/new?${path}`),
      button(t("settings"), () => editSettings(design)),
      edits && !design.isJob && button(t("preview"), () => this.preview()),
      runs && button(t("run"), () => runner.offer()),
      edits && button(t("publish"), () => offerPublication(design)),
      edits && button(t("save"), () => offerSave(design), "primary"),
    ].filter((tool) => tool !== false);
  }

  private preview(): Promise<void> {
    return this.panel.preview(this.canvas.chosen.parts[0]?.name);
  }

  private listen(): void {
    const { design } = this;
    const { edits, runs } = design.rights;
    const keys: Record<string, Action | false> = {
      "mod s": edits && (() => offerSave(design)),
      f9: runs && (() => this.runner.offer()),
      f10: edits && !design.isJob && (() => this.preview()),
    };
    document.addEventListener("keydown", (event: KeyboardEvent): void => {
      const action = keys[keyName(event)];
      if (action) event.preventDefault();
      if (action && !document.querySelector("dialog")) void attempt(action);
    });
    listenForKeys(this);
    let isKept = true;
    design.addEventListener("change", () => {
      isKept = design.keep();
    });
    addEventListener("beforeunload", (event: BeforeUnloadEvent) => isKept || event.preventDefault());
    if (!design.restore()) return;
    if (design.snapshot.includes(MISSING)) tell(t("your-unsaved-changes-back"));
    else tell(t("studio-your-unsaved-changes-back"), "good");
  }
}
