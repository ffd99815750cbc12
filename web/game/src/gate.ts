// Stands in for the whole game while there is no player to show.

import { connect, type Ledger, type LedgerError } from "statledger";
import { $, write } from "./page.js";
import { tokenFor } from "./stand-in.js";
import { wire } from "./wire.js";

const RETRY_MS = 3_000;
const ERASED = "This player has been erased, with all that they had.";
const WAITING =
  "The server is out of reach, and this device has no game to go on with. " +
  "One starts as soon as the network is back.";

/** Resolves when there is a player, however long that takes. */
export async function enter(): Promise<Ledger> {
  // A browser has one guest, so the second player's tab signs in by the name in its address.
  const name = new URLSearchParams(location.search).get("as");
  const token = name ? () => tokenFor(name) : undefined;
  $("#gate button").onclick = () => location.assign("/");
  for (;;) {
    try {
      // `fetch` is there for the cheat panel to tamper with.
      const ledger = await connect({ url: location.origin, token, fetch: wire.fetch });
      ledger.subscribe(({ erased }) => block(erased ? ERASED : ""));
      return ledger;
    } catch (error) {
      const { code, message } = error as LedgerError;
      block(
        { unavailable: WAITING, player_erased: ERASED }[code] ??
          `The game cannot start: ${message}`,
      );
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Without a reason the game is shown. */
function block(why: string): void {
  document.body.classList.toggle("blocked", !!why);
  write($("#gate p"), why);
  $("#gate button").hidden = why !== ERASED;
}
