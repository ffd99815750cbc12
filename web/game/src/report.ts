// What a cheat sent, what came back, and whether the books still add up.

import type { History, Ledger, Receipt } from "statledger";
import { $, element, until } from "./page.js";
import { wire, type Exchange } from "./wire.js";

interface ServerState {
  version: number;
  stats: Record<string, { amount: number }>;
}

/** A receipt or a problem. */
type Body = Partial<Receipt> & { code?: string; detail?: string; receipt?: Receipt };

export class Report {
  readonly #ledger: Ledger;
  readonly #path: string;
  readonly #log = element("div", "log");
  readonly #verdict = element("p", "verdict", "Under way…");
  readonly #exchanges: Exchange[] = [];

  constructor(ledger: Ledger, path: string, about: string) {
    this.#ledger = ledger;
    this.#path = path;
    $("#report").replaceChildren(element("p", "", about), this.#log, this.#verdict);
  }

  async watch(cheat: () => Promise<string | void>): Promise<void> {
    try {
      await this.#settled();
      const before = await this.#read<ServerState>(`?min_version=${this.#ledger.view.version}`);
      wire.onExchange = (exchange) => exchange.sent && this.#record(exchange);
      this.#log.after(element("p", "outcome", (await cheat()) ?? ""));
      await this.#settled();
      await this.#audit(before);
    } catch (error) {
      this.#conclude("wrong", `It could not be tried: ${(error as Error).message}`);
    } finally {
      wire.onExchange = () => {};
    }
  }

  #settled(version = 0): Promise<void> {
    return until(
      this.#ledger,
      () => !this.#ledger.view.pending && this.#ledger.view.version >= version,
    );
  }

  async #read<T>(suffix: string): Promise<T> {
    const response = await wire.send(this.#path + suffix);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return (await response.json()) as T;
  }

  /** Compares three things that must agree: the receipts, the server's balance and the page's. */
  async #audit(before: ServerState): Promise<void> {
    const { receipts } = await this.#read<History>("/receipts?limit=500");
    const after = await this.#read<ServerState>(`?min_version=${receipts[0].seq}`);
    await this.#settled(after.version);
    // The player may have gone on playing, and then the page is ahead of these reads.
    if (this.#ledger.view.version > receipts[0].seq) return this.#audit(before);

    const fresh = receipts.filter((receipt) => receipt.seq > before.version);
    const sent = this.#exchanges.map((exchange) => exchange.sent).join();
    const paid = fresh.filter(
      ({ id, outcome }) => outcome === "applied" && sent.includes(id),
    ).length;
    const gold = fresh.flatMap((receipt) => receipt.changes).filter(({ stat }) => stat === "gold");
    const delta = gold.reduce((sum, change) => sum + change.delta, 0);
    const [from, to, shown] = [before, after, this.#ledger.view].map(
      ({ stats }) => stats.gold.amount,
    );
    const right = addsUp(fresh) && from + delta === to && to === shown;
    this.#conclude(
      right ? "right" : "wrong",
      element("b", "", right ? "The balance is right. " : "The balance is wrong! "),
      `${paid} applied. Gold was ${from} and receipts add ${delta}; `,
      `the server has ${to} and the page shows ${shown}.`,
    );
  }

  #conclude(kind: string, ...content: (Node | string)[]): void {
    this.#verdict.className = `verdict ${kind}`;
    this.#verdict.replaceChildren(...content);
  }

  /** Exchanges that asked for the same and ended alike take one entry. */
  #record(exchange: Exchange): void {
    this.#exchanges.push(exchange);
    const groups = new Map<string, Exchange[]>();
    for (const each of this.#exchanges) {
      const key = [each.line, each.sent.match(/"action":"[^"]*"/g), summary(each)].join();
      groups.set(key, [...(groups.get(key) ?? []), each]);
    }
    const entries = [...groups.values()].map((alike) => {
      const [{ line, sent, answer }] = alike;
      const times = alike.length > 1 ? `${alike.length} × ` : "";
      return element(
        "details",
        "",
        element(
          "summary",
          "",
          element("span", "sent", `${times}POST …/${line.split("/").at(-1)} ${abridge(sent)}`),
          element("span", "answer", times + summary(alike[0])),
        ),
        element("pre", "", `${line}\n${sent}\n\n${JSON.stringify(JSON.parse(answer), null, 1)}`),
      );
    });
    this.#log.replaceChildren(...entries);
  }
}

/** No id ran twice, and each change starts from the balance that the one before it left. */
function addsUp(newestFirst: Receipt[]): boolean {
  const balances = new Map<string, number>();
  for (const { stat, delta, balance } of newestFirst.toReversed().flatMap((it) => it.changes)) {
    if (balance < 0 || (balances.get(stat) ?? balance - delta) + delta !== balance) return false;
    balances.set(stat, balance);
  }
  return new Set(newestFirst.map((receipt) => receipt.id)).size === newestFirst.length;
}

function abridge(json: string): string {
  return json
    .replace(/[\da-f-]{32}([\da-f]{4})/g, "…$1")
    .replaceAll('"', "")
    .replaceAll(",", ", ");
}

function summary({ status, answer, replayed }: Exchange): string {
  const body = JSON.parse(answer) as Body & { results?: { replayed: boolean; body: Body }[] };
  const endings = (body.results ?? [{ replayed, body }]).map(
    (result) =>
      (result.body.code ?? result.body.outcome ?? "") +
      (result.replayed ? " earlier: the same receipt again" : ""),
  );
  return `${status} ${endings.join(", ")}`;
}
