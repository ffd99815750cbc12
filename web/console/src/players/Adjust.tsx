import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get, hasCode, playerPath } from "../api.js";
import { number, parseAmount, requireAmount } from "../format.js";
import type { PlayerView, Receipt } from "../types.js";
import { Reason, Select, Text } from "../ui/fields.js";
import { Form } from "../ui/Form.js";

const WAYS = [
  ["give", "Give"],
  ["take", "Take away"],
  ["set", "Set to"],
] as const;

export function Adjust({ view, onClose }: { view: PlayerView; onClose: () => void }): VNode {
  // The page behind goes on refreshing. A new value rests on what this form showed.
  const [seen, setSeen] = useState(view);
  const [stat, setStat] = useState(Object.keys(seen.stats).at(0) ?? "");
  const [way, setWay] = useState<(typeof WAYS)[number][0]>("give");
  const [typed, setTyped] = useState("");
  const [reason, setReason] = useState("");
  const path = playerPath(seen.player);
  const amountIn = ({ stats }: PlayerView): number => stats[stat]?.amount ?? 0;

  async function send(id: string): Promise<string> {
    const amount = requireAmount(typed, way === "set" ? 0 : 1);
    const add = { [stat]: way === "take" ? -amount : amount };
    const options =
      way === "set"
        ? { body: { id, reason, set: { [stat]: amount } }, ifMatch: seen.version }
        : { body: { id, reason, add } };
    try {
      const { changes } = await call<Receipt>("POST", `/admin${path}/adjustments`, options);
      const balance = changes.findLast((change) => change.stat === stat)?.balance ?? amount;
      return `Adjusted ${stat} to ${number(balance)}.`;
    } catch (error) {
      if (!hasCode(error, "version_mismatch")) throw error;
      const latest = await get<PlayerView>(path);
      setSeen(latest);
      throw new Error(
        "Nothing was changed, because the player has been active since you looked. " +
          `They now have ${number(amountIn(latest))} ${stat}. Check the amount and send it again.`,
        { cause: error },
      );
    }
  }

  const [before, amount] = [amountIn(seen), parseAmount(typed)];
  const after =
    amount === null ? -1 : { give: before + amount, take: before - amount, set: amount }[way];
  return (
    <Form title={`Adjust ${seen.player}`} submit="Adjust" send={send} onClose={onClose}>
      <div class="row">
        <Select label="Stat" options={Object.keys(seen.stats)} value={stat} set={setStat} />
        <Select label="Change" options={WAYS} value={way} set={setWay} />
        <Text label="Amount" numeric value={typed} set={setTyped} />
      </div>
      <p class="notice" aria-live="polite">
        The player has {number(before)} {stat}
        {after >= 0 && ` and will have ${number(after)}`}.
      </p>
      <Reason value={reason} set={setReason} />
    </Form>
  );
}
