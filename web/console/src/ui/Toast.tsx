// What came of the last form, and of any whose answer never came.

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { dateTime } from "../format.js";
import { leftInDoubt, settleDoubt } from "./doubts.js";

const SHOWN_MS = 8000;
const message = signal<{ text: string } | null>(null);

export function toast(text: string): void {
  message.value = { text };
}

export function Toast(): VNode {
  const shown = message.value;
  const dismiss = (): null => (message.value = null);
  useEffect(() => {
    const timer = setTimeout(dismiss, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  // The next person to sign in has no use for it.
  useEffect(() => () => void dismiss(), []);
  return (
    <div class="toast stack" role="status">
      {leftInDoubt.value.map(({ id, title, by, sentMs, href }) => (
        <p key={id} class="notice warn">
          <span>
            <b class="verbatim">{title}</b>, sent by {by} on {dateTime(sentMs)}, may have gone
            through. <a href={href}>Check</a> before you make it again.
          </span>
          <button class="link" onClick={() => settleDoubt(id)}>
            Dismiss
          </button>
        </p>
      ))}
      {shown && (
        <p class="notice good">
          <span>{shown.text}</span>
          <button class="link" onClick={dismiss}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}
