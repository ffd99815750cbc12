// What a command would do. Only the server has the rules, so it is asked.

import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import { call, playerPath } from "../api.js";
import type { AdjustmentBody, PlayerView, Preview, ReversalPreviewBody } from "../types.js";
import { InDoubt } from "../ui/Form.js";
import { type Load, Loaded, useLoad } from "../ui/load.js";

/** Asks again whenever the page reads a player who has moved on. Null without a `body`. */
export function usePreview(
  view: PlayerView,
  commands: "adjustments" | "reversals",
  body: AdjustmentBody | ReversalPreviewBody | null,
): Load<Preview | null> {
  const path = `/admin${playerPath(view.player)}/${commands}/preview`;
  const read = async (): Promise<Preview | null> => body && call("POST", path, { body });
  return useLoad(read, [body], [view.version, view.economy, view.now_ms]);
}

interface Props {
  load: Load<Preview | null>;
  children: (preview: Preview | null) => ComponentChildren;
}

/** Once the command may have run, a preview would show it run twice, so there is none. */
export function Previewed(props: Props): VNode | null {
  return useContext(InDoubt) ? null : <Loaded {...props} />;
}
