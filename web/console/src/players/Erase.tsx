import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hasCode, playerPath, request } from "../api.js";
import { Text } from "../ui/fields.js";
import { Form } from "../ui/Form.js";

export function Erase({ player, onClose }: { player: string; onClose: () => void }): VNode {
  const [typed, setTyped] = useState("");

  async function send(): Promise<string> {
    await request("DELETE", `/admin${playerPath(player)}`).catch((error: unknown) => {
      // The answer to a retry.
      if (!hasCode(error, "player_erased")) throw error;
    });
    return `Erased ${player}.`;
  }

  const ready = typed === player;
  return (
    <Form title={`Erase ${player}`} submit="Erase for good" danger {...{ ready, send, onClose }}>
      <p class="notice bad">
        This deletes the player's balances and history. It cannot be undone, and the id can never be
        used again.
      </p>
      <Text label="Type the player's id to confirm" value={typed} set={setTyped} />
    </Form>
  );
}
