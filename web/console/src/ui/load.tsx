// Reading from the server, with the loading and error states that go with it.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Problem } from "../api.js";

export interface Load<T> {
  data?: T;
  error?: Error;
  /** The data answers earlier inputs. */
  stale: boolean;
  reload: () => void;
}

/** Runs `read` now and whenever `inputs`, which are plain values, change. The last one asked wins. */
export function useLoad<T>(read: () => Promise<T>, inputs: unknown[] = []): Load<T> {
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
  }, [asked, round]);
  const { answers, data, error } = state;
  return { data, error, stale: answers !== asked, reload: () => setRound((round) => round + 1) };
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
