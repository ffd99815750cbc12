import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, Problem } from "./api.js";
import { farewell, signIn, signOut } from "./session.js";
import { recall } from "./storage.js";
import type { NamedRole } from "./types.js";
import { Field } from "./ui/fields.js";

const UNKNOWN = "The server does not know that key. It may be mistyped, or have been revoked.";

export function SignIn(): VNode {
  const [key, setKey] = useState(() => recall("key") ?? "");
  const [busy, setBusy] = useState(key !== "");
  const [resuming, setResuming] = useState(key !== "");
  const input = useRef<HTMLInputElement>(null);

  async function enter(key: string): Promise<void> {
    setBusy(true);
    try {
      // A header cannot carry other characters, so no key has them.
      if (!/^[ -~]+$/.test(key)) return signOut(UNKNOWN);
      signIn(key, await call<NamedRole>("GET", "/admin/me", { key }));
    } catch (error) {
      const status = error instanceof Problem ? error.status : 0;
      if (status === 401) signOut(UNKNOWN);
      else if (status === 403) signOut("That is a player's token. The console needs an API key.");
      else farewell.value = (error as Error).message;
    } finally {
      setBusy(false);
      setResuming(false);
    }
  }

  useEffect(() => {
    document.title = "Sign in · statledger";
    if (resuming) void enter(key);
    else input.current?.focus();
  }, [resuming]);

  if (resuming) return <p class="loading">Signing in…</p>;
  return (
    <main class="sign-in">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          void enter(key.trim());
        }}
      >
        <span class="brand">statledger</span>
        <h1>Sign in to the console</h1>
        <Field label="API key" hint="An admin can make you one. It is kept in this tab only.">
          <input
            ref={input}
            type="password"
            autocomplete="current-password"
            required
            value={key}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
        </Field>
        {farewell.value && (
          <p class="notice bad" role="alert">
            {farewell.value}
          </p>
        )}
        <button class="primary" aria-disabled={busy}>
          {busy ? "Signing in…" : "Sign in"}
        </button>
      </form>
    </main>
  );
}
