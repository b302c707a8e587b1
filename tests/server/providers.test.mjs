// Logging in through a real slapd, and through an OpenID provider, both on loopback.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import test from "node:test";
import { succeeding } from "../support/documents.mjs";
import { Site, until } from "../support/server.mjs";

const BASE = "dc=example,dc=org";

async function directory(site) {
  const person = (uid) =>
    `dn: uid=${uid},${BASE}\nobjectClass: inetOrgPerson\nuid: ${uid}\ncn: ${uid}\nsn: ${uid}\nuserPassword: secret-${uid}\n`;
  const entries = [`dn: ${BASE}\nobjectClass: domain\ndc: example\n`, person("lei"), person("admin"), person("search")];
  entries.push(`dn: cn=ops,${BASE}\nobjectClass: groupOfNames\ncn: ops\nmember: uid=lei,${BASE}\n`);
  const schemas = ["core", "cosine", "inetorgperson"]
    .map((name) => `include /etc/ldap/schema/${name}.schema\n`)
    .join("");
  const tls = "TLSCertificateFile server.pem\nTLSCertificateKeyFile server.key\n";
  const flags =
    "attributetype ( 1.2.840.113556.1.4.8 NAME 'userAccountControl' SYNTAX 1.3.6.1.4.1.1466.115.121.1.27 )\n";
  const database = `database mdb\nsuffix ${BASE}\ndirectory .\n`;
  const config = `${schemas}${flags}${tls}modulepath /usr/lib/ldap\nmoduleload back_mdb\n${database}`;
  const options = { cwd: site.write("ldap", { "slapd.conf": config }), env: { PATH: `${process.env.PATH}:/usr/sbin` } };
  const certificate =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=directory -keyout server.key -out server.pem " +
    "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
  execFileSync("openssl", certificate.split(" "), { ...options, stdio: "pipe" });
  site.env.SSL_CERT_FILE = join(options.cwd, "server.pem");
  execFileSync("slapadd", ["-f", "slapd.conf"], { ...options, input: entries.join("\n") });
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const slapd = spawn("slapd", ["-f", "slapd.conf", "-d", "0", "-h", `ldap://127.0.0.1:${port}`], {
    ...options,
    stdio: "inherit",
  });
  const exited = once(slapd, "exit");
  site.atEnd(() => slapd.kill() && exited);
  await until("slapd", () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => false,
    );
  });
  return `ldap://127.0.0.1:${port}`;
}

async function serverWithGroup(site) {
  const server = await site.serve();
  await server.upload({ "ok.kjb": succeeding() });
  await server.post("/grants", { holder_kind: "group", holder: "ops", path: "/", role: "operator", confirm: "yes" });
  return server;
}

test("someone from LDAP logs in, with the roles of their groups", async (t) => {
  const site = new Site(t);
  const [url, server] = [await directory(site), await serverWithGroup(site)];
  await server.put("/providers", {
    ldap: { url, base_dn: BASE, bind_dn: `uid=search,${BASE}`, bind_password: "secret-search" },
  });
  const shown = await server.get("/providers");
  assert.equal(shown.ldap.bind_password, "********");
  await server.put("/providers", shown);
  const lei = await server.withToken().logIn("secret-lei", "LEI");
  assert.equal((await lei.run("/ok.kjb")).started_by, "lei");
  const wrong = [
    ["lei", "wrong"],
    ["lei", ""],
    ["le*", "secret-lei"],
    ["admin", "secret-admin"],
  ];
  for (const [name, password] of wrong)
    assert.match(await server.refusal("POST", "/login", { name, password }), /^401/);
  assert.match(
    await server.refusal("POST", "/login", { name: "ADMIN", password: "secret-admin" }),
    /^409 admin exists/,
  );
  await server.put("/providers", { ldap: { ...shown.ldap, start_tls: true } });
  await server.withToken().logIn("secret-lei", "lei");
});

/** Makes the next use of a token ask its provider. */
const skipWait = (site) => site.sql("UPDATE users SET check_at = 0");
const tokenOf = async (user) => user.withToken((await user.post("/tokens", { label: "script" })).token);

