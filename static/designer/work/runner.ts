// Trial runs: starting, following and steering one.

import type { Created, Log, Progress, Run, Status } from "../api";
import type { Marks } from "../canvas/cells.ts";
import { attempt, button, dialog, h, labelled, messageOf, select, table } from "../dom.ts";
import { conditionBuilder } from "../forms/condition.ts";
import { choiceLabel } from "../forms/labels.ts";
import { newCondition } from "../model/fresh.ts";
import type { Part } from "../model/parts.ts";
import { all, element, type Tree, toXml } from "../model/tree.ts";
import { ask, sharedNames } from "../server.ts";
import type { Studio } from "../studio.ts";
import { t } from "../words.ts";
import { parameterFields, rowsTable } from "./preview.ts";
import { save } from "./saving.ts";

const LOOK_EVERY_MILLISECONDS = 400;
const RETRY_AFTER_MILLISECONDS = 2000;
const LOG_CHARACTERS = 200_000;
const LEVELS = ["Error", "Minimal", "Basic", "Detailed", "Debug", "Rowlevel"];
const COUNTERS = ["input", "read", "written", "output", "updated", "rejected", "errors"] as const;

interface Look {
  log: Log;
  run: Run;
  progress: Progress;
}

/** The log is asked for first: once it is complete, the rest is final too. */
async function look(id: number, from: number): Promise<Look> {
  const log = await ask<Log>("GET", `/runs/${id}/log`, { from });
  const [run, progress] = await Promise.all([
    ask<Run>("GET", `/runs/${id}`),
    ask<Progress>("GET", `/runs/${id}/progress`),
  ]);
  return { log, run, progress };
}

function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

function statusTag(status: Status): HTMLElement {
  return h("span", `tag ${status}`, t(`status-${status}`));
}

/** An entry that ends in false has not always failed. */
function resultTag(status: Status): HTMLElement {
  const own = { succeeded: t("runner-true"), failed: t("runner-false") }[status as string];
  return own ? h("span", `tag ${status}`, own) : statusTag(status);
}

export class Runner {
  progress: Progress | undefined;
  private readonly controls = h("div", "grid-tools", h("p", "muted", t("nothing-been-run-here")));
  private readonly figures = h("div", "stack");
  private readonly log = h("pre", { className: "log", tabIndex: 0, hidden: true });
  private readonly trouble = h("p", { className: "banner warning", hidden: true });
  readonly view = h("div", "stack", this.controls, this.trouble, h("div", "beside", this.figures, this.log));
  private readonly breakpoints = new Map<string, Tree>();
  private readonly chosen = new Map<string, string>();
  private followed = 0;

  constructor(private readonly studio: Studio) {}

  marks({ name, copy }: Part): Omit<Marks, "problem"> {
    const step = this.progress?.steps.find((it) => it.part === 0 && it.name === name);
    const entry = this.progress?.entries.findLast((it) => it.part === 0 && it.name === name && it.copy === copy);
    const rows =
      step &&
      [step.input || step.read, step.written || step.output].map((count) => count.toLocaleString("en")).join(" → ");
    const status = this.progress?.halt?.step === name ? "paused" : ((step ?? entry)?.status ?? "");
    return { status, counters: rows ?? "", hasBreakpoint: this.breakpoints.has(name) };
  }

  editBreakpoint({ name }: Part): void {
    const { inspector, canvas } = this.studio;
    const condition = structuredClone(this.breakpoints.get(name) ?? element("condition", newCondition()));
    const builder = conditionBuilder(condition, () => inspector.settled().then(() => inspector.output(name)));
    const about = h("p", "muted", t("run-pauses-at-each"));
    const answers = [
      [t("ok"), () => this.breakpoints.set(name, condition)],
      [t("remove"), () => this.breakpoints.delete(name)],
    ] as const;
    dialog({
      title: t("breakpoint-at-name", { name }),
      body: [about, builder],
      answers: [...answers],
    }).addEventListener("close", () => canvas.mark());
  }

