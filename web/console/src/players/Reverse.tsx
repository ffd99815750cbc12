import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, hasCode, playerPath } from "../api.js";
import { amounts, dateTime, signed } from "../format.js";
import type { Receipt } from "../types.js";
import { Reason } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { receiptTitle, undoing } from "./receipts.js";

export function Reverse({ receipt, onClose }: { receipt: Receipt; onClose: () => void }): VNode {
  const [reason, setReason] = useState("");
  const [short, setShort] = useState(false);
  const [partial, setPartial] = useState(false);

  async function send(id: string): Promise<string> {
    const path = `/admin${playerPath(receipt.player)}/reversals`;
    try {
      const body = { id, reason, receipt: receipt.id, partial };
      const { shortfall } = await call<Receipt>("POST", path, { body });
      const missing = shortfall ? `, except for ${amounts(shortfall)} already spent` : "";
      return `Reversed #${receipt.seq}${missing}.`;
    } catch (error) {
      if (hasCode(error, "insufficient")) setShort(true);
      throw error;
    }
  }

  const title = `Reverse #${receipt.seq}, ${receiptTitle(receipt)}`;
  return (
    <Form title={title} submit="Reverse" send={send} onClose={onClose}>
      <p>This undoes what it changed on {dateTime(receipt.at_ms)}, and can be done once.</p>
      <p class="notice">
        <b>{amounts(undoing(receipt), signed)}</b>
      </p>
      <Reason value={reason} set={setReason} />
      {short && (
        <label class="check">
          <input
            type="checkbox"
            checked={partial}
            onChange={(event) => setPartial(event.currentTarget.checked)}
          />
          <span>
            Take back what is left
            <small>The rest is recorded as a shortfall. Any cost is still refunded in full.</small>
          </span>
        </label>
      )}
    </Form>
  );
}
