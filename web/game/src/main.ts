import { offerCheats } from "./cheats.js";
import { play } from "./game.js";
import { enter } from "./gate.js";
import { keepPage } from "./keep.js";
import { announce } from "./notices.js";
import { meetOthers } from "./others.js";

// Offline this fails, and the copy that is there stays.
keepPage().catch(() => {});
const ledger = await enter();
play(ledger);
meetOthers(ledger);
announce(ledger);
offerCheats(ledger);
