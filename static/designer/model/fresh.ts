// New documents, steps, entries and list items, with the tags that Kettle writes for them.

import type { PaletteType } from "../api";
import type { Kind } from "../server.ts";
import { asTags, type Option } from "./palette.ts";
import { assign, element, ensure, type Tags, type Tree } from "./tree.ts";

/** The lists inside an item start empty. */
export function newItem(columns: Option[]): Tree {
  const tags = columns.filter((column) => !column.inner_list).map((column) => [column.tag, column.start]);
  return element("", Object.fromEntries(tags));
}

export function newCondition(): Tags {
  return { negated: "N", leftvalue: "", function: "=", rightvalue: "" };
}

export function newPart(kind: Kind, type: PaletteType, name: string, options: Tags = {}): Tree {
  const flow = {
    distribute: "Y",
    custom_distribution: "",
    copies: 1,
    partitioning: { method: "none", schema_name: "" },
  };
  const made =
    kind === "job"
      ? element("entry", { name, description: "", type: type.id })
      : element("step", { name, type: type.id, description: "", ...flow });
  for (const option of type.options) {
    if (option.list) ensure(made, option.list.replace(/[^/]*$/, ""));
    else assign(made, { [option.tag]: option.kind === "tree" ? newCondition() : option.start });
  }
  assign(made, asTags(type.other_tags));
  for (const { path, first_item } of type.lists) if (first_item) assign(made, { [path]: [asTags(first_item)] });
  assign(made, options);
  if (kind === "job") return assign(made, { parallel: "N", draw: "Y", nr: 0, xloc: 0, yloc: 0 });
  return assign(made, {
    cluster_schema: "",
    remotesteps: { input: "", output: "" },
    GUI: { xloc: 0, yloc: 0, draw: "Y" },
  });
}

export function newDocument(kind: Kind, name: string): Tree {
  const about = { name, description: "", extended_description: "" };
  if (kind === "job") {
    const settings = { job_version: "", directory: "/", parameters: "", slaveservers: "", pass_batchid: "N" };
    return element("job", { ...about, ...settings, shared_objects_file: "", entries: "", hops: "", notepads: "" });
  }
  const info = {
    ...about,
    ...{ trans_version: "", trans_type: "Normal", directory: "/", parameters: "" },
    maxdate: { connection: "", table: "", field: "", offset: "0.0", maxdiff: "0.0" },
    ...{ size_rowset: 10000, sleep_time_empty: 50, sleep_time_full: 50, unique_connections: "N" },
    ...{ feedback_shown: "Y", feedback_size: 50000, using_thread_priorities: "Y", shared_objects_file: "" },
    ...{ dependencies: "", partitionschemas: "", slaveservers: "", clusterschemas: "" },
  };
  return element("transformation", {
    info,
    notepads: "",
    order: "",
    step_error_handling: "",
    slave_transformation: "N",
  });
}
