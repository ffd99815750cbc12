// The edit that has not been published. It outlasts moving around, a reload and a sign-in, and
// belongs to the key that made it.

import { computed, signal } from "@preact/signals";
import { session } from "../session.js";
import { keep, recall } from "../storage.js";
import type { Source } from "./source.js";

/** By the name of the key. A draft's `version` is the one that the edit started from. */
const drafts = signal(new Map(JSON.parse(recall("drafts") ?? "[]") as [string, Source][]));
drafts.subscribe((all) => keep("drafts", all.size > 0 ? JSON.stringify([...all]) : null));

export const draft = computed(
  () => (session.value && drafts.value.get(session.value.name)) ?? null,
);

/** The author is named, since a publish may be answered after they have signed out. */
export function setDraft(author: string, draft: Source | null): void {
  const all = new Map(drafts.value);
  if (draft) all.set(author, draft);
  else all.delete(author);
  drafts.value = all;
}

// Closing the tab is the one thing that loses a draft.
addEventListener("beforeunload", (event) => {
  if (drafts.peek().size > 0) event.preventDefault();
});
