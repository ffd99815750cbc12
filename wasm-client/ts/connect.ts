import { Http } from "./http.js";
import { openLedger } from "./ledger.js";
import { loadWasm } from "./machine.js";
import { Session } from "./session.js";
import { Storage } from "./storage.js";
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
  try {
    const { token } = options;
    const session = await (token == null
      ? Session.asGuest(http, storage)
      : Session.withToken(http, storage, token));
    await wasm;
    const ledger = await (token == null
      ? openAsGuest(http, session, storage)
      : openLedger(http, session, storage));
    const close = ledger.close.bind(ledger);
    ledger.close = () => {
      close();
      storage.close();
    };
    return ledger;
  } catch (error) {
    storage.close();
    throw error;
  }
}

/** A guest whom the server has erased, or who belongs to an earlier database, starts afresh. */
async function openAsGuest(http: Http, guest: Session, storage: Storage): Promise<Ledger> {
  try {
    const ledger = await openLedger(http, guest, storage);
    if (!guest.disowned) return ledger;
    ledger.close();
  } catch (error) {
    if (!guest.disowned) throw error;
  }
  return openLedger(http, await Session.asGuest(http, storage, guest), storage);
}