test("a token follows its user's entry in LDAP, and outlasts an outage for a while", async (t) => {
  const site = new Site(t);
  const [url, server] = [await directory(site), await serverWithGroup(site)];
  const change = (dn, lines) => {
    const input = `dn: ${dn},${BASE}\n${lines.join("\n")}\n`;
    execFileSync("/usr/sbin/slapmodify", ["-f", "slapd.conf"], { cwd: join(site.folder, "ldap"), input });
    skipWait(site);
  };
  const useDirectory = (more) => server.put("/providers", { ldap: { url, base_dn: BASE, ...more } });
  await useDirectory();
  const lei = await server.withToken().logIn("secret-lei", "lei");
  const script = await tokenOf(lei);
  assert.equal((await script.run("/ok.kjb")).status, "succeeded");
  change("cn=ops", ["changetype: delete"]);
  assert.match(await script.refusal("POST", "/runs", { path: "/ok.kjb" }), /^403/);

  await useDirectory({ bind_dn: `uid=search,${BASE}`, bind_password: "wrong" });
  skipWait(site);
  await script.get("/tokens");
  site.sql(`UPDATE users SET check_at = 0, confirmed_at = ${Date.now() - 31 * 86_400_000}`);
  assert.match(await script.refusal("GET", "/tokens"), /^401 .*no longer confirms/);
  await useDirectory();
  skipWait(site);
  await script.get("/tokens");

  change("uid=lei", ["changetype: delete"]);
  for (const caller of [script, script, lei]) assert.match(await caller.refusal("GET", "/tokens"), /^401/);
  const [{ action, detail }] = (await server.get("/audit")).changes;
  assert.deepEqual([action, detail], ["token.revoke", "lei"]);

  const other = await tokenOf(await server.withToken().logIn("secret-search", "search"));
  const disable = ["add: objectClass", "objectClass: extensibleObject", "-", "add: userAccountControl"];
  change("uid=search", ["changetype: modify", ...disable, "userAccountControl: 514"]);
  assert.match(await other.refusal("GET", "/tokens"), /^401/);
});

const ACCESS = { access_token: "acce55", token_type: "Bearer" };

