// The history's filters. They live in the address, so a reload or a shared link keeps them.

import type { TargetedEvent, VNode } from "preact";
import { useState } from "preact/hooks";
import type { PlayerView } from "../types.js";
import { Field, Select, Text } from "../ui/fields.js";
import { StatChoice } from "./StatChoice.js";

const NAMES = ["stat", "instance", "outcome", "from", "from_time", "to", "to_time"] as const;
const OUTCOMES = [
  ["", "Any"],
  ["applied", "Applied"],
  ["refused", "Refused"],
] as const;
const ENDS = [
  ["from", "From"],
  ["to", "To"],
] as const;

type Name = (typeof NAMES)[number];
type End = (typeof ENDS)[number][0];
export type FilterValues = Record<Name, string>;

export function filtersIn(query: URLSearchParams): FilterValues {
  return Object.fromEntries(NAMES.map((name) => [name, query.get(name) ?? ""])) as FilterValues;
}

/** A date alone stands for its whole day. "To" includes its day or its minute. */
export function instant(filters: FilterValues, end: End): number | null {
  const time = filters[`${end}_time`];
  const date = new Date(`${filters[end]}T${time || "00:00"}`);
  if (Number.isNaN(date.getTime())) return null;
  if (end === "from") return date.getTime();
  return time ? date.getTime() + 60_000 : date.setDate(date.getDate() + 1);
}

interface Props {
  view: PlayerView;
  filters: FilterValues;
  set: (filters: FilterValues) => void;
}

export function Filters({ view, filters, set }: Props): VNode {
  // A date or time that is half typed has an empty value, so the filters cannot tell.
  const [halfTyped, setHalfTyped] = useState<Partial<Record<Name, boolean>>>({});
  const bind = (name: Name): { value: string; set: (value: string) => void } => ({
    value: filters[name],
    set: (value) => set({ ...filters, [name]: value }),
  });

  function input(name: Name, type: "date" | "time", label?: string): VNode {
    function update({ currentTarget: { value, validity } }: TargetedEvent<HTMLInputElement>): void {
      setHalfTyped({ ...halfTyped, [name]: validity.badInput });
      if (value !== filters[name]) bind(name).set(value);
    }
    const own = type === "date" ? { type, max: "9999-12-31" } : { type };
    return (
      <input {...own} aria-label={label} value={filters[name]} onInput={update} onBlur={update} />
    );
  }

  function notice(end: End, label: string): VNode | false {
    const time = `${end}_time` as const;
    const [noDate, noTime] = [end, time].map((name) => halfTyped[name] && !filters[name]);
    if (instant(filters, end) !== null) {
      const text = `The time of “${label}” is not complete, so its whole day counts.`;
      return Boolean(noTime) && <p class="notice warn">{text}</p>;
    }
    const begun = Boolean(noDate || noTime || filters[end] || filters[time]);
    return begun && <p class="notice warn">“{label}” is not complete, so it is not applied.</p>;
  }

  return (
    <>
      <div class="filters">
        <StatChoice label="Stat" view={view} none="Any" {...bind("stat")} />
        <Select label="Outcome" options={OUTCOMES} {...bind("outcome")} />
        {ENDS.map(([end, label]) => (
          <div class="moment">
            <Field label={label}>{input(end, "date")}</Field>
            {input(`${end}_time`, "time", `${label} time`)}
          </div>
        ))}
      </div>
      {(Object.keys(view.instances).length > 0 || filters.instance) && (
        <Text
          label="Instance's id"
          optional
          spellcheck={false}
          value={filters.instance}
          set={(id) => bind("instance").set(id.trim())}
        />
      )}
      {ENDS.map(([end, label]) => notice(end, label))}
    </>
  );
}
