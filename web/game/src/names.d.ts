// Written by `statledger economy types`. Run it again when the economy changes.
import "statledger";

declare module "statledger" {
  interface Names {
    stat: "damage" | "energy" | "foxes" | "gold" | "level" | "mushrooms" | "owls" | "potions" | "xp";
    action: "brew" | "chest" | "drink" | "forge" | "gather" | "heirloom" | "hire_fox" | "hire_owl" | "level_up" | "peddle" | "quest" | "scrap" | "sell" | "strike" | "upgrade";
    automatic: "brew" | "gather" | "heirloom" | "level_up";
    pool: never;
    counter: never;
    value: "might";
    timer: never;
    window: never;
    period: "raid";
    leaderboard: "raid";
    product: never;
    members: {
      "item": "lantern" | "sword";
    };
    instances: {
      "gear": { of: Names["members"]["item"]; stat: "level" | "power"; timer: never };
    };
    args: {
      "forge": {
        "it": Names["members"]["item"];
      };
      "scrap": {
        "g": import("statledger").InstanceId<"gear">;
      };
      "sell": {
        "g": import("statledger").InstanceId<"gear">;
      };
      "upgrade": {
        "g": import("statledger").InstanceId<"gear">;
      };
    };
    commitArgs: Record<never, never>;
  }
}
