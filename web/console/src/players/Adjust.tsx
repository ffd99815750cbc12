import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { call, get, hasCode, playerPath } from "../api.js";
import { number, parseAmount, requireAmount, signed, sum } from "../format.js";
import type {
  AdjustmentBody,
  Economy,
  PlayerView,
  Preview,
  Receipt,
  ReceiptPage,
} from "../types.js";
import { Reason, Select, Text } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { Loaded, useLoad } from "../ui/load.js";
import { refusalText } from "../words.js";
import { amountOf, familyOptions, type OwnedInstance } from "./amounts.js";
import { MemberField } from "./MemberField.js";
import { Previewed, usePreview } from "./preview.js";
import { ownChanges } from "./receipts.js";

const WAYS = [
  ["give", "Give"],
  ["take", "Take away"],
  ["set", "Set to"],
  ["clear", "Clear a limit"],
] as const;
/** For this long after a form was held back, it is not held back again for what time adds. */
const GRACE_MS = 15_000;
/** How often a new value is sent again because the player did something that left its stat alone. */
const MOST_TRIES = 10;

interface Props {
  view: PlayerView;
  /** Reads `view` again. */
  reload: () => void;
  /** Offers only this one's stats. */
  instance?: OwnedInstance;
  onClose: () => void;
}

export function Adjust({ view, reload, instance, onClose }: Props): VNode {
  // `view` goes on refreshing. A new value rests on what the player had when it was chosen.
  const [seenVersion, setSeenVersion] = useState(view.version);
  const stats = instance
    ? Object.keys(instance.stats).map((name) => [`${instance.name}.${name}`, name] as const)
    : [...Object.keys(view.stats).map((name) => [name, name] as const), ...familyOptions(view)];
  const [chosen, choose] = useState(stats.at(0)?.[0] ?? "");
  const [member, setMember] = useState("");
  const family = chosen.endsWith(".") && chosen.slice(0, -1);
  const stat = family ? chosen + member.trim() : chosen;
  const isNamed = !stat.endsWith(".");
  const [action, setAction] = useState("");
  const [way, setWay] = useState<(typeof WAYS)[number][0]>("give");
  const [typed, setTyped] = useState("");
  const [reason, setReason] = useState("");
  const heldBackMs = useRef(0);
  const path = playerPath(view.player);
  const amountIn = (view: PlayerView): number => amountOf(view, stat);

  const change = (amount: number): AdjustmentBody =>
    way === "set"
      ? { set: { [stat]: amount } }
      : { add: { [stat]: way === "take" ? -amount : amount } };
  const amount = way === "clear" ? null : parseAmount(typed);
  const preview = usePreview(
    view,
    "adjustments",
    amount !== null && isNamed ? change(amount) : null,
  );

  function holdBack(latest: PlayerView, why: string): Error {
    heldBackMs.current = Date.now();
    setSeenVersion(latest.version);
    reload();
    return new Error(
      `Nothing was changed, because ${why} since you looked. ` +
        `They now have ${number(amountIn(latest))} ${stat}. Check the amount and send it again.`,
    );
  }

  async function check(): Promise<void> {
    if (way === "clear") {
      if (!action) throw new Error("Choose an action.");
      return;
    }
    requireAmount(typed, way === "set" ? 0 : 1);
    // Time leaves no receipt, so `If-Match` does not see what it adds. Without the grace, a stat
    // that grows every second could never be set.
    if (way !== "set" || Date.now() - heldBackMs.current < GRACE_MS) return;
    const latest = await get<PlayerView>(path);
    if (amountIn(latest) !== amountIn(view)) throw holdBack(latest, "the balance has moved");
  }

  async function send(id: string): Promise<string> {
    const body = { id, reason, ...(amount === null ? { clear: [action] } : change(amount)) };
    let version = seenVersion;
    for (let tries = 1; ; tries++) {
      const options = { body, ifMatch: way === "set" ? version : undefined };
      try {
        const { changes } = await call<Receipt>("POST", `/admin${path}/adjustments`, options);
        if (amount === null) return `Cleared the cooldown and uses of ${action}.`;
        const balance = changes.findLast((change) => change.stat === stat)?.balance ?? amount;
        return `Adjusted ${stat} to ${number(balance)}.`;
      } catch (error) {
        if (!hasCode(error, "version_mismatch")) throw error;
        const latest = await get<PlayerView>(path);
        if (tries === MOST_TRIES || (await hasChangedSince(version))) {
          throw holdBack(latest, "the player has been active");
        }
        version = latest.version;
      }
    }
  }

  /** Whether a command may have changed the stat. What time adds does not count. */
  async function hasChangedSince(after: number): Promise<boolean> {
    const page = await get<ReceiptPage>(`${path}/receipts`, { stat, after, limit: 500 });
    const changes = page.receipts.flatMap(ownChanges);
    return page.previous != null || changes.some((change) => change.stat === stat);
  }

  function outlook(preview: Preview | null): string {
    const has = (amount: number): string => `The player has ${number(amount)} ${stat}`;
    if (!isNamed) return "Name a member of the family.";
    if (!preview) return `${has(amountIn(view))}.`;
    const [{ receipt }, after] = [preview, amountIn(preview.player)];
    if (receipt.refusal) {
      return `${has(after)}. This would be refused. ${refusalText(receipt.refusal)}`;
    }
    const delta = sum(ownChanges(receipt).map(({ delta }) => delta));
    return `${has(after - delta)} and will have ${number(after)} (${signed(delta)}).`;
  }

  const { player } = view;
  return (
    <Form
      title={`Adjust ${instance?.title ?? player}`}
      submit="Adjust"
      {...{ player, check, send, onClose }}
    >
      <div class="row">
        {way === "clear" ? (
          <Actions value={action} set={setAction} />
        ) : (
          <Select label="Stat" options={stats} value={chosen} set={choose} />
        )}
        <Select
          label="Change"
          options={instance ? WAYS.slice(0, -1) : WAYS}
          value={way}
          set={setWay}
        />
        {way !== "clear" && <Text label="Amount" numeric value={typed} set={setTyped} />}
      </div>
      {way !== "clear" && family && <MemberField {...{ family }} value={member} set={setMember} />}
      {way === "clear" ? (
        <p class="notice">The action's cooldown and uses are forgotten for this player.</p>
      ) : (
        <Previewed load={preview}>
          {(data) => (
            <p class="notice" aria-live="polite">
              {outlook(preview.stale ? null : data)}
            </p>
          )}
        </Previewed>
      )}
      <Reason value={reason} set={setReason} />
    </Form>
  );
}

function Actions(bound: { value: string; set: (action: string) => void }): VNode {
  const load = useLoad(() => get<Economy>("/economy"));
  return (
    <Loaded load={load}>
      {({ actions }) => (
        <Select label="Action" options={[["", "Choose…"], ...Object.keys(actions)]} {...bound} />
      )}
    </Loaded>
  );
}
