import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, playerPath } from "../api.js";
import { amounts, dateTime, number } from "../format.js";
import type { PlayerView, Preview, Receipt } from "../types.js";
import { Check, Reason } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { refusalText } from "../words.js";
import { Delta } from "./Entry.js";
import { Previewed, usePreview } from "./preview.js";
import { ownChanges, receiptTitle, remarks } from "./receipts.js";

interface Props {
  view: PlayerView;
  receipt: Receipt;
  onClose: () => void;
}

export function Reverse({ view, receipt, onClose }: Props): VNode {
  const [reason, setReason] = useState("");
  const [partial, setPartial] = useState(false);
  const keepsCost =
    receipt.kind === "action" && (receipt.stopped ?? receipt.finished) !== undefined;
  const [refund, setRefund] = useState(!keepsCost);
  const [clear, setClear] = useState(false);
  const terms = { receipt: receipt.id, partial, refund, clear };
  const preview = usePreview(view, "reversals", terms);
  const { player, seq } = receipt;

  async function send(id: string): Promise<string> {
    const body = { id, reason, ...terms };
    const done = await call<Receipt>("POST", `/admin${playerPath(player)}/reversals`, { body });
    const missing = [
      done.shortfall && `${amounts(done.shortfall)} already spent`,
      ...ownChanges(done).map(
        ({ stat, lost }) => lost && `${number(lost)} ${stat} that did not fit`,
      ),
    ].filter(Boolean);
    return `Reversed #${seq}${missing.length > 0 ? `, except for ${missing.join(" and ")}` : ""}.`;
  }

  const hasCost = ownChanges(receipt).some(({ delta }) => delta < 0);
  const title = `Reverse #${seq}, ${receiptTitle(receipt)}`;
  return (
    <Form title={title} submit="Reverse" {...{ player, send, onClose }}>
      <p>This undoes what it changed on {dateTime(receipt.at_ms)}, and can be done once.</p>
      {keepsCost && <p>It ended a timer, which stays ended. So its cost is not given back.</p>}
      <Reason value={reason} set={setReason} />
      <Check
        label="Take back what is left"
        hint="Goes ahead even if the gain is partly spent, and gives back only that share of the cost."
        value={partial}
        set={setPartial}
      />
      {hasCost && !keepsCost && <Check label="Give back the cost" value={refund} set={setRefund} />}
      {receipt.kind === "action" && (
        <Check label="Clear its cooldown and uses" value={clear} set={setClear} />
      )}
      {/* It comes last, so that no field moves when it changes. */}
      <Previewed load={preview}>{(data) => data && <Outlook {...data} before={view} />}</Previewed>
    </Form>
  );
}

function Outlook({ receipt, player, before }: Preview & { before: PlayerView }): VNode {
  if (receipt.refusal) {
    return <p class="notice warn">This would be refused. {refusalText(receipt.refusal)}</p>;
  }
  // A hold that is gone may also have ended by itself, or by a command since the page was read.
  const released = before.holds.filter(({ id, expires_at_ms }) => {
    return expires_at_ms > player.now_ms && !player.holds.some((hold) => hold.id === id);
  });
  const isExact = player.version === before.version + released.length + 1;
  const [changes, notes] = [ownChanges(receipt), remarks(receipt)];
  return (
    <div class="notice outlook changes" aria-live="polite">
      <b>If it ran now</b>
      {isExact && released.map(({ action }) => <p>It first releases the open hold {action}.</p>)}
      {changes.map((change) => (
        <Delta {...change} />
      ))}
      {notes.map((note) => (
        <p>{note}</p>
      ))}
      {changes.length === 0 && <p>No balance changes.</p>}
    </div>
  );
}
