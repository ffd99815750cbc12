// The address after the `#`, since the server has the console at one path only.

import { signal } from "@preact/signals";

export interface Route {
  page: string;
  /** A player's id, or an economy's version. */
  item: string;
  query: URLSearchParams;
}

function read(): Route {
  const [, page, item = "", query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  try {
    const decoded = decodeURIComponent(item);
    return { page: page || "players", item: decoded, query: new URLSearchParams(query) };
  } catch {
    // A link that was cut in the middle of an escape leads nowhere.
    return { page: "", item: "", query: new URLSearchParams() };
  }
}

export const route = signal(read());
/** While true, Back and links lead nowhere, since leaving the page would stop its work. */
export const mustStay = signal(false);
addEventListener("hashchange", ({ oldURL }) => {
  if (mustStay.peek()) history.pushState(null, "", oldURL);
  else route.value = read();
});

export function href(page: string, item?: string | number): string {
  return item === undefined ? `#/${page}` : `#/${page}/${encodeURIComponent(item)}`;
}

export type Query = Record<string, string | number | null | undefined>;

/** With its `?`. Empty values are left out. */
export function queryText(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return text && `?${text}`;
}

/** Replaces the address's query, without a new entry for Back to go through. */
export function setQuery(query: Query): void {
  const { page, item } = route.value;
  history.replaceState(null, "", href(page, item || undefined) + queryText(query));
  route.value = read();
}

/** A player's page, with the history at this receipt. */
export function receiptHref(player: string, id: string): string {
  return href("players", player) + queryText({ receipt: id });
}
