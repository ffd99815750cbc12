// A player's stats and values.

import type { VNode } from "preact";
import { decimal, duration, number, rate } from "../format.js";
import type { PlayerView, StatView } from "../types.js";
import { Card } from "../ui/Page.js";

function notes(stat: StatView, now: number): string[] {
  const { held, cap, max, rate_per_s, next_at_ms, full_at_ms, free_until_ms } = stat;
  const left = (at: number): string => duration(at - now);
  return [
    held > 0 && `${number(held)} more on hold`,
    cap != null && max != null && `At most ${number(max)}`,
    rate_per_s != null && (rate_per_s === 0 ? "Its rate is 0" : rate(rate_per_s)),
    // A rate may add several units between two reads.
    rate_per_s == null && next_at_ms != null && `Next in ${left(next_at_ms)}`,
    full_at_ms != null && `Full in ${left(full_at_ms)}`,
    free_until_ms != null && free_until_ms > now && `Free to use for ${left(free_until_ms)}`,
  ].filter((note) => note !== false);
}

export function Balances({ view, now }: { view: PlayerView; now: number }): VNode {
  return (
    <section class="tiles" aria-label="Balances">
      {Object.entries(view.stats).map(([name, stat]) => {
        const ceiling = stat.cap ?? stat.max;
        return (
          <div key={name} class="card tile" role="group" aria-label={name}>
            <span class="dim">{name}</span>
            <span>
              <b>{number(stat.amount)}</b>
              {ceiling != null && <span class="dim"> / {number(ceiling)}</span>}
            </span>
            {ceiling != null && <progress aria-hidden max={ceiling} value={stat.amount} />}
            {notes(stat, now).map((note) => (
              <small>{note}</small>
            ))}
          </div>
        );
      })}
    </section>
  );
}

export function Values({ view }: { view: PlayerView }): VNode | null {
  const values = Object.entries(view.values);
  if (values.length === 0) return null;
  return (
    <Card title="Values" about="What the economy's formulas give for this player.">
      <dl class="values">
        {values.map(([name, value]) => (
          <div key={name}>
            <dt class="dim">{name}</dt>
            <dd>{value === null ? "No value" : <b>{decimal(value)}</b>}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
