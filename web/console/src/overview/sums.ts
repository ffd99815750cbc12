import type { Amounts } from "../types.js";

export function largestFirst(amounts: Amounts): [string, number][] {
  return Object.entries(amounts).sort(([, a], [, b]) => b - a);
}

/** A sum is filed under an action's name, or else under one of the API's codes in brackets. */
export function sourceName(source: string, inWords: (code: string) => string): string {
  return source.startsWith("(") ? inWords(source.slice(1, -1)) : source;
}
