// What other players see of a player.

import type { VNode } from "preact";
import { call, get, hasCode, playerPath } from "../api.js";
import { href, queryText } from "../route.js";
import { may } from "../session.js";
import type { Profile as Named } from "../types.js";
import { Text } from "../ui/fields.js";
import { Form, useOpenForm } from "../ui/Form.js";
import { useLive } from "../ui/load.js";

/** The id of the player who has this tag, if the text is one. */
export async function ownerOf(typed: string): Promise<string | undefined> {
  const tag = typed.replace(/[\s-]/g, "");
  if (!/^[a-z\d]{10}$/i.test(tag)) return undefined;
  try {
    return (await get<{ player: string }>(`/profiles/${tag}`)).player;
  } catch (error) {
    if (hasCode(error, "not_found")) return undefined;
    throw error;
  }
}

/** The search finds a player by their tag. */
export function TagLink({ tag, name }: Named): VNode {
  return (
    <a class="verbatim" href={href("players") + queryText({ prefix: tag })}>
      {name ? `${name} (${tag})` : tag}
    </a>
  );
}

export function Profile({ player }: { player: string }): VNode | null {
  const path = `${playerPath(player)}/profile`;
  const { data: profile, reload } = useLive(() => get<Named>(path));
  const [name, setName, close] = useOpenForm<string>(reload);

  async function send(): Promise<string> {
    const changed = await call<Named>("PUT", path, { body: { name } });
    return changed.name ? "Changed the name." : "Removed the name.";
  }

  if (!profile) return null;
  return (
    <div class="tools" role="group" aria-label="Profile">
      <span>
        Tag <b class="mono">{profile.tag}</b>
      </span>
      {profile.name && (
        <span>
          Name <b class="verbatim">{profile.name}</b>
        </span>
      )}
      {may("support") && (
        <button class="link" onClick={() => setName(profile.name ?? "")}>
          Change name
        </button>
      )}
      <a href={href("orders") + queryText({ find: player })}>Their orders</a>
      {name !== undefined && (
        <Form title={`Name of ${player}`} submit="Save" send={send} onClose={close}>
          <Text
            label="Name"
            hint="Other players see it. Leave it empty to remove it."
            optional
            value={name}
            set={setName}
          />
        </Form>
      )}
    </div>
  );
}
