// A real `samovar serve` on a free port, with a data folder and a database that last for one test.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { assertDescribed } from "./openapi.mjs";

export const PASSWORD = "correct horse 电池";
export const DATABASES = ["sqlite", "postgres", "mysql"];

export const BINARY = resolve(process.env.SAMOVAR_BINARY ?? "target/debug/samovar");
export const { PGHOST = "127.0.0.1", PGPORT = "5432", PGUSER = "postgres" } = process.env;
export const { MYSQL_HOST = "127.0.0.1", MYSQL_TCP_PORT = "3306" } = process.env;

export function psql(database, statement) {
  const flags = ["-h", PGHOST, "-p", PGPORT, "-U", PGUSER, "-XAtq", "-d", database, "-c", statement];
  return execFileSync("psql", flags, { encoding: "utf8" }).trim();
}

export function mariadb(statement) {
  const words = ["-h", MYSQL_HOST, "-P", MYSQL_TCP_PORT, "-u", "root", "--default-character-set=utf8mb4", "-N"];
  return execFileSync("mariadb", [...words, "-e", statement], { encoding: "utf8" });
}

/** Asks until the answer is truthy, and returns it. */
export async function until(what, ask, seconds = 120) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(100)) {
    const answer = await ask();
    if (answer) return answer;
  }
  assert.fail(`waited in vain for ${what}`);
}

/** Gives numbers between 0 and 1, the same for the same seed. */
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** Everything that one test sets up, and takes down when it ends. */
export class Site {
  #cleanUps = [];
  /** A program, with its words, that starts the binary in its own place. */
  wrapper = [];

  constructor(t, kind = "sqlite") {
    this.folder = mkdtempSync(join(tmpdir(), "samovar 测试 %41?"));
    this.data = join(this.folder, "data");
    this.env = { ...process.env, KETTLE_HOME: this.folder, SAMOVAR_ADMIN_PASSWORD: PASSWORD };
    delete this.env.SAMOVAR_DATABASE;
    delete this.env.SAMOVAR_SECRET_KEY;
    this.#cleanUps.push(() => rmSync(this.folder, { recursive: true, maxRetries: 5 }));
    t.after(async () => {
      for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
    });
    if (kind === "postgres") this.env.SAMOVAR_DATABASE = `postgres://${PGUSER}@${PGHOST}:${PGPORT}/${this.postgres()}`;
    if (kind === "mysql") this.env.SAMOVAR_DATABASE = `mysql://root@${MYSQL_HOST}:${MYSQL_TCP_PORT}/${this.mysql()}`;
  }

