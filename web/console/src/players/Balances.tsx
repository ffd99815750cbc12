// What a player has now, with timers and holds.

import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { amounts, duration, number } from "../format.js";
import type { PlayerView, StatView } from "../types.js";
import { Card } from "../ui/Page.js";

/** The server's time, run on by a stopwatch: this device's date may be anything. */
function useGameTime(view: PlayerView): number {
  const readAt = useMemo(() => performance.now(), [view]);
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(performance.now()), 1000);
    return () => clearInterval(timer);
  }, [view]);
  return view.now_ms + performance.now() - readAt;
}

function notes({ held, next_at_ms, full_at_ms, free_until_ms }: StatView, now: number): string[] {
  const timers = [
    ["Next in", next_at_ms],
    ["Full in", full_at_ms],
    ["Free to use for", free_until_ms],
  ] as const;
  return [
    ...(held ? [`${number(held)} more on hold`] : []),
    ...timers.flatMap(([words, at]) => (at === null ? [] : `${words} ${duration(at - now)}`)),
  ];
}

export function Balances({ view }: { view: PlayerView }): VNode {
  const now = useGameTime(view);
  return (
    <>
      <section class="tiles" aria-label="Balances">
        {Object.entries(view.stats).map(([name, stat]) => (
          <div key={name} class="card tile" role="group" aria-label={name}>
            <span class="dim">{name}</span>
            <span>
              <b>{number(stat.amount)}</b>
              {stat.cap !== null && <span class="dim"> / {number(stat.cap)}</span>}
            </span>
            {stat.cap !== null && <progress aria-hidden max={stat.cap} value={stat.amount} />}
            {notes(stat, now).map((note) => (
              <small>{note}</small>
            ))}
          </div>
        ))}
      </section>
      {view.holds.length > 0 && (
        <Card title="Open holds" about="Set aside for an action that has not ended yet.">
          <table>
            <thead>
              <tr>
                <th>Action</th>
                <th>Set aside</th>
                <th>Unless it ends first</th>
              </tr>
            </thead>
            <tbody>
              {view.holds.map(({ id, action, quantity, held, take, ...end }) => (
                <tr key={id}>
                  <td>{quantity > 1 ? `${action} × ${number(quantity)}` : action}</td>
                  <td>{[amounts(held), amounts(take)].filter(Boolean).join(", ") || "Nothing"}</td>
                  <td>
                    {end.on_timeout === "release" ? "Given back" : "Forfeited"} in{" "}
                    {duration(end.expires_at_ms - now)}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </Card>
      )}
    </>
  );
}
