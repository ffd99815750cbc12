// Each piece of gear is an instance, with its own stats and its own offers.

import type { Ledger, View } from "statledger";
import { $, arm, keyed, write } from "./page.js";
import { amounts, obstacle } from "./words.js";

export function drawGear(ledger: Ledger, { instances: { gear } }: View): void {
  const cards = keyed(
    $("#gear"),
    "#gear-card",
    gear.map(({ id }) => id),
  );
  gear.forEach(({ id, stats, busy }, at) => {
    const [card, args] = [cards[at], { g: id }];
    for (const action of ["upgrade", "sell", "scrap"] as const) {
      const offer = ledger.offer(action, { args });
      const button = $(`[name=${action}]`, card);
      button.hidden = !offer;
      if (!offer) continue;
      const { meta, cost, reward, check } = offer;
      const labels = {
        upgrade: `Upgrade, ${amounts(cost)}`,
        sell: busy ? "On the market" : "Sell on the market",
        scrap: `Scrap for ${amounts(reward)}`,
      };
      write(button, labels[action]);
      arm(button, obstacle(check), () => ledger.perform(action, { args, maxCost: cost }));
      write($("b", card), String(meta.title));
      $("use", card).setAttribute("href", `/icons.svg#${meta.icon}`);
    }
    write($(".price", card), `Level ${stats.level}, power ${stats.power}`);
  });
}
