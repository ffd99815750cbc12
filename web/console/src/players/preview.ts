// What a command would do. Only the server has the rules, so it is asked.

import { call, playerPath } from "../api.js";
import type { AdjustmentPreviewBody, PlayerView, Preview, ReversalPreviewBody } from "../types.js";
import { type Load, useLoad } from "../ui/load.js";

/** Asks again whenever the page reads a player who has moved on. Null without a `body`. */
export function usePreview(
  view: PlayerView,
  commands: "adjustments" | "reversals",
  body: AdjustmentPreviewBody | ReversalPreviewBody | null,
): Load<Preview | null> {
  const path = `/admin${playerPath(view.player)}/${commands}/preview`;
  const read = async (): Promise<Preview | null> => body && call("POST", path, { body });
  return useLoad(read, [body], [view.version, view.economy, view.now_ms]);
}
