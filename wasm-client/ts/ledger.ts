// The object that a game holds.

import { argsOf, requestOf, text, type Given } from "./arguments.js";
import type { DeviceMaker } from "./device.js";
import { LedgerError } from "./error.js";
import type { End, Input } from "./generated.js";
import { forgetGuests, isGuest } from "./guest.js";
import type { Call, Http } from "./http.js";
import { InboxWatch } from "./inbox-watch.js";
import { Linker } from "./link.js";
import { Listeners } from "./listeners.js";
import { forgetLink } from "./queue-owner.js";
import type { Results } from "./results.js";
import type { Session } from "./session.js";
import { Shell } from "./shell.js";
import { onSignIn } from "./sign-ins.js";
import { scopeOf, type Storage } from "./storage.js";
import { together, type Query, type Request } from "./together.js";
import { namedBy } from "./token.js";
import type { History, Ledger, Pending, View } from "./types.js";

export interface OpenLedger {
  /** Its methods need no `this`, so they can be passed around. */
  api: Ledger;
  /** Resolves when the ledger has been closed or signed out, and has no more use for the storage. */
  ended: Promise<void>;
}

const signedOut = (): LedgerError => new LedgerError("signed_out", "the player is signed out");

export async function openLedger(
  http: Http,
  session: Session,
  storage: Storage,
  results: Results,
  makeDevice: DeviceMaker,
): Promise<OpenLedger> {
  const views = new Listeners<View>();
  let signedOutElsewhere!: () => void;
  const elsewhere = new Promise<void>((resolve) => (signedOutElsewhere = resolve));
  const scope = scopeOf(http.url, session.queueOwner);
  const inbox = new InboxWatch(() => api.inbox());
  const shell = new Shell(scope, storage, makeDevice, {
    show: (view) => views.call(view),
    settle(id, answer) {
      results.settle(id, answer);
      inbox.settled(answer);
    },
    inbox: () => inbox.refresh(),
    signedOut: signedOutElsewhere,
  });
  let displace!: (by: string | undefined) => void;
  const displaced = new Promise<string | undefined>((resolve) => (displace = resolve));
  // A ledger that has a token goes too if it holds dropped commands, which another tab gave it.
  const stopListening = onSignIn(http.url, storage, ({ player, droppedFor }) => {
    if (player !== session.player && (!session.token || droppedFor.includes(session.player)))
      displace(player);
  });
  let closed: LedgerError | undefined;
  let release!: () => void;
  const ended = new Promise<void>((resolve) => (release = resolve));
  const end = (): void => {
    session.close();
    stopListening();
    release();
  };

  const leave = (keep: string[]): string[] => {
    closed = signedOut();
    const dropped = shell.signOut(keep);
    results.close(closed);
    end();
    return dropped;
  };
  const signOut = async (): Promise<number> => {
    const pending = leave([]);
    // Storage may also hold commands of a tab that closed before it could tell of them.
    const discarding = storage.discard(scope);
    const unlinking = forgetLink(http.url, storage, session);
    // The next person would otherwise become whoever played here as a guest before the sign-in.
    const guests = isGuest(session.player) ? undefined : forgetGuests(http.url, storage);
    const [stored] = await Promise.all([discarding, session.forget(), unlinking, guests]);
    return new Set([...pending, ...stored.map(({ id }) => id)]).size;
  };
  const submit = (input: () => Input): Pending =>
    results.expect((named) => {
      if (closed) throw closed;
      shell.input(input(), named);
    });
  const endHold = (end: End, hold: string, options?: Given): Pending =>
    submit(() => ({ end_hold: { hold: text("hold", hold), end, args: argsOf(options) } }));
  const request: Request = <T>(
    path: string,
    field: (keyof T & string) | undefined,
    query: Query,
    call?: Call,
  ): Promise<T> => {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query))
      if (value != null) search.set(name, String(value));
    const target = `${path}?${search.toString()}`.replace(/\?$/, "");
    return closed
      ? Promise.reject(closed)
      : http.json<T>((signal) => session.send(target, { ...call, signal }), field);
  };
  const counterPath = (name: string): string => `/counters/${encodeURIComponent(name)}`;

  try {
    await shell.start();
  } catch (error) {
    shell.close();
    end();
    throw error instanceof LedgerError && !error.message ? http.unreachable() : error;
  }
  // The other tab clears the storage. A frozen tab hears late, when the player may be back again.
  void elsewhere.then(() => {
    if (!closed) leave([]);
  });
  void displaced.then(async (by) => {
    if (closed) return;
    closed = signedOut();
    session.close();
    // This tab may have stored another command while the news was on its way.
    await storage.settleTokenless(http.url, by);
    leave((await storage.load(scope)).commands);
  });
  session.onLateToken = () => shell.input("wake");

  const linker = new Linker(http, storage, session, shell);
  void ended.then(() => linker.close());

  const api: Ledger = {
    get player() {
      return session.player;
    },
    get view() {
      return shell.machine.view();
    },
    get economy() {
      return shell.machine.economy;
    },
    subscribe(listener) {
      // Added first, because the listener may perform an action when it is first called.
      const unsubscribe = views.add(listener);
      listener(shell.machine.view());
      return unsubscribe;
    },
    check: (action: string, options?: Given) => shell.machine.check(requestOf(action, options)),
    price: (action: string, options?: Given) => shell.machine.price(requestOf(action, options)),
    offer: (action: string, options?: Given) =>
      shell.machine.offer(requestOf(action, options)) as never,
    offers: (action?: string, options?: Given) =>
      shell.machine.offers(
        action === undefined ? null : requestOf(action, { args: options?.args }),
      ) as never,
    perform: (action: string, options?: Given) =>
      submit(() => ({ perform: requestOf(action, options) })),
    commit: (hold: string, options?: Given) => endHold("commit", hold, options),
    release: (hold) => endHold("release", hold),
    forfeit: (hold) => endHold("forfeit", hold),
    history: ({ before, limit } = {}) =>
      request<History>(`${session.path}/receipts`, "receipts", { before, limit }),
    count: async (name, key) =>
      void (await request(counterPath(name), undefined, {}, { body: JSON.stringify({ key }) })),
    counter: async (name, key) =>
      (await request<{ value: number }>(counterPath(name), "value", { key })).value,
    pool: async (name) =>
      (await request<{ remaining: number }>(`/pools/${encodeURIComponent(name)}`, "remaining", {}))
        .remaining,
    ...together(session, shell.machine, request, submit),
    onInbox: (listener) => inbox.listen(listener),
    onResult: (listener) => results.listen(listener),
    link: (token, options) =>
      closed ? Promise.reject(closed) : linker.link(token, namedBy(options)),
    token: () => session.token,
    signOut() {
      const dropped = signOut();
      shell.signOutOtherTabs();
      return dropped;
    },
    close() {
      closed ??= new LedgerError("closed", "the ledger is closed");
      shell.close();
      results.close(closed);
      end();
    },
  };
  return { api, ended };
}
