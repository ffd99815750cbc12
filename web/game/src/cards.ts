// A button for each offer. Its words, its picture and its place on the page come from `meta`.

import type { Ledger, Offer } from "statledger";
import { $, arm, element, keyed, write } from "./page.js";
import { amounts, obstacle } from "./words.js";

export function drawCards(ledger: Ledger): void {
  const offers: Offer[] = [...ledger.offers(), ...ledger.offers("forge")];
  for (const place of ["boss", "adventure", "camp"]) {
    const here = offers.filter(({ meta }) => (meta.place ?? "adventure") === place);
    const keys = here.map(({ action, args }) => [action, ...Object.values(args)].join("-"));
    keyed($(`#${place}-cards`), "#offer-card", keys).forEach((card, at) =>
      fill(ledger, card, here[at]),
    );
  }
}

function fill(
  ledger: Ledger,
  card: HTMLElement,
  { action, args, meta, cost, odds, check }: Offer,
): void {
  $("use", card).setAttribute("href", `/icons.svg#${meta.icon}`);
  write($("b", card), String(meta.title ?? action));
  write($(".price", card), amounts(cost) || "Free");
  write($(".about", card), String(meta.about ?? ""));
  write($(".why", card), obstacle(check));
  const chances = odds.map(({ reward, chance }) =>
    element("span", "", amounts(reward), element("i", "", `${Math.round(100 * chance)}%`)),
  );
  if ($(".odds", card).textContent !== chances.map((it) => it.textContent).join(""))
    $(".odds", card).replaceChildren(...chances);
  // The price on the card is the most that the click can cost.
  arm(card, obstacle(check), () =>
    ledger.perform(action as "quest", { args, maxCost: cost } as never),
  );
}
