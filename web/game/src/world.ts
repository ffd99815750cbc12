// What all players share: the boss, and the swords that are left.

import type { Ledger } from "statledger";
import { $ } from "./page.js";

const BOSS_HEALTH = 600;
const READ_EVERY_MS = 5_000;

export class World {
  /** Undefined until it has been read. */
  swords: number | undefined;
  readonly #ledger: Ledger;
  readonly #onChange: () => void;

  constructor(ledger: Ledger, onChange: () => void) {
    this.#ledger = ledger;
    this.#onChange = onChange;
    let wasOnline = false;
    ledger.subscribe(({ status }) => {
      if (status === "online" && !wasOnline) void this.read();
      wasOnline = status === "online";
    });
    setInterval(() => void this.read(), READ_EVERY_MS);
  }

  /** Offline, the last figures stay. */
  async read(): Promise<void> {
    const reads = Promise.all([this.#ledger.counter("boss_damage"), this.#ledger.pool("swords")]);
    const [damage, swords] = await reads.catch(() => []);
    if (damage === undefined) return;
    const health = BOSS_HEALTH - (damage % BOSS_HEALTH);
    Object.assign($("#boss-bar"), { max: BOSS_HEALTH, value: health });
    $("#boss-health").textContent = String(health);
    $("#slain").textContent = String(Math.floor(damage / BOSS_HEALTH));
    $("#swords").textContent = String(swords);
    this.swords = swords;
    this.#onChange();
  }
}
