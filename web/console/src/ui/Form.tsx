// Every change goes through this form, which makes it happen at most once.

import { type ComponentChildren, createContext, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
// Not `crypto.randomUUID`, which a page on plain HTTP lacks. Not version 7, which would carry this
// device's clock to the server.
import { v4 as newId } from "uuid";
import { Problem } from "../api.js";
import { receiptHref } from "../route.js";
import { session } from "../session.js";
import { Dialog } from "./Dialog.js";
import { inForm, raiseDoubt, settleDoubt } from "./doubts.js";
import { toast } from "./Toast.js";

interface Props {
  title: string;
  submit: string;
  danger?: boolean;
  /** False keeps the form from being sent. */
  ready?: boolean;
  /** The player who gets the command's receipt, if it has one. */
  player?: string;
  /** Runs before a command is first sent. An error keeps it from being sent, and is shown. */
  check?: () => void | Promise<void>;
  /**
   * Sends the command under this id, and says what was done. The message of an error is shown.
   * In a retry, an earlier try may have gone through.
   */
  send: (id: string, isRetry: boolean) => Promise<string>;
  /** Called whatever the outcome, since even a refusal adds to the history. */
  onClose: () => void;
  children: ComponentChildren;
}

/** Whether the form's command was sent, and may have gone through without an answer. */
export const InDoubt = createContext(false);

/** Which of a page's forms is open. Closing it reads again what it may have changed. */
export function useOpenForm<T>(
  reload: () => void,
): [form: T | undefined, open: (form: T) => void, close: () => void] {
  const [form, setForm] = useState<T>();
  function close(): void {
    setForm(undefined);
    reload();
  }
  return [form, setForm, close];
}

/** A retry that is turned away for its key says nothing about the try before it. */
function leavesDoubt(error: unknown, isRetry: boolean): boolean {
  if (!(error instanceof Problem)) return false;
  return error.uncertain || (isRetry && [401, 403].includes(error.status));
}

export function Form(props: Props): VNode {
  const { title, submit, danger, ready = true, player, check, send, onClose, children } = props;
  const [id, setId] = useState(() => newId());
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const [isUnanswered, setUnanswered] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  // Both are read before a render could update any state.
  const sending = useRef(false);
  const uncertain = useRef(false);

  async function attempt(): Promise<void> {
    if (sending.current || !ready) return;
    sending.current = true;
    const isRetry = uncertain.current;
    const by = session.peek()?.name ?? "";
    // The field that has the focus is about to be locked.
    button.current?.focus();
    setBusy(true);
    try {
      if (!isRetry) await check?.();
      uncertain.current = true;
      // This is stored before sending, since the page may be gone before the answer comes.
      const href = player === undefined ? location.hash : receiptHref(player, id);
      raiseDoubt({ id, title, by, sentMs: Date.now(), href });
      const done = await send(id, isRetry);
      settleDoubt(id);
      toast(done);
      onClose();
    } catch (error) {
      uncertain.current &&= leavesDoubt(error, isRetry);
      if (!uncertain.current) settleDoubt(id);
      // A refusal is stored, and its id would get the same answer for ever.
      if (!uncertain.current && error instanceof Problem && error.status === 409) setId(newId());
      sending.current = false;
      setError(error as Error);
      setUnanswered(uncertain.current);
      setBusy(false);
    }
  }

  useLayoutEffect(() => {
    inForm.value = id;
    return () => void (inForm.value = null);
  }, [id]);

  const retry = uncertain.current && !busy;
  return (
    <Dialog title={title} pinned={busy} onClose={onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void attempt();
        }}
      >
        {/* Until its outcome is known, the id must go on naming the same command. */}
        <fieldset class="stack" disabled={busy || uncertain.current}>
          <InDoubt.Provider value={isUnanswered}>{children}</InDoubt.Provider>
        </fieldset>
        {error && !busy && (
          <p class={`notice ${retry ? "warn" : "bad"}`} role="alert">
            {error.message}
            {retry && " This may or may not have gone through. Trying again never does it twice."}
          </p>
        )}
        <div class="buttons">
          <button type="button" disabled={busy} onClick={onClose}>
            {error ? "Close" : "Cancel"}
          </button>
          <button
            ref={button}
            class={danger ? "primary danger" : "primary"}
            disabled={!ready}
            aria-disabled={busy || !ready}
          >
            {busy ? "Sending…" : retry ? "Try again" : submit}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
