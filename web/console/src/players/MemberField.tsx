// Names a member of a family by typing, since a family may have too many for a list.

import type { VNode } from "preact";
import { get } from "../api.js";
import type { Economy } from "../types.js";
import { NameField } from "../ui/fields.js";
import { useLoad } from "../ui/load.js";

interface Props {
  family: string;
  value: string;
  set: (member: string) => void;
}

export function MemberField({ family, value, set }: Props): VNode {
  // Without the rules there are no suggestions, and the server still says if a name is wrong.
  const { data: economy } = useLoad(() => get<Economy>("/economy"));
  return <NameField label="Member" names={membersOf(economy, family)} value={value} set={set} />;
}

export function membersOf(economy: Economy | undefined, family: string): string[] {
  const { members = {}, of = [] } = economy?.families?.[family] ?? {};
  if (of.length === 0) return Object.keys(members);
  return of
    .map((part) => membersOf(economy, part))
    .reduce((firsts, seconds) => firsts.flatMap((one) => seconds.map((two) => `${one}.${two}`)));
}
