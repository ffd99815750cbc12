// The openings, laid out by date.

import type { VNode } from "preact";
import type { Opening, WindowCalendar } from "../types.js";
import { Card } from "../ui/Page.js";
import { midnight, stretch, wallDate, wallTime, weekday } from "./wall.js";

/** The part of an opening that lies on a date, if any. Dates and times sort as their text does. */
function hoursOn(date: string, { from, until }: Opening): string | null {
  if (from && from.local.slice(0, date.length) > date) return null;
  if (until && until.local <= midnight(date)) return null;
  const start = from && from.local > midnight(date) && wallTime(from.local);
  const end = until?.local.startsWith(date) && wallTime(until.local);
  if (from && until && start && end) return stretch(from, until, wallTime);
  return start ? `from ${start}` : end ? `until ${end}` : "all day";
}

export function Days({ dates, windows }: WindowCalendar): VNode {
  const openings = Object.entries(windows).flatMap(([name, openings]) =>
    openings.map((opening) => ({ name, opening })),
  );
  return (
    <Card title="Day by day">
      <ol class="days">
        {dates.map((date, index) => {
          const open = openings.flatMap(({ name, opening }) => {
            const hours = hoursOn(date, opening);
            return hours ? { name, hours } : [];
          });
          return (
            <li
              key={date}
              class={open.length === 0 ? "quiet" : undefined}
              style={{ "--weekday": weekday(date) + 1 }}
              aria-current={index === 0 ? "date" : undefined}
            >
              <time dateTime={date}>{wallDate(midnight(date))}</time>
              {open.map(({ name, hours }) => (
                <p>
                  {name} <small>{hours}</small>
                </p>
              ))}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
