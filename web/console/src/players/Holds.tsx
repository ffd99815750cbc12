// A player's open holds.

import type { VNode } from "preact";
import { amounts, duration, number } from "../format.js";
import type { HoldView, PlayerView } from "../types.js";
import { Card } from "../ui/Page.js";

function commit({ ready_at_ms, expires_at_ms }: HoldView, now: number): string {
  const readyMs = Math.max(ready_at_ms ?? now, now);
  if (readyMs >= expires_at_ms) return "Not before it times out";
  return readyMs > now ? `In ${duration(readyMs - now)}` : "Now";
}

function timeout({ on_timeout, expires_at_ms }: HoldView, now: number): string {
  const end = on_timeout === "release" ? "Given back" : "Forfeited";
  return expires_at_ms > now ? `${end} in ${duration(expires_at_ms - now)}` : "Timed out";
}

export function Holds({ view, now }: { view: PlayerView; now: number }): VNode | null {
  if (view.holds.length === 0) return null;
  return (
    <Card title="Open holds" about="Set aside for an action that has not ended yet.">
      <table class="even">
        <thead>
          <tr>
            <th>Action, and what it set aside</th>
            <th>Can be committed</th>
            <th>Unless it ends first</th>
          </tr>
        </thead>
        <tbody>
          {view.holds.map((hold) => {
            const { id, action, quantity, held, take } = hold;
            return (
              <tr key={id}>
                <td>
                  {quantity > 1 ? `${action} × ${number(quantity)}` : action}
                  <div class="dim">
                    {[amounts(held), amounts(take)].filter(Boolean).join(", ") || "Nothing"}
                  </div>
                </td>
                <td>{hold.expires_at_ms > now ? commit(hold, now) : "No longer"}</td>
                <td>{timeout(hold, now)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Card>
  );
}
