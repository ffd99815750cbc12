// Tells of results. A queue brings many at once, so gains are added up, and what the server refused
// stays on the page until the player has read it.

import type { Ledger, Receipt, Result } from "statledger";
import { $, element, toast } from "./page.js";
import { gains, reason, subjectOf, title } from "./words.js";

export function announceResults(ledger: Ledger): void {
  /** Since the queue was last empty. */
  let applied: Receipt[] = [];
  const refused = new Map<string, number>();

  const tellGains = (): void => {
    toast(gains(...applied));
    if (ledger.view.pending === 0) applied = [];
  };
  const drawRefusals = (): void => {
    const times = (count: number): string => (count > 1 ? `${count} × ` : "");
    const rows = [...refused].map(([text, count]) => element("li", "", times(count) + text));
    $("#notice ul").replaceChildren(...rows);
    $("#notice").hidden = rows.length === 0;
  };

  ledger.onResult((result: Result) => {
    if (result.outcome === "applied") {
      applied.push(result.receipt);
      return queueMicrotask(tellGains);
    }
    // Without a subject the package refused it at once, and the page never showed it as done.
    const subject = subjectOf(result);
    if (!subject) return toast(reason(result.refusal));
    const why = reason({ ...result.refusal, short: undefined });
    const text = `${title(subject.action ?? "dungeon")} did not count. ${why}.`;
    refused.set(text, (refused.get(text) ?? 0) + 1);
    drawRefusals();
  });
  $("#notice button").onclick = () => {
    refused.clear();
    drawRefusals();
  };
}
