// What lineage says of tables and columns, beside what runs really do to them.

import assert from "node:assert/strict";
import test from "node:test";
import { calling, grid, job, transformation, variable, WAREHOUSE } from "../support/documents.mjs";
import { DATABASES, psql, Site } from "../support/server.mjs";

const postgres = (name, database, more = {}) => ({
  name,
  type: "POSTGRESQL",
  access: "Native",
  server: "db.example",
  database,
  ...more,
});

/** Copies a query's rows from one connection to a table of another. */
function copy(source, sql, target, table, schema = "") {
  const Read = { type: "TableInput", connection: source.name, sql };
  const Write = { type: "TableOutput", connection: target.name, schema, table };
  return transformation({ Read, Write }, { connection: [source, target] });
}

const paths = (list) => list.map((it) => it.path);

for (const database of DATABASES) {
  test(`tables of one name are told apart by their database and schema, on ${database}`, async (t) => {
    const server = await new Site(t, database).serve();
    const shop = postgres("shop", "shop");
    const store = postgres("dw", "store");
    const storeAgain = postgres("仓库", variable("STORE"), { server: "DB.example", port: 5432 });
    await server.put("/variables", { name: "STORE", value: "store" });
    await server.upload({
      "load.ktr": copy(shop, "SELECT total FROM orders", store, "orders"),
      "report.ktr": copy(storeAgain, "SELECT total FROM public.orders", storeAgain, "report"),
      "old.ktr": copy(store, "SELECT total FROM archive.orders", store, "history"),
    });
    const { databases } = await server.get("/lineage?place=orders");
    assert.deepEqual(
      databases.map((it) => [it.connections, it.schema]),
      [
        [["dw"], "archive"],
        [["dw", "仓库"], "public"],
        [["shop"], ""],
      ],
    );
    const inShop = await server.get(`/lineage?place=orders&column=total&database=${databases[2].id}`);
    assert.deepEqual(paths(inShop.accesses), ["/load.ktr"]);
    assert.deepEqual(inShop.upstream, []);
    assert.deepEqual(paths(inShop.downstream), ["/load.ktr", "/report.ktr"]);
    const feeding = async () => paths((await server.get("/lineage?place=report&column=total")).upstream);
    assert.deepEqual(await feeding(), ["/report.ktr", "/load.ktr"]);

    // No document changes, but its connection leads elsewhere.
    await server.put("/variables", { name: "STORE", value: "other" });
    assert.deepEqual(await feeding(), ["/report.ktr"]);
    await server.put("/shared", {
      path: "/仓库.kdb",
      fields: { type: "POSTGRESQL", server: "db.example", database: "store" },
    });
    assert.deepEqual(await feeding(), ["/report.ktr", "/load.ktr"]);
  });
}

test("a MySQL database is one schema of its server", async (t) => {
  const server = await new Site(t).serve();
  const [ods, mart] = ["ods", "mart"].map((name) => postgres(name, name, { type: "MYSQL" }));
  await server.upload({
    "fill.ktr": copy(ods, "SELECT id FROM raw", ods, "orders"),
    "use.ktr": copy(mart, "SELECT id FROM ods.orders", mart, "orders"),
  });
  const { databases } = await server.get("/lineage?place=orders");
  assert.equal(databases.length, 2);
  const { upstream } = await server.get(`/lineage?place=orders&column=id&database=${databases[0].id}`);
  assert.deepEqual(paths(upstream), ["/use.ktr", "/fill.ktr"]);
});

test("callers are followed to the top, but not into a folder that the user may not see", async (t) => {
  const server = await new Site(t).serve();
  const shop = postgres("shop", "shop");
  await server.upload({
    "a/load.ktr": copy(shop, "SELECT id FROM orders", shop, "copy"),
    "a/inner.kjb": calling("load.ktr"),
    "a/day.kjb": calling("inner.kjb"),
    "b/night.kjb": calling("../a/day.kjb"),
    "b/secret.ktr": copy(postgres("hidden", "hidden"), "SELECT salary FROM orders", shop, "pay"),
  });
  const { callers } = await server.get("/lineage?place=orders");
  assert.deepEqual(callers["/a/load.ktr"], ["/a/inner.kjb", "/a/day.kjb", "/b/night.kjb"]);

  const viewer = await server.user("viewer", { "/a": "viewer" });
  const seen = await viewer.get("/lineage?place=orders&column=salary");
  assert.deepEqual(seen.callers, { "/a/load.ktr": ["/a/inner.kjb", "/a/day.kjb"] });
  assert.doesNotMatch(JSON.stringify(seen), /hidden|secret|salary|db\.example/);
});

test("the columns that a run fills are those that lineage names, and a condition's column is in use", async (t) => {
  const site = new Site(t);
  const warehouse = site.warehouse();
  const server = await site.serve();
  const columns = "region text, amount text, total bigint, source text, line bigint, made timestamp, checked text";
  psql(warehouse, `CREATE TABLE sums (${columns})`);
  const load = transformation(
    {
      Rows: grid(["region", "amount"], [["东", "1"]]),
      Group: {
        type: "MemoryGroupBy",
        group: { field: { name: "region" } },
        fields: { field: { aggregate: "total", subject: "amount", type: "COUNT_ALL" } },
      },
      Constant: { type: "Constant", fields: { field: { name: "source", type: "String", nullif: "shop" } } },
      Number: { type: "Sequence", valuename: "line", use_counter: "Y", start_at: 1, increment_by: 1, max_value: 9 },
      Now: { type: "SystemInfo", fields: { field: { name: "made", type: "system date (fixed)" } } },
      Write: { type: "TableOutput", connection: "db", table: "sums" },
    },
    { connection: WAREHOUSE },
  );
  const sql = "UPDATE sums SET checked = 'Y' WHERE line > 0";
  const check = job({ Check: { type: "SQL", connection: "db", sql } }, { connection: WAREHOUSE });
  await server.upload({ "load.ktr": load, "check.kjb": check });
  for (const path of ["/load.ktr", "/check.kjb"]) {
    const run = await server.run(path);
    assert.equal(run.status, "succeeded", run.log);
  }
  const row = JSON.parse(psql(warehouse, "SELECT row_to_json(sums) FROM sums"));
  const filled = Object.keys(row).filter((name) => row[name] !== null);
  assert.deepEqual((await server.get("/lineage?place=sums")).columns, filled.sort());
  const { uses } = await server.get("/lineage?place=sums&column=line");
  assert.deepEqual(
    uses.map((it) => [it.path, it.step, it.writes]),
    [
      ["/load.ktr", "Write", true],
      ["/check.kjb", "Check", false],
    ],
  );
});
