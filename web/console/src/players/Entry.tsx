// One receipt in the history.

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { dateTime, number, signed } from "../format.js";
import { href, queryText, receiptHref } from "../route.js";
import { may } from "../session.js";
import type { Change, Receipt } from "../types.js";
import { PlayerLink } from "../ui/PlayerLink.js";
import { actorName, causeName, refusalText } from "../words.js";
import { TagLink } from "./Profile.js";
import { flatten, isReversible, receiptTitle, remarks } from "./receipts.js";

interface Props {
  receipt: Receipt;
  /** The id of the receipt that reversed this one. */
  reversal: string | undefined;
  /** The `seq` of each receipt that this one links to, unless it was pruned. */
  seqs: Map<string, number>;
  /** A link led to this one. */
  marked: boolean;
  onReverse: () => void;
}

export function Entry({ receipt, reversal, seqs, marked, onReverse }: Props): VNode {
  const { seq, refusal, reason, changes, accrued = 0, from, to } = receipt;
  // A parcel's receipts have tags, and only its sender's name its hold.
  const isSender = receipt.parcel ? !!receipt.hold : from === receipt.player;
  const [direction, other] = isSender ? ["To", to] : ["From", from];
  const facts = [
    ["Receipt id", receipt.id],
    ["Economy version", String(receipt.economy)],
    ...(receipt.reverses ? [["Reverses", receipt.reverses]] : []),
    ...(receipt.parcel ? [["Parcel", receipt.parcel]] : []),
    ...(receipt.hold && !receipt.parcel ? [["Hold", receipt.hold]] : []),
    ...(receipt.claim ? [["Claim", receipt.claim]] : []),
    ...flatten(receipt.meta ?? {}),
  ];
  const linkTo = (id: string): VNode | string =>
    seqs.has(id) ? (
      <a href={receiptHref(receipt.player, id)}>#{seqs.get(id)}</a>
    ) : (
      "a pruned receipt"
    );
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!marked) return;
    item.current?.scrollIntoView({ block: "center" });
    item.current?.focus({ preventScroll: true });
  }, [marked]);
  return (
    <li ref={item} aria-current={marked || undefined} tabIndex={marked ? -1 : undefined}>
      <div class="what">
        <p>
          <b>{receiptTitle(receipt)}</b> {receipt.reverses && <>of {linkTo(receipt.reverses)} </>}
          {refusal && <span class="badge bad">Refused</span>}
          {reversal && <span class="badge warn">Reversed by {linkTo(reversal)}</span>}
        </p>
        {refusal && <p>{refusalText(refusal)}</p>}
        {other && (
          <p>
            {direction}{" "}
            {receipt.parcel ? <TagLink tag={other} name={null} /> : <PlayerLink player={other} />}
          </p>
        )}
        {receipt.order && (
          <p>
            Order{" "}
            <a class="verbatim" href={href("orders") + queryText({ find: receipt.order })}>
              {receipt.order}
            </a>
          </p>
        )}
        {reason && <q class="verbatim">{reason}</q>}
        {remarks(receipt).map((remark) => (
          <p class="verbatim">{remark}</p>
        ))}
      </div>
      <div class="changes">
        {changes.map((change, index) => (
          <Delta {...change} byTime={index < accrued} />
        ))}
      </div>
      {may("support") && isReversible(receipt) && !reversal && (
        <button aria-label={`Reverse #${seq}`} onClick={onReverse}>
          Reverse
        </button>
      )}
      <details class="dim small">
        <summary>
          #{seq} · {dateTime(receipt.at_ms)} · by {actorName(receipt.actor)}
        </summary>
        <dl>
          {facts.map(([name, value]) => (
            <>
              <dt>{name}</dt>
              <dd class="verbatim">{value}</dd>
            </>
          ))}
        </dl>
      </details>
    </li>
  );
}

export function Delta({
  stat,
  cause,
  delta,
  balance,
  lost,
  byTime,
}: Change & { byTime?: boolean }): VNode {
  return (
    <p>
      <span class={byTime ? "dim" : delta < 0 ? "loss" : "gain"}>
        {signed(delta)} {stat}
      </span>{" "}
      <small>
        {causeName(cause).toLowerCase()}, leaving {number(balance)}
        {lost ? ` (${number(lost)} did not fit)` : ""}
      </small>
    </p>
  );
}
