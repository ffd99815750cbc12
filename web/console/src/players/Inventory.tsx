// The members of families that a player owns, which may be thousands.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, number } from "../format.js";
import type { PlayerView } from "../types.js";
import { Find, isFound } from "../ui/fields.js";
import { Card } from "../ui/Page.js";
import { amountOf, ownedMembers } from "./amounts.js";

const SHOWN = 48;

export function Inventory({ view }: { view: PlayerView }): VNode | null {
  const [typed, setTyped] = useState("");
  if (Object.keys(view.families).length === 0) return null;
  const owned = ownedMembers(view);
  const found = owned.filter((name) => isFound(name, typed));
  const held = (name: string): number =>
    view.holds.reduce((sum, hold) => sum + (hold.held[name] ?? 0), 0);

  const search = <Find label="Find a member" value={typed} set={setTyped} />;
  const about = `${counted(owned.length, "kind")} owned.`;
  return (
    <Card title="Inventory" about={about} tools={search}>
      <dl class="inventory">
        {found.slice(0, SHOWN).map((name) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <b>{number(amountOf(view, name))}</b>
              {held(name) > 0 && <small> and {number(held(name))} on hold</small>}
            </dd>
          </div>
        ))}
      </dl>
      <p class="dim small" aria-live="polite">
        {found.length > SHOWN && `${number(found.length - SHOWN)} more. Type to narrow the list.`}
        {found.length === 0 && owned.length > 0 && "The player owns no member with that name."}
      </p>
    </Card>
  );
}
