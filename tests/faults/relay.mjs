// A network between the product and one server, which a test can break.

import { once } from "node:events";
import { connect, createServer } from "node:net";

const WAIT_MS = 120_000;

/** One connection. */
class Link {
  isSilent = false;
  losesAnswer = false;

  constructor(relay, near, far) {
    this.sockets = [near, far];
    near.on("data", (bytes) => {
      if (!this.isSilent) relay.watch?.(bytes.toString("latin1"), this);
      if (!this.isSilent) far.write(bytes);
    });
    far.on("data", (bytes) => {
      if (this.losesAnswer) this.cut();
      else if (!this.isSilent) near.write(bytes);
    });
    for (const [one, other] of [this.sockets, [far, near]]) {
      one.setNoDelay().on("error", () => {});
      one.on("close", () => this.isSilent || other.end());
    }
  }

  cut() {
    for (const socket of this.sockets) socket.destroy();
  }
}

export class Relay {
  links = [];
  /** A silent link passes nothing on for good, not even that one side has closed it. */
  isSilent = false;
  /** Is told what the product sends, and on which link, before that is passed on. */
  watch;

  static async to(site, host, port) {
    const relay = new Relay();
    const server = createServer((near) => {
      relay.links.push(Object.assign(new Link(relay, near, connect(port, host)), { isSilent: relay.isSilent }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    relay.port = server.address().port;
    site.atEnd(() => {
      for (const link of relay.links) link.cut();
      server.close();
    });
    return relay;
  }

  /**
   * Its `env` sends a process to the site's repository this way, without TLS. With `seesStatements`, the process sends
   * a statement's text each time, and not only when it first prepares it.
   */
  static async toRepository(site, { seesStatements = false } = {}) {
    const url = new URL(site.env.SAMOVAR_DATABASE);
    const relay = await Relay.to(site, url.hostname, url.port);
    url.host = `127.0.0.1:${relay.port}`;
    url.search = url.protocol === "postgres:" ? "sslmode=disable" : "ssl-mode=disabled";
    if (seesStatements) url.searchParams.set("statement-cache-capacity", "0");
    return Object.assign(relay, { env: { SAMOVAR_DATABASE: url.href } });
  }

  fallSilent() {
    for (const one of [this, ...this.links]) one.isSilent = true;
  }

  /** New connections work again. */
  mend() {
    this.isSilent = false;
  }

  /** Does `act` to the link that next sends each of the `texts` in turn. Quotes around names do not count. */
  when(texts, act) {
    const seen = new Map();
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`nothing has sent ${texts.join(" and then ")}`)), WAIT_MS);
      this.watch = (sent, link) => {
        const count = seen.get(link) ?? 0;
        if (sent.replace(/["`]/g, "").includes(texts[count])) seen.set(link, count + 1);
        if (seen.get(link) !== texts.length) return;
        this.watch = undefined;
        clearTimeout(timer);
        resolve(act(link));
      };
    });
  }
}
