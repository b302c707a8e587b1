// The document that is being edited: its tree, its history, and what has not been saved.

import type { Opened, Palette, PaletteType, Unsaved } from "../api";
import type { Kind } from "../server.ts";
import { declarationOf } from "./palette.ts";
import { linesOf, withoutPasswords } from "./passwords.ts";
import { all, first, type Tree, toFile } from "./tree.ts";

const UNDO_STEPS = 100;

export interface Rights {
  user: string;
  edits: boolean;
  runs: boolean;
}

interface Kept {
  version: number;
  tree: string;
}

export class Design extends EventTarget {
  root: Tree;
  /** The version that the changes are based on; 0 before the first. */
  version: number;
  published: number | null;
  readonly kind: Kind;
  /** What has been typed for parameters, for previews and runs alike. It is not saved. */
  readonly given = new Map<string, string>();
  private saved: string;
  private current: string;
  private readonly undone: string[] = [];
  private readonly done: string[] = [];
  private readonly openedLines: Set<string>;

  constructor(
    readonly path: string,
    opened: Omit<Opened, "path" | "kind">,
    readonly catalog: Palette,
    readonly rights: Rights,
  ) {
    super();
    [this.root, this.version, this.published] = [opened.tree, opened.latest_version, opened.published_version];
    this.kind = this.root.name === "job" ? "job" : "transformation";
    this.saved = this.current = JSON.stringify(this.root);
    this.openedLines = new Set(linesOf(this.root));
  }

  get isJob(): boolean {
    return this.kind === "job";
  }

  get settings(): Tree {
    return (!this.isJob && first(this.root, "info")) || this.root;
  }

  get isChanged(): boolean {
    return this.current !== this.saved;
  }

  get snapshot(): string {
    return this.current;
  }

  get params(): Record<string, string> {
    const names = all(this.settings, "parameters/parameter/name").map((name) => name.text);
    return Object.fromEntries([...this.given].filter(([name, value]) => value && names.includes(name)));
  }

  declaration(id: string): PaletteType | undefined {
    return declarationOf(this.kind, id);
  }

  unsaved(root: Tree = this.root): Unsaved {
    return { path: this.path, content: toFile(root) };
  }

  /** One act that can be undone. If it throws, nothing has changed. */
  change(edit: () => void): void {
    if (this.rights.edits) {
      try {
        edit();
      } catch (error) {
        this.root = JSON.parse(this.current);
        this.announce();
        throw error;
      }
    }
    const after = JSON.stringify(this.root);
    if (after !== this.current) {
      this.done.push(this.current);
      this.done.splice(0, this.done.length - UNDO_STEPS);
      this.undone.length = 0;
      this.current = after;
    }
    this.announce();
  }

  undo(): void {
    this.travel(this.done, this.undone);
  }

  redo(): void {
    this.travel(this.undone, this.done);
  }

  markSaved(snapshot: string, version: number): void {
    [this.saved, this.version] = [snapshot, version];
    this.announce();
  }

  /** Takes up what this browser kept of an earlier visit, and says whether there was any. */
  restore(): boolean {
    const kept: Kept | null = JSON.parse(localStorage.getItem(this.key) ?? "null");
    if (!kept || !this.rights.edits || kept.tree === this.current) return false;
    this.version = kept.version;
    this.change(() => {
      this.root = JSON.parse(kept.tree);
    });
    return true;
  }

  forget(): void {
    localStorage.removeItem(this.key);
  }

  /** Whether a reload would find all changes again. Typed passwords are left out, and the store may be full. */
  keep(): boolean {
    try {
      if (!this.isChanged) {
        this.forget();
        return true;
      }
      const tree = JSON.stringify(withoutPasswords(this.root, this.openedLines));
      localStorage.setItem(this.key, JSON.stringify({ version: this.version, tree }));
      return tree === this.current;
    } catch {
      return false;
    }
  }

  private get key(): string {
    return `samovar-design ${this.rights.user} ${document.baseURI} ${this.path}`;
  }

  private travel(from: string[], to: string[]): void {
    const other = from.pop();
    if (!other) return;
    to.push(this.current);
    [this.current, this.root] = [other, JSON.parse(other)];
    this.announce();
  }

  private announce(): void {
    this.dispatchEvent(new Event("change"));
  }
}
