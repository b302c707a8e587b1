// Saving a version, settling a conflict, and publishing.

import { putQuestion } from "../../question.ts";
import type { Comparison, Opened, Saved } from "../api";
import { dialog, h, labelled, tell } from "../dom.ts";
import type { Design } from "../model/design.ts";
import { ask, Refusal } from "../server.ts";
import { t } from "../words.ts";

async function showConflict(design: Design, message: string, cause: string): Promise<void> {
  const latest = await ask<Opened>("GET", "/designer/document", { path: design.path });
  const { hunks, truncated } = await ask<Comparison>("POST", "/designer/diff", design.unsaved());
  const lines = hunks.flatMap((hunk) => [...hunk.map(({ change, text }) => h("div", change ?? "", text)), h("hr")]);
  const about = t("this-what-saving-yours");
  const overwrite = (): Promise<boolean> => save(design, message, latest.latest_version);
  const takeTheirs = (): void => {
    design.change(() => {
      design.root = latest.tree;
    });
    design.published = latest.published_version;
    design.markSaved(design.snapshot, latest.latest_version);
  };
  dialog({
    title: t("someone-else-saved-this"),
    body: [
      h("p", "banner warning", cause),
      h("p", "muted", about),
      h("div", { className: "log diff", tabIndex: 0 }, ...lines, truncated && "…"),
    ],
    answers: [
      [t("save-mine"), overwrite],
      [t("take-theirs"), takeTheirs],
    ],
    size: "large",
  });
}

/** False when there is a conflict, which the user is then shown. */
export async function save(design: Design, message: string, base: number = design.version): Promise<boolean> {
  const { snapshot } = design;
  try {
    const { version } = await ask<Saved>("PUT", "/file", {
      ...design.unsaved(),
      base_version: base,
      message,
    });
    design.markSaved(snapshot, version);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 409)) throw error;
    await showConflict(design, message, error.message);
    return false;
  }
}

export function offerSave(design: Design): void {
  const message = h("input", { maxLength: 1000 });
  dialog({
    title: t("save-a-version"),
    body: [labelled(t("what-has-changed"), message)],
    answers: [[t("save"), () => save(design, message.value)]],
  });
}

/** Publishes the version on the canvas, once the reader has agreed to what else that publishes. */
async function publish(design: Design, answer: object = { confirm: "ask" }): Promise<void> {
  const { path, version } = design;
  try {
    await ask("POST", "/file/publish", { path, version, ...answer });
  } catch (error) {
    if (!(error instanceof Refusal && error.question)) throw error;
    const next = await putQuestion(error.question);
    return next && publish(design, next);
  }
  design.published = version;
  design.markSaved(design.snapshot, version);
  setTimeout(() => tell(t("version-version-is-published", { version }), "good"));
}

export function offerPublication(design: Design): void {
  if (design.isChanged || !design.version) throw new Error(t("save-your-changes-first"));
  const about = t("schedules-will-run-version", { version: design.version });
  dialog({
    title: t("publish"),
    body: [h("p", {}, about)],
    answers: [[t("publish"), () => publish(design)]],
  });
}
