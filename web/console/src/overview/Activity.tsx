// Applied and refused commands over time.

import type { VNode } from "preact";
import { dateTime, number } from "../format.js";
import type { Overview } from "../types.js";
import { Chart } from "../ui/Chart.js";
import { Card } from "../ui/Page.js";

const HOUR_MS = 3_600_000;
const MOST_BARS = 31;

export function Activity({ since_ms, now_ms, hours }: Overview): VNode {
  const spanHours = Math.floor((now_ms - since_ms) / HOUR_MS) + 1;
  const barHours = [1, 6].find((size) => spanHours / size <= MOST_BARS) ?? 24;
  const barMs = barHours * HOUR_MS;
  const bars = Array.from({ length: Math.ceil(spanHours / barHours) }, (_, index) => {
    return { ms: since_ms + index * barMs, applied: 0, refused: 0 };
  });
  const barAt = (ms: number): (typeof bars)[number] =>
    bars.findLast((bar) => bar.ms <= ms) ?? bars[0];
  for (const { at_ms, applied, refused } of hours) {
    barAt(at_ms).applied += applied;
    barAt(at_ms).refused += refused;
  }
  const highest = Math.max(...bars.map((bar) => bar.applied + bar.refused));
  const each = barHours === 1 ? "hour" : `${barHours} hours`;

  function readout(ms: number | null): string {
    if (ms === null) return `A bar for every ${each}. Point at one for its figures.`;
    const { applied, refused, ms: from } = barAt(ms);
    return `${number(applied)} applied, ${number(refused)} refused in the ${each} from ${dateTime(from)}`;
  }

  const legend = (
    <>
      <small class="legend applied">Applied</small>
      <small class="legend refused">Refused</small>
    </>
  );
  return (
    <Card title="Actions and refusals" tools={legend}>
      <Chart
        summary={`Commands for every ${each}, at most ${number(highest)}.`}
        fromMs={since_ms}
        toMs={since_ms + bars.length * barMs}
        highest={highest}
        readout={readout}
      >
        {({ x, y }) =>
          bars.map(({ ms, applied, refused }) => {
            const across = { x: x(ms + barMs * 0.12), width: Math.abs(x(barMs * 0.76) - x(0)) };
            const up = (from: number, to: number): object => ({
              y: y(to),
              height: y(from) - y(to),
            });
            return (
              <>
                <rect class="applied" {...across} {...up(0, applied)} />
                <rect class="refused" {...across} {...up(applied, applied + refused)} />
              </>
            );
          })
        }
      </Chart>
    </Card>
  );
}
