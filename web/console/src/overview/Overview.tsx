// What all players have been doing.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get } from "../api.js";
import { number, sum } from "../format.js";
import type { Overview as Sums } from "../types.js";
import { Select } from "../ui/fields.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card, Page } from "../ui/Page.js";
import { kindName, refusalName } from "../words.js";
import { Activity } from "./Activity.js";
import { Flows } from "./Flows.js";
import { largestFirst, sourceName } from "./sums.js";

const PERIODS = [
  ["24", "Last 24 hours"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
] as const;

export function Overview(): VNode {
  const [hours, setHours] = useState("24");
  const load = useLoad(() => get<Sums>("/admin/overview", { hours }), [hours]);
  const tools = (
    <>
      <Select label="Period" options={PERIODS} value={hours} set={setHours} />
      <button onClick={load.reload}>Refresh</button>
    </>
  );
  return (
    <Page title="Overview" about="All players, a few seconds behind." tools={tools}>
      <Loaded load={load}>
        {(sums) =>
          sums.hours.length === 0 ? (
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
      </Loaded>
    </Page>
  );
}

function Headline({ hours, commands }: Sums): VNode {
  const applied = sum(hours.map((hour) => hour.applied));
  const refused = sum(hours.map((hour) => hour.refused));
  const figures = [
    ["Applied", number(applied)],
    ["Refused", number(refused)],
    ["Share refused", `${((100 * refused) / (applied + refused)).toFixed(1)}%`],
    ["New players", number(commands["(create)"]?.applied ?? 0)],
  ];
  return (
    <div class="tiles">
      {figures.map(([name, figure]) => (
        <div class="card tile" role="group" aria-label={name}>
          <span class="dim">{name}</span>
          <b>{figure}</b>
        </div>
      ))}
    </div>
  );
}

function Commands({ commands }: Sums): VNode {
  const rows = Object.entries(commands).map(([name, { applied = 0, ...refusals }]) => {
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
                {sourceName(name, title)}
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
