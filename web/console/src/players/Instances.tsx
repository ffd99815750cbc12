// A player's instances, of which there may be thousands.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, duration, number } from "../format.js";
import { href, queryText } from "../route.js";
import { may } from "../session.js";
import type { PlayerView } from "../types.js";
import { Find, isFound } from "../ui/fields.js";
import { Card } from "../ui/Page.js";
import type { InstanceChange } from "./AdjustInstance.js";
import type { TimerChange } from "./AdjustTimer.js";
import { type OwnedInstance, ownedInstances } from "./amounts.js";

const SHOWN = 12;

interface Props {
  view: PlayerView;
  now: number;
  onChange: (change: InstanceChange | TimerChange) => void;
}

export function Instances({ view, now, onChange }: Props): VNode | null {
  const [typed, setTyped] = useState("");
  if (Object.keys(view.instances).length === 0) return null;
  const owned = ownedInstances(view);
  const found = owned.filter(({ name, of }) => isFound(`${name} ${of ?? ""}`, typed));

  function row(instance: OwnedInstance): VNode {
    const { name, title, id, stats, timers, busy } = instance;
    const running = Object.entries(timers).filter(([, { until_ms }]) => until_ms > now);
    const facts = [
      ...Object.entries(stats).map(([stat, amount]) => `${stat} ${number(amount)}`),
      ...running.map(([timer, { until_ms }]) => `${timer} ends in ${duration(until_ms - now)}`),
    ];
    const offer = (label: string, change: InstanceChange | TimerChange): VNode | false =>
      may("support") && (
        <button aria-label={`${label}: ${id}`} onClick={() => onChange(change)}>
          {label}
        </button>
      );
    return (
      <li key={id}>
        <div>
          <b>{title}</b> {facts.join(", ")} {busy && <span class="badge warn">Busy</span>}
          <small>
            <a href={href("players", view.player) + queryText({ instance: id })}>{id}</a>
          </small>
        </div>
        <span class="tools">
          {running.map(([timer]) =>
            offer(`Finish ${timer}`, { timer: `${name}.${timer}`, way: "finish" }),
          )}
          {Object.keys(stats).length > 0 && offer("Change", { way: "change", instance })}
          {offer("Destroy", { way: "destroy", instance })}
        </span>
      </li>
    );
  }

  const tools = (
    <>
      <Find label="Find an instance" value={typed} set={setTyped} />
      {may("support") && <button onClick={() => onChange({ way: "make" })}>Make one</button>}
    </>
  );
  const about = `${counted(owned.length, "instance")}. An id leads to its history.`;
  return (
    <Card title="Instances" about={about} tools={tools}>
      <ul class="timers">{found.slice(0, SHOWN).map(row)}</ul>
      <p class="dim small" aria-live="polite">
        {found.length > SHOWN && `${number(found.length - SHOWN)} more. Type to narrow the list.`}
        {found.length === 0 && owned.length > 0 && "No instance has that kind, member or id."}
      </p>
    </Card>
  );
}
