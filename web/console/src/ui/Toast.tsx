// What came of the last form.

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

const SHOWN_MS = 8000;
const message = signal<{ text: string; tone: "good" | "warn" } | null>(null);

/** A warning stays until it is dismissed. */
export function toast(text: string, tone: "good" | "warn" = "good"): void {
  message.value = { text, tone };
}

export function Toast(): VNode {
  const shown = message.value;
  const dismiss = (): null => (message.value = null);
  useEffect(() => {
    if (shown?.tone !== "good") return;
    const timer = setTimeout(dismiss, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  // The next person to sign in has no use for it.
  useEffect(() => () => void dismiss(), []);
  return (
    <div class="toast" role="status">
      {shown && (
        <p class={`notice ${shown.tone}`}>
          <span>{shown.text}</span>
          <button class="link" onClick={dismiss}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}
