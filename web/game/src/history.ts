// The player's latest receipts, read again whenever there is a new one.

import type { Hold, Ledger, Receipt, View } from "statledger";
import { $, element } from "./page.js";
import { changes, deed, reason } from "./words.js";

const ROWS = 7;
const PAGE = 100;
/** A run of refusals that is longer than this many pages is shown as "at least so many". */
const MOST_PAGES = 5;
const RETRY_MS = 5_000;

/** A run of the same refusal takes one row. */
interface Row {
  receipt: Receipt;
  count: number;
  /** The run may go on in receipts that were not read. */
  open?: boolean;
}

export function showHistory(ledger: Ledger): void {
  let shown = 0;
  let reading = false;
  let read: HTMLElement[] = [];
  // A timeout has its receipt only after the player's next command, and is listed before that.
  const redraw = ({ version, timedOut }: View): void => {
    if (version === shown) $("#history").replaceChildren(...timedOut.map(drawTimeout), ...read);
  };
  const refresh = async (): Promise<void> => {
    const { version, status } = ledger.view;
    if (reading || version === shown || status !== "online") return;
    reading = true;
    const rows = await readRows(ledger).catch(() => undefined);
    if (rows) {
      shown = version;
      read = rows.map(draw);
      $("#history").replaceChildren(...read);
      redraw(ledger.view);
    } else {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    reading = false;
    return refresh();
  };
  ledger.subscribe((view) => {
    redraw(view);
    void refresh();
  });
}

/** Reads on until the row after the last has begun, since only then is the last one's count known. */
async function readRows(ledger: Ledger): Promise<Row[]> {
  const rows: Row[] = [];
  let before: number | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const { receipts, next } = await ledger.history({ before, limit: PAGE });
    for (const receipt of receipts) {
      const last = rows.at(-1);
      if (last && isSameRefusal(receipt, last.receipt)) last.count++;
      else rows.push({ receipt, count: 1 });
    }
    if (rows.length > ROWS || next === null) return rows.slice(0, ROWS);
    before = next;
  }
  rows[rows.length - 1].open = true;
  return rows;
}

function isSameRefusal(one: Receipt, other: Receipt): boolean {
  return !!one.refusal && one.refusal.code === other.refusal?.code && deed(one) === deed(other);
}

function drawTimeout({ action }: Hold): HTMLElement {
  const what = element("b", "", deed({ action, kind: "timeout" }));
  return element(
    "li",
    "",
    element("span", "seq", "…"),
    what,
    element("span", "", "no receipt yet"),
  );
}

function draw({ receipt, count, open }: Row): HTMLElement {
  const { refusal } = receipt;
  const times = count > 1 ? ` ×${count}${open ? "+" : ""}` : "";
  // How much was missing may differ within a run, so the row leaves that out.
  const why = refusal && `Refused: ${reason({ ...refusal, short: undefined })}`;
  return element(
    "li",
    receipt.outcome,
    element("span", "seq", `#${receipt.seq}`),
    element("b", "", deed(receipt) + times),
    element("span", "", why ?? changes(receipt).join(", ")),
  );
}
