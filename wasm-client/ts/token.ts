// Reads a player's token.

import { LedgerError } from "./error.js";
import type { Options } from "./types.js";

/** The option `player`, which a game may have as a number. */
export function namedBy(options?: Pick<Options, "player">): string | undefined {
  return options?.player == null ? undefined : String(options.player);
}

export function subject(token: string, named?: string): string {
  const player = playerOf(token, named);
  if (player) return player;
  const wanted =
    named === undefined ? "whose `sub` is the player" : `with a claim that is ${named}`;
  throw new LedgerError("unauthenticated", `token must be a JWT ${wanted}`);
}

/**
 * Unverified: it only says whose routes to ask for, and the server checks it there. Where the game
 * has `named` the player, the package does not know which claim the server reads, so any will do.
 */
export function playerOf(token: string | undefined, named?: string): string | undefined {
  const claims = claimsOf(token);
  if (named === undefined) return typeof claims?.sub === "string" ? claims.sub : undefined;
  // A whole number too long for a double comes out rounded, on both sides alike.
  const isNamed = (claim: unknown): boolean => claim === named || claim === Number(named);
  return Object.values(claims ?? {}).some(isNamed) ? named : undefined;
}

/** Whether it is a player's token at all, and not an error page or nothing. */
export function isSomebodys(token: string, named?: string): boolean {
  return !!(named === undefined ? playerOf(token) : claimsOf(token));
}

function claimsOf(token: string | undefined): Record<string, unknown> | undefined {
  try {
    const binary = atob((token?.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    return JSON.parse(new TextDecoder().decode(bytes)) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}
