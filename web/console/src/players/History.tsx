// A player's receipts, filtered and paged.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, playerPath } from "../api.js";
import { amounts, dateTime, number } from "../format.js";
import type { PlayerView, Receipt, ReceiptPage } from "../types.js";
import { Field, Select } from "../ui/fields.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "../ui/paging.js";
import { Entry } from "./Entry.js";

const NO_FILTERS = { stat: "", outcome: "", from: "", to: "" };
const OUTCOMES = [
  ["", "Any"],
  ["applied", "Applied"],
  ["refused", "Refused"],
] as const;

interface Props {
  view: PlayerView;
  /** The list is read again when this changes. */
  formsClosed: number;
  onReverse: (receipt: Receipt) => void;
}

/** A field's local time, which is to the minute. */
function instant(text: string, plusMs = 0): number | null {
  return text ? new Date(text).getTime() + plusMs : null;
}

export function History({ view, formsClosed, onReverse }: Props): VNode {
  const [filters, setFilters] = useState(NO_FILTERS);
  const paging = usePaging(filters);
  const { stat, outcome, from, to } = filters;
  const query = { stat, outcome, since_ms: instant(from), until_ms: instant(to, 60_000) };
  const load = useLoad(async () => {
    const path = playerPath(view.player);
    // The version is read first, so that it never claims more than the page has.
    const { version } = await get<PlayerView>(path);
    const position = { before: paging.cursor, limit: PAGE_SIZE };
    return { version, ...(await get<ReceiptPage>(`${path}/receipts`, { ...query, ...position })) };
  }, [query, paging.cursor, formsClosed]);

  const filtered = Object.values(filters).some(Boolean);
  const bind = (name: keyof typeof filters): { value: string; set: (value: string) => void } => ({
    value: filters[name],
    set: (value) => setFilters((filters) => ({ ...filters, [name]: value })),
  });
  const timeField = (label: string, name: "from" | "to"): VNode => (
    <Field label={label}>
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        value={filters[name]}
        onInput={(event) => bind(name).set(event.currentTarget.value)}
      />
    </Field>
  );

  function showNewest(): void {
    paging.go([]);
    load.reload();
  }
  // New receipts wait to be asked for, or rows would move under the pointer.
  const behind = load.data && !load.stale && view.version > load.data.version;
  const tools = (
    <>
      {behind && <button onClick={showNewest}>Show new activity</button>}
      {filtered && <button onClick={() => setFilters(NO_FILTERS)}>Clear filters</button>}
    </>
  );
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

  return (
    <Card
      title="History"
      about={`Newest first. Times are in your time zone, ${zone}.`}
      tools={tools}
    >
      <div class="filters">
        <Select
          label="Stat"
          options={[["", "Any"], ...Object.keys(view.stats)]}
          {...bind("stat")}
        />
        <Select label="Outcome" options={OUTCOMES} {...bind("outcome")} />
        {timeField("From", "from")}
        {timeField("To", "to")}
      </div>
      <Loaded load={load}>
        {({ receipts, next, reversed, checkpoint }) => (
          <>
            {receipts.length > 0 ? (
              <ol class="history">
                {receipts.map((receipt) => (
                  <Entry
                    key={receipt.id}
                    receipt={receipt}
                    reversed={receipt.id in reversed}
                    original={receipts.find(({ id }) => id === receipt.reverses)}
                    onReverse={() => onReverse(receipt)}
                  />
                ))}
              </ol>
            ) : (
              <p class="empty">
                {from && to && from > to
                  ? "“From” is later than “To”."
                  : `No receipts ${filtered ? "match these filters" : "are left"}.`}
              </p>
            )}
            {checkpoint && next === null && (
              <p class="notice">
                Receipts up to #{number(checkpoint.seq)}, of {dateTime(checkpoint.at_ms)}, were
                pruned. They left the player with {amounts(checkpoint.amounts) || "nothing"}.
              </p>
            )}
            <Pager paging={paging} next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
