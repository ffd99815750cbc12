import { Account } from "./account.js";
import { realDevice } from "./device.js";
import { LedgerError } from "./error.js";
import { Guest } from "./guest.js";
import { Http } from "./http.js";
import { openLedger, type OpenLedger } from "./ledger.js";
import { loadWasm } from "./machine.js";
import { findQueue } from "./queue-owner.js";
import { Results } from "./results.js";
import { Session } from "./session.js";
import { scopeOf, Storage } from "./storage.js";
import { namedBy } from "./token.js";
import type { Ledger, Options } from "./types.js";

/**
 * Connects to a statledger server as one player.
 *
 * Offline, a returning player gets the last known view. With nothing to show it rejects with a
 * `LedgerError`.
 */
export async function connect(options: Options): Promise<Ledger> {
  const http = new Http(options ?? {});
  const wasm = loadWasm();
  // It is awaited below, unless something else fails first.
  wasm.catch(() => {});
  const storage = await Storage.open();
  let session: Session | undefined;
  try {
    const { token, guest } = options;
    const named = namedBy(options);
    if (named !== undefined && token == null)
      throw new LedgerError("bad_request", "player needs a token, since a guest gets a new id");
    if (guest != null && token != null)
      throw new LedgerError("bad_request", "pass a token or a guest, not both");
    let ledger: OpenLedger;
    if (token == null && guest == null) {
      const [own] = await Promise.all([Guest.open(http, storage), wasm]);
      ledger = await openAsGuest(http, own, storage);
    } else {
      const credentials = await (token == null
        ? Guest.bring(http, storage, guest ?? "")
        : Account.open(http, storage, token, named));
      session = new Session(http, credentials);
      await Promise.all([token != null && findQueue(http.url, storage, session), wasm]);
      ledger = await open(http, session, storage, new Results());
    }
    storage.askToPersist();
    void ledger.ended.then(() => storage.close());
    return ledger.api;
  } catch (error) {
    session?.close();
    storage.close();
    throw error;
  }
}

function open(
  http: Http,
  session: Session,
  storage: Storage,
  results: Results,
): Promise<OpenLedger> {
  return openLedger(http, session, storage, results, realDevice(session, storage));
}

/** A guest whom the server has erased, or who belongs to an earlier database, starts afresh. */
async function openAsGuest(http: Http, guest: Guest, storage: Storage): Promise<OpenLedger> {
  // Both attempts share these, so that the game hears what became of the old guest's queue.
  const results = new Results();
  const session = new Session(http, guest);
  const isGone = (): boolean => session.erased || !!guest.disowned;
  try {
    const ledger = await open(http, session, storage, results);
    if (!isGone()) return ledger;
    ledger.api.close();
  } catch (error) {
    if (!isGone()) throw error;
  }
  const fresh = await Guest.open(http, storage, guest);
  // A guest who was only rejected may come back, and keeps their queue for that.
  if (session.erased || guest.disowned === "player_erased") {
    const [code, detail] = ["player_erased", "the guest who made this command is erased"];
    for (const { id, command } of await storage.discard(scopeOf(http.url, guest.player)))
      results.settle(id, { outcome: "dropped", code, detail, command });
  }
  return open(http, new Session(http, fresh), storage, results);
}
