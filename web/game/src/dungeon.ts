// The dungeon is a hold: winning commits it, and fleeing releases it.
//
// Its panel is always on the page, at one size, and stays in sight for a fight and a moment longer.
// So a click too many lands on an idle button.

import type { Ledger, Pending, Result, View } from "statledger";
import { $, shake } from "./page.js";
import { clock, gains, reason, subjectOf } from "./words.js";

const TROLL_HEALTH = 6;
/** The page's clock and the ledger's may differ this much on when a hold ends. */
const SLACK_MS = 1_500;
/** How long the panel stays in sight after a fight, or the last click on it. */
const LINGER_MS = 2_500;

export class Dungeon {
  readonly #ledger: Ledger;
  readonly #onChange: () => void;
  #fight: { hold: string; hits: number; endsAtMs: number } | undefined;
  /** Holds whose commit or release has no answer yet. */
  readonly #ending = new Set<string>();
  /** Where the package cannot predict, a hold is in the view only once the server has answered. */
  #entering = false;
  /** The hold that the panel tells of. A queue also brings the results of earlier ones. */
  #latest: string | undefined;
  #lingering: ReturnType<typeof setTimeout> | undefined;

  constructor(ledger: Ledger, onChange: () => void) {
    this.#ledger = ledger;
    this.#onChange = onChange;
    $("#fight").onclick = () => this.#hit();
    $("#flee").onclick = () => this.#end("release", "You fled.");
    $("#dungeon").onclick = () => this.#linger();
  }

  get isOpen(): boolean {
    return !!this.#fight || (this.#entering && !this.#ledger.view.predicted);
  }

  enter(entry: Pending): void {
    this.#entering = true;
    this.#latest = entry.id;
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
      const { hold: ended, endsAtMs } = this.#fight;
      const timedOut =
        view.timedOut.some(({ id }) => id === ended) || performance.now() >= endsAtMs - SLACK_MS;
      this.#fight = undefined;
      this.#linger();
      tell(timedOut ? "Time ran out, and you left." : "Time ran out, or it was ended elsewhere.");
    }
    for (const button of [$("#fight"), $("#flee")]) button.ariaDisabled = String(!hold);
    $("#dungeon").classList.toggle("open", !!hold);
    if (!hold) return void ($("#troll").textContent = "");

    $("#dungeon").classList.add("in-sight");
    this.#latest = hold.id;
    if (!this.#fight) tell("A troll blocks the way.");
    const { expiresInMs } = hold;
    const endsAtMs = performance.now() + (expiresInMs ?? Infinity);
    this.#fight = { hold: hold.id, hits: this.#fight?.hits ?? 0, endsAtMs };
    const hits = TROLL_HEALTH - this.#fight.hits;
    const time = expiresInMs === null ? "" : `, ${clock(expiresInMs)} left`;
    const more = others.length > 0 ? ` ${others.length} more behind it.` : "";
    $("#troll").textContent = `${hits} ${hits === 1 ? "hit" : "hits"} to go${time}.${more}`;
  }

  /** Tells how the latest dungeon really ended, also one of another tab or from before a reload. */
  hear(result: Result): void {
    const { action, kind, hold = result.id } = subjectOf(result) ?? {};
    if (this.#fight || (this.#latest ?? hold) !== hold) return;
    if (result.outcome === "applied") {
      // From before a reload, so whatever was told of the one before is over.
      if (action === "dungeon" && kind === "action" && !this.#latest) tell("The dungeon is quiet.");
      if (kind === "commit") tell(`You won! ${gains(result.receipt)}`);
      if (kind === "release") tell("You fled.");
    } else if (kind === "commit") {
      tell(`Your win was taken back. ${reason(result.refusal)}.`);
    } else if (action === "dungeon" && kind === "action") {
      tell(`You did not get in. ${reason(result.refusal)}.`);
    }
  }

  #linger(): void {
    clearTimeout(this.#lingering);
    const leave = (): void => void $("#dungeon").classList.toggle("in-sight", !!this.#fight);
    this.#lingering = setTimeout(leave, LINGER_MS);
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
