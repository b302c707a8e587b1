// The types of steps and entries, as their declarations describe them. The designer knows no type by itself.

import type { Control as DeclaredControl, Palette, PaletteOption, PaletteTag, PaletteType, StepRole } from "../api";
import { ask, type Kind } from "../server.ts";

/** The two schemas are only for the settings that every step has. */
export type Control = DeclaredControl | "cluster_schema" | "partition_schema";

/** A declared option, or a setting that belongs to no type. */
export interface Option extends Omit<PaletteOption, "control"> {
  control: Control;
}

/** A page has one palette, which is loaded before any document is shown. */
let loaded: Palette = { transformation: [], job: [] };
const byId = new Map<string, PaletteType>();

export async function loadCatalog(): Promise<Palette> {
  loaded = await ask<Palette>("GET", "/designer/palette");
  for (const [kind, types] of Object.entries(loaded)) {
    for (const type of types)
      for (const id of [...type.aliases, type.id]) byId.set(`${kind} ${id.toLowerCase()}`, type);
  }
  return loaded;
}

export function declarationOf(kind: Kind, id: string): PaletteType | undefined {
  return byId.get(`${kind} ${id.trim().toLowerCase()}`);
}

export function typeFor(role: StepRole): PaletteType {
  const type = [...loaded.transformation, ...loaded.job].find((it) => it.role === role);
  if (!type) throw new Error(`The engine has no type for ${role}.`);
  return type;
}

/** Of all types together, since a step that Samovar does not know may use the same tags. */
export function stepTags(): string[] {
  return [...new Set(loaded.transformation.flatMap((type) => type.step_tags))];
}

export function pathOf({ list, tag }: Option): string {
  return [list, tag].filter(Boolean).join("/");
}

export function asTags(tags: PaletteTag[]): Record<string, string> {
  return Object.fromEntries(tags.map(({ path, text }) => [path, text]));
}
