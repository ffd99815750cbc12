// Written by `statledger economy types`. Run it again when the economy changes.
import "statledger";

declare module "statledger" {
  interface Names {
    stat: "energy" | "gems" | "gold" | "level" | "pity" | "swords" | "xp";
    action: "buy" | "chest" | "dungeon" | "forage" | "gift" | "level_up" | "potion" | "quest" | "sell" | "strike" | "summon" | "sword";
    automatic: never;
    pool: "swords";
    counter: "boss_damage";
    value: "summons_to_go";
    timer: never;
    window: "night_market";
    period: never;
    members: {
      "item": "basket" | "charm" | "compass" | "lantern";
      "pet": "fox" | "owl" | "wisp";
    };
    instances: Record<never, never>;
    args: {
      "buy": {
        "it": Names["members"]["item"];
      };
      "sell": {
        "it": Names["members"]["item"];
      };
    };
    commitArgs: Record<never, never>;
  }
}
