// Reading from the server, with the loading and error states that go with it.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Problem } from "../api.js";

const REFRESH_MS = 5000;

export interface Load<T> {
  data?: T;
  error?: Error;
  /** The data answers earlier inputs. */
  stale: boolean;
  reload: () => void;
}

/**
 * Runs `read` now and whenever `inputs` or `signs` change. The last one asked wins. Both are plain
 * values: `inputs` make it another question, and `signs` only suggest that the answer has changed.
 */
export function useLoad<T>(
  read: () => Promise<T>,
  inputs: unknown[] = [],
  signs: unknown[] = [],
): Load<T> {
  const asked = JSON.stringify(inputs);
  const [round, setRound] = useState(0);
  const [state, setState] = useState<{ answers?: string; data?: T; error?: Error }>({});
  useEffect(() => {
    let wanted = true;
    read().then(
      (data) => wanted && setState({ answers: asked, data }),
      (error: Error) => {
        if (!wanted) return;
        // A hiccup must not clear the screen, but what the server says is gone is gone.
        const passing = error instanceof Problem && error.uncertain;
        setState(({ answers, data }) => ({
          answers: asked,
          data: passing && answers === asked ? data : undefined,
          error,
        }));
      },
    );
    return () => void (wanted = false);
  }, [asked, round, JSON.stringify(signs)]);
  const { answers, data, error } = state;
  return { data, error, stale: answers !== asked, reload: () => setRound((round) => round + 1) };
}

/** Like `useLoad`, for what others change: it is read again every few seconds, while in sight. */
export function useLive<T>(read: () => Promise<T>, inputs: unknown[] = []): Load<T> {
  const load = useLoad(read, inputs);
  // Each read waits for the one before, so a slow server is not asked faster than it answers.
  useLayoutEffect(() => {
    if (load.stale) return;
    const refresh = (): unknown => document.hidden || load.reload();
    const timer = setTimeout(refresh, REFRESH_MS);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [load.data, load.error, load.stale]);
  return load;
}

interface Props<T> {
  load: Load<T>;
  children: (data: T) => ComponentChildren;
}

export function Loaded<T>({ load, children }: Props<T>): VNode {
  const { data, error, stale, reload } = load;
  return (
    <div class="stack" aria-busy={stale}>
      {error && (
        <p class="notice bad" role="alert">
          <span>
            {error.message} {data !== undefined && "What is shown may be out of date."}
          </span>
          <button type="button" class="link" onClick={reload}>
            Load again
          </button>
        </p>
      )}
      {data !== undefined ? children(data) : !error && <p class="loading">Loading…</p>}
    </div>
  );
}
