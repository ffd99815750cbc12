// Applied and refused commands over time.

import type { VNode } from "preact";
import { dateTime, number } from "../format.js";
import type { Overview } from "../types.js";
import { Bars, Legend } from "../ui/Bars.js";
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
  const each = barHours === 1 ? "hour" : `${barHours} hours`;
  const shown = bars.map(({ ms, applied, refused }) => ({
    fromMs: ms,
    toMs: ms + barMs,
    values: [applied, refused],
    text: `${number(applied)} applied, ${number(refused)} refused in the ${each} from ${dateTime(ms)}`,
  }));

  return (
    <Card title="Actions and refusals" tools={<Legend series={["Applied", "Refused"]} />}>
      <Bars each={each} bars={shown} stacked />
    </Card>
  );
}