/** Checks the client and PKCE as a provider must. `spoil` changes the ID token that it gives. */
async function provider(site) {
  const keys = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
  const state = { own: keys(), other: keys(), spoil: {}, method: "client_secret_basic" };
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  /** A refresh token is good for one use. */
  const renew = () => {
    state.refreshToken = randomUUID();
    return state.refreshToken;
  };
  const routes = {
    "/.well-known/openid-configuration": () => ({
      issuer,
      authorization_endpoint: `${issuer}/auth`,
      token_endpoint: `${issuer}/token`,
      jwks_uri: `${issuer}/keys`,
      userinfo_endpoint: `${issuer}/me`,
      response_types_supported: ["code"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: ["RS256"],
      token_endpoint_auth_methods_supported: [state.method],
    }),
    "/me": ({ headers }, response) =>
      headers.authorization === `Bearer ${ACCESS.access_token}` ? state.userInfo : response.writeHead(401).end(),
    "/keys": () => ({ keys: [{ ...state.own.publicKey.export({ format: "jwk" }), kid: "1" }] }),
    "/auth": ({ address }, response) => {
      state.asked = Object.fromEntries(address.searchParams);
      response
        .writeHead(302, {
          location: `${state.asked.redirect_uri}?code=c0de&state=${state.spoil.state ?? state.asked.state}`,
        })
        .end();
    },
    "/token": ({ body, headers }, response) => {
      const form = new URLSearchParams(body);
      const isClient = {
        client_secret_basic: headers.authorization === `Basic ${btoa("samovar:s3%2Bcret%3D")}`,
        client_secret_post: form.get("client_id") === "samovar" && form.get("client_secret") === "s3+cret=",
        none: form.get("client_id") === "samovar" && !headers.authorization,
      }[state.method];
      if (!isClient) return response.writeHead(401).end('{"error": "invalid_client"}');
      if (form.get("grant_type") === "refresh_token") {
        if (state.isDown) return response.writeHead(503).end();
        const isValid = form.get("refresh_token") === state.refreshToken;
        return isValid
          ? { ...ACCESS, refresh_token: renew() }
          : response.writeHead(400).end('{"error": "invalid_grant"}');
      }
      const challenge = createHash("sha256").update(form.get("code_verifier")).digest("base64url");
      if (challenge !== state.asked.code_challenge || form.get("code") !== "c0de") return response.writeHead(400).end();
      const own = {
        iss: issuer,
        aud: "samovar",
        sub: "42",
        iat: Math.round(Date.now() / 1000),
        exp: Math.round(Date.now() / 1000) + 600,
        nonce: state.asked.nonce,
      };
      const text = `${part({ alg: "RS256", kid: "1" })}.${part({ ...own, preferred_username: "梅", groups: ["ops"], ...state.spoil })}`;
      return {
        ...ACCESS,
        refresh_token: state.spoil.refreshes === false ? undefined : renew(),
        id_token: `${text}.${sign("sha256", Buffer.from(text), state[state.spoil.key ?? "own"].privateKey).toString("base64url")}`,
      };
    },
  };
  const issuer = await site.listen((request, response) => routes[request.address.pathname](request, response));
  return Object.assign(state, { issuer });
}

async function withOpenId(t) {
  const site = new Site(t);
  const [server, openid] = [await serverWithGroup(site), await provider(site)];
  await server.put("/settings", { public_url: server.url });
  const useSecret = (client_secret) =>
    server.put("/providers", { openid: { issuer: openid.issuer, client_id: "samovar", client_secret } });
  await useSecret("s3+cret=");
  assert.match(await (await fetch(`${server.url}/login`)).text(), /single sign-on/);
  const arrive = async (spoil) => {
    openid.spoil = spoil;
    const leaving = await fetch(`${server.url}/login/openid`, { redirect: "manual" });
    const back = await fetch(leaving.headers.get("location"), { redirect: "manual" });
    const headers = { cookie: leaving.headers.get("set-cookie").split(";")[0] };
    return fetch(back.headers.get("location"), { headers, redirect: "manual" });
  };
  const logIn = async (spoil) => (await arrive(spoil)).headers.get("set-cookie")?.match(/samovar_login=([^;]+)/)[1];
  return { site, server, openid, useSecret, arrive, logIn };
}

test("someone from an OpenID provider logs in, and no spoilt answer does", async (t) => {
  const { server, openid, useSecret, arrive, logIn } = await withOpenId(t);
  assert.equal((await server.withToken(await logIn({})).run("/ok.kjb")).started_by, "梅");
  const spoilt = [
    { state: "x" },
    { nonce: "x" },
    { aud: "x" },
    { iss: "x" },
    { exp: 1 },
    { key: "other" },
    { sub: "43", preferred_username: "admin" },
  ];
  for (const spoil of spoilt) assert.equal(await logIn(spoil), undefined, JSON.stringify(spoil));

  openid.method = "client_secret_post";
  assert.equal((await server.withToken(await logIn({ groups: "ops" })).run("/ok.kjb")).started_by, "梅");
  await useSecret("");
  assert.match(await (await arrive({})).text(), /invalid_client/);
  openid.method = "none";
  assert.ok(await logIn({}));
});

test("a name and groups that the ID token lacks come from UserInfo, if that is about the same person", async (t) => {
  const { server, openid, logIn } = await withOpenId(t);
  const bare = { preferred_username: undefined, groups: undefined };
  openid.userInfo = { sub: "43", preferred_username: "兰", groups: ["ops"] };
  assert.equal(await logIn(bare), undefined);
  openid.userInfo.sub = "42";
  assert.equal((await server.withToken(await logIn(bare)).run("/ok.kjb")).started_by, "兰");
});

test("an issuer is found with or without its last slash", async (t) => {
  const { server, openid, logIn } = await withOpenId(t);
  await server.put("/providers", {
    openid: { issuer: `${openid.issuer}/`, client_id: "samovar", client_secret: "s3+cret=" },
  });
  assert.ok(await logIn({}));
});

test("a token works while the OpenID provider refreshes its user's login", async (t) => {
  const { site, server, openid, logIn } = await withOpenId(t);
  const script = await tokenOf(server.withToken(await logIn({})));
  for (let round = 0; round < 2; round++) {
    const used = openid.refreshToken;
    skipWait(site);
    await Promise.all([1, 2, 3].map(() => script.get("/tokens")));
    assert.notEqual(openid.refreshToken, used);
  }
  openid.isDown = true;
  skipWait(site);
  await script.get("/tokens");

  Object.assign(openid, { isDown: false, refreshToken: "of nobody" });
  skipWait(site);
  for (const _ of [1, 2]) assert.match(await script.refusal("GET", "/tokens"), /^401 .*no longer confirms/);
  await logIn({ refreshes: false });
  await script.get("/tokens");
  site.sql(`UPDATE users SET check_at = 0, confirmed_at = ${Date.now() - 31 * 86_400_000}`);
  assert.match(await script.refusal("GET", "/tokens"), /^401 .*no longer confirms/);
});
