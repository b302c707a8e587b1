// Servers that stop answering and close nothing. The tests wait for the product's real limits, so they run together.
// The file's name has it start before the others.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { aborting, job, shell, succeeding, waitingFor } from "../support/documents.mjs";
import { Folder, inner, slaveServer } from "../support/kettle.mjs";
import { Site, until } from "../support/server.mjs";
import { connection, reading, underWay, writing } from "./flows.mjs";
import { Relay } from "./relay.mjs";

const WEB = { flags: ["--only", "web"] };
const silence = (link) => Object.assign(link, { isSilent: true });
const loseAnswer = (link) => Object.assign(link, { losesAnswer: true });

async function ticksAgain(server) {
  const since = new Date().toISOString();
  await server.collect("/tick.kjb", 2, (run) => run.planned_at > since && run.status === "succeeded");
}

/** Starts a job on a slave that is reached at the port in the variable PORT, and waits until it is at work there. */
async function startOnSlave(server, folder) {
  const { name: _, ...fields } = slaveServer("east", { port: "%%PORT%%" });
  await server.put("/shared", { path: "/east.ksl", fields });
  await server.upload({ "wait.kjb": waitingFor(`${folder.path}/gate`) });
  const { id } = await server.post("/runs", { path: "/wait.kjb", options: { target: "slave:east" } });
  await until("its log", async () => (await server.get(`/runs/${id}/log`)).text.includes("[Wait]"));
  return id;
}

const homeWithPort = (site, name, port) => {
  site.write(`${name}/.kettle`, { "kettle.properties": `PORT=${port}` });
  return { KETTLE_HOME: join(site.folder, name) };
};

