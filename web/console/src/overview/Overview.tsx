// What all players have been doing.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get } from "../api.js";
import { dateTime, number, sum } from "../format.js";
import { href, queryText } from "../route.js";
import type { Overview as Sums } from "../types.js";
import { Select } from "../ui/fields.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card, Page, Tiles } from "../ui/Page.js";
import { kindName, refusalName } from "../words.js";
import { Activity } from "./Activity.js";
import { Days } from "./Days.js";
import { Flows } from "./Flows.js";
import { largestFirst, sourceName } from "./sums.js";

const PERIODS = [
  ["24", "Last 24 hours"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
] as const;

/** These are listed with the commands, but nobody sends them. */
const EVENTS = { "(create)": "New players", "(timeout)": "Holds timed out" };

const SPANS = [
  ["7", "Last 7"],
  ["30", "Last 30"],
  ["90", "Last 90"],
] as const;

export function Overview(): VNode {
  const [days, setDays] = useState("30");
  const tools = <Select label="Game days" options={SPANS} value={days} set={setDays} />;
  return (
    <Page title="Overview" tools={tools}>
      <Days count={days} />
      <Hours />
    </Page>
  );
}

function Hours(): VNode {
  const [hours, setHours] = useState("24");
  // The server counts the hour that has only begun as one, so a whole period takes one more.
  const load = useLoad(() => get<Sums>("/admin/overview", { hours: Number(hours) + 1 }), [hours]);
  const span =
    load.data && `, from ${dateTime(load.data.since_ms)} to ${dateTime(load.data.now_ms)}`;
  const tools = (
    <>
      <Select label="Period" options={PERIODS} value={hours} set={setHours} />
      <button onClick={load.reload}>Refresh</button>
    </>
  );
  return (
    <>
      <div class="heading">
        <div>
          <h2>Commands</h2>
          <p class="dim">All players{span}.</p>
        </div>
        <div class="tools">{tools}</div>
      </div>
      <Loaded load={load}>
        {(sums) =>
          Object.keys(sums.commands).length === 0 ? (
            <p class="card empty">Nothing happened in this period.</p>
          ) : (
            <>
              <Headline {...sums} />
              <Activity {...sums} />
              <Commands {...sums} />
              <Flows {...sums} />
            </>
          )
        }
      </Loaded>{" "}
    </>
  );
}

function Headline({ hours, commands }: Sums): VNode {
  const applied = sum(hours.map((hour) => hour.applied));
  const refused = sum(hours.map((hour) => hour.refused));
  const figures: [string, string | number][] = [
    ["Applied", applied],
    ["Refused", refused],
    ["Share refused", `${((100 * refused) / (applied + refused || 1)).toFixed(1)}%`],
  ];
  for (const [event, name] of Object.entries(EVENTS)) {
    figures.push([name, commands[event]?.applied ?? 0]);
  }
  return <Tiles figures={figures} />;
}

function Commands({ commands, since_ms, now_ms }: Sums): VNode {
  const sent = Object.entries(commands).filter(([name]) => !Object.hasOwn(EVENTS, name));
  const rows = sent.map(([name, { applied = 0, ...refusals }]) => {
    const reasons = largestFirst(refusals).map(
      ([code, n]) => `${refusalName(code)} (${number(n)})`,
    );
    return { name, applied, why: reasons.join(", "), refused: sum(Object.values(refusals)) };
  });
  rows.sort((a, b) => b.applied + b.refused - (a.applied + a.refused));
  // An action is counted under its kind only when the economy does not know its name.
  const title = (kind: string): string => (kind === "action" ? "Unknown action" : kindName(kind));
  return (
    <Card title="By action">
      <table>
        <thead>
          <tr>
            <th>Action</th>
            <th class="number">Applied</th>
            <th class="number">Refused</th>
            <th class="wide-only">Why refused</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, applied, refused, why }) => (
            <tr key={name}>
              <td>
                {name.startsWith("(") ? (
                  sourceName(name, title)
                ) : (
                  <a
                    href={
                      href("uses") + queryText({ action: name, since: since_ms, until: now_ms + 1 })
                    }
                  >
                    {name}
                  </a>
                )}
                <p class="dim small narrow-only">{why}</p>
              </td>
              <td class="number">{number(applied)}</td>
              <td class="number">{number(refused)}</td>
              <td class="dim small wide-only">{why}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
