// A player's receipts, filtered and paged.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, hasCode, playerPath } from "../api.js";
import { amounts, dateTime, number } from "../format.js";
import { type Query, route, setQuery } from "../route.js";
import type { PlayerView, Receipt, ReceiptPage } from "../types.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { PAGE_SIZE } from "../ui/paging.js";
import { Entry } from "./Entry.js";
import { Filters, filtersIn, instant } from "./Filters.js";

interface Shown extends ReceiptPage {
  /** The player's version when the page was read. */
  version: number;
  /** By id, the `seq` of each receipt that is on the page or linked from it, unless it was pruned. */
  seqs: Map<string, number>;
  /** The id that the address names, if the player has no such receipt. */
  missing?: string;
}

/** The server looks through 5,000 receipts for one page. A click asks for up to this many. */
const MOST_STRETCHES = 20;

/** Where the search goes on, in the direction in which the query reads. */
function onward(
  query: Query,
  { next, previous }: Pick<ReceiptPage, "next" | "previous">,
): Query | null {
  if (query.after != null) return previous == null ? null : { after: previous };
  return next == null ? null : { before: next };
}

async function firstMatches(path: string, query: Query): Promise<ReceiptPage> {
  for (let stretch = 1; ; stretch++) {
    const page = await get<ReceiptPage>(path, query);
    const further = onward(query, page);
    if (page.receipts.length > 0 || !further || stretch === MOST_STRETCHES) return page;
    query = { ...query, ...further };
  }
}

/** With a `marked` id, the page starts at that receipt. */
async function read(player: string, query: Query, marked: string | null): Promise<Shown> {
  const path = playerPath(player);
  const seqs = new Map<string, number>();
  async function find(id?: string | null): Promise<void> {
    if (!id || seqs.has(id)) return;
    try {
      seqs.set(id, (await get<Receipt>(`${path}/receipts/${encodeURIComponent(id)}`)).seq);
    } catch (error) {
      if (!hasCode(error, "not_found") && !hasCode(error, "id_expired")) throw error;
    }
  }

  // The version is read first, so that it never claims more than the page has.
  const { version } = await get<PlayerView>(path);
  if (marked) await find(marked);
  const start = marked ? seqs.get(marked) : undefined;
  const position = { limit: PAGE_SIZE, ...(start && { before: start + 1 }) };
  const page = await firstMatches(`${path}/receipts`, { ...query, ...position });
  for (const { id, seq } of page.receipts) seqs.set(id, seq);
  const linked = [
    ...page.receipts.map(({ reverses }) => reverses),
    ...Object.values(page.reversed),
  ];
  await Promise.all(linked.map(find));
  return { ...page, version, seqs, missing: marked && !start ? marked : undefined };
}

interface Props {
  view: PlayerView;
  /** The list is read again when this changes. */
  formsClosed: number;
  onReverse: (receipt: Receipt) => void;
}

export function History({ view, formsClosed, onReverse }: Props): VNode {
  const address = route.value.query;
  const [filters, marked] = [filtersIn(address), address.get("receipt")];
  const [since_ms, until_ms] = [instant(filters, "from"), instant(filters, "to")];
  const position = { before: address.get("before"), after: address.get("after") };
  const query = {
    about: filters.stat,
    instance: filters.instance,
    outcome: filters.outcome,
    since_ms,
    until_ms,
    ...position,
  };
  const load = useLoad(() => read(view.player, query, marked), [query, marked, formsClosed]);
  // Only new fields lose what was half typed into the old ones.
  const [timesCleared, setTimesCleared] = useState(0);
  const filtered = Object.values(filters).some(Boolean);

  function go(position: Query = {}): void {
    setQuery({ ...filters, ...position });
    load.reload();
  }

  function clear(): void {
    setQuery({});
    setTimesCleared(timesCleared + 1);
  }

  // New receipts wait to be asked for, or rows would move under the pointer.
  const behind = load.data && !load.stale && view.version > load.data.version;
  const tools = (
    <>
      {behind && <button onClick={() => go()}>Show new activity</button>}
      {filtered && <button onClick={clear}>Clear filters</button>}
    </>
  );
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

  return (
    <Card
      title="History"
      about={`Newest first. Times are in your time zone, ${zone}.`}
      tools={tools}
    >
      <Filters key={timesCleared} view={view} filters={filters} set={setQuery} />
      <Loaded load={load}>
        {({ receipts, next, previous, reversed, checkpoint, seqs, missing }) => (
          <>
            {missing && (
              <p class="notice warn">
                The player has no receipt with the id {missing}. Its command has not arrived so far,
                or the receipt was pruned.
              </p>
            )}
            {receipts.length > 0 ? (
              <ol class="history">
                {receipts.map((receipt) => (
                  <Entry
                    key={receipt.id}
                    receipt={receipt}
                    reversal={reversed[receipt.id]}
                    seqs={seqs}
                    marked={receipt.id === marked && !load.stale}
                    onReverse={() => onReverse(receipt)}
                  />
                ))}
              </ol>
            ) : (
              <p class="empty">
                {since_ms !== null && until_ms !== null && since_ms >= until_ms
                  ? "“From” is later than “To”."
                  : onward(query, { next, previous })
                    ? `No match so far. “${query.after === null ? "Older" : "Newer"}” looks further.`
                    : `No ${(position.before ?? position.after) ? "further " : ""}receipts ${filtered ? "match these filters" : "are left"}.`}
              </p>
            )}
            {checkpoint && next == null && (
              <p class="notice">
                Receipts up to #{number(checkpoint.seq)}, of {dateTime(checkpoint.at_ms)}, were
                pruned. They left the player with {amounts(checkpoint.amounts) || "nothing"}.
              </p>
            )}
            <Pages next={next} previous={previous} go={go} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

type PagesProps = Pick<ReceiptPage, "next" | "previous"> & { go: (position: Query) => void };

function Pages({ next, previous, go }: PagesProps): VNode | null {
  if (next == null && previous == null) return null;
  const moves = [
    ["Newest", previous, {}],
    ["Newer", previous, { after: previous }],
    ["Older", next, { before: next }],
    ["Oldest", next, { after: 0 }],
  ] as const;
  return (
    <div class="pager">
      {moves.map(([label, more, position]) => (
        <button disabled={more == null} onClick={() => go(position)}>
          {label}
        </button>
      ))}
    </div>
  );
}
