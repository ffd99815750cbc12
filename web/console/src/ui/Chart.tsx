// The axes and the readout that every chart over time has.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { compact } from "../format.js";

const HEIGHT = 200;
const MARGIN = { top: 10, right: 8, bottom: 24, left: 44 };
const [HOUR_MS, DAY_MS] = [3_600_000, 86_400_000];

export interface Scales {
  x: (ms: number) => number;
  y: (amount: number) => number;
}

interface Props {
  /** For those who cannot see it. */
  summary: string;
  fromMs: number;
  toMs: number;
  highest: number;
  /** The line under the chart: for the instant that is pointed at, or for none. */
  readout: (ms: number | null) => ComponentChildren;
  children: (scales: Scales) => ComponentChildren;
}

/** Round whole numbers from 0 to at least `highest`. */
function levels(highest: number): number[] {
  const rough = Math.max(highest / 4, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(highest / step), 1) + 1 }, (_, n) => n * step);
}

function timeFormat(spanMs: number): Intl.DateTimeFormatOptions {
  if (spanMs > 300 * DAY_MS) return { dateStyle: "medium" };
  if (spanMs > 4 * DAY_MS) return { month: "short", day: "numeric" };
  if (spanMs > 12 * HOUR_MS) return { weekday: "short", hour: "numeric", minute: "2-digit" };
  return { timeStyle: spanMs > HOUR_MS / 6 ? "short" : "medium" };
}

export function Chart({ summary, fromMs, toMs, highest, readout, children }: Props): VNode {
  const figure = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(600);
  const [pointed, setPointed] = useState<number | null>(null);
  // Drawn at its real size, since scaling would shrink the labels on a phone.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(figure.current!);
    return () => observer.disconnect();
  }, []);

  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const [lines, spanMs] = [levels(highest), toMs - fromMs];
  const x = (ms: number): number => left + ((ms - fromMs) / spanMs) * (right - left);
  const y = (amount: number): number => bottom - (amount / lines.at(-1)!) * (bottom - MARGIN.top);
  const times = new Intl.DateTimeFormat(undefined, timeFormat(spanMs));
  const marks = width < 600 ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1];

  function point(event: PointerEvent): void {
    const offset = event.clientX - figure.current!.getBoundingClientRect().left;
    setPointed(fromMs + Math.min(Math.max((offset - left) / (right - left), 0), 1) * spanMs);
  }

  return (
    <figure class="chart" ref={figure}>
      <svg
        role="img"
        aria-label={summary}
        height={HEIGHT}
        onPointerMove={point}
        onPointerDown={point}
        onPointerLeave={(event) => event.pointerType === "mouse" && setPointed(null)}
      >
        {lines.map((level) => (
          <>
            <line x1={left} x2={right} y1={y(level)} y2={y(level)} />
            <text x={left - 8} y={y(level) + 4} text-anchor="end">
              {compact(level)}
            </text>
          </>
        ))}
        {marks.map((share) => (
          <text
            x={x(fromMs + share * spanMs)}
            y={HEIGHT - 4}
            text-anchor={share === 0 ? "start" : share === 1 ? "end" : "middle"}
          >
            {times.format(fromMs + share * spanMs)}
          </text>
        ))}
        {children({ x, y })}
        {pointed !== null && (
          <line class="pointer" x1={x(pointed)} x2={x(pointed)} y1={MARGIN.top} y2={bottom} />
        )}
      </svg>
      <figcaption class="dim small">{readout(pointed)}</figcaption>
    </figure>
  );
}
