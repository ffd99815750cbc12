import { connect } from "statledger";
import { offerCheats } from "./cheats.js";
import { play } from "./game.js";
import { showHistory } from "./history.js";
import { $ } from "./page.js";
import { wire } from "./wire.js";

try {
  // Without a token the player is a guest. `fetch` is only here for the cheat panel to tamper with.
  const ledger = await connect({ url: location.origin, fetch: wire.fetch });
  play(ledger);
  showHistory(ledger);
  offerCheats(ledger);
} catch (error) {
  $("#status").textContent = `Cannot start: ${(error as Error).message}`;
}
