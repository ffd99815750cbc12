// The server's lists only go forward, so going back takes the trail of cursors that led here.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

type Cursor = string | number;

export const PAGE_SIZE = 25;

interface Paging {
  cursor: Cursor | undefined;
  trail: Cursor[];
  go: (trail: Cursor[]) => void;
}

/** Starts again from the first page when `filters` change. */
export function usePaging(filters: unknown = null): Paging {
  const list = JSON.stringify(filters);
  const [state, setState] = useState({ list, trail: [] as Cursor[] });
  if (state.list !== list) setState({ list, trail: [] });
  const trail = state.list === list ? state.trail : [];
  return { cursor: trail.at(-1), trail, go: (trail) => setState({ list, trail }) };
}

interface Props {
  paging: Paging;
  next?: Cursor | null;
  labels?: [string, string];
}

export function Pager({ paging, next = null, labels = ["Newer", "Older"] }: Props): VNode | null {
  const { cursor, trail, go } = paging;
  if (next === null && trail.length === 0) return null;
  return (
    <div class="pager">
      <button disabled={trail.length === 0} onClick={() => go(trail.slice(0, -1))}>
        {labels[0]}
      </button>
      <span class="dim">Page {trail.length + 1}</span>
      {/* While a page loads, `next` still belongs to the one before. */}
      <button disabled={next === null} onClick={() => next !== cursor && go([...trail, next!])}>
        {labels[1]}
      </button>
    </div>
  );
}
