import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, playerPath } from "../api.js";
import { href } from "../route.js";
import type { PlayerView } from "../types.js";
import { Reason } from "../ui/fields.js";
import { Form } from "../ui/Form.js";

export function Unlink({ view, onClose }: { view: PlayerView; onClose: () => void }): VNode {
  // Fixed on opening: after a lost reply the view may no longer have it.
  const [account] = useState(view.account);
  const [reason, setReason] = useState("");

  async function send(id: string): Promise<string> {
    await call("POST", `/admin${playerPath(view.player)}/unlink`, { body: { id, reason } });
    // The account's name no longer leads to this player.
    location.replace(href("players", view.player));
    return `${account} is no longer linked to this guest.`;
  }

  return (
    <Form
      title={`Unlink ${account}`}
      submit="Unlink"
      player={view.player}
      send={send}
      onClose={onClose}
    >
      <p>
        The guest keeps all balances and the history, and their token works again. The account
        starts with nothing, and can be linked to another guest.
      </p>
      <Reason value={reason} set={setReason} />
    </Form>
  );
}
