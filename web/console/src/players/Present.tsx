// What a player has now. All of its countdowns run on one clock.

import type { VNode } from "preact";
import type { PlayerView } from "../types.js";
import { useGameTime, useReloadAt } from "../ui/time.js";
import type { InstanceChange } from "./AdjustInstance.js";
import type { TimerChange } from "./AdjustTimer.js";
import { Balances, Values } from "./Balances.js";
import { Holds } from "./Holds.js";
import { Instances } from "./Instances.js";
import { Inventory } from "./Inventory.js";
import { Timers } from "./Timers.js";

interface Props {
  view: PlayerView;
  /** Reads `view` again. */
  reload: () => void;
  onChange: (change: TimerChange | InstanceChange) => void;
}

export function Present({ view, reload, onChange }: Props): VNode {
  const now = useGameTime(view);
  const ends = [
    ...Object.values(view.stats).flatMap(({ full_at_ms }) => full_at_ms ?? []),
    ...[view, ...Object.values(view.instances).flat()].flatMap(({ timers }) =>
      Object.values(timers).map(({ until_ms }) => until_ms),
    ),
    ...view.holds.map(({ expires_at_ms }) => expires_at_ms),
  ];
  useReloadAt(view, ends, now, reload);
  return (
    <>
      <Balances view={view} now={now} />
      <Inventory view={view} />
      <Instances view={view} now={now} onChange={onChange} />
      <div class="pair">
        <Values view={view} />
        <Timers view={view} now={now} onChange={onChange} />
      </div>
      <Holds view={view} now={now} />
    </>
  );
}
