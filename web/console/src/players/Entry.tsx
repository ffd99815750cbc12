// One receipt in the history.

import type { VNode } from "preact";
import { dateTime, number, signed } from "../format.js";
import { href } from "../route.js";
import { may } from "../session.js";
import type { Change, Receipt } from "../types.js";
import { actorName, causeName, refusalText } from "../words.js";
import { flatten, isReversible, receiptTitle, remarks } from "./receipts.js";

interface Props {
  receipt: Receipt;
  reversed: boolean;
  /** The receipt that this one reverses, if it is on the same page. */
  original: Receipt | undefined;
  onReverse: () => void;
}

export function Entry({ receipt, reversed, original, onReverse }: Props): VNode {
  const { seq, refusal, reason, changes, accrued = 0, from, to } = receipt;
  const [direction, other] = from === receipt.player ? ["To", to] : ["From", from];
  const facts = [
    ["Receipt id", receipt.id],
    ["Economy version", String(receipt.economy)],
    ...(receipt.reverses ? [["Reverses", receipt.reverses]] : []),
    ...(receipt.hold ? [["Hold", receipt.hold]] : []),
    ...flatten(receipt.meta ?? {}),
  ];
  return (
    <li>
      <div class="what">
        <p>
          <b>{receiptTitle(receipt)}</b> {original && `of #${original.seq} `}
          {refusal && <span class="badge bad">Refused</span>}
          {reversed && <span class="badge warn">Reversed</span>}
        </p>
        {refusal && <p>{refusalText(refusal)}</p>}
        {other !== undefined && (
          <p>
            {direction}{" "}
            <a class="verbatim" href={href("players", other)}>
              {other}
            </a>
          </p>
        )}
        {reason && <q class="verbatim">{reason}</q>}
        {remarks(receipt).map((remark) => (
          <p>{remark}</p>
        ))}
      </div>
      <div class="changes">
        {changes.map((change, index) => (
          <Delta {...change} byTime={index < accrued} />
        ))}
      </div>
      {may("support") && isReversible(receipt) && !reversed && (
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

function Delta({ stat, cause, delta, balance, lost, byTime }: Change & { byTime: boolean }): VNode {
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
