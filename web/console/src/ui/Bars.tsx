// A chart of bars over time, each made of one part for each series.

import type { VNode } from "preact";
import { number, sum } from "../format.js";
import { Chart } from "./Chart.js";

export interface Bar {
  fromMs: number;
  toMs: number;
  /** One for each series. */
  values: number[];
  /** What the chart says of it when it is pointed at. */
  text: string;
}

interface Props {
  /** What one bar stands for, such as "day". */
  each: string;
  bars: Bar[];
  /** Without this, the parts stand side by side. */
  stacked?: boolean;
  /** What the chart says while no bar is pointed at. */
  caption?: string;
}

export function Legend({ series }: { series: string[] }): VNode {
  return (
    <>
      {series.map((name, place) => (
        <small class={`legend series-${place}`}>{name}</small>
      ))}
    </>
  );
}

export function Bars({ each, bars, stacked, caption }: Props): VNode {
  const highest = Math.max(...bars.flatMap(({ values }) => (stacked ? sum(values) : values)));
  const readout = (ms: number | null): string =>
    ms === null
      ? (caption ?? `A bar for every ${each}. Point at one for its figures.`)
      : (bars.findLast((bar) => bar.fromMs <= ms) ?? bars[0]).text;
  return (
    <Chart
      summary={`A bar for every ${each}, at most ${number(highest)}.`}
      fromMs={bars[0].fromMs}
      toMs={bars.at(-1)!.toMs}
      {...{ highest, readout }}
    >
      {({ x, y }) =>
        bars.flatMap(({ fromMs, toMs, values }) => {
          const whole = Math.abs(x(toMs) - x(fromMs));
          const width = (whole * 0.76) / (stacked ? 1 : values.length);
          return values.map((value, place) => {
            const base = stacked ? sum(values.slice(0, place)) : 0;
            const left = x(fromMs) + whole * 0.12 + (stacked ? 0 : place * width);
            const height = y(base) - y(base + value);
            return (
              <rect class={`series-${place}`} x={left} y={y(base + value)} {...{ width, height }} />
            );
          });
        })
      }
    </Chart>
  );
}
