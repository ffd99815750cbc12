// Each of the economy's timers, and whether it runs for this player.

import type { VNode } from "preact";
import { get } from "../api.js";
import { dateTime, duration } from "../format.js";
import { may } from "../session.js";
import type { Economy, PlayerView } from "../types.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import type { TimerChange } from "./AdjustTimer.js";

interface Props {
  view: PlayerView;
  now: number;
  onChange: (change: TimerChange) => void;
}

export function Timers({ view, now, onChange }: Props): VNode | null {
  // The player has only those that run.
  const read = async (): Promise<string[]> =>
    Object.keys((await get<Economy>("/economy")).timers ?? {});
  const load = useLoad(read, [], [view.economy]);
  // A map, because a timer may be called `constructor`.
  const running = new Map(Object.entries(view.timers));
  const names = [...new Set([...(load.data ?? []), ...running.keys()])];
  if (names.length === 0 && !load.error) return null;

  function row(timer: string): VNode {
    const untilMs = running.get(timer)?.until_ms ?? now;
    const runs = untilMs > now;
    const offer = (way: TimerChange["way"], label: string): VNode => (
      <button aria-label={`${label}: ${timer}`} onClick={() => onChange({ timer, way })}>
        {label}
      </button>
    );
    return (
      <li key={timer}>
        <div>
          <b>{timer}</b>{" "}
          {runs ? `${duration(untilMs - now)} left` : <span class="dim">Not running</span>}
          {runs && <small>Ends on {dateTime(untilMs)}</small>}
        </div>
        {may("support") && runs && offer("finish", "Finish")}
        {may("support") && runs && offer("stop", "Stop")}
        {may("support") && offer("start", runs ? "Add time" : "Start")}
      </li>
    );
  }

  return (
    <Card title="Timers">
      <Loaded load={{ ...load, data: names }}>
        {() => <ul class="timers">{names.map(row)}</ul>}
      </Loaded>
    </Card>
  );
}
