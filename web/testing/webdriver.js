// Firefox and WebKit as they are installed, behind the part of Playwright's API that the package's
// browser tests use. Playwright itself drives only its own builds of them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, freePort, setting } from "./server.js";
import { hookNetwork, Switchboard } from "./switchboard.js";

export async function launchByWebDriver(name) {
  let [screen, env] = [undefined, process.env];
  if (name === "webkit") {
    const stdio = ["ignore", "pipe", "ignore"];
    screen = spawn(setting("XVFB"), ["-displayfd", "1", "-nolisten", "tcp"], { stdio });
    const [number] = await once(screen.stdout, "data");
    env = { ...env, DISPLAY: `:${parseInt(number)}`, WEBKIT_DISABLE_COMPOSITING_MODE: "1" };
  }
  const newContext = () => {
    const profile = new Profile();
    // A driver that is left running would keep the test's process from ending.
    return profile.open(name, env).catch((error) => {
      profile.stop();
      throw error;
    });
  };
  return { newContext, close: () => screen?.kill() };
}

/** One run of the browser. Its windows share one driver, which takes one command at a time. */
class Profile {
  pages = new Set();
  scripts = [];
  network = new Switchboard();
  #driver;
  #session;
  #turn = Promise.resolve();

  async open(name, env) {
    const [port, proxy] = [await freePort(), await this.network.listen()];
    const flags = name === "firefox" ? ["--websocket-port=0"] : [];
    this.#driver = spawn(setting("WEBDRIVER"), [`--port=${port}`, ...flags], {
      env,
      stdio: "ignore",
    });
    this.#session = `http://127.0.0.1:${port}`;
    await eventually(() => fetch(`${this.#session}/status`));
    const alwaysMatch = {
      proxy: { proxyType: "manual", httpProxy: proxy, sslProxy: proxy, noProxy: ["127.0.0.1"] },
      ...(name === "firefox" && {
        "moz:firefoxOptions": { binary: setting("FIREFOX"), args: ["-headless"] },
      }),
    };
    const { sessionId } = await this.send("POST", "/session", { capabilities: { alwaysMatch } });
    this.#session += `/session/${sessionId}`;
    // The first window stays, since the session would end with the last.
    this.home = await this.send("GET", "/window");
    return this;
  }

  async send(method, path, body) {
    const request = { method, headers: { "content-type": "application/json" } };
    const response = await fetch(this.#session + path, { ...request, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }

  /** Sends a command to a window, or to one of its frames. */
  sendTo({ handle, frame }, ...command) {
    const sent = this.#turn.then(async () => {
      if (this.focus !== handle || this.inFrame) await this.send("POST", "/window", { handle });
      [this.focus, this.inFrame] = [handle, frame !== undefined];
      if (this.inFrame) await this.send("POST", "/frame", { id: frame });
      return this.send(...command);
    });
    this.#turn = sent.catch(() => {});
    return sent;
  }

  async newPage() {
    const opened = await this.sendTo({ handle: this.home }, "POST", "/window/new", {
      type: "window",
    });
    const page = new Page(this, { handle: opened.handle });
    this.pages.add(page);
    return page;
  }

  addInitScript = (...call) => this.scripts.push(call);
  route = (pattern, handler) => this.network.route(pattern, handler);
  unrouteAll = () => this.network.unrouteAll();
  /** Only for `weberror`. */
  on = (_, listener) => (this.network.onError = listener);

  async setOffline(offline) {
    this.network.offline = offline;
    for (const page of this.pages) await page.evaluate((it) => window.setOffline?.(it), offline);
  }

  async close() {
    await this.#turn;
    await this.send("DELETE", "").finally(() => this.stop());
  }

  stop() {
    this.#driver?.kill();
    this.network.close();
  }
}

class Page {
  #profile;
  #place;
  #scripts = [];
  #calls = 0;

  constructor(profile, place) {
    [this.#profile, this.#place] = [profile, place];
  }

  /** The tests' pages are blank, so a script that runs right after the load comes before any other. */
  async goto(url) {
    const { network, scripts } = this.#profile;
    await this.#profile.sendTo(this.#place, "POST", "/url", { url });
    if (url === "about:blank") return;
    await this.evaluate(hookNetwork, network.url);
    for (const call of [...scripts, ...this.#scripts]) await this.evaluate(...call);
  }

  /** It polls for the result, so that other windows can be driven meanwhile. */
  async evaluate(code, argument) {
    const run = (script) =>
      this.#profile.sendTo(this.#place, "POST", "/execute/sync", { script, args: [] });
    const result = `window.result${this.#calls++}`;
    // As an element the code runs in the page itself. Firefox gives a driver's a realm of its own.
    const source = `(async () => (${code})(${JSON.stringify(argument)}))()
      .then((value) => ({ value }), (error) => ({ error: String(error) }))
      .then((outcome) => (${result} = JSON.stringify(outcome)))`;
    await run(`const script = document.createElement("script");
      script.text = ${JSON.stringify(source)};
      document.documentElement.append(script)`);
    let outcome;
    while (!(outcome = JSON.parse(await run(`return ${result}`)))) await sleep(10);
    if (outcome.error) throw new Error(outcome.error);
    return outcome.value;
  }

  addInitScript = (...call) => this.#scripts.push(call);
  waitForResponse = (pattern) => this.#profile.network.waitFor(pattern);
  frames = () => [this, new Page(this.#profile, { ...this.#place, frame: 0 })];

  setContent(html) {
    const show = (html) => {
      document.body.innerHTML = html;
      return new Promise((resolve) => (document.body.firstChild.onload = () => resolve()));
    };
    return this.evaluate(show, html);
  }

  addScriptTag({ url }) {
    const add = (src) =>
      new Promise((resolve) => {
        const script = Object.assign(document.createElement("script"), { src });
        document.head.appendChild(script).onload = () => resolve();
      });
    return this.evaluate(add, url);
  }

  async close() {
    this.#profile.pages.delete(this);
    await this.#profile.sendTo(this.#place, "DELETE", "/window");
  }
}
