// Starts, lengthens, finishes or stops one of a player's timers.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { dateTime, duration, parseAmount, requireAmount } from "../format.js";
import type { AdjustmentBody, PlayerView, Preview } from "../types.js";
import { Select, Text } from "../ui/fields.js";
import { AdjustmentForm } from "./AdjustmentForm.js";
import { timerEnd } from "./amounts.js";

const UNITS = [
  ["s", "Seconds"],
  ["m", "Minutes"],
  ["h", "Hours"],
  ["d", "Days"],
] as const;

export interface TimerChange {
  timer: string;
  way: "start" | "finish" | "stop";
}

type Props = TimerChange & { view: PlayerView; onClose: () => void };

export function AdjustTimer({ view, timer, way, onClose }: Props): VNode {
  const [typed, setTyped] = useState("");
  const [unit, setUnit] = useState<(typeof UNITS)[number][0]>("h");
  const amount = parseAmount(typed);
  const start = amount ? { start: { [timer]: `${amount}${unit}` } } : null;
  const change: AdjustmentBody | null = way === "start" ? start : { [way]: [timer] };

  function check(): void {
    if (way === "start") requireAmount(typed, 1);
  }

  function outlook(preview: Preview | null): string {
    const [before, after] = [timerEnd(view, timer), preview && timerEnd(preview.player, timer)];
    const present = before ? `It runs until ${dateTime(before)}.` : "It is not running.";
    if (!preview) return present;
    const { at_ms } = preview.receipt;
    if (after)
      return `${present} It will end in ${duration(after - at_ms)}, on ${dateTime(after)}.`;
    if (!before) return present;
    const ran = Object.keys(preview.receipt.set_off ?? {}).join(", ");
    const then = way === "stop" ? " No action runs after it." : ran && ` Then ${ran} will run.`;
    return `${present} It will end now, and a reversal cannot restart it.${then}`;
  }

  const submit = { start: "Give time", finish: "Finish", stop: "Stop" }[way];
  const title = `${submit}${way === "start" ? " to" : ""} the timer ${timer}`;
  return (
    <AdjustmentForm {...{ view, title, submit, change, check, outlook, onClose }}>
      {way === "start" && (
        <div class="row">
          <Text label="Amount" numeric value={typed} set={setTyped} />
          <Select label="Unit" options={UNITS} value={unit} set={setUnit} />
        </div>
      )}
    </AdjustmentForm>
  );
}
