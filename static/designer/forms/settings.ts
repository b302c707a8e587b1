// A document's own settings: parameters, connections, servers, schemas and log tables.

import type { ConnectionTest } from "../api";
import { button, dialog, h, tell } from "../dom.ts";
import { logColumns } from "../help/logs.ts";
import { offerSql } from "../help/tables.ts";
import type { Design } from "../model/design.ts";
import { newItem } from "../model/fresh.ts";
import {
  addItem,
  all,
  assign,
  element,
  ensure,
  first,
  removeItems,
  setText,
  type Tags,
  type Tree,
  text,
} from "../model/tree.ts";
import { ask } from "../server.ts";
import { pick, t } from "../words.ts";
import { declared, type Form } from "./form.ts";
import { settingWords } from "./labels.ts";
import { itemsOf, type Page, pageOf, tabbed } from "./pages.ts";

const TYPES = "POSTGRESQL|MYSQL|MARIADB|SQLITE|ORACLE|MSSQLNATIVE|MSSQL|GREENPLUM|REDSHIFT|KINGBASEES|GENERIC";
const CONNECTION = `name type=${TYPES} server port database username password@password access=Native|JNDI|ODBC
  attributes/attribute:code attributes/attribute:attribute`;
const NEW_CONNECTION = {
  port: 5432,
  "attributes/attribute": ["SUPPORTS_BOOLEAN_DATA_TYPE", "SUPPORTS_TIMESTAMP_DATA_TYPE"].map((code) => ({
    code,
    attribute: "Y",
  })),
};
const SLAVE = "name hostname port username password@password webAppName master?";
const CLUSTER = `name base_port sockets_buffer_size sockets_flush_interval sockets_compressed? dynamic? slaveservers/name:@slave_server`;
const PARTITIONS = "name dynamic? partitions_per_slave partition:id";
const LOG_TABLE = ["connection@connection", "schema@schema", "table@table", "timeout_days"];
const PARAMETERS = "parameters/parameter:name parameters/parameter:default_value parameters/parameter:description";

function pageFor(form: Form, owner: Tree, short: string): HTMLElement {
  const options = declared(short);
  return pageOf({ ...form, element: owner, options }, itemsOf(options));
}

function objects(
  form: Form,
  owner: Tree,
  path: string,
  short: string,
  starting: Tags,
  tool?: (item: Tree) => HTMLElement,
): HTMLElement {
  const and = (edit: () => unknown) => (): void => {
    edit();
    form.redraw();
  };
  const card = (item: Tree): HTMLElement => {
    const remove = button(
      t("remove"),
      and(() => removeItems(owner, path, (other) => other === item)),
    );
    return h(
      "section",
      "object",
      pageFor(form, item, short),
      form.design.rights.edits && h("div", "grid-tools", tool?.(item), remove),
    );
  };
  const fresh = (): Tree => assign(newItem(declared(short).filter((it) => !it.list)), starting);
  const add =
    form.design.rights.edits &&
    button(
      t("add"),
      and(() => addItem(owner, path, fresh())),
    );
  const shared = h("small", {}, t("shared-object-same-name"));
  return h("div", "stack", ...all(owner, path).map(card), h("div", "grid-tools", add, shared));
}

function logTables(form: Form, settings: Tree): HTMLElement {
  const [folder, kinds] = form.design.isJob
    ? ["", ["job", "jobentry", "channel"]]
    : ["log/", ["trans", "step", "perf", "channel"]];
  const section = (kind: string): HTMLElement => {
    const path = `${folder}${kind}-log-table`;
    const short =
      LOG_TABLE.map((tag) => `${path}/${tag}`).join(" ") + (kind === "perf" ? " capture_step_performance?" : "");
    const sql = (): Promise<void> => {
      const own = first(settings, path) ?? element("");
      const options = declared(LOG_TABLE.join(" "));
      return offerSql({ ...form, element: own, options }, { fields: logColumns(kind, own), key: [] });
    };
    const tools = form.design.rights.edits && h("div", "grid-tools", button("SQL", sql));
    return h("section", "object", h("h3", {}, pick(settingWords(path))), pageFor(form, settings, short), tools);
  };
  return h("div", "stack", ...kinds.map(section));
}

/** Kettle keeps a connection's port twice, and believes the attribute. */
function copyChangedPorts(before: Tree, after: Tree): void {
  for (const connection of all(after, "connection")) {
    const earlier = all(before, "connection").find((other) => text(other, "name") === text(connection, "name"));
    const copies = all(connection, "attributes/attribute").filter((it) => text(it, "code") === "PORT_NUMBER");
    if (!earlier || text(earlier, "port") !== text(connection, "port"))
      for (const copy of copies) setText(copy, "attribute", text(connection, "port"));
  }
}

export function editSettings(design: Design): void {
  const root = structuredClone(design.root);
  const settings = design.isJob ? root : (first(root, "info") ?? ensure(root, "info"));
  const nothing = async (): Promise<null> => null;
  const form: Form = {
    design,
    element: root,
    root,
    options: [],
    input: nothing,
    outputOf: nothing,
    neighbours: [],
    redraw: () => {},
  };
  const test = (connection: Tree): HTMLElement =>
    button(t("settings-test"), async () => {
      const question = { ...design.unsaved(root), connection: text(connection, "name") };
      const { protection } = await ask<ConnectionTest>("POST", "/designer/test", question);
      tell(`${t("it-connects")}${t(`protection-${protection}`)}`, "good");
    });
  const general = `name description extended_description@lines ${design.isJob ? "pass_batchid?" : "unique_connections?"}`;
  const schemas: Page[] = [
    [
      t("clusters"),
      () =>
        objects(form, settings, "clusterschemas/clusterschema", CLUSTER, {
          base_port: 40000,
          sockets_buffer_size: 2000,
          sockets_flush_interval: 5000,
        }),
    ],
    [t("partitions"), () => objects(form, settings, "partitionschemas/partitionschema", PARTITIONS, {})],
  ];
  const pages: Page[] = [
    [t("general"), () => pageFor(form, settings, general)],
    [t("parameters"), () => pageFor(form, settings, PARAMETERS)],
    [t("connections"), () => objects(form, root, "connection", CONNECTION, NEW_CONNECTION, test)],
    [t("slaves"), () => objects(form, settings, "slaveservers/slaveserver", SLAVE, { port: 8080 })],
    ...(design.isJob ? [] : schemas),
    [t("log-tables"), () => logTables(form, settings)],
  ];
  const apply = (): void => {
    copyChangedPorts(design.root, root);
    design.root = root;
  };
  dialog({
    title: t("settings"),
    body: [tabbed(form, pages)],
    answers: design.rights.edits ? [[t("ok"), () => design.change(apply)]] : [],
    size: "large",
  });
}
