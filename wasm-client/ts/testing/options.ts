// Checks what a test passes in, as far as the wasm cannot.

import { LedgerError } from "../error.js";
import type { GameOptions } from "./types.js";

/** A Monday at noon. It is fixed, since the ids of commands, and so the dice, follow the time. */
const DEFAULT_NOW = "2026-01-05T12:00:00Z";
/** `Date` reads any other form in the machine's own time zone, or as each engine pleases. */
const INSTANT = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/;

export function optionsOf<T extends object>(given: T | undefined): Partial<T> {
  if (given == null) return {};
  if (typeof given === "object" && !Array.isArray(given)) return given;
  throw new LedgerError("bad_request", `options must be an object, not ${String(given)}`);
}

export function economyText(toml: unknown): string {
  if (typeof toml === "string") return toml;
  const how = 'as readFileSync(path, "utf8") or an import with ?raw gives it';
  throw new LedgerError("bad_request", `the economy must be the text of its file, ${how}`);
}

export function startOf(options: GameOptions | undefined): { seed: number; now: number } {
  const { seed = 1, now = DEFAULT_NOW, ...rest } = optionsOf(options);
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined)
    throw new LedgerError(
      "bad_request",
      `unknown option \`${unknown}\`; there are \`seed\` and \`now\``,
    );
  if (!Number.isSafeInteger(seed))
    throw new LedgerError(
      "bad_request",
      `seed must be a whole number, not ${JSON.stringify(seed)}`,
    );
  const nowMs = typeof now === "string" ? INSTANT.test(now) && Date.parse(now) : now?.valueOf();
  if (typeof nowMs !== "number" || !Number.isSafeInteger(nowMs)) {
    const wanted = `a Date, whole milliseconds since 1970, or an instant like "${DEFAULT_NOW}"`;
    throw new LedgerError("bad_request", `now must be ${wanted}, not ${String(now)}`);
  }
  return { seed, now: nowMs };
}
