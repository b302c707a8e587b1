// Under the canvas: problems, fields, the preview, and what a run shows.

import type { FieldShape } from "../api";
import { button, h, messageOf, type Tabs, table, tabs } from "../dom.ts";
import type { Studio } from "../studio.ts";
import { pick, t } from "../words.ts";
import { previewOf, rowsTable } from "./preview.ts";

const PAGES = ["problems", "fields", "preview", "run", "rows"] as const;
export type PageName = (typeof PAGES)[number];

function hint(text: string): HTMLElement {
  return h("p", "muted", text);
}

function fieldsTable(title: string, fields: FieldShape[] | null): HTMLElement {
  const size = (number: number): string => (number < 0 ? "" : String(number));
  const head = [t("name"), t("type"), t("length"), t("precision")];
  const rows =
    fields &&
    table(
      head,
      fields.map((it) => [it.name, it.type, size(it.length), size(it.precision)]),
    );
  return h("section", { ariaLabel: title }, h("h3", {}, title), rows ?? hint(t("not-known-mend-problems")));
}

export class Panel {
  readonly element: HTMLElement;
  private readonly tabs: Tabs;
  private readonly count = h("span", "tag");
  private readonly names: PageName[];
  private current: PageName = "problems";
  private previewed: HTMLElement = hint(t("choose-step-and-press"));

  constructor(private readonly studio: Studio) {
    const pages: Record<PageName, [HTMLElement | string, () => HTMLElement]> = {
      problems: [h("span", {}, t("problems"), " ", this.count), () => this.problems()],
      fields: [t("fields"), () => this.fields()],
      preview: [t("preview"), () => this.previewed],
      run: [t("run"), () => studio.runner.view],
      rows: [t("sampled-rows"), () => this.sampled()],
    };
    this.names = studio.design.isJob ? ["problems", "run"] : [...PAGES];
    const page = (name: PageName): [HTMLElement | string, () => HTMLElement] => [
      pages[name][0],
      () => {
        this.current = name;
        return pages[name][1]();
      },
    ];
    this.tabs = tabs(this.names.map(page));
    this.element = h("section", { className: "panel", ariaLabel: t("results") }, this.tabs.element);
    studio.inspector.addEventListener("change", () => this.refresh("problems", "fields"));
  }

  show(name: PageName): void {
    this.tabs.show(this.names.indexOf(name));
  }

  /** Draws the page again, if it is one of these. */
  refresh(...names: PageName[]): void {
    const { length } = this.studio.inspector.found.problems;
    Object.assign(this.count, { textContent: String(length), className: length ? "tag failed" : "tag" });
    if (names.includes(this.current)) this.show(this.current);
  }

  async preview(step: string | undefined): Promise<void> {
    if (step !== undefined) {
      this.previewed = hint(t("reading"));
      this.show("preview");
      this.previewed = await previewOf(this.studio, () => this.studio.design.root, step).catch((error) =>
        h("p", "banner bad", messageOf(error)),
      );
    }
    this.show("preview");
  }

  private problems(): HTMLElement {
    const { inspector, canvas, design } = this.studio;
    if (!design.rights.edits) return hint(t("you-may-look-at"));
    const reveal = (place: string): void => canvas.reveal(canvas.parts.find((part) => part.name === place)?.key ?? "");
    const rows = inspector.found.problems.map(({ place, message }) =>
      h("li", {}, place && button(place, () => reveal(place)), h("span", {}, message)),
    );
    const departures = inspector.found.departures.map(({ name, place, detail, cause, cause_zh }) =>
      h(
        "li",
        {},
        button(place, () => reveal(place)),
        h("code", {}, name),
        h("span", {}, `${pick([cause, cause_zh])} (${detail})`),
      ),
    );
    return h(
      "div",
      {},
      rows.length ? h("ul", "problems", ...rows) : hint(t("no-problems-found")),
      ...(departures.length
        ? [h("h3", {}, t("departures-from-kettle")), h("ul", "problems departures", ...departures)]
        : []),
    );
  }

  private fields(): HTMLElement {
    const [{ inspector }, [part]] = [this.studio, this.studio.canvas.chosen.parts];
    if (!part) return hint(t("choose-a-step"));
    return h(
      "div",
      "beside",
      fieldsTable(t("input"), inspector.input(part.name)),
      fieldsTable(t("output"), inspector.output(part.name)),
    );
  }

  /** A hop's rows are what its target read, unless other hops lead there too. */
  private sampled(): HTMLElement {
    const { canvas, runner } = this.studio;
    const [[part], [hop]] = [canvas.chosen.parts, canvas.chosen.hops];
    const sampleOf = (step?: string) => runner.progress?.samples?.find((sample) => sample.step === step);
    const isOnlyInput = hop && canvas.hops.filter((other) => other.to === hop.to).length === 1;
    const rows = isOnlyInput ? sampleOf(hop.to.name)?.read : sampleOf((hop?.from ?? part)?.name)?.written;
    if (rows?.rows.length) return rowsTable(rows);
    return runner.progress && (part || hop) ? hint(t("no-row-passed-here")) : hint(t("run-and-choose-hop"));
  }
}
