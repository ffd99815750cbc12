// Pools and counters.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get } from "./api.js";
import { number, requireAmount } from "./format.js";
import { may } from "./session.js";
import type { CounterValue, Economy, Remaining } from "./types.js";
import { Reason, Select, Text } from "./ui/fields.js";
import { Form, useOpenForm } from "./ui/Form.js";
import { Loaded, useLive } from "./ui/load.js";
import { Card, Page } from "./ui/Page.js";

const KINDS = [
  ["pools", "Pools", "Finite stock that all players draw on."],
  ["counters", "Counters", "Shared totals. One that counts by key has a total for each key."],
] as const;
const WAYS = [
  ["add", "Add"],
  ["take", "Take away"],
] as const;

type Kind = (typeof KINDS)[number][0];
type Answer = Remaining | CounterValue;

const amountOf = (answer: Answer): string =>
  number("value" in answer ? answer.value : answer.remaining);

export function Totals(): VNode {
  const load = useLive(() => get<Economy>("/economy"));
  return (
    <Page title="Pools and counters">
      <Loaded load={load}>
        {(economy) =>
          KINDS.map(([kind, title, about]) => {
            const names = Object.keys(economy[kind]);
            return (
              <Card title={title} about={about}>
                {names.length === 0 && <p class="empty">The economy has no {kind}.</p>}
                <div class="totals">
                  {names.map((name) => (
                    <Total key={name} kind={kind} name={name} />
                  ))}
                </div>
              </Card>
            );
          })
        }
      </Loaded>
    </Page>
  );
}

function Total({ kind, name }: { kind: Kind; name: string }): VNode {
  const [key, setKey] = useState("");
  const load = useLive(() => get<Answer>(`/${kind}/${name}`, { key }), [key]);
  const [adjusting, setAdjusting, close] = useOpenForm<true>(load.reload);

  return (
    <div class="tile" role="group" aria-label={name}>
      <span class="dim">{name}</span>
      <Loaded load={load}>
        {(answer) => (
          <span>
            <b>{amountOf(answer)}</b> {kind === "pools" && <span class="dim">left</span>}
          </span>
        )}
      </Loaded>
      <div class="tools">
        {kind === "counters" && <Text label="Key, if any" optional value={key} set={setKey} />}
        {may("support") && <button onClick={() => setAdjusting(true)}>Adjust</button>}
      </div>
      {adjusting && <Adjust kind={kind} name={name} counterKey={key} onClose={close} />}
    </div>
  );
}

interface AdjustProps {
  kind: Kind;
  name: string;
  counterKey: string;
  onClose: () => void;
}

function Adjust({ kind, name, counterKey, onClose }: AdjustProps): VNode {
  const [way, setWay] = useState<(typeof WAYS)[number][0]>("add");
  const [typed, setTyped] = useState("");
  const [reason, setReason] = useState("");
  const subject = counterKey ? `${name} for “${counterKey}”` : name;

  async function send(id: string): Promise<string> {
    const add = requireAmount(typed, 1) * (way === "take" ? -1 : 1);
    const body = { id, reason, add, key: counterKey || undefined };
    const answer = await call<Answer>("POST", `/admin/${kind}/${name}/adjustments`, { body });
    return `Adjusted ${subject} to ${amountOf(answer)}.`;
  }

  return (
    <Form title={`Adjust ${subject}`} submit="Adjust" send={send} onClose={onClose}>
      <div class="row">
        <Select label="Change" options={WAYS} value={way} set={setWay} />
        <Text label="Amount" numeric value={typed} set={setTyped} />
      </div>
      <Reason value={reason} set={setReason} />
    </Form>
  );
}
