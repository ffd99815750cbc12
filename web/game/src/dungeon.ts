// The dungeon is a hold: winning commits it, and fleeing releases it.
//
// Its panel is always on the page, at one size, so a click too many lands on an idle button.

import type { Ledger, Pending, Result, View } from "statledger";
import { $, shake } from "./page.js";
import { clock, gains, reason, subjectOf } from "./words.js";

const TROLL_HEALTH = 6;
/** The page's clock and the ledger's may differ this much on when a hold ends. */
const SLACK_MS = 1_500;

export class Dungeon {
  readonly #ledger: Ledger;
  readonly #onChange: () => void;
  #fight: { hold: string; hits: number; endsAtMs: number } | undefined;
  /** Holds whose commit or release has no answer yet. */
  readonly #ending = new Set<string>();
  /** Where the package cannot predict, a hold is in the view only once the server has answered. */
  #entering = false;

  constructor(ledger: Ledger, onChange: () => void) {
    this.#ledger = ledger;
    this.#onChange = onChange;
    $("#fight").onclick = () => this.#hit();
    $("#flee").onclick = () => this.#end("release", "You fled.");
  }

  get isOpen(): boolean {
    return !!this.#fight || (this.#entering && !this.#ledger.view.predicted);
  }

  enter(entry: Pending): void {
    this.#entering = true;
    const answered = (): void => {
      this.#entering = false;
      this.#onChange();
    };
    entry.then(answered, answered);
    // Scrolling would put another button under a finger that is about to tap again.
    $("#fight").focus({ preventScroll: true });
    this.#onChange();
  }

  draw(view: View): void {
    // Another tab or device may have opened a dungeon too. It is fought next.
    const [hold, ...others] = view.holds.filter(({ id }) => !this.#ending.has(id));
    if (this.#fight && this.#fight.hold !== hold?.id) {
      const timedOut = performance.now() >= this.#fight.endsAtMs - SLACK_MS;
      this.#fight = undefined;
      tell(timedOut ? "Time ran out, and you left." : "Time ran out, or it was ended elsewhere.");
    }
    for (const button of [$("#fight"), $("#flee")]) button.ariaDisabled = String(!hold);
    $("#dungeon").className = hold ? "open" : "";
    if (!hold) return void ($("#troll").textContent = "");

    if (!this.#fight) tell("A troll blocks the way.");
    const { expiresInMs } = hold;
    const endsAtMs = performance.now() + (expiresInMs ?? Infinity);
    this.#fight = { hold: hold.id, hits: this.#fight?.hits ?? 0, endsAtMs };
    const hits = TROLL_HEALTH - this.#fight.hits;
    const time = expiresInMs === null ? "" : `, ${clock(expiresInMs)} left`;
    const more = others.length > 0 ? ` ${others.length} more behind it.` : "";
    $("#troll").textContent = `${hits} ${hits === 1 ? "hit" : "hits"} to go${time}.${more}`;
  }

  /** Tells how a dungeon really ended, also one of another tab or from before a reload. */
  hear(result: Result): void {
    if (this.#fight) return;
    const { action, kind } = subjectOf(result) ?? {};
    if (result.outcome === "applied") {
      if (kind === "commit") tell(`You won! ${gains(result.receipt)}`);
      if (kind === "release") tell("You fled.");
    } else if (kind === "commit") {
      tell(`Your win was taken back. ${reason(result.refusal)}.`);
    } else if (action === "dungeon" && kind === "action") {
      tell(`You did not get in. ${reason(result.refusal)}.`);
    }
  }

  #hit(): void {
    if (!this.#fight) return;
    shake($("#dungeon"));
    if (++this.#fight.hits === TROLL_HEALTH) this.#end("commit", "You won!");
    else this.draw(this.#ledger.view);
  }

  #end(how: "commit" | "release", words: string): void {
    if (!this.#fight) return;
    const { hold } = this.#fight;
    this.#fight = undefined;
    tell(words);
    this.#ending.add(hold);
    const answered = (): void => void this.#ending.delete(hold);
    this.#ledger[how](hold).then(answered, answered);
  }
}

function tell(text: string): void {
  $("#tale").textContent = text;
}
