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
addEventListener("hashchange", () => (route.value = read()));

export function href(page: string, item?: string | number): string {
  return item === undefined ? `#/${page}` : `#/${page}/${encodeURIComponent(item)}`;
}
