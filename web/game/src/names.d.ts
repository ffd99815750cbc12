// Written by `statledger economy types`. Run it again when the economy changes.
import "statledger";

declare module "statledger" {
  interface Names {
    stat: "energy" | "gems" | "gold" | "level" | "swords" | "xp";
    action: "chest" | "dungeon" | "forage" | "gift" | "level_up" | "potion" | "quest" | "strike" | "sword";
    pool: "swords";
    counter: "boss_damage";
  }
}