describe("silence", { concurrency: true }, () => {
  for (const kind of ["postgres", "mysql"]) {
    test(`a server whose connections all fall silent holds up no other daemon, and recovers, on ${kind}`, async (t) => {
      const [site, alerts] = [new Site(t, kind), []];
      const web = await site.serve(WEB);
      const url = await site.listen((request) => alerts.push(request.body));
      await web.put("/channels", { name: "ops", events: ["failure"], receiver: { kind: "webhook", url } });
      await web.upload({ "tick.kjb": succeeding(), "bad.kjb": aborting() });
      await web.post("/schedules", { path: "/tick.kjb", every_seconds: 1 });
      const relay = await Relay.toRepository(site, { seesStatements: true });
      const server = await site.serve({ env: relay.env });

      // In the middle of a fire, with the lock that all daemons need.
      await relay.when(["INSERT INTO fires"], silence);
      relay.watch = (sent, link) => sent.includes("nowhere") && silence(link);
      const refusals = Promise.all(Array.from({ length: 8 }, () => server.refusal("GET", "/search?q=nowhere")));
      const other = await site.serve({ flags: ["--only", "daemon"], data: join(site.folder, "other") });
      await ticksAgain(web);
      await other.kill("SIGTERM");
      for (const refusal of await refusals) assert.match(refusal, /^503 .*no answer within/);

      await ticksAgain(server);
      await server.run("/bad.kjb");
      await until("the alert", () => alerts.length);
      const planned = (await web.runs("/tick.kjb")).map((run) => run.planned_at);
      assert.deepEqual([new Set(planned).size, await server.kill("SIGTERM")], [planned.length, 0]);
    });

    test(`a commit whose answer is lost neither drops a run nor doubles its log, on ${kind}`, async (t) => {
      const site = new Site(t, kind);
      const web = await site.serve(WEB);
      const relay = await Relay.toRepository(site, { seesStatements: true });
      await site.serve({ flags: ["--only", "daemon"], env: relay.env });
      await web.upload({ "once.kjb": job({ Work: shell("echo worked") }) });
      for (const statement of ["UPDATE runs SET status", "INSERT INTO endings"]) {
        const lost = relay.when([statement, "COMMIT"], loseAnswer);
        const { id } = await web.post("/runs", { path: "/once.kjb" });
        await lost;
        assert.equal((await web.reaches(id, "succeeded", "interrupted")).status, "succeeded");
        assert.equal((await web.run("/once.kjb")).status, "succeeded");
        assert.equal((await web.ended(id)).log.match(/worked/g).length, 1);
      }
    });

    test(`a step whose commit gets no answer does not claim a rollback, on ${kind}`, async (t) => {
      const [site, warehouse] = [new Site(t), new Site(t, kind)];
      warehouse.sql("CREATE TABLE target (n BIGINT)");
      const { hostname, port, username, pathname } = new URL(warehouse.env.SAMOVAR_DATABASE);
      const [server, relay] = [await site.serve(), await Relay.to(site, hostname, port)];
      const plain = kind === "mysql" ? { useSSL: false } : {};
      const db = connection(kind, { port: relay.port, user: username, name: pathname.slice(1) }, plain);
      await server.upload({ "write.ktr": writing("target", db) });
      const id = await underWay(server, "/write.ktr", "Write");
      await relay.when(["COMMIT"], loseAnswer);
      const { status, log } = await server.ended(id);
      const [sure, doubted] = log.match(/(\d+) rows had been committed, and perhaps (\d+) more/)?.slice(1) ?? [];
      const stored = Number(warehouse.sql("SELECT COUNT(*) FROM target"));
      assert.deepEqual([status, Number(sure) + Number(doubted)], ["failed", stored], log);
    });

    test(`a silent source or target ends by socketTimeout, a time-out or a stop, on ${kind}`, async (t) => {
      const [site, warehouse] = [new Site(t), new Site(t, kind)];
      warehouse.sql("CREATE TABLE target (n BIGINT)");
      const { hostname, port, username, pathname } = new URL(warehouse.env.SAMOVAR_DATABASE);
      const [server, relay] = [await site.serve(), await Relay.to(site, hostname, port)];
      const db = (options) => connection(kind, { port: relay.port, user: username, name: pathname.slice(1) }, options);
      const impatient = db({ socketTimeout: kind === "mysql" ? 40_000 : 40 });
      const [patientFlows, impatientFlows] = [db(), impatient].map((db) => [reading(kind, db), writing("target", db)]);
      const paths = [];
      for (const [end, flows] of Object.entries({ stop: patientFlows, rule: patientFlows, socket: impatientFlows })) {
        await server.upload({ [`${end}/Read.ktr`]: flows[0], [`${end}/Write.ktr`]: flows[1] });
        paths.push(`/${end}/Read.ktr`, `/${end}/Write.ktr`);
      }
      for (const path of paths.slice(2, 4)) await server.put("/job", { path, rules: { timeout_seconds: 40 } });
      const ids = await Promise.all(paths.map((path) => underWay(server, path, path.match(/Read|Write/)[0])));
      relay.fallSilent();
      const ends = await Promise.all(ids.slice(2).map((id) => server.ended(id)));
      assert.deepEqual(
        ends.map((run) => `${run.status}: ${run.error.match(/time-out|did not answer/)}`),
        ["failed: time-out", "failed: time-out", "failed: did not answer", "failed: did not answer"],
      );
      for (const id of ids.slice(0, 2)) {
        await server.post(`/runs/${id}/stop`);
        await server.reaches(id, "stopped");
      }
      relay.mend();
      await underWay(server, "/stop/Write.ktr", "Write");
    });
  }

  test("a run outlasts a short silence of its slave, with its whole log", async (t) => {
    const [site, folder] = [new Site(t), new Folder(t)];
    const relay = await Relay.to(site, "127.0.0.1", (await folder.carte()).port);
    const server = await site.serve({ env: homeWithPort(site, "home", relay.port) });
    const id = await startOnSlave(server, folder);
    relay.fallSilent();
    folder.write("gate", "");
    await sleep(3000);
    relay.mend();
    const { status, log } = await server.ended(id);
    assert.deepEqual([status, log.match(/Start of job|released/g)], ["succeeded", ["Start of job", "released"]]);
  });

  test("a run whose slave is cut off fails, and is stopped there once the slave is back", async (t) => {
    const [site, folder] = [new Site(t), new Folder(t)];
    const carte = await folder.carte();
    const relay = await Relay.to(site, "127.0.0.1", carte.port);
    const server = await site.serve({ env: homeWithPort(site, "home", relay.port) });
    const id = await startOnSlave(server, folder);
    relay.fallSilent();
    const run = await server.ended(id);
    assert.match(`${run.status}: ${run.error}`, /^failed: the run is lost.*\[east\].*does not answer/);
    assert.deepEqual(inner(await carte.ask("status"), "status_desc"), ["Running"]);
    relay.mend();
    await until("the slave to be rid of it", async () => inner(await carte.ask("status"), "jobname").length === 0, 60);
  });

  test("a daemon that comes back leaves alone the record of a remote run that another has finished", async (t) => {
    const [site, folder] = [new Site(t, "postgres"), new Folder(t)];
    const [web, carte, relay] = [await site.serve(WEB), await folder.carte(), await Relay.toRepository(site)];
    const daemon = (name) => {
      const env = {
        ...homeWithPort(site, name, carte.port),
        SAMOVAR_SECRET_KEY: readFileSync(join(site.data, "secret.key"), "utf8"),
      };
      const options = { flags: ["--only", "daemon", "--lease", "4"], data: join(site.folder, name, "data") };
      return site.serve({ ...options, env: { ...env, ...(name === "first" && relay.env) } });
    };
    const first = await daemon("first");
    const id = await startOnSlave(web, folder);
    await daemon("second");
    first.process.kill("SIGSTOP");
    site.atEnd(() => first.process.kill("SIGCONT"));
    for (const link of relay.links) link.cut();
    await until("the pick-up", async () => (await web.get(`/runs/${id}/log`)).text.includes("Picking up"));
    folder.write("gate", "");
    const run = await web.ended(id);
    await until("the slave to be rid of it", async () => inner(await carte.ask("status"), "jobname").length === 0);
    first.process.kill("SIGCONT");
    await sleep(3000);
    assert.equal(await first.kill("SIGTERM"), 0);
    assert.deepEqual([run.status, await web.ended(id)], ["succeeded", run]);
  });
});
