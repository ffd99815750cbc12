// The live economy, kept current while others publish.

import { useRef } from "preact/hooks";
import type { Version } from "../types.js";
import { type Load, useLive } from "../ui/load.js";
import { readSource, readVersions, type Source } from "./source.js";

export function useLiveEconomy(): Load<{ live: Source; versions: Version[] }> {
  const known = useRef<Source>(null);
  return useLive(async () => {
    const versions = await readVersions();
    const { version } = versions[0];
    // A text may be large and never changes, so it is read only when another version is live.
    if (known.current?.version !== version) known.current = await readSource(String(version));
    return { live: known.current, versions };
  });
}
