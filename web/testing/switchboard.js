// Lets a test fail, delay or answer the requests of a page where WebDriver cannot: the page asks before each.

import { once } from "node:events";
import { createServer, get } from "node:http";

/** Runs in the page. */
export function hookNetwork(switchboard) {
  const { fetch } = window;
  let cut = new AbortController();
  const tell = (path, body) => fetch(`${switchboard}/${path}`, { method: "POST", body });
  window.fetch = async (url, init = {}) => {
    const verdict = await tell("request", url);
    if (!verdict.ok) throw new TypeError("the test cut the network");
    if (verdict.status === 200) {
      const { body, ...head } = await verdict.json();
      return new Response(body, head);
    }
    const signal = AbortSignal.any([cut.signal, init.signal ?? cut.signal]);
    return fetch(url, { ...init, signal });
  };
  window.setOffline = (offline) => {
    if (offline) cut.abort(new TypeError("the test cut the network"));
    cut = new AbortController();
    Object.defineProperty(navigator, "onLine", { value: !offline, configurable: true });
    dispatchEvent(new Event(offline ? "offline" : "online"));
  };
  // The driver focuses a window for each command, which would make two tabs keep taking the lead.
  addEventListener("focus", (event) => event.isTrusted && event.stopImmediatePropagation(), true);
  addEventListener("error", (event) => tell("error", event.message));
  addEventListener("unhandledrejection", (event) => tell("error", String(event.reason)));
}

/** It is also the browser's proxy, which knows the one name `game.test` and refuses all others. */
export class Switchboard {
  offline = false;
  onError = () => {};
  #routes = [];
  #waiting = [];
  #server = createServer((request, response) =>
    this.#answer(request, response).catch(() => response.destroy()),
  );

  /** Gives its host and port. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return new URL(this.url).host;
  }

  /** The pattern has `**` at its start or its end. */
  route(pattern, handler) {
    const [start, end] = pattern.split("**");
    this.#routes.unshift({ fits: (url) => url.startsWith(start) && url.endsWith(end), handler });
  }

  unrouteAll() {
    this.#routes = [];
  }

  waitFor(pattern) {
    return new Promise((resolve) => this.#waiting.push((url) => pattern.test(url) && resolve()));
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #answer(request, response) {
    const end = (status, body) =>
      response.writeHead(status, { "access-control-allow-origin": "*" }).end(body);
    const target = new URL(request.url, this.url);
    if (target.hostname === "game.test") {
      target.hostname = "127.0.0.1";
      const [file] = await once(get(target), "response");
      return file.pipe(response.writeHead(file.statusCode, file.headers));
    }
    if (target.origin !== this.url) return end(403);
    const text = Buffer.concat(await request.toArray()).toString();
    if (target.pathname === "/error") this.onError({ error: () => text });
    this.#waiting.forEach((notice) => notice(text));
    const route = this.#routes.find(({ fits }) => fits(text));
    if (this.offline || !route) return end(this.offline ? 503 : 204);
    await route.handler({
      abort: () => end(503),
      continue: () => end(204),
      fulfill: (reply) => end(200, JSON.stringify(reply)),
    });
  }
}