  /** Runs a statement in the repository. SQLite's gives no rows. */
  sql(statement) {
    if (!this.env.SAMOVAR_DATABASE) {
      const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 60).executescript(sys.argv[2])";
      return execFileSync("python3", ["-c", script, join(this.data, "repository.db"), statement], { encoding: "utf8" });
    }
    const { protocol, pathname } = new URL(this.env.SAMOVAR_DATABASE);
    return protocol === "postgres:"
      ? psql(pathname.slice(1), statement)
      : mariadb(`USE ${pathname.slice(1)}; ${statement}`);
  }

  atEnd(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  /** An HTTP server on loopback. `answer` gets the request with its `address` and `body`, and returns JSON, or ends it. */
  async listen(answer) {
    const server = createServer(async (request, response) => {
      request.body = Buffer.concat(await request.toArray()).toString();
      request.address = new URL(request.url, url);
      const reply = await answer(request, response);
      if (!response.writableEnded) response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${server.address().port}`;
    this.atEnd(() => server.close().closeAllConnections());
    return url;
  }

  /** A folder whose name has no odd characters. */
  plainFolder() {
    const folder = mkdtempSync(join(tmpdir(), "samovar-"));
    this.#cleanUps.push(() => rmSync(folder, { recursive: true }));
    return folder;
  }

  postgres() {
    const name = `samovar_${randomBytes(6).toString("hex")}`;
    psql("postgres", `CREATE DATABASE ${name}`);
    this.#cleanUps.push(() => psql("postgres", `DROP DATABASE ${name} WITH (FORCE)`));
    return name;
  }

  mysql() {
    const name = `samovar_${randomBytes(6).toString("hex")}`;
    mariadb(`CREATE DATABASE ${name}`);
    this.#cleanUps.push(() => mariadb(`DROP DATABASE ${name}`));
    return name;
  }

  /** Makes a PostgreSQL database that jobs reach by the variables `PG_*`. */
  warehouse() {
    const name = this.postgres();
    const properties = `PG_HOST=${PGHOST}\nPG_PORT=${PGPORT}\nPG_USER=${PGUSER}\nPG_DATABASE=${name}\n`;
    this.write(".kettle", { "kettle.properties": properties });
    return name;
  }

  write(folder, files) {
    for (const [name, content] of Object.entries(files)) {
      const file = join(this.folder, folder, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
    return join(this.folder, folder);
  }

  #line(words) {
    const [program, ...rest] = [...this.wrapper, BINARY, ...words];
    return [program, rest];
  }

  command(...words) {
    return spawnSync(...this.#line([...words, "--data", this.data]), { env: this.env, encoding: "utf8" });
  }

  commandMeanwhile(...words) {
    return promisify(execFile)(...this.#line([...words, "--data", this.data]), { env: this.env });
  }

  /** Starts any subcommand, and does not wait for it. */
  start(words, env = {}) {
    const server = new Server(spawn(...this.#line(words), { env: { ...this.env, ...env } }));
    // A daemon that drains also ends the programs that its jobs started.
    this.#cleanUps.push(() => server.kill("SIGTERM"));
    return server;
  }

  /** Runs any subcommand, and gives its exit code with all that it printed. */
  async finish(words, env) {
    const child = this.start(words, env);
    const [code] = await once(child.process, "close");
    return { code, output: child.output };
  }

  /** Does not wait for it. */
  launch({ flags = [], data = this.data, env = {}, drain = 1 } = {}) {
    return this.start(["serve", "--data", data, "--listen", "127.0.0.1:0", "--drain", `${drain}`, ...flags], env);
  }

  async serve(options) {
    const server = this.launch(options);
    await until("the server", () => {
      assert.equal(server.process.exitCode, null, server.output);
      return server.output.includes("is ready");
    });
    server.url = server.output.match(/http:\S+/)?.[0];
    if (server.url) await server.logIn(this.env.SAMOVAR_ADMIN_PASSWORD ?? server.output.match(/password (\S+)/)[1]);
    return server;
  }
}

class Server {
  output = "";

  constructor(process) {
    this.process = process;
    this.exited = once(process, "exit");
    for (const stream of [process.stdout, process.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        this.output += text;
      });
    }
  }

  /** Returns the exit code. */
  async kill(signal = "SIGKILL") {
    this.process.kill(signal);
    return (await this.exited)[0];
  }

  async logIn(password, name = "admin") {
    this.token = (await this.post("/login", { name, password })).token;
    return this;
  }

  /** The same server, for another caller. */
  withToken(token) {
    return Object.assign(Object.create(this), { token });
  }

  /** Adds a user with roles by their paths, and logs them in. A folder that is missing is made. */
  async user(name, roles = {}) {
    await this.post("/users", { name, password: PASSWORD });
    for (const [path, role] of Object.entries(roles)) {
      const grant = { holder_kind: "user", holder: name, path, role };
      if ((await this.request("POST", "/grants", grant)).ok) continue;
      await this.post("/folder", { path });
      await this.post("/grants", grant);
    }
    return this.withToken().logIn(PASSWORD, name);
  }

  page(path) {
    return fetch(this.url + path, { headers: { cookie: `samovar_login=${this.token}` }, redirect: "manual" });
  }

  async text(path) {
    return (await this.request("GET", path)).text();
  }

  put(path, content) {
    return this.call("PUT", path, content);
  }

  request(method, path, content) {
    const body = content instanceof FormData || typeof content === "string" ? content : JSON.stringify(content);
    return fetch(`${this.url}/api/v1${path}`, { method, body, headers: { authorization: `Bearer ${this.token}` } });
  }

  async call(method, path, content) {
    const response = await this.request(method, path, content);
    const reply = await response.json();
    assert.equal(response.status, 200, `${method} ${path}: ${reply.error}`);
    assertDescribed(method, path, reply);
    return reply;
  }

  /** The status and the message of a request that must fail. */
  async refusal(method, path, content) {
    const response = await this.request(method, path, content);
    return `${response.status} ${(await response.json()).error}`;
  }

  get(path) {
    return this.call("GET", path);
  }

  post(path, content) {
    return this.call("POST", path, content);
  }

  upload(files, fields = {}) {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.append(name, value);
    for (const [name, content] of Object.entries(files)) form.append("files", new Blob([content]), name);
    return this.post("/files", form);
  }

  async runs(path) {
    return (await this.get(`/runs?limit=1000&path=${encodeURIComponent(path)}`)).runs;
  }

  reaches(id, ...statuses) {
    return until(`run ${id} to be ${statuses}`, async () => {
      const run = await this.get(`/runs/${id}`);
      return statuses.includes(run.status) && run;
    });
  }

  /** Runs a document to its end, and returns the run with its log. */
  async run(path, params) {
    return this.ended((await this.post("/runs", { path, params })).id);
  }

  /** Waits until a job has at least this many runs that `count`, and returns those, oldest first. */
  collect(path, least, counts = (run) => run.ended_at) {
    return until(`${least} runs of ${path}`, async () => {
      const runs = (await this.runs(path)).filter(counts).reverse();
      return runs.length >= least && runs;
    });
  }

  async ended(id) {
    return { ...(await this.reaches(id, "succeeded", "failed")), log: (await this.get(`/runs/${id}/log`)).text };
  }
}
