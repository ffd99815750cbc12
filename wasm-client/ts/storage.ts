// IndexedDB. Every later release must read what this one wrote, so these forms only ever grow:
//
//   commands  in the order stored   { format: 1, scope, id, command }   command: JSON for `sync`
//   values    [url, name]           text: "guest", "former-guest", "last-player", "guest-of:ACCOUNT"
//             [scope, name]         text: "economy", "state"; caches that may be discarded
//
// where `scope` is the JSON of [url, player]. A command that was made without a token also has
// `tokenlessAs`, the player in whose name it was made, until a token of theirs comes.

import { Database, type Mode, type Work } from "./database.js";
import type { Saved } from "./generated.js";

const FORMAT = 1;
const CACHES = ["economy", "state"];

interface StoredCommand {
  format: number;
  scope: string;
  id: string;
  command: string;
  tokenlessAs?: string;
}

export function scopeOf(url: string, player: string): string {
  return JSON.stringify([url, player]);
}

/** No method rejects. After a failure `onVolatile` is called, and the game goes on in memory. */
export class Storage {
  onVolatile = (): void => {};
  /** Resolves when every `save` so far is over. A page that unloads takes the rest with it. */
  saved: Promise<unknown> = Promise.resolve();
  #durable: boolean;
  readonly #database: Database | undefined;

  static async open(): Promise<Storage> {
    return new Storage(await Database.open());
  }

  /** Without a database nothing is kept. */
  constructor(database?: Database) {
    this.#database = database;
    this.#durable = !!database;
  }

  get durable(): boolean {
    return this.#durable;
  }

  /** Whether the browser gave a database, even if that has failed since. */
  get exists(): boolean {
    return !!this.#database;
  }

  /** Firefox would show a prompt. The other browsers decide by themselves. */
  askToPersist(): void {
    if (this.#durable && !globalThis.navigator?.userAgent.includes("Gecko/"))
      globalThis.navigator?.storage?.persist?.().catch(() => {});
  }

  get(owner: string, name: string): Promise<string | undefined> {
    return this.#transact("readonly", (values) => values.get([owner, name]) as IDBRequest<string>);
  }

  /** Replaces or removes a value in one step, whatever other tabs do, and gives the new one. */
  async update<T extends string | undefined>(
    owner: string,
    name: string,
    change: (old?: string) => T,
  ): Promise<T> {
    let value: T | undefined;
    await this.#transact("strict", (values) => {
      const old = values.get([owner, name]) as IDBRequest<string | undefined>;
      old.onsuccess = () => {
        value = change(old.result);
        if (value === undefined) values.delete([owner, name]);
        else values.put(value, [owner, name]);
      };
    });
    return value ?? change();
  }

  /** Removes a value, unless another tab has changed it from `expected`. */
  async remove(owner: string, name: string, expected: string): Promise<void> {
    await this.update(owner, name, (old) => (old === expected ? undefined : old));
  }

  /** Writes a cache, and with it removes the commands that it makes needless. */
  save(owner: string, name: string, value: string, forget: string[] = []): void {
    // If this is lost, the commands are only sent once more.
    this.saved = this.#transact("relaxed", (values, commands) => {
      values.put(value, [owner, name]);
      for (const id of forget) {
        const key = commands.index("id").getKey(id);
        key.onsuccess = () => key.result !== undefined && commands.delete(key.result);
      }
    });
  }

  async append(scope: string, id: string, command: string, tokenlessAs?: string): Promise<void> {
    const stored: StoredCommand = { format: FORMAT, scope, id, command };
    if (tokenlessAs !== undefined) stored.tokenlessAs = tokenlessAs;
    await this.#transact("strict", (_, commands) => commands.add(stored));
  }

  /** One transaction, so that the state includes none of the commands. */
  async load(scope: string): Promise<Saved> {
    let caches: IDBRequest<unknown>[] = [];
    const stored = await this.#transact("readonly", (values, commands) => {
      caches = CACHES.map((name) => values.get([scope, name]));
      return commands.index("scope").getAll(scope) as IDBRequest<StoredCommand[]>;
    });
    const texts = stored
      ? caches.map(({ result }) => (typeof result === "string" ? result : null))
      : [];
    // Another format is left where it is, for the release that wrote it.
    const known = (stored ?? []).filter(
      (it) => it.format === FORMAT && typeof it.command === "string",
    );
    return {
      economy: texts[0] ?? null,
      state: texts[1] ?? null,
      commands: known.map((it) => it.command),
    };
  }

  /**
   * Of the commands that were made for this server without a token, makes those of `player`
   * ordinary ones and removes the rest. Gives the players whose commands it removed.
   */
  async settleTokenless(url: string, player: string | undefined): Promise<string[]> {
    const others = new Set<string>();
    // Every scope of the server starts like this, and goes on with a quotation mark.
    const start = `[${JSON.stringify(url)},`;
    await this.#transact("strict", (_, commands) => {
      const search = commands.index("scope").openCursor(IDBKeyRange.bound(start, `${start}~`));
      search.onsuccess = () => {
        const cursor = search.result;
        if (!cursor) return;
        const { tokenlessAs, ...ordinary } = cursor.value as StoredCommand;
        if (tokenlessAs !== undefined && tokenlessAs === player) {
          cursor.update(ordinary);
        } else if (tokenlessAs !== undefined) {
          others.add(tokenlessAs);
          cursor.delete();
        }
        cursor.continue();
      };
    });
    return [...others];
  }

  /** Removes a player's caches and their commands. Gives the commands. */
  async discard(scope: string): Promise<StoredCommand[]> {
    const removed = new Map<string, StoredCommand>();
    await this.#transact("strict", (values, commands) => {
      for (const name of CACHES) values.delete([scope, name]);
      const search = commands.index("scope").openCursor(scope);
      search.onsuccess = () => {
        const stored = search.result?.value as StoredCommand | undefined;
        if (stored) {
          removed.set(stored.id, stored);
          search.result?.delete();
        }
        search.result?.continue();
      };
    });
    return [...removed.values()];
  }

  /** Transactions that have begun still finish. */
  close(): void {
    this.#database?.close();
  }

  async #transact<T>(mode: Mode, work: Work<T>): Promise<T | undefined> {
    try {
      return await this.#database?.transact(mode, work);
    } catch {
      this.#durable = false;
      this.onVolatile();
      return undefined;
    }
  }
}
