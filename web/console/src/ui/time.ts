// The server's time, for countdowns. This device's date may be anything.

import { useEffect, useMemo, useState } from "preact/hooks";

const TICK_MS = 1000;

/** An answer of the server, which says when it was true. */
interface Dated {
  now_ms: number;
}

/** The answer's time, run on by a stopwatch. */
export function useGameTime(answer: Dated): number {
  const readAt = useMemo(() => performance.now(), [answer]);
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(performance.now()), TICK_MS);
    return () => clearInterval(timer);
  }, [answer]);
  return answer.now_ms + performance.now() - readAt;
}

/** Reads again as soon as one of the instants has come, since only the server knows what follows. */
export function useReloadAt(
  answer: Dated,
  instants: number[],
  now: number,
  reload: () => void,
): void {
  const isDue = instants.some((at) => answer.now_ms < at && at <= now);
  useEffect(() => {
    if (isDue && !document.hidden) reload();
  }, [isDue]);
}
