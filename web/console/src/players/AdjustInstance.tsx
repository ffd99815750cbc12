// Makes an instance for a player, or destroys one.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get, playerPath } from "../api.js";
import { parseAmount, requireAmount } from "../format.js";
import type { AdjustmentBody, Economy, PlayerView, Receipt } from "../types.js";
import { Reason, Select, Text } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { Loaded, useLoad } from "../ui/load.js";
import { refusalText } from "../words.js";
import type { OwnedInstance } from "./amounts.js";
import { MemberField } from "./MemberField.js";
import { Previewed, usePreview } from "./preview.js";
import { remarks } from "./receipts.js";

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

  function check(): Promise<void> {
    for (const [, text] of stats) requireAmount(text, 0);
    return change ? Promise.resolve() : Promise.reject(new Error("Fill in every field."));
  }

  const outcome = "The player will have one more.";
  return (
    <Confirm title="Make an instance" submit="Make" {...{ view, change, check, outcome, onClose }}>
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
    </Confirm>
  );
}

export function DestroyInstance({ instance, ...rest }: Props & { instance: OwnedInstance }): VNode {
  const change = { add: { [instance.name]: -1 } };
  const outcome = "It goes with its stats and timers. Reversing this adjustment brings it back.";
  return (
    <Confirm
      title={`Destroy ${instance.title}`}
      submit="Destroy"
      danger
      {...{ change, outcome, ...rest }}
    >
      <p class="verbatim">{instance.id}</p>
    </Confirm>
  );
}

interface ConfirmProps extends Props {
  title: string;
  submit: string;
  danger?: boolean;
  change: AdjustmentBody | null;
  check?: () => Promise<void>;
  /** What the form says unless the change would be refused. */
  outcome: string;
  children: ComponentChildren;
}

function Confirm({ view, change, outcome, children, ...form }: ConfirmProps): VNode {
  const [reason, setReason] = useState("");
  const preview = usePreview(view, "adjustments", change);
  const { player } = view;

  async function send(id: string): Promise<string> {
    const body = { id, reason, ...change };
    const done = await call<Receipt>("POST", `/admin${playerPath(player)}/adjustments`, { body });
    return remarks(done).join(" ");
  }

  return (
    <Form {...{ ...form, player, send }}>
      {children}
      <Reason value={reason} set={setReason} />
      <Previewed load={preview}>
        {(data) =>
          data &&
          !preview.stale && (
            <p class="notice" aria-live="polite">
              {data.receipt.refusal
                ? `This would be refused. ${refusalText(data.receipt.refusal)}`
                : outcome}
            </p>
          )
        }
      </Previewed>
    </Form>
  );
}
