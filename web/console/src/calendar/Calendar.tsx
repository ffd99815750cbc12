// The economy's windows: which are open, and what opens when. The server works all of it out.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get } from "../api.js";
import { duration } from "../format.js";
import type { Opening, WindowCalendar } from "../types.js";
import { Select } from "../ui/fields.js";
import { Loaded, useLive } from "../ui/load.js";
import { Card, Page } from "../ui/Page.js";
import { useGameTime, useReloadAt } from "../ui/time.js";
import { Days } from "./Days.js";
import { stretch, wallDateTime } from "./wall.js";

const SPANS = [
  ["14", "2 weeks"],
  ["28", "4 weeks"],
  ["91", "13 weeks"],
] as const;

export function Calendar(): VNode {
  const [days, setDays] = useState<(typeof SPANS)[number][0]>("28");
  const load = useLive(() => get<WindowCalendar>("/admin/windows", { days }), [days]);
  const about = load.data && `Times are in the economy's time zone, ${load.data.timezone}.`;
  const tools = <Select label="Look ahead" options={SPANS} value={days} set={setDays} />;
  return (
    <Page title="Calendar" about={about} tools={tools}>
      <Loaded load={load}>
        {(calendar) =>
          Object.keys(calendar.windows).length === 0 ? (
            <p class="card empty">The economy has no windows.</p>
          ) : (
            <>
              <Windows calendar={calendar} reload={load.reload} />
              {calendar.cut && (
                <p class="notice warn">
                  There are too many openings to list, so the calendar ends early.
                </p>
              )}
              <Days {...calendar} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Windows({ calendar, reload }: { calendar: WindowCalendar; reload: () => void }): VNode {
  const now = useGameTime(calendar);
  const windows = Object.entries(calendar.windows);
  const ends = windows.flatMap(([, openings]) => openings.at(0)?.until?.at_ms ?? []);
  useReloadAt(calendar, ends, now, reload);

  const rows = windows.map(([name, openings]) => {
    const opening = openings.find(({ until }) => !until || until.at_ms > now);
    return { name, opening, opensMs: opening ? (opening.from?.at_ms ?? 0) : Number.MAX_VALUE };
  });
  rows.sort((a, b) => a.opensMs - b.opensMs);
  return (
    <Card title="Windows">
      <table class="even">
        <thead>
          <tr>
            <th>Window</th>
            <th>Now</th>
            <th class="wide-only">Present or next opening</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, opening }) => (
            <tr key={name}>
              <td>{name}</td>
              <td>
                {opening ? (
                  <State opening={opening} now={now} />
                ) : (
                  // A list that has run out since it was read says nothing of later openings.
                  <span class="dim">{calendar.windows[name].length > 0 ? "Closed" : "Over"}</span>
                )}
                {opening && <div class="narrow-only dim small">{span(opening)}</div>}
              </td>
              <td class="wide-only dim">{opening && span(opening)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

function State({ opening: { from, until }, now }: { opening: Opening; now: number }): VNode {
  if (from && from.at_ms > now) return <>Opens in {duration(from.at_ms - now)}</>;
  return (
    <>
      <span class="badge good">Open</span>{" "}
      {until ? `Closes in ${duration(until.at_ms - now)}` : "Never closes"}
    </>
  );
}

function span({ from, until }: Opening): string {
  if (from && until) return stretch(from, until, wallDateTime);
  const [start, end] = [from, until].map((edge) => edge && wallDateTime(edge.local));
  return start ? `From ${start}` : end ? `Until ${end}` : "Always";
}
