// What creates and what drains each stat.

import type { VNode } from "preact";
import { number, signed, sum } from "../format.js";
import type { Amounts, Overview } from "../types.js";
import { Card } from "../ui/Page.js";
import { causeName } from "../words.js";
import { largestFirst, sourceName } from "./sums.js";

const total = (sources: Amounts): number => sum(Object.values(sources));

export function Flows({ created, drained }: Overview): VNode {
  // Maps, because a stat may be called `constructor`.
  const [gains, losses] = [created, drained].map((sums) => new Map(Object.entries(sums)));
  const stats = [...new Set([...gains.keys(), ...losses.keys()])].sort();
  return (
    <>
      <h2>What creates and drains each stat</h2>
      <div class="flows">
        {stats.map((stat) => {
          const [gained, lost] = [gains.get(stat) ?? {}, losses.get(stat) ?? {}];
          const largest = Math.max(...Object.values(gained), ...Object.values(lost));
          const net = <span class="badge">Net {signed(total(gained) - total(lost))}</span>;
          return (
            <Card key={stat} title={stat} tools={net}>
              <Sources title="Created" tone="gain" sources={gained} largest={largest} />
              <Sources title="Drained" tone="loss" sources={lost} largest={largest} />
            </Card>
          );
        })}
      </div>
    </>
  );
}

interface Props {
  title: string;
  tone: "gain" | "loss";
  sources: Amounts;
  largest: number;
}

function Sources({ title, tone, sources, largest }: Props): VNode {
  return (
    <table class="sources" aria-label={title}>
      <thead>
        <tr class={tone}>
          <th colSpan={2}>{title}</th>
          <th class="number">{number(total(sources))}</th>
        </tr>
      </thead>
      <tbody>
        {largestFirst(sources).map(([source, amount]) => (
          <tr>
            <td>{sourceName(source, causeName)}</td>
            <td>
              <progress class={tone} aria-hidden max={largest} value={amount} />
            </td>
            <td class="number">{number(amount)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
