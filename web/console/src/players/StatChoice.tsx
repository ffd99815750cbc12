// Chooses a stat or a member, also one that the player no longer owns.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PlayerView } from "../types.js";
import { Select } from "../ui/fields.js";
import { familyOptions, statNames } from "./amounts.js";
import { MemberField } from "./MemberField.js";

interface Props {
  label: string;
  view: PlayerView;
  /** What the list calls the empty choice, if there is one. */
  none?: string;
  /** Empty while a family's member is still to be typed. */
  value: string;
  set: (stat: string) => void;
}

export function StatChoice({ label, view, none, value, set }: Props): VNode {
  const [typing, setTyping] = useState<{ family: string; member: string }>();
  // The address may name a stat that has left the economy.
  const names = new Set([...statNames(view), typing ? "" : value].filter(Boolean));
  const options = [...(none ? [["", none] as const] : []), ...names, ...familyOptions(view)];

  function choose(name: string): void {
    const isFamily = name.endsWith(".");
    setTyping(isFamily ? { family: name.slice(0, -1), member: "" } : undefined);
    set(isFamily ? "" : name);
  }

  function type(family: string, member: string): void {
    setTyping({ family, member });
    set(/^[\w-]+(\.[\w-]+)*$/.test(member.trim()) ? `${family}.${member.trim()}` : "");
  }

  return (
    <div class="stack">
      <Select {...{ label, options }} value={typing ? `${typing.family}.` : value} set={choose} />
      {typing && (
        <MemberField
          family={typing.family}
          value={typing.member}
          set={(member) => type(typing.family, member)}
        />
      )}
    </div>
  );
}
