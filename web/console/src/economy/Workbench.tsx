// Editing the economy: the text on one side, and what the server makes of it on the other.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { href } from "../route.js";
import { session } from "../session.js";
import type { Difference, LineError } from "../types.js";
import { Form, useOpenForm } from "../ui/Form.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { mistakeText } from "../words.js";
import { Changes } from "./Changes.js";
import { Code } from "./Code.js";
import { draft, setDraft } from "./draft.js";
import type { Editor } from "./editor.js";
import { check, publish, type Source } from "./source.js";

const TYPING_PAUSE_MS = 300;
const NO_ERRORS: LineError[] = [];

/** The value, once it has stopped changing. */
function useSettled<T>(value: T): T {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function Workbench(props: { live: Source; reload: () => void }): VNode {
  // Until the page has read it back, so that the editor does not flash the old text.
  const [published, setPublished] = useState(props.live);
  const live = published.version > props.live.version ? published : props.live;
  const author = session.peek()?.name ?? "";
  const edited = draft.value !== null;
  const { text, version: base } = draft.value ?? live;
  const settled = useSettled(text);
  const load = useLoad(() => check(settled), [settled, live.version]);
  const editor = useRef<Editor>(null);
  const [form, setForm, close] = useOpenForm<"discard" | Difference | undefined>(props.reload);

  const stale = load.stale || settled !== text;
  const verdict = stale ? undefined : load.data;
  const errors = verdict && ("errors" in verdict ? verdict.errors : NO_ERRORS);
  const difference = verdict && "diff" in verdict ? verdict : undefined;
  const publishable = edited && difference?.diff && difference.version === base;

  function edit(text: string): void {
    setDraft(author, text === live.text ? null : { text, version: base });
  }

  async function send(): Promise<string> {
    const version = await publish(text, base);
    if (version === null) {
      throw new Error(
        "Not published, because someone else published first. Your edit is kept: " +
          "close this to compare it with theirs.",
      );
    }
    setPublished({ text, version });
    setDraft(author, null);
    return `Published version ${version}.`;
  }

  function discard(): Promise<string> {
    setDraft(author, null);
    return Promise.resolve("Your edit was discarded.");
  }

  const tools = edited && (
    <>
      <button onClick={() => setForm("discard")}>Discard</button>
      <button class="primary" disabled={!publishable} onClick={() => setForm(difference)}>
        Publish
      </button>
    </>
  );
  return (
    <div class="workbench">
      <Card
        title={edited ? "Unpublished edit" : `Version ${base}`}
        about={edited ? `Based on version ${base}.` : "Live now. Type to start an edit."}
        tools={tools}
      >
        <Code text={text} errors={errors} onEdit={edit} handle={editor} />
      </Card>
      <Card title="What would change">
        {edited ? (
          <Loaded load={{ ...load, stale }}>
            {(verdict) =>
              "errors" in verdict ? (
                <Mistakes errors={verdict.errors} goTo={(error) => editor.current?.goTo(error)} />
              ) : (
                <>
                  {verdict.version !== base && verdict.diff && (
                    <Overtaken
                      by={verdict.version}
                      onContinue={() => setDraft(author, { text, version: verdict.version })}
                    />
                  )}
                  <Changes {...verdict} />
                </>
              )
            }
          </Loaded>
        ) : (
          <p class="empty">Nothing yet. Mistakes and differences appear here as you type.</p>
        )}
      </Card>
      {form === "discard" && (
        <Form title="Discard your edit" submit="Discard" danger send={discard} onClose={close}>
          <p>The editor goes back to the live version.</p>
        </Form>
      )}
      {typeof form === "object" && (
        <Form title="Publish the economy" submit="Publish" send={send} onClose={close}>
          <p>This applies to every player at once.</p>
          <Changes {...form} />
        </Form>
      )}
    </div>
  );
}

function Mistakes(props: { errors: LineError[]; goTo: (error: LineError) => void }): VNode {
  return (
    <>
      <p>This cannot be published yet:</p>
      {props.errors.map((error) => (
        <p class="notice bad stack">
          <span>{mistakeText(error)}</span>
          <button class="link" onClick={() => props.goTo(error)}>
            Line {error.line}, column {error.column}
          </button>
        </p>
      ))}
    </>
  );
}

function Overtaken({ by, onContinue }: { by: number; onContinue: () => void }): VNode {
  return (
    <div class="notice warn stack" role="alert">
      <p>
        <a href={href("economy", by)}>Version {by}</a> was published while you were editing. The
        difference below is from that version, so it includes whatever of theirs you would undo.
      </p>
      <button onClick={onContinue}>Continue with my edit</button>
    </div>
  );
}
