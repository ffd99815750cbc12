// The editor as a component. It is most of the console's code, so it loads only when shown.

import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LineError } from "../types.js";
import { Loaded, useLoad } from "../ui/load.js";
import type { createEditor, Editor } from "./editor.js";

interface Props {
  text: string;
  /** Left out while the text is being checked. Those already shown then move with their lines. */
  errors?: LineError[];
  onEdit?: (text: string) => void;
  handle?: RefObject<Editor | null>;
}

export function Code(props: Props): VNode {
  const load = useLoad(() =>
    import("./editor.js").catch(() => {
      throw new Error("The editor did not load. Reload the page: any edit of yours is kept.");
    }),
  );
  return <Loaded load={load}>{(code) => <Mounted {...props} create={code.createEditor} />}</Loaded>;
}

function Mounted(props: Props & { create: typeof createEditor }): VNode {
  const { text, errors, onEdit, handle, create } = props;
  const host = useRef<HTMLDivElement>(null);
  const own = useRef<Editor>(null);
  const editor = handle ?? own;
  const latestOnEdit = useRef(onEdit);
  latestOnEdit.current = onEdit;

  useLayoutEffect(() => {
    const made = create(host.current!, text, onEdit && ((text) => latestOnEdit.current?.(text)));
    editor.current = made;
    return () => made.destroy();
  }, []);
  useLayoutEffect(() => editor.current?.setText(text), [text]);
  useLayoutEffect(() => errors && editor.current?.setErrors(errors), [errors]);
  return (
    <>
      <div class="code" ref={host} />
      {/* The browser's own search sees only the lines that are drawn. */}
      <div class="tools">
        <button type="button" onClick={() => editor.current?.find()}>
          Find
        </button>
        <small class="wide-only">Or press Ctrl+F or ⌘F in the text.</small>
      </div>
    </>
  );
}
