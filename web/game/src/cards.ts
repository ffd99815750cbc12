// A button for each offer. Its words, its picture and its place on the page come from `meta`.

import type { ActionName, Ledger, Offer, Pending } from "statledger";
import { $, element, icon, toast } from "./page.js";
import { amounts, percent } from "./words.js";

type Bag = Partial<Record<string, number>>;

interface Game {
  /** Why the offer cannot be taken, or nothing if it can. */
  obstacle(offer: Offer): string;
  started(action: ActionName, pending: Pending): void;
}

export class Cards {
  readonly #ledger: Ledger;
  readonly #game: Game;
  #cards = new Map<string, HTMLElement>();

  constructor(ledger: Ledger, game: Game) {
    this.#ledger = ledger;
    this.#game = game;
  }

  /** A card stays the same element while its offer lasts, so it keeps the focus and its place. */
  draw(): void {
    const ledger = this.#ledger;
    const offers: Offer[] = [...ledger.offers(), ...ledger.offers("buy"), ...ledger.offers("sell")];
    const bag: Bag = ledger.view.families.item;
    const cards = new Map<string, HTMLElement>();
    for (const offer of offers) {
      const name = [offer.action, ...Object.values(offer.args)].join("-");
      const card = this.#cards.get(name) ?? newCard(name, offer);
      this.#fill(card, offer, bag);
      cards.set(name, card);
    }
    for (const [name, card] of this.#cards) if (!cards.has(name)) card.remove();
    this.#cards = cards;
  }

  #fill(card: HTMLElement, offer: Offer, bag: Bag): void {
    const { action, args, meta, cost, reward, odds, mayChange } = offer;
    const why = this.#game.obstacle(offer);
    const owned = bag[args.it] ?? 0;
    const [price, about] =
      action === "sell"
        ? [`${owned} in the bag`, `Sell one for ${amounts(reward)}.`]
        : [amounts(cost) || "Free", String(meta.about ?? "")];
    const chances = odds.map(({ meta, reward, chance }) =>
      element("span", "", String(meta.title ?? amounts(reward)), element("i", "", percent(chance))),
    );
    card.ariaDisabled = String(!!why);
    write($("b", card), String(meta.title ?? action));
    write($(".price", card), price);
    write($(".about", card), about);
    write($(".why", card), why || (mayChange.includes("cost") ? "The price may change" : ""));
    const waiting = element("p", "", "The odds depend on a roll that the server has yet to make.");
    $(".odds", card).replaceChildren(...(mayChange.includes("odds") ? [waiting] : chances));
    card.onclick = (): void => {
      if (why) return toast(why);
      // The price on the card is the most that the click can cost.
      const options = { args, maxCost: cost } as never;
      this.#game.started(action, this.#ledger.perform(action as "quest", options));
    };
  }
}

function newCard(name: string, { meta }: Offer): HTMLElement {
  const parts = ["price", "about", "odds", "why"].map((part) => element("span", part));
  const card = element("button", "card", icon(String(meta.icon)), element("b", ""), ...parts);
  card.dataset.action = name;
  (document.getElementById(`${meta.place}-cards`) ?? $("#market-cards")).append(card);
  return card;
}

function write(label: HTMLElement, text: string): void {
  if (label.textContent !== text) label.textContent = text;
}
