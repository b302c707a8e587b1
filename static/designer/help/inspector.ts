// Keeps asking the engine what it makes of the design.

import type { FieldShape, Inspection } from "../api";
import { messageOf } from "../dom.ts";
import type { Design } from "../model/design.ts";
import { hopsIn } from "../model/hops.ts";
import { ask } from "../server.ts";

const QUIET_MILLISECONDS = 350;

/** Moving a step changes no answer, and an answer may cost a query. */
function withoutPlaces(snapshot: string): string {
  return snapshot.replace(/"name":"[xy]loc","text":"-?\d*"/g, "");
}

export class Inspector extends EventTarget {
  found: Inspection = { steps: {}, layouts: [], problems: [], departures: [] };
  /** From previews, for steps whose fields only running shows. */
  readonly previewed = new Map<string, FieldShape[]>();
  private answeredFor = "";
  private turn: Promise<void> = Promise.resolve();
  private timer: number | undefined;

  constructor(private readonly design: Design) {
    super();
    design.addEventListener("change", () => {
      clearTimeout(this.timer);
      this.timer = window.setTimeout(() => this.settled(), QUIET_MILLISECONDS);
    });
  }

  /** Resolves when the answer is for the design as it is now. One question is under way at a time. */
  settled(): Promise<void> {
    this.turn = this.turn.then(() => this.refresh());
    return this.turn;
  }

  output(step: string): FieldShape[] | null {
    return this.planned(step, "output") ?? this.previewed.get(step) ?? null;
  }

  input(step: string): FieldShape[] | null {
    const previewed = (): FieldShape[] | undefined =>
      this.previewed.get(hopsIn(this.design.root).find((hop) => hop.to.name === step)?.from.name ?? "");
    return this.planned(step, "input") ?? previewed() ?? null;
  }

  private planned(step: string, side: "input" | "output"): FieldShape[] | undefined {
    return this.found.layouts[this.found.steps[step]?.[side] ?? -1];
  }

  private async refresh(): Promise<void> {
    const asked = withoutPlaces(this.design.snapshot);
    if (asked === this.answeredFor || !this.design.rights.edits) return;
    try {
      this.found = await ask<Inspection>("POST", "/designer/inspect", this.design.unsaved());
      this.answeredFor = asked;
    } catch (error) {
      this.found = { steps: {}, layouts: [], problems: [{ place: "", message: messageOf(error) }], departures: [] };
    }
    this.dispatchEvent(new Event("change"));
  }
}
