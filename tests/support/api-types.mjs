// Makes the designer's TypeScript types from the OpenAPI document.

import { compile } from "json-schema-to-typescript";

/** The schemas that the designer reads or sends. Those that they refer to come along. */
const ROOTS = [
  "Comparison",
  "ConnectionTest",
  "CopyPlan",
  "Created",
  "FileList",
  "Imported",
  "Inspection",
  "Log",
  "Opened",
  "Palette",
  "Previewed",
  "Progress",
  "Run",
  "Saved",
  "SharedObjectList",
  "TableFacts",
  "TableList",
  "Unsaved",
  "VariableList",
];

const BANNER = `// The shapes of the REST API, generated from its OpenAPI document. Do not edit it:
// SAMOVAR_WRITE_DOCS=1 scripts/test release writes it anew.`;

/** The generator knows a tuple only by the spelling of an earlier draft of JSON Schema. */
function inDraft7(_key, schema) {
  if (!schema?.prefixItems) return schema;
  const { prefixItems, ...rest } = schema;
  return { ...rest, items: prefixItems, minItems: prefixItems.length, maxItems: prefixItems.length };
}

/** A description beside a reference would make a second type of that name. */
function plainReference(schema) {
  return schema?.$ref ? { $ref: schema.$ref.replace("components/schemas", "definitions") } : schema;
}

export function typesOf(document) {
  const text = JSON.stringify(document.components.schemas);
  const definitions = JSON.parse(text, (key, schema) => plainReference(inDraft7(key, schema)));
  const anyOf = ROOTS.map((name) => ({ $ref: `#/definitions/${name}` }));
  const options = { bannerComment: BANNER, additionalProperties: false, style: { printWidth: 120 } };
  return compile({ anyOf, definitions }, "Shape", options);
}
