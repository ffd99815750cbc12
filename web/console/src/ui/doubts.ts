// Changes that were sent and have no answer. They outlast a reload and a sign-out, and are shown to
// whoever uses the tab next, since anyone might make the change a second time.

import { computed, signal } from "@preact/signals";
import { keep, recall } from "../storage.js";

export interface Doubt {
  /** The command's id. */
  id: string;
  title: string;
  /** The name of the key that sent it. */
  by: string;
  sentMs: number;
  /** The page that shows whether it went through. */
  href: string;
}

const doubts = signal(JSON.parse(recall("doubts") ?? "[]") as Doubt[]);
doubts.subscribe((all) => keep("doubts", all.length > 0 ? JSON.stringify(all) : null));

/** The id of the open form's command. That form says itself what is in doubt. */
export const inForm = signal<string | null>(null);

export const leftInDoubt = computed(() => doubts.value.filter(({ id }) => id !== inForm.value));

export function raiseDoubt(doubt: Doubt): void {
  if (!doubts.value.some(({ id }) => id === doubt.id)) doubts.value = [...doubts.value, doubt];
}

export function settleDoubt(id: string): void {
  doubts.value = doubts.value.filter((doubt) => doubt.id !== id);
}
