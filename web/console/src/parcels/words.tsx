import type { VNode } from "preact";
import { amounts, dateTime } from "../format.js";
import { instanceTitle } from "../players/amounts.js";
import type { Parcel } from "../types.js";

/** As in "2 item.potion, gear: sword (1 level) for 50 gold". */
export function goodsText({ contents, instances, price }: Parcel): string {
  const made = instances.map(({ instance, of, stats }) =>
    [instanceTitle(instance, of), amounts(stats) && `(${amounts(stats)})`]
      .filter(Boolean)
      .join(" "),
  );
  const goods = [amounts(contents), ...made].filter(Boolean).join(", ") || "No goods";
  return amounts(price) ? `${goods} for ${amounts(price)}` : goods;
}

export function expiryText({ expires_at_ms }: Parcel): string {
  return expires_at_ms ? `until ${dateTime(expires_at_ms)}` : "never expires";
}

export function Message({ message }: Parcel): VNode | null {
  return message ? (
    <p>
      <q class="verbatim">{message}</q>
    </p>
  ) : null;
}
