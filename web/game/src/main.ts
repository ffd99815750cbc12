import { connect } from "statledger";
import { accountToken, offerAccount } from "./account.js";
import { offerCheats } from "./cheats.js";
import { play } from "./game.js";
import { showHistory } from "./history.js";
import { keepPage } from "./keep.js";
import { $ } from "./page.js";
import { wire } from "./wire.js";

// Offline this fails, and the copy that is there stays.
keepPage().catch(() => {});

try {
  // Without a token the player is a guest. `fetch` is only here for the cheat panel to tamper with.
  const ledger = await connect({ url: location.origin, token: accountToken(), fetch: wire.fetch });
  play(ledger);
  showHistory(ledger);
  offerCheats(ledger);
  offerAccount(ledger);
} catch (error) {
  $("#status").textContent = `Cannot start: ${(error as Error).message}`;
}
