// The rows in which a parcel's goods are named.

import type { VNode } from "preact";
import { requireAmount } from "../format.js";
import { membersOf } from "../players/MemberField.js";
import type { Economy, GameParcelBody } from "../types.js";
import { NameField, Text } from "../ui/fields.js";

/** A stat, a member, or an instance as in `gear.sword`. */
export interface Row {
  name: string;
  amount: string;
}

export const NO_GOODS: Row = { name: "", amount: "1" };

function namesIn(economy: Economy | undefined): string[] {
  const under = (group: string, family?: string | null): string[] =>
    family ? membersOf(economy, family).map((member) => `${group}.${member}`) : [group];
  return [
    ...Object.keys(economy?.stats ?? {}),
    ...Object.entries(economy?.instances ?? {}).flatMap(([kind, { of }]) => under(kind, of)),
    ...Object.keys(economy?.families ?? {}).flatMap((family) => under(family, family)),
  ];
}

/** Throws what is wrong with them. */
export function goodsOf(
  rows: Row[],
  economy: Economy | undefined,
): Pick<GameParcelBody, "contents" | "make"> {
  const [contents, make] = [new Map<string, number>(), new Map<string, { of?: string }>()];
  for (const row of rows) {
    const [name, amount] = [row.name.trim(), requireAmount(row.amount, 1)];
    const [kind, ...member] = name.split(".");
    if (!Object.hasOwn(economy?.instances ?? {}, kind))
      contents.set(name, (contents.get(name) ?? 0) + amount);
    else if (amount > 1 || make.has(kind)) throw new Error(`A parcel has at most one ${kind}.`);
    else make.set(kind, { of: member.join(".") || undefined });
  }
  return { contents: Object.fromEntries(contents), make: Object.fromEntries(make) };
}

interface Props {
  economy: Economy | undefined;
  rows: Row[];
  set: (rows: Row[]) => void;
}

export function Goods({ economy, rows, set }: Props): VNode {
  const names = namesIn(economy);
  return (
    <>
      {rows.map((row, place) => (
        <div class="row goods">
          <NameField
            label="Goods"
            names={names}
            value={row.name}
            set={(name) => set(rows.with(place, { ...row, name }))}
          />
          <Text
            label="Amount"
            numeric
            value={row.amount}
            set={(amount) => set(rows.with(place, { ...row, amount }))}
          />
          <button
            type="button"
            aria-label="Remove these goods"
            onClick={() => set(rows.toSpliced(place, 1))}
          >
            ×
          </button>
        </div>
      ))}
      <button type="button" class="link" onClick={() => set([...rows, NO_GOODS])}>
        Add goods
      </button>
    </>
  );
}
