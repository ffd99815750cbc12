// Stands in for the whole game while there is no player to show.

import { connect, type Ledger, type LedgerError } from "statledger";
import { accountToken, leaveAccount } from "./account.js";
import { $ } from "./page.js";
import { wire } from "./wire.js";

const RETRY_MS = 3_000;
const ERASED = "This player has been erased, with all that they had.";
const WAITING =
  "The server is out of reach, and this device has no game to go on with. " +
  "One starts as soon as the network is back.";

/** Resolves when there is a player, however long that takes. */
export async function enter(): Promise<Ledger> {
  for (;;) {
    try {
      // Without a token the player is a guest. `fetch` is there for the cheat panel to tamper with.
      const options = { url: location.origin, token: accountToken(), fetch: wire.fetch };
      const ledger = await connect(options);
      const restart = (): void => void leaveAccount(ledger);
      ledger.subscribe(({ erased }) => block(erased ? ERASED : "", restart));
      return ledger;
    } catch (error) {
      const { code, message } = error as LedgerError;
      const known: Partial<Record<string, string>> = {
        unavailable: WAITING,
        player_erased: ERASED,
      };
      const restart = accountToken() ? (): void => void leaveAccount() : undefined;
      block(known[code] ?? `The game cannot start: ${message}`, restart);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Without a reason the game is shown. */
function block(why: string, restart: (() => void) | undefined): void {
  document.body.classList.toggle("blocked", !!why);
  if ($("#gate p").textContent !== why) $("#gate p").textContent = why;
  $("#gate button").hidden = !restart;
  $("#gate button").onclick = restart ?? null;
}
