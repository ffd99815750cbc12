// The whole game. It names actions and draws the view; the rules are in economy.toml.

import type { Ledger, Offer, StatName, StatView, View } from "statledger";
import { Cards } from "./cards.js";
import { Dungeon } from "./dungeon.js";
import { $, all, element, icon, shake } from "./page.js";
import {
  energyNote,
  eventNote,
  learnTitles,
  presentName,
  reason,
  statWord,
  status,
} from "./words.js";
import { World } from "./world.js";

export function play(ledger: Ledger): void {
  const dungeon = new Dungeon(ledger, () => cards.draw());
  const world = new World(ledger, () => cards.draw());
  const cards = new Cards(ledger, {
    // An offer knows neither the world's stock, nor that this game has one dungeon.
    obstacle({ action, check, usesLeft }: Offer): string {
      if (action === "dungeon" && dungeon.isOpen) return "Under way";
      if (action === "sword" && world.swords === 0 && usesLeft) return reason({ code: "sold_out" });
      if (check.ok) return "";
      const held = check.code === "over_max" && ledger.view.stats[check.stat as StatName]?.held;
      return held ? "The rest is held" : reason(check);
    },
    started: (action, pending) => action === "dungeon" && dungeon.enter(pending),
  });

  ledger.subscribe((view) => {
    learnTitles(ledger.economy);
    drawStats(view);
    drawCompanions(ledger, view);
    dungeon.draw(view);
    cards.draw();
  });
  ledger.onResult((result) => {
    dungeon.hear(result);
    if (result.receipt?.counts) shake($("#dragon"));
    if (result.receipt?.counts ?? result.receipt?.pools ?? result.receipt?.refusal?.pool)
      void world.read();
  });
}

function drawStats(view: View): void {
  // A stat that is renamed still answers to its former name. One that is removed does not.
  const stats: Partial<Record<string, StatView>> = view.stats;
  const { energy } = stats;
  $("#energy").textContent = energy?.cap ? `${energy.amount} / ${energy.cap}` : "–";
  $("#countdown").textContent = energy ? energyNote(energy, view) : "";
  Object.assign($("#energy-bar"), { max: energy?.cap ?? 1, value: energy?.amount ?? 0 });
  for (const label of all("[data-stat]"))
    label.textContent = String(stats[label.dataset.stat ?? ""]?.amount ?? "–");
  for (const label of all("[data-name]"))
    label.textContent = statWord(presentName(view, label.dataset.name as StatName));
  $("#status").textContent = status(view);
  $("#status").className = view.status;
  $("#event").textContent = eventNote(view.windows.night_market);
  $("#event").className = view.windows.night_market?.open ? "open" : "";
}

function drawCompanions(ledger: Ledger, { families, values }: View): void {
  const owned: Partial<Record<string, number>> = families.pet;
  const { members = [] } = ledger.economy.families.find(({ name }) => name === "pet") ?? {};
  const pets = members.map(({ name, meta }) => {
    const label = `${meta.title} ×${owned[name] ?? 0}`;
    return element("li", owned[name] ? "" : "absent", icon(String(meta.icon)), label);
  });
  $("#pets").replaceChildren(...pets);
  const toGo = values.summons_to_go ?? 0;
  const promise = `One is sure ${toGo > 1 ? `within ${toGo} summons` : "to come next"}.`;
  const waits = ledger.offer("summon")?.mayChange.includes("odds");
  $("#pity").textContent = waits ? "Waiting for the server's roll." : promise;
}
