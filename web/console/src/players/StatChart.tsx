// A stat over time, as the server traces it.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, playerPath } from "../api.js";
import { dateTime, number } from "../format.js";
import type { PlayerView, Point, Timeline } from "../types.js";
import { Chart, type Scales } from "../ui/Chart.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { amountOf, statNames } from "./amounts.js";
import { receiptTitle } from "./receipts.js";
import { StatChoice } from "./StatChoice.js";

export function StatChart({ view }: { view: PlayerView }): VNode | null {
  const [chosen, choose] = useState<string>();
  const stat = chosen ?? statNames(view).at(0);
  if (stat === undefined) return null;
  const tools = <StatChoice label="Stat to chart" view={view} value={stat} set={choose} />;
  return (
    <Card title="Over time" tools={tools}>
      {stat ? (
        <Traced view={view} stat={stat} />
      ) : (
        <p class="empty">Name a member of the family.</p>
      )}
    </Card>
  );
}

function Traced({ view, stat }: { view: PlayerView; stat: string }): VNode {
  const amount = amountOf(view, stat);
  const path = `/admin${playerPath(view.player)}/timeline/${stat}`;
  const read = async (): Promise<Series> => ({ stat, ...(await get<Timeline>(path)) });
  const load = useLoad(read, [stat], [view.version, view.economy, amount]);

  /** The timeline and the tile are read at different moments, and must end at the same one. */
  function toTile(points: Point[]): Point[] {
    const ahead = points.findIndex(({ at_ms, receipt }) => {
      return at_ms > view.now_ms || (receipt?.seq ?? 0) > view.version;
    });
    const present = { at_ms: view.now_ms, amount, receipt: null, unknown: false };
    return [...(ahead < 0 ? points : points.slice(0, ahead)), present];
  }

  return (
    <Loaded load={load}>
      {(series) => (
        <Steps {...series} points={series.stat === stat ? toTile(series.points) : series.points} />
      )}
    </Loaded>
  );
}

type Series = Timeline & { stat: string };

function Steps({ stat, points, cut }: Series): VNode {
  const [first, last] = [points[0], points.at(-1)!];
  const amounts = points.map((point) => point.amount);
  const [lowest, highest] = [Math.min(...amounts), Math.max(...amounts)];
  const range = `Lowest ${number(lowest)}, highest ${number(highest)}`;
  const toMs = Math.max(last.at_ms, first.at_ms + 60_000);

  function readout(ms: number | null): string {
    if (ms === null) {
      const extent = `since ${dateTime(first.at_ms)}${cut ? ", where the chart is cut off" : ""}`;
      return `${range}, ${extent}. Point at the chart for details.`;
    }
    const index = points.findLastIndex((point) => point.at_ms <= ms);
    const [{ amount, receipt, at_ms }, next] = [points[index], points.at(index + 1)];
    if (next?.unknown) {
      const span = `between ${dateTime(at_ms)} and ${dateTime(next.at_ms)}`;
      return `From ${number(amount)} to ${number(next.amount)} ${stat}, at unknown times ${span}`;
    }
    const when = receipt
      ? `after #${receipt.seq} ${receiptTitle(receipt)}, ${dateTime(at_ms)}`
      : `on ${dateTime(Math.min(ms, last.at_ms))}`;
    return `${number(amount)} ${stat} ${when}`;
  }

  function draw({ x, y }: Scales): VNode {
    const at = ({ at_ms, amount }: Point): string => `${x(at_ms)} ${y(amount)}`;
    /** Steps through the points, and crosses an unknown stretch with this path command. */
    const path = (cross: "L" | "M"): string => {
      const steps = points.map((point) =>
        point.unknown ? cross + at(point) : `H${x(point.at_ms)}V${y(point.amount)}`,
      );
      return `M${at(first)}${steps.join("")}H${x(toMs)}`;
    };
    const unknown = points.map((point, index) =>
      point.unknown ? `M${at(points[index - 1])}L${at(point)}` : "",
    );
    return (
      <>
        <path class="area" d={`${path("L")}V${y(0)}H${x(first.at_ms)}Z`} />
        <path class="line" d={path("M")} />
        <path class="line unknown" d={unknown.join("")} />
      </>
    );
  }

  return (
    <Chart
      summary={`${stat} over time. ${range}, now ${number(last.amount)}.`}
      fromMs={first.at_ms}
      {...{ toMs, highest, readout }}
    >
      {draw}
    </Chart>
  );
}
