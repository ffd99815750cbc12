// The object that a game holds.

import { LedgerError } from "./error.js";
import type { End, Input } from "./generated.js";
import type { Http } from "./http.js";
import { Listeners } from "./listeners.js";
import { Results } from "./results.js";
import type { Session } from "./session.js";
import { Shell } from "./shell.js";
import type { Storage } from "./storage.js";
import type { History, Ledger, Pending, View } from "./types.js";

/** Its methods need no `this`, so they can be passed around. Closing leaves the storage open. */
export async function openLedger(http: Http, session: Session, storage: Storage): Promise<Ledger> {
  const views = new Listeners<View>();
  const results = new Results();
  const shell = new Shell(http.url, session, storage, {
    show: (view) => views.call(view),
    settle: (id, answer) => results.settle(id, answer),
  });
  let closed: LedgerError | undefined;

  const submit = (input: () => Input): Pending =>
    results.expect((named) => {
      if (closed) throw closed;
      shell.input(input(), named);
    });
  const endHold = (end: End) => (hold: string) =>
    submit(() => ({ end_hold: { hold: text("hold", hold), end } }));
  const request = <T>(
    path: string,
    query: Record<string, string | number | null | undefined>,
    body?: string,
  ): Promise<T> => {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query))
      if (value != null) search.set(name, String(value));
    const target = `${path}?${search.toString()}`.replace(/\?$/, "");
    return closed
      ? Promise.reject(closed)
      : http.json((signal) => session.send(target, { body, signal }));
  };
  const counterPath = (name: string): string => `/counters/${encodeURIComponent(name)}`;

  try {
    await shell.start();
  } catch (error) {
    shell.close();
    throw error instanceof LedgerError && !error.message ? http.unreachable() : error;
  }
  return {
    player: session.player,
    get view() {
      return shell.machine.view();
    },
    subscribe(listener) {
      // Added first, because the listener may perform an action when it is first called.
      const unsubscribe = views.add(listener);
      listener(shell.machine.view());
      return unsubscribe;
    },
    check(action, options) {
      const obstacle = shell.machine.check(text("action", action), quantityOf(options));
      return obstacle ? { ok: false, ...obstacle } : { ok: true };
    },
    price: (action, options) =>
      shell.machine.price(text("action", action), quantityOf(options)) ?? {},
    perform: (action, options) =>
      submit(() => ({
        perform: { action: text("action", action), quantity: quantityOf(options) },
      })),
    commit: endHold("commit"),
    release: endHold("release"),
    forfeit: endHold("forfeit"),
    history: ({ before, limit } = {}) =>
      request<History>(`${session.path}/receipts`, { before, limit }),
    count: async (name, key) =>
      void (await request(counterPath(name), {}, JSON.stringify({ key }))),
    counter: async (name, key) =>
      (await request<{ value: number }>(counterPath(name), { key })).value,
    pool: async (name) =>
      (await request<{ remaining: number }>(`/pools/${encodeURIComponent(name)}`, {})).remaining,
    onResult: (listener) => results.listen(listener),
    close() {
      closed = new LedgerError("closed", "the ledger is closed");
      shell.close();
      results.close(closed);
    },
  };
}

function text(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw new LedgerError("bad_request", `${name} must be a string, not ${typeof value}`);
}

function quantityOf(options: { quantity?: number } = {}): number {
  if (typeof options !== "object")
    throw new LedgerError("bad_request", "options must be an object like { quantity: 2 }");
  const quantity = options?.quantity ?? 1;
  if (Number.isSafeInteger(quantity) && quantity > 0) return quantity;
  throw new LedgerError("bad_request", `quantity must be a whole number from 1, not ${quantity}`);
}
