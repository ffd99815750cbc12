export { EconomyError, type Mistake } from "./economy-error.js";
export { createGame } from "./game.js";
export type * from "./types.js";
