import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, playerPath } from "../api.js";
import type { PlayerView } from "../types.js";
import { Reason } from "../ui/fields.js";
import { Form } from "../ui/Form.js";

const FREEZE = {
  verb: "Freeze",
  about:
    "They cannot play or send transfers until unfrozen. Purchases and adjustments still arrive.",
  done: "The player is frozen.",
};
const UNFREEZE = {
  verb: "Unfreeze",
  about: "They can play again at once.",
  done: "The player can play again.",
};

export function Freeze({ view, onClose }: { view: PlayerView; onClose: () => void }): VNode {
  // Fixed on opening: after a lost reply the view may flip, and the retry must not.
  const [{ verb, about, done }] = useState(view.frozen ? UNFREEZE : FREEZE);
  const [reason, setReason] = useState("");

  async function send(id: string): Promise<string> {
    const path = `/admin${playerPath(view.player)}/${verb.toLowerCase()}`;
    await call("POST", path, { body: { id, reason } });
    return done;
  }

  return (
    <Form
      title={`${verb} ${view.player}`}
      submit={verb}
      player={view.player}
      send={send}
      onClose={onClose}
    >
      <p>{about}</p>
      <Reason value={reason} set={setReason} />
    </Form>
  );
}
