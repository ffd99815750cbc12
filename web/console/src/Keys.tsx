// API keys.

import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { call, get, hasCode, request } from "./api.js";
import { dateTime } from "./format.js";
import { ROLES, session } from "./session.js";
import type { KeyInfo, KeyList, NewKey, Role } from "./types.js";
import { Dialog } from "./ui/Dialog.js";
import { Field, Select, Text } from "./ui/fields.js";
import { Form, useOpenForm } from "./ui/Form.js";
import { Loaded, useLive } from "./ui/load.js";
import { Page } from "./ui/Page.js";

const POWERS: Record<Role, string> = {
  viewer: "Reads, and changes nothing.",
  support: "Reads, adjusts, reverses and freezes.",
  server: "For your game's server: all that support does, and acts for any player.",
  admin: "Everything, including erasing players and managing the economy and the keys.",
};

export function Keys(): VNode {
  const load = useLive(() => get<KeyList>("/admin/keys"));
  const [form, setForm, close] = useOpenForm<"create" | KeyInfo>(load.reload);
  const [made, setMade] = useState<NewKey>();

  const about =
    "Give each person and each server their own, so that the history says who did what.";
  const tools = (
    <button class="primary" onClick={() => setForm("create")}>
      New key
    </button>
  );
  return (
    <Page title="Keys" about={about} tools={tools}>
      <section class="card">
        <Loaded load={load}>
          {({ keys }) =>
            keys.length === 0 ? (
              <p class="empty">No keys have been made yet.</p>
            ) : (
              <table>
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Role</th>
                    <th class="wide-only">Created</th>
                    <td />
                  </tr>
                </thead>
                <tbody>
                  {keys.map((key) => (
                    <tr key={key.fingerprint}>
                      <td class="verbatim">{key.name}</td>
                      <td>
                        <span class="badge">{key.role}</span>
                      </td>
                      <td class="dim small wide-only">{dateTime(key.created_ms)}</td>
                      <td class="number">
                        <button aria-label={`Revoke ${key.name}`} onClick={() => setForm(key)}>
                          Revoke
                        </button>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
        <small>A key set in STATLEDGER_ADMIN_KEY is not listed, and cannot be revoked here.</small>
      </section>
      {form === "create" && <Create onMade={setMade} onClose={close} />}
      {typeof form === "object" && <Revoke {...form} onClose={close} />}
      {made && !form && <Reveal made={made} onClose={() => setMade(undefined)} />}
    </Page>
  );
}

function Create(props: { onMade: (key: NewKey) => void; onClose: () => void }): VNode {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("support");

  async function send(): Promise<string> {
    const body = { name: name.trim(), role };
    try {
      props.onMade(await call<NewKey>("POST", "/admin/keys", { body }));
      return `Created the key ${body.name}.`;
    } catch (error) {
      if (!hasCode(error, "name_taken")) throw error;
      const advice = "Choose another name. If you made it and never saw it, revoke it first.";
      throw new Error(`${error.message} ${advice}`, { cause: error });
    }
  }

  return (
    <Form title="New key" submit="Create" send={send} onClose={props.onClose}>
      <Text
        label="Name"
        hint="Letters, digits, - and _."
        maxLength={64}
        value={name}
        set={setName}
      />
      <Select label="Role" hint={POWERS[role]} options={ROLES} value={role} set={setRole} />
    </Form>
  );
}

function Reveal({ made, onClose }: { made: NewKey; onClose: () => void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState("");

  async function copy(): Promise<void> {
    input.current?.select();
    try {
      await navigator.clipboard.writeText(made.key);
      setOutcome("Copied.");
    } catch {
      // A page on plain HTTP has no clipboard.
      setOutcome("The key is selected. Copy it with your keyboard or the menu.");
    }
  }

  return (
    <Dialog title={`The key for ${made.name}`} pinned onClose={onClose}>
      <div class="stack">
        <p class="notice warn">Copy it now. It is never shown again.</p>
        <Field label="Key">
          <input ref={input} class="mono" readOnly value={made.key} />
        </Field>
        <div class="buttons">
          <small aria-live="polite">{outcome}</small>
          <button onClick={() => void copy()}>Copy</button>
          <button class="primary" onClick={onClose}>
            Done
          </button>
        </div>
      </div>
    </Dialog>
  );
}

function Revoke({ name, fingerprint, onClose }: KeyInfo & { onClose: () => void }): VNode {
  async function send(_: string, isRetry: boolean): Promise<string> {
    try {
      await request("DELETE", `/admin/keys/${name}`, { query: { fingerprint } });
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
      if (!isRetry) return `That key had already been revoked. Any newer “${name}” still works.`;
    }
    return `Revoked the key ${name}.`;
  }

  return (
    <Form title={`Revoke ${name}`} submit="Revoke" danger send={send} onClose={onClose}>
      <p>Whoever uses this key is locked out within seconds. This cannot be undone.</p>
      {name === session.value?.name && <p class="notice warn">You are signed in with this key.</p>}
    </Form>
  );
}
