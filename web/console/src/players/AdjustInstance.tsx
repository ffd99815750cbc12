// Makes an instance for a player, or destroys one.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get } from "../api.js";
import { parseAmount, requireAmount } from "../format.js";
import type { Economy, PlayerView } from "../types.js";
import { Select, Text } from "../ui/fields.js";
import { Loaded, useLoad } from "../ui/load.js";
import { AdjustmentForm } from "./AdjustmentForm.js";
import type { OwnedInstance } from "./amounts.js";
import { MemberField } from "./MemberField.js";

export type InstanceChange =
  { way: "make" } | { way: "change" | "destroy"; instance: OwnedInstance };

interface Props {
  view: PlayerView;
  onClose: () => void;
}

export function MakeInstance({ view, onClose }: Props): VNode {
  const load = useLoad(() => get<Economy>("/economy"), [], [view.economy]);
  const kinds = Object.keys(view.instances);
  const [kind, setKind] = useState(kinds[0]);
  const [member, setMember] = useState("");
  const [typed, setTyped] = useState(new Map<string, string>());
  const rules = load.data?.instances?.[kind];
  const stats = Object.entries(rules?.stats ?? {}).map(
    ([stat, { initial }]) => [stat, typed.get(`${kind}.${stat}`) ?? String(initial)] as const,
  );
  const isWhole =
    rules && (!rules.of || member.trim()) && stats.every(([, text]) => parseAmount(text) !== null);
  const set = Object.fromEntries(stats.map(([stat, text]) => [stat, Number(text)]));
  const change = isWhole ? { make: { [kind]: { of: rules.of && member.trim(), set } } } : null;

  function check(): void {
    for (const [, text] of stats) requireAmount(text, 0);
    if (!change) throw new Error("Fill in every field.");
  }

  return (
    <AdjustmentForm
      title="Make an instance"
      submit="Make"
      outlook={(preview) => preview && "The player will have one more."}
      {...{ view, change, check, onClose }}
    >
      <Select label="Kind" options={kinds} value={kind} set={setKind} />
      <Loaded load={load}>
        {() => (
          <>
            {rules?.of && <MemberField family={rules.of} value={member} set={setMember} />}
            {stats.map(([stat, text]) => (
              <Text
                key={stat}
                label={stat}
                numeric
                value={text}
                set={(text) => setTyped(new Map(typed).set(`${kind}.${stat}`, text))}
              />
            ))}
          </>
        )}
      </Loaded>
    </AdjustmentForm>
  );
}

export function DestroyInstance({ instance, ...rest }: Props & { instance: OwnedInstance }): VNode {
  const change = { add: { [instance.name]: -1 } };
  const outcome = "It goes with its stats and timers. Reversing this adjustment brings it back.";
  return (
    <AdjustmentForm
      title={`Destroy ${instance.title}`}
      submit="Destroy"
      danger
      outlook={(preview) => preview && outcome}
      {...{ change, ...rest }}
    >
      <p class="verbatim">{instance.id}</p>
    </AdjustmentForm>
  );
}
