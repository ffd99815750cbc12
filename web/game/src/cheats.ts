// Attacks on the real server. None is faked, and each ends with a check of the books.

import type { Ledger, Receipt } from "statledger";
import { $, all } from "./page.js";
import { Report } from "./report.js";
import { wire } from "./wire.js";

const [MINUTE_MS, NIGHT_MS] = [60_000, 8 * 3_600_000];

interface Cheat {
  about: string;
  /** May say what came of it. */
  run(): Promise<string | void>;
}

export function offerCheats(ledger: Ledger): void {
  const path = `/v1/players/${encodeURIComponent(ledger.player)}`;
  const cheats = makeCheats(ledger, async (body) => {
    const response = await wire.send(
      `${path}/actions`,
      JSON.stringify({ id: randomId(), ...body }),
    );
    return (await response.json()) as Partial<Receipt>;
  });
  const buttons = all("[data-cheat]");
  let busy = false;
  for (const button of buttons) {
    const attempt = async (cheat: Cheat): Promise<void> => {
      busy = true;
      for (const other of buttons) other.ariaDisabled = String(other !== button);
      await new Report(ledger, path, cheat.about).watch(() => cheat.run());
      for (const other of buttons) other.ariaDisabled = "false";
      busy = false;
    };
    button.addEventListener("click", () => {
      if (!busy) void attempt(cheats[button.dataset.cheat ?? ""]);
    });
  }
}

function makeCheats(
  ledger: Ledger,
  post: (body: object) => Promise<Partial<Receipt>>,
): Record<string, Cheat> {
  const atOnce = (count: number, body: object): Promise<Partial<Receipt>[]> =>
    Promise.all(Array.from({ length: count }, () => post(body)));
  const piece = (): { g: string } => {
    const free = ledger.view.instances.gear.find(({ busy }) => !busy);
    if (!free) throw new Error("forge a piece of gear first");
    return { g: free.id };
  };
  return {
    twice: {
      about: "One quest, sent twice at once, hoping to be paid twice.",
      run: async () => void (await atOnce(2, { id: randomId(), action: "quest" })),
    },
    race: {
      about: "Fifty quests at once, hoping that all of them see the same energy.",
      run: async () => void (await atOnce(50, { action: "quest" })),
    },
    night: {
      about:
        "A command that claims to be made eight hours from now, hoping for a night's work by the foxes.",
      async run() {
        const { ran } = await post({ action: "quest", made_at_ms: Date.now() + NIGHT_MS });
        return `A night has 5760 trips for mushrooms, and the server counted ${ran?.gather ?? 0}.`;
      },
    },
    forge: {
      about: "An upgrade with a reward of our own, then one that offers to pay nothing.",
      async run() {
        const upgrade = { action: "upgrade", args: piece() };
        await post({ ...upgrade, reward: { level: 99 } });
        await post({ ...upgrade, max_cost: { gold: 0 } });
      },
    },
    dupe: {
      about:
        "After enough quests to be let on the market, one piece is put up twice at once, and then scrapped.",
      async run() {
        const args = piece();
        while (ledger.view.stats.level.amount < 2 && ledger.check("quest").ok)
          await ledger.perform("quest");
        const listed = (await atOnce(2, { action: "sell", args })).filter(({ parcel }) => parcel);
        if (listed.length > 0) await post({ action: "scrap", args });
        return `It went up ${listed.length === 1 ? "once" : `${listed.length} times`}.`;
      },
    },
    score: {
      about:
        "After an honest strike, ten more are dated a minute apart, to dodge the cooldown and top the board.",
      async run() {
        const struck = await post({ action: "strike" });
        const now = struck.at_ms ?? Date.now();
        const dated = Array.from({ length: 10 }, (_, ago) =>
          post({ action: "strike", made_at_ms: now - (ago + 1) * MINUTE_MS }),
        );
        const applied = (await Promise.all(dated)).filter(({ outcome }) => outcome === "applied");
        return `${applied.length} of them counted.`;
      },
    },
    offline: {
      about:
        "The network is cut. Keep playing, then come back: each command counts as of when it was made.",
      async run() {
        const button = $("[data-cheat=offline]");
        [wire.offline, button.textContent] = [true, "Come back online"];
        await new Promise((resolve) => button.addEventListener("click", resolve, { once: true }));
        [wire.offline, button.textContent] = [false, "Go offline"];
      },
    },
  };
}

/** A version 4 UUID. A page on plain HTTP lacks `crypto.randomUUID`. */
function randomId(): string {
  const digit = (): string => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}
