// The edit that has not been published. It outlasts moving around, a reload and a sign-in.

import { signal } from "@preact/signals";
import { keep, recall } from "../storage.js";
import type { Source } from "./source.js";

const [text, version] = [recall("draft"), Number(recall("draft-version"))];

/** Its `version` is the one that the edit started from. */
export const draft = signal<Source | null>(text === null ? null : { text, version });

draft.subscribe((draft) => {
  keep("draft", draft && draft.text);
  keep("draft-version", draft && String(draft.version));
});

// Closing the tab is the one thing that loses it.
addEventListener("beforeunload", (event) => {
  if (draft.peek()) event.preventDefault();
});
