// The connection to IndexedDB, which the browser may close at any time. iOS does so to pages in the
// background.

/** Some browsers neither open the database nor say so. Giving up early would cost a guest. */
const OPEN_TIMEOUT_MS = 10_000;
/** Commands are not sent while this lasts, so it is shorter. */
const REOPEN_TIMEOUT_MS = 3_000;

export type Mode = "readonly" | "strict" | "relaxed";
export type Work<T> = (values: IDBObjectStore, commands: IDBObjectStore) => IDBRequest<T> | void;

export class Database {
  #connection: IDBDatabase;
  #reopening: Promise<void> | undefined;
  #closed = false;

  /** Undefined where the browser gives no storage. */
  static async open(): Promise<Database | undefined> {
    const connection = await connect(OPEN_TIMEOUT_MS);
    return connection && new Database(connection);
  }

  private constructor(connection: IDBDatabase) {
    this.#connection = connection;
  }

  /** Transactions begin in the order of the calls. One that fails gets one more, new connection. */
  async transact<T>(mode: Mode, work: Work<T>): Promise<T | undefined> {
    if (this.#reopening) await this.#reopening;
    const [connection, wasClosed] = [this.#connection, this.#closed];
    try {
      return await run(connection, mode, work);
    } catch (error) {
      // What was under way when the page left must not be started again.
      if (this.#closed && !wasClosed) throw error;
      if (connection === this.#connection) this.#reopening ??= this.#reopen();
      await this.#reopening;
      return await run(this.#connection, mode, work);
    } finally {
      if (this.#closed) this.#connection.close();
    }
  }

  /** Transactions that have begun still finish, and a later one has a connection to itself. */
  close(): void {
    this.#closed = true;
    this.#connection.close();
  }

  async #reopen(): Promise<void> {
    this.#connection.close();
    this.#connection = (await connect(REOPEN_TIMEOUT_MS)) ?? this.#connection;
    this.#reopening = undefined;
  }
}

async function connect(timeoutMs: number): Promise<IDBDatabase | undefined> {
  let timer: number | undefined;
  const opening = new Promise<IDBDatabase>((resolve, reject) => {
    timer = setTimeout(reject, timeoutMs);
    // Without a version, this also opens a database that a later release has upgraded.
    const request = indexedDB.open("statledger");
    request.onupgradeneeded = () => {
      request.result.createObjectStore("values");
      const commands = request.result.createObjectStore("commands", { autoIncrement: true });
      commands.createIndex("scope", "scope");
      commands.createIndex("id", "id");
    };
    request.onsuccess = () => {
      request.result.onversionchange = () => request.result.close();
      resolve(request.result);
    };
    request.onerror = reject;
  });
  const connection = await opening.catch(() => undefined);
  clearTimeout(timer);
  return connection;
}

/** Throws if the connection is closed, and rejects if the transaction is aborted. */
function run<T>(connection: IDBDatabase, mode: Mode, work: Work<T>): Promise<T | undefined> {
  const names = ["values", "commands"];
  const transaction =
    mode === "readonly"
      ? connection.transaction(names)
      : connection.transaction(names, "readwrite", { durability: mode });
  const request = work(transaction.objectStore("values"), transaction.objectStore("commands"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request ? request.result : undefined);
    transaction.onabort = reject;
  });
}
