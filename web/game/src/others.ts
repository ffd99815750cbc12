// What the player shares with others: the raid's board, its prizes and the market.

import type { Leaderboard, Ledger, Parcel, ParcelPage, Profile } from "statledger";
import { $, arm, keyed, toast, write } from "./page.js";
import { amounts, goods } from "./words.js";

const READ_EVERY_MS = 2_000;

const nameOf = ({ name, tag }: Profile): string => name ?? `Stranger ${tag.slice(0, 4)}`;

export function meetOthers(ledger: Ledger): void {
  let own: Profile | undefined;
  const input = $("#name") as HTMLInputElement;

  // The server announces a player's own inbox. What all share has to be asked for.
  async function read(): Promise<void> {
    if (!own) {
      own = await ledger.profile();
      input.value ||= own.name ?? "";
    }
    const [board, market] = await Promise.all([
      ledger.leaderboard("raid", { limit: 5 }),
      ledger.market("gear", { limit: 8 }),
    ]);
    drawBoard(board);
    drawMarket(ledger, market, own.tag);
  }
  // Offline, the last figures stay.
  const refresh = (): unknown => document.hidden || read().catch(() => {});
  refresh();
  setInterval(refresh, READ_EVERY_MS);
  document.addEventListener("visibilitychange", refresh);
  ledger.onResult(({ receipt }) => receipt?.parcel && refresh());
  ledger.onInbox((inbox) => drawInbox(ledger, inbox));

  ($("#rival") as HTMLAnchorElement).href = `/?as=rival-${Date.now().toString(36)}`;
  $("#naming").onsubmit = (event) => {
    event.preventDefault();
    ledger.setName(input.value).then(refresh, (error: Error) => toast(error.message));
  };
}

function drawBoard({ entries, me }: Leaderboard): void {
  const shown = me && me.rank > entries.length ? [...entries, me] : entries;
  keyed(
    $("#board"),
    "#row",
    shown.map(({ tag }) => tag),
  ).forEach((row, at) => {
    write($("b", row), `${shown[at].rank}. ${nameOf(shown[at])}`);
    write($("span", row), `${shown[at].score} damage`);
    row.className = shown[at].tag === me?.tag ? "own" : "";
  });
}

function drawMarket(ledger: Ledger, { parcels }: ParcelPage, ownTag: string): void {
  drawParcels(ledger, $("#market"), parcels, ({ id, from, price }) =>
    from?.tag === ownTag
      ? [`yours, at ${amounts(price)}`, "Take back", () => ledger.release(id)]
      : [from ? nameOf(from) : "", `Buy, ${amounts(price)}`, () => ledger.accept(id)],
  );
}

function drawInbox(ledger: Ledger, { parcels }: ParcelPage): void {
  drawParcels(ledger, $("#inbox"), parcels, ({ id, meta, message }) => [
    meta?.rank ? `for rank ${meta.rank}` : (message ?? ""),
    "Claim",
    () => ledger.accept(id),
  ]);
}

type Row = [note: string, label: string, press: () => unknown];

function drawParcels(
  ledger: Ledger,
  list: HTMLElement,
  parcels: Parcel[],
  describe: (parcel: Parcel) => Row,
): void {
  keyed(
    list,
    "#row",
    parcels.map(({ id }) => id),
  ).forEach((row, at) => {
    const [[note, label, press], button] = [describe(parcels[at]), $("button", row)];
    write($("b", row), goods(parcels[at], ledger.economy));
    write($("span", row), note);
    write(button, label);
    button.hidden = false;
    arm(button, "", press);
  });
}
