// IndexedDB. Every later release must read what this one wrote, so these forms only ever grow:
//
//   commands  in the order stored   { format: 1, scope, id, command }   command: JSON for `sync`
//   values    [url, name]           text: "guest", "former-guest", "last-player"
//             [scope, name]         text: "economy", "state"; caches that may be discarded
//
// where `scope` is the JSON of [url, player].

import type { Saved } from "./generated.js";

const FORMAT = 1;
/** Some browsers neither open the database nor say so. Giving up early would cost a guest. */
const OPEN_TIMEOUT_MS = 10_000;

interface StoredCommand {
  format: number;
  scope: string;
  id: string;
  command: string;
}

/** No method rejects. After a failure `onVolatile` is called, and the game goes on in memory. */
export class Storage {
  onVolatile = (): void => {};
  /** Resolves when every `save` so far is over. A page that unloads takes the rest with it. */
  saved: Promise<unknown> = Promise.resolve();
  #durable: boolean;
  readonly #database: IDBDatabase | undefined;

  static async open(): Promise<Storage> {
    let timer: number | undefined;
    const opening = new Promise<IDBDatabase>((resolve, reject) => {
      timer = setTimeout(reject, OPEN_TIMEOUT_MS);
      // Without a version, this also opens a database that a later release has upgraded.
      const request = indexedDB.open("statledger");
      request.onupgradeneeded = () => {
        request.result.createObjectStore("values");
        const commands = request.result.createObjectStore("commands", { autoIncrement: true });
        commands.createIndex("scope", "scope");
        commands.createIndex("id", "id");
      };
      request.onsuccess = () => resolve(request.result);
      request.onerror = reject;
    });
    const database = await opening.catch(() => undefined);
    clearTimeout(timer);
    return new Storage(database);
  }

  private constructor(database: IDBDatabase | undefined) {
    this.#database = database;
    this.#durable = !!database;
    if (database) database.onversionchange = () => database.close();
  }

  get durable(): boolean {
    return this.#durable;
  }

  get(owner: string, name: string): Promise<string | undefined> {
    return this.#transact("readonly", (values) => values.get([owner, name]) as IDBRequest<string>);
  }

  /** Replaces a value in one step, whatever other tabs do, and gives the new one. */
  async update(owner: string, name: string, change: (old?: string) => string): Promise<string> {
    let value: string | undefined;
    await this.#transact("strict", (values) => {
      const old = values.get([owner, name]) as IDBRequest<string | undefined>;
      old.onsuccess = () => values.put((value = change(old.result)), [owner, name]);
    });
    return value ?? change();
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

  async append(scope: string, id: string, command: string): Promise<void> {
    const stored: StoredCommand = { format: FORMAT, scope, id, command };
    await this.#transact("strict", (_, commands) => commands.add(stored));
  }

  /** One transaction, so that the state includes none of the commands. */
  async load(scope: string): Promise<Saved> {
    let caches: IDBRequest<unknown>[] = [];
    const stored = await this.#transact("readonly", (values, commands) => {
      caches = ["economy", "state"].map((name) => values.get([scope, name]));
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

  /** Transactions that have begun still finish. */
  close(): void {
    this.#database?.close();
  }

  async #transact<T>(
    mode: "readonly" | "strict" | "relaxed",
    work: (values: IDBObjectStore, commands: IDBObjectStore) => IDBRequest<T> | void,
  ): Promise<T | undefined> {
    const database = this.#database;
    if (!database) return undefined;
    try {
      return await new Promise((resolve, reject) => {
        const names = ["values", "commands"];
        const transaction =
          mode === "readonly"
            ? database.transaction(names)
            : database.transaction(names, "readwrite", { durability: mode });
        const request = work(
          transaction.objectStore("values"),
          transaction.objectStore("commands"),
        );
        transaction.oncomplete = () => resolve(request ? request.result : undefined);
        transaction.onabort = reject;
      });
    } catch {
      this.#durable = false;
      this.onVolatile();
      return undefined;
    }
  }
}
