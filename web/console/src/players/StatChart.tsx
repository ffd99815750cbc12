// A stat over time, from the balances in its receipts.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, playerPath } from "../api.js";
import { dateTime, number } from "../format.js";
import type { PlayerView, ReceiptPage } from "../types.js";
import { Chart } from "../ui/Chart.js";
import { Select } from "../ui/fields.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { receiptTitle } from "./receipts.js";

const MOST_RECEIPTS = 500;

interface Series {
  stat: string;
  /** Oldest first. */
  points: { ms: number; balance: number; title: string }[];
  /** There are earlier receipts. */
  cut: boolean;
}

async function readSeries(player: string, stat: string): Promise<Series> {
  const query = { stat, limit: MOST_RECEIPTS };
  const page = await get<ReceiptPage>(`${playerPath(player)}/receipts`, query);
  const points = page.receipts.reverse().flatMap((receipt) => {
    const title = `#${receipt.seq} ${receiptTitle(receipt)}`;
    const changes = receipt.changes.filter((change) => change.stat === stat);
    return changes.map(({ balance }) => ({ ms: receipt.at_ms, balance, title }));
  });
  const { checkpoint, next } = page;
  if (checkpoint && next === null && Object.hasOwn(checkpoint.amounts, stat)) {
    points.unshift({ ms: checkpoint.at_ms, balance: checkpoint.amounts[stat], title: "pruning" });
  }
  return { stat, points, cut: next !== null };
}

export function StatChart({ view }: { view: PlayerView }): VNode {
  const stats = Object.keys(view.stats);
  const [chosen, choose] = useState("");
  const stat = stats.includes(chosen) ? chosen : (stats.at(0) ?? "");
  const load = useLoad(() => readSeries(view.player, stat), [stat, view.version]);
  const tools = <Select label="Stat to chart" options={stats} value={stat} set={choose} />;
  return (
    <Card title="Over time" tools={tools}>
      {/* A playing player gets new receipts all the time, which is no reason to flicker. */}
      <Loaded load={{ ...load, stale: load.stale && load.data?.stat !== stat }}>
        {(series) =>
          series.points.length > 0 ? (
            <Steps {...series} nowMs={view.now_ms} />
          ) : (
            <p class="empty">No receipt has changed {series.stat} yet.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Steps({ stat, points, cut, nowMs }: Series & { nowMs: number }): VNode {
  const [first, last] = [points[0], points.at(-1)!];
  const balances = points.map((point) => point.balance);
  const [lowest, highest] = [Math.min(...balances), Math.max(...balances)];
  const range = `Lowest ${number(lowest)}, highest ${number(highest)}`;
  const extent = cut ? `in the last ${MOST_RECEIPTS} receipts that changed it` : "as recorded";
  const toMs = Math.max(nowMs, last.ms, first.ms + 60_000);

  function readout(ms: number | null): string {
    if (ms === null) return `${range}, ${extent}. Point at the chart for details.`;
    const point = points.findLast((point) => point.ms <= ms) ?? first;
    return `${number(point.balance)} ${stat} after ${point.title}, ${dateTime(point.ms)}`;
  }

  return (
    <Chart
      summary={`${stat} over time. ${range}.`}
      fromMs={first.ms}
      {...{ toMs, highest, readout }}
    >
      {({ x, y }) => {
        const steps = points.map(({ ms, balance }) => `H${x(ms)}V${y(balance)}`).join("");
        const line = `M${x(first.ms)} ${y(first.balance)}${steps}H${x(toMs)}`;
        return (
          <>
            <path class="area" d={`${line}V${y(0)}H${x(first.ms)}Z`} />
            <path class="line" d={line} />
          </>
        );
      }}
    </Chart>
  );
}
