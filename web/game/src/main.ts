import { offerAccount } from "./account.js";
import { offerCheats } from "./cheats.js";
import { play } from "./game.js";
import { enter } from "./gate.js";
import { showHistory } from "./history.js";
import { keepPage } from "./keep.js";
import { announceResults } from "./notices.js";

// Offline this fails, and the copy that is there stays.
keepPage().catch(() => {});

const ledger = await enter();
play(ledger);
announceResults(ledger);
showHistory(ledger);
offerCheats(ledger);
offerAccount(ledger);
