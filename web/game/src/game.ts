// The player's own game. It names actions and draws the view; the rules are in economy.toml.

import type { Ledger, StatName, View } from "statledger";
import { drawCards } from "./cards.js";
import { drawGear } from "./gear.js";
import { $, all, shake, write } from "./page.js";
import { amounts, clock, status } from "./words.js";

export function play(ledger: Ledger): void {
  $("#player").textContent = ledger.player;
  ledger.subscribe((view) => {
    drawStats(view);
    drawCards(ledger);
    drawGear(ledger, view);
  });
  ledger.onResult(({ outcome, receipt }) => {
    if (outcome === "applied" && receipt.action === "strike") shake($("#dragon"));
  });
}

function drawStats(view: View): void {
  const { energy, foxes, owls } = view.stats;
  write($("#energy"), `${energy.amount} / ${energy.cap ?? "–"}`);
  write($("#countdown"), energy.nextInMs === null ? "" : `+1 in ${clock(energy.nextInMs)}`);
  Object.assign($("#energy-bar"), { max: energy.cap ?? 1, value: energy.amount });
  for (const label of all("[data-stat]"))
    write(label, String(view.stats[label.dataset.stat as StatName].amount ?? 0));
  write($("#workers"), amounts({ foxes: foxes.amount, owls: owls.amount }, " and "));
  write($("#might"), String(view.values.might ?? "–"));
  write($("#round"), clock(view.periods.raid?.endsInMs ?? 0));
  write($("#status"), status(view));
  $("#status").className = view.status;
}
