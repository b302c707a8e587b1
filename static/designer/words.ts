// The designer's texts, from the Fluent files in `locales`.

import { FluentBundle, FluentResource } from "@fluent/bundle";
import type { Words } from "./api";
import english from "./locales/en.ftl";
import chinese from "./locales/zh-CN.ftl";

export type { Words };

export const isChinese: boolean = document.documentElement.lang.startsWith("zh");

// Isolating marks would be copied along with a name.
const bundle = new FluentBundle(isChinese ? "zh-CN" : "en", { useIsolating: false });
bundle.addResource(new FluentResource(isChinese ? chinese : english));

export function hasText(key: string): boolean {
  return bundle.hasMessage(key);
}

/** A number is passed on as text, since an id or a version takes no separator. */
export function t(key: string, values: Record<string, string | number> = {}): string {
  const pattern = bundle.getMessage(key)?.value;
  const texts = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
  return pattern ? bundle.formatPattern(pattern, texts, []) : key;
}

/** The one of the page's language. */
export function pick(words: Words): string {
  return words[isChinese ? 1 : 0];
}

/** A text that is in the page's language already, where the palette would have one in both. */
export function asWords(text: string): Words {
  return [text, text];
}
