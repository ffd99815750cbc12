// Sends an adjustment of a timer or an instance, with its reason and its preview.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { call, playerPath } from "../api.js";
import type { AdjustmentBody, PlayerView, Preview, Receipt } from "../types.js";
import { Reason } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { refusalText } from "../words.js";
import { Previewed, usePreview } from "./preview.js";
import { remarks } from "./receipts.js";

interface Props {
  view: PlayerView;
  title: string;
  submit: string;
  danger?: boolean;
  /** Null until the fields are filled in. */
  change: AdjustmentBody | null;
  check?: () => void;
  /** What the form says unless the change would be refused. Null stands for no preview yet. */
  outlook: (preview: Preview | null) => string | null;
  onClose: () => void;
  children: ComponentChildren;
}

export function AdjustmentForm({ view, change, outlook, children, ...form }: Props): VNode {
  const [reason, setReason] = useState("");
  const load = usePreview(view, "adjustments", change);
  const { player } = view;

  async function send(id: string): Promise<string> {
    const body = { id, reason, ...change };
    const done = await call<Receipt>("POST", `/admin${playerPath(player)}/adjustments`, { body });
    return remarks(done).join(" ");
  }

  function notice(preview: Preview | null): VNode | null {
    const refusal = preview?.receipt.refusal;
    const text = refusal ? `This would be refused. ${refusalText(refusal)}` : outlook(preview);
    return text ? (
      <p class="notice" aria-live="polite">
        {text}
      </p>
    ) : null;
  }

  return (
    <Form {...{ ...form, player, send }}>
      {children}
      <Reason value={reason} set={setReason} />
      {/* It comes last, so that no field moves when it changes. */}
      <Previewed load={load}>{(preview) => notice(load.stale ? null : preview)}</Previewed>
    </Form>
  );
}
