// Seven attacks on the real server. None is faked, and each ends with a check of the books.

import type { Ledger } from "statledger";
import { $, all, until } from "./page.js";
import { Report } from "./report.js";
import { wire } from "./wire.js";

const DAY_MS = 86_400_000;

interface Cheat {
  about: string;
  run(): Promise<void>;
}

export function offerCheats(ledger: Ledger): void {
  const path = (): string => `/v1/players/${encodeURIComponent(ledger.player)}`;
  const cheats = makeCheats(ledger, (body) => wire.send(`${path()}/actions`, JSON.stringify(body)));
  const buttons = all("[data-cheat]");
  let busy = false;
  for (const button of buttons) {
    const attempt = async (cheat: Cheat): Promise<void> => {
      busy = true;
      for (const other of buttons) other.ariaDisabled = String(other !== button);
      const report = new Report(ledger, path(), cheat.about);
      await report.watch(() => cheat.run());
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
  post: (body: object) => Promise<Response>,
): Record<string, Cheat> {
  const forage = (): object => ({ id: randomId(), action: "forage" });
  return {
    twice: {
      about: "One forage, sent twice at once, hoping to be paid twice.",
      async run() {
        const command = forage();
        await Promise.all([post(command), post(command)]);
      },
    },
    replay: {
      about: "The last request, copied byte for byte and sent again.",
      async run() {
        if (!wire.lastPost) await post(forage());
        if (wire.lastPost) await wire.send(wire.lastPost.url, wire.lastPost.body);
      },
    },
    race: {
      about: "Fifty quests at once, hoping that all of them see the same energy.",
      async run() {
        await Promise.all(
          Array.from({ length: 50 }, () => post({ id: randomId(), action: "quest" })),
        );
      },
    },
    forge: {
      about: "A quest with a price and a reward of our own, then one that offers to pay nothing.",
      async run() {
        await post({
          id: randomId(),
          action: "quest",
          cost: { energy: 0 },
          reward: { gold: 9999 },
        });
        await post({ id: randomId(), action: "quest", max_cost: { energy: 0 } });
      },
    },
    drop: {
      about: "A forage whose reply is thrown away, so that the game has to send it again.",
      async run() {
        // It needs a point of energy to be sent at all.
        await until(ledger, () => ledger.check("forage").ok || ledger.view.frozen);
        wire.dropNextReply = true;
        await ledger.perform("forage").finally(() => (wire.dropNextReply = false));
      },
    },
    offline: {
      about:
        "The network is cut. Keep playing, then come back: each command counts as of when it was made.",
      async run() {
        const button = $("[data-cheat=offline]");
        const setOffline = (offline: boolean): void => {
          wire.offline = offline;
          button.textContent = offline ? "Come back online" : "Go offline";
        };
        setOffline(true);
        await new Promise((resolve) => button.addEventListener("click", resolve, { once: true }));
        setOffline(false);
      },
    },
    clock: {
      about:
        "With today's gift claimed, the clock jumps a day ahead to get tomorrow's. Then two " +
        "strikes are dated an hour back and a minute apart, to dodge their cooldown.",
      async run() {
        await ledger.perform("gift");
        const now = Date.now.bind(Date);
        Date.now = () => now() + DAY_MS;
        await post({ id: randomId(), action: "gift", made_at_ms: Date.now() });
        // Nothing is placed before the player's latest receipt, so both land on the same instant.
        for (const minutesAgo of [60, 59])
          await post({ id: randomId(), action: "strike", made_at_ms: now() - minutesAgo * 60_000 });
      },
    },
  };
}

/** A version 7 UUID, which carries the device's time. */
function randomId(): string {
  const hex = (digits: number): string =>
    Array.from(crypto.getRandomValues(new Uint8Array(digits)), (byte) =>
      (byte % 16).toString(16),
    ).join("");
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${hex(3)}-8${hex(3)}-${hex(12)}`;
}
