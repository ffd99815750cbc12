// The player's latest receipts, read again whenever there is a new one.

import type { Ledger, Receipt } from "statledger";
import { $, element } from "./page.js";
import { changes } from "./words.js";

const ROWS = 7;

export function showHistory(ledger: Ledger): void {
  let shown = 0;
  let reading = false;
  const refresh = async (): Promise<void> => {
    const { version, status } = ledger.view;
    if (reading || version === shown || status !== "online") return;
    reading = true;
    const page = await ledger.history({ limit: 60 }).catch(() => undefined);
    reading = false;
    if (!page) return;
    shown = version;
    $("#history").replaceChildren(...rows(page.receipts).slice(0, ROWS));
    return refresh();
  };
  ledger.subscribe(() => void refresh());
}

/** A run of the same refusal takes one row. */
function rows(receipts: Receipt[]): HTMLElement[] {
  const runs: { receipt: Receipt; count: number }[] = [];
  for (const receipt of receipts) {
    const run = runs.at(-1);
    const repeats = run && receipt.refusal && receipt.refusal.code === run.receipt.refusal?.code;
    if (repeats && receipt.action === run.receipt.action) run.count++;
    else runs.push({ receipt, count: 1 });
  }
  return runs.map(({ receipt, count }) => {
    const { action, kind, refusal } = receipt;
    const name = [action, kind !== "action" && kind].filter(Boolean).join(" ").replaceAll("_", " ");
    return element(
      "li",
      receipt.outcome,
      element("span", "seq", `#${receipt.seq}`),
      element("b", "", count > 1 ? `${name} ×${count}` : name),
      element("span", "", refusal ? `refused: ${refusal.code}` : changes(receipt).join(", ")),
    );
  });
}