  async offer(): Promise<void> {
    const { design } = this.studio;
    const remembered = (key: string, control: HTMLSelectElement): HTMLSelectElement => {
      for (const option of control.options) if (option.value === this.chosen.get(key)) option.selected = true;
      control.addEventListener("input", () => this.chosen.set(key, control.value));
      return control;
    };
    // The file's own slaves serve its clusters and entries, but are no targets.
    const slaves = (await sharedNames("slaveserver", design.path)).map((name) => [`slave:${name}`, name] as const);
    const cluster = all(design.root, "step/cluster_schema").some((it) => it.text)
      ? [["cluster", t("on-the-cluster")] as const]
      : [];
    const target = remembered("target", select([["daemon", t("on-this-server")], ...slaves, ...cluster]));
    const level = remembered(
      "level",
      select(
        LEVELS.map((name) => [name, choiceLabel(name)]),
        "Basic",
      ),
    );
    const about = t("saves-and-runs-what");
    const options = [labelled(t("where"), target), labelled(t("log-level"), level), ...parameterFields(design)];
    dialog({
      title: t("run"),
      body: [h("p", "muted", about), h("div", "options", ...options)],
      answers: [[t("run"), () => this.start(target.value, level.value)]],
    });
  }

  private async start(target: string, level: string): Promise<void> {
    const { design, canvas, panel } = this.studio;
    if ((design.isChanged || !design.version) && !(await save(design, t("saved-to-be-run")))) return;
    const present = [...this.breakpoints].filter(([step]) => canvas.parts.some((part) => part.name === step));
    const breakpoints = present.map(([step, condition]) => ({ step, condition: toXml(condition) }));
    const trial = { breakpoints, version: design.version };
    const { id } = await ask<Created>("POST", "/runs", {
      path: design.path,
      params: design.params,
      now: true,
      options: { target, level, trial },
    });
    [this.followed, this.log.textContent, this.log.hidden] = [id, "", false];
    panel.show("run");
    void attempt(() => this.follow(id));
  }

  private async follow(id: number): Promise<void> {
    let from = 0;
    let shown = "";
    while (this.followed === id) {
      try {
        const { log, run, progress } = await look(id, from);
        if (this.followed !== id) return;
        if (shown !== run.status) this.showControls(id, run.status, run.error ?? null);
        from = log.next;
        shown = run.status;
        this.progress = progress;
        this.trouble.hidden = true;
        this.showLog(log.text);
        this.showFigures(progress);
        if (log.complete) return;
        await sleep(LOOK_EVERY_MILLISECONDS);
      } catch (error) {
        // The run goes on, so the panel says that it is behind, and asks again.
        this.trouble.textContent = `${t("these-figures-may-out")} ${messageOf(error)}`;
        this.trouble.hidden = false;
        await sleep(RETRY_AFTER_MILLISECONDS);
      }
    }
  }

  private showLog(text: string): void {
    if (!text) return;
    this.log.textContent = (this.log.textContent + text).slice(-LOG_CHARACTERS);
    this.log.scrollTop = this.log.scrollHeight;
  }

  private showControls(id: number, status: Status, error: string | null): void {
    const steer = (label: string, action: string): HTMLElement =>
      button(label, () => ask("POST", `/runs/${id}/${action}`));
    const parts = [
      statusTag(status),
      status === "running" && steer(t("pause"), "pause"),
      status === "paused" && steer(t("continue"), "continue"),
      ["queued", "running", "paused"].includes(status) && steer(t("stop"), "stop"),
      h("a", { href: `runs/${id}`, target: "_blank" }, t("run-id", { id })),
      error && h("span", "bad", error),
    ];
    this.controls.replaceChildren(...h("div", {}, ...parts).childNodes);
  }

  private showFigures({ steps, entries, halt }: Progress): void {
    const head = [t("name"), t("status")];
    const figures = this.studio.design.isJob
      ? table(
          [...head, "ms"],
          entries.filter((it) => it.part === 0).map((it) => [it.name, resultTag(it.status), String(it.milliseconds)]),
        )
      : table(
          [...head, ...COUNTERS.map((name) => t(`counter-${name}`))],
          steps
            .filter((it) => it.part === 0)
            .map((it) => [it.name, statusTag(it.status), ...COUNTERS.map((name) => it[name].toLocaleString("en"))]),
        );
    const halted = halt
      ? [h("div", "banner warning", t("paused-at-row-step", { step: halt.step }), rowsTable(halt.row))]
      : [];
    this.figures.replaceChildren(...halted, figures);
    this.studio.canvas.mark();
    this.studio.panel.refresh("rows");
  }
}
