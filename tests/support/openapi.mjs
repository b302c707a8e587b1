// The API's description, as its snapshot has it. Every reply that a test gets is held to it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

export const DOCUMENT = JSON.parse(readFileSync(new URL("../release/snapshots/openapi.json", import.meta.url), "utf8"));

const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(DOCUMENT, "api");

export function assertDescribed(method, address, reply) {
  const path = address.split("?")[0].replace(/\/\d+/, "/{id}");
  const { $ref } = DOCUMENT.paths[path][method.toLowerCase()].responses[200].content["application/json"].schema;
  const validate = ajv.getSchema(`api${$ref}`);
  assert.ok(validate(reply), `${method} ${path} is not as described: ${ajv.errorsText(validate.errors)}`);
}

function resolved(schema, document) {
  return schema.$ref ? document.components.schemas[schema.$ref.split("/").at(-1)] : schema;
}

/** The names of a schema's fields, at any depth, as in `options.trial.version`. */
function fieldsOf(schema, document, prefix = "") {
  const own = resolved(schema, document);
  const parts = [own.allOf, own.oneOf, own.anyOf, own.items].flat().filter(Boolean);
  const fields = parts.flatMap((part) => fieldsOf(part, document, prefix));
  for (const [name, property] of Object.entries(own.properties ?? {})) {
    fields.push(prefix + name, ...fieldsOf(property, document, `${prefix}${name}.`));
  }
  return fields;
}

/** One line for each route, and one for each field that it takes. */
export function inputsOf(document) {
  const lines = new Set();
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const [method, { parameters = [], requestBody }] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      const inBody = Object.values(requestBody?.content ?? {}).flatMap(({ schema }) => fieldsOf(schema, document));
      lines.add(route);
      for (const field of [...parameters.map(({ name }) => name), ...inBody]) lines.add(`${route} ${field}`);
    }
  }
  return [...lines].sort();
}
