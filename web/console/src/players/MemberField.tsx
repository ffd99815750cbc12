// Names a member of a family by typing, since a family may have too many for a list.

import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { get } from "../api.js";
import type { Economy } from "../types.js";
import { Field } from "../ui/fields.js";
import { useLoad } from "../ui/load.js";

const SUGGESTED = 50;

interface Props {
  family: string;
  value: string;
  set: (member: string) => void;
}

export function MemberField({ family, value, set }: Props): VNode {
  const list = useId();
  // Without the rules there are no suggestions, and the server still says if a name is wrong.
  const { data: economy } = useLoad(() => get<Economy>("/economy"));
  const typed = value.trim().toLowerCase();
  const found = membersOf(economy, family).filter((name) => name.toLowerCase().includes(typed));
  return (
    <>
      <Field label="Member">
        <input
          required
          list={list}
          autocomplete="off"
          autocapitalize="off"
          value={value}
          onInput={(event) => set(event.currentTarget.value)}
        />
      </Field>
      <datalist id={list}>
        {found.slice(0, SUGGESTED).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

function membersOf(economy: Economy | undefined, family: string): string[] {
  const { members = {}, of = [] } = economy?.families?.[family] ?? {};
  if (of.length === 0) return Object.keys(members);
  return of
    .map((part) => membersOf(economy, part))
    .reduce((firsts, seconds) => firsts.flatMap((one) => seconds.map((two) => `${one}.${two}`)));
}
