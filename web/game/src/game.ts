// The whole game. It names actions and draws the view; the rules are in economy.toml.

import type { ActionName, Ledger, StatName, View } from "statledger";
import { $, all, shake, toast } from "./page.js";
import { amounts, clock, gains, reason, status } from "./words.js";

const BOSS_HEALTH = 600;
const TROLL_HEALTH = 6;

export function play(ledger: Ledger): void {
  $("#player").textContent = ledger.player;

  for (const button of all("[data-action]")) {
    const action = button.dataset.action as ActionName;
    button.onclick = () => ledger.perform(action);
    ledger.subscribe(() => {
      const check = ledger.check(action);
      button.ariaDisabled = String(!check.ok);
      $(".price", button).textContent = amounts(ledger.price(action)) || "Free";
      $(".why", button).textContent = check.ok ? "" : reason(check);
    });
  }
  ledger.subscribe(drawStats);
  ledger.onResult((result) => {
    toast(result.outcome === "applied" ? gains(result.receipt) : reason(result.refusal));
    if (result.receipt?.counts) shake($("#dragon"));
    if (result.receipt?.counts ?? result.receipt?.pools) void drawWorld(ledger);
  });
  runDungeon(ledger);
  void drawWorld(ledger);
  setInterval(() => void drawWorld(ledger), 5_000);
}

function drawStats(view: View): void {
  const { amount, cap, nextInMs } = view.stats.energy;
  $("#energy").textContent = `${amount} / ${cap}`;
  $("#countdown").textContent = nextInMs === null ? "Full" : `+1 in ${clock(nextInMs)}`;
  Object.assign($("#energy-bar"), { max: cap, value: amount });
  for (const label of all("[data-stat]")) {
    label.textContent = String(view.stats[label.dataset.stat as StatName].amount);
  }
  $("#status").textContent = status(view);
  $("#status").className = view.status;
}

/** The dungeon is a hold: winning commits it, and fleeing releases it. */
function runDungeon(ledger: Ledger): void {
  let hits = 0;
  const draw = ({ holds: [hold] }: View): void => {
    const entering = hold && $("#dungeon").hidden;
    if (!hold && $("#dungeon").matches(":focus-within")) $("[data-action=dungeon]").focus();
    $("#dungeon").hidden = !hold;
    if (!hold) return void (hits = 0);
    $("#troll").textContent = `${TROLL_HEALTH - hits} hits to go, ${clock(hold.expiresInMs)} left.`;
    $("#flee").onclick = () => ledger.release(hold.id);
    $("#fight").onclick = () => {
      shake($("#dungeon"));
      hits = (hits + 1) % TROLL_HEALTH;
      if (hits === 0) ledger.commit(hold.id);
      draw(ledger.view);
    };
    if (entering) $("#fight").focus();
  };
  ledger.subscribe(draw);
}

/** What all players share. Offline, the last figures stay. */
async function drawWorld(ledger: Ledger): Promise<void> {
  const reads = Promise.all([ledger.counter("boss_damage"), ledger.pool("swords")]);
  const [damage, swords] = await reads.catch(() => []);
  if (damage === undefined) return;
  const health = BOSS_HEALTH - (damage % BOSS_HEALTH);
  Object.assign($("#boss-bar"), { max: BOSS_HEALTH, value: health });
  $("#boss-health").textContent = String(health);
  $("#slain").textContent = String(Math.floor(damage / BOSS_HEALTH));
  $("#swords").textContent = String(swords);
}
