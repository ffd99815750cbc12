// Starts, lengthens, finishes or stops one of a player's timers.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, playerPath } from "../api.js";
import { dateTime, duration, parseAmount, requireAmount } from "../format.js";
import type { AdjustmentBody, PlayerView, Preview, Receipt } from "../types.js";
import { Reason, Select, Text } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { refusalText } from "../words.js";
import { timerEnd } from "./amounts.js";
import { Previewed, usePreview } from "./preview.js";
import { remarks } from "./receipts.js";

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
  const [reason, setReason] = useState("");
  const amount = parseAmount(typed);
  const start = amount ? { start: { [timer]: `${amount}${unit}` } } : null;
  const change: AdjustmentBody | null = way === "start" ? start : { [way]: [timer] };
  const preview = usePreview(view, "adjustments", change);
  const { player } = view;

  function check(): Promise<void> {
    if (way === "start") requireAmount(typed, 1);
    return Promise.resolve();
  }

  async function send(id: string): Promise<string> {
    const body = { id, reason, ...change };
    const done = await call<Receipt>("POST", `/admin${playerPath(player)}/adjustments`, { body });
    return remarks(done).join(" ");
  }

  function outlook(preview: Preview | null): string {
    const [before, after] = [timerEnd(view, timer), preview && timerEnd(preview.player, timer)];
    const present = before ? `It runs until ${dateTime(before)}.` : "It is not running.";
    if (!preview) return present;
    const { refusal, at_ms } = preview.receipt;
    if (refusal) return `This would be refused. ${refusalText(refusal)}`;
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
    <Form {...{ title, submit, player, check, send, onClose }}>
      {way === "start" && (
        <div class="row">
          <Text label="Amount" numeric value={typed} set={setTyped} />
          <Select label="Unit" options={UNITS} value={unit} set={setUnit} />
        </div>
      )}
      <Reason value={reason} set={setReason} />
      {/* It comes last, so that no field moves when it changes. */}
      <Previewed load={preview}>
        {(data) => (
          <p class="notice" aria-live="polite">
            {outlook(preview.stale ? null : data)}
          </p>
        )}
      </Previewed>
    </Form>
  );
}
