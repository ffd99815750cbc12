// Gains show for a moment. What happened while the player was away, and what the server refused,
// stays on the page until the player has read it.

import type { Ledger } from "statledger";
import { $, element, toast } from "./page.js";
import { amounts, clock, gains, reason } from "./words.js";

const AWAY_MS = 30_000;

export function announce(ledger: Ledger): void {
  const notes = new Set<string>();
  const note = (text?: string): void => {
    if (text) notes.add(text);
    else notes.clear();
    $("#notice ul").replaceChildren(...[...notes].map((it) => element("li", "", it)));
    $("#notice").hidden = notes.size === 0;
  };
  $("#notice button").onclick = () => note();

  const welcome = (): void => {
    const { away } = ledger.view;
    if (document.hidden || !away || away.forMs < AWAY_MS) return;
    const { mushrooms = 0, potions = 0 } = away.changes;
    const made = Object.entries({ mushrooms, potions }).filter(([, count]) => count > 0);
    if (made.length === 0) return;
    note();
    note(
      `Welcome back. In ${clock(away.forMs)} your camp made ${amounts(Object.fromEntries(made), " and ")}.`,
    );
  };
  welcome();
  document.addEventListener("visibilitychange", welcome);
  // With a slow server the first view is the stored one, and the server's follows.
  let hasHeard = ledger.view.status === "online";
  ledger.subscribe(({ status }) => {
    if (!hasHeard && (hasHeard = status === "online")) welcome();
  });

  ledger.onResult((result) => {
    if (result.outcome === "applied") return toast(gains(result.receipt));
    // Without a receipt or an error the package refused it at once, so the page never showed it as done.
    if (!result.receipt && !result.error) return toast(reason(result.refusal));
    note(`That did not count. ${reason({ ...result.refusal, short: undefined })}.`);
  });
}
