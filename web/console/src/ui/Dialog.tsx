import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  /** Escape does nothing. */
  pinned?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/**
 * The server may answer between the halves of a double click, or while Enter is held. The rest
 * would then confirm something that nobody has read.
 */
function ignoreRepeat(event: MouseEvent | KeyboardEvent): void {
  const repeated =
    event instanceof KeyboardEvent
      ? event.repeat && event.key === "Enter"
      : event.detail > 1 && event.target instanceof HTMLButtonElement;
  if (!repeated) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Modal for as long as it is rendered. */
export function Dialog({ title, pinned, onClose, children }: Props): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    // Closing, unlike removal, gives the focus back to the button that opened it.
    return () => dialog.close();
  }, []);
  return (
    <dialog
      ref={element}
      aria-labelledby={id}
      onClickCapture={ignoreRepeat}
      onKeyDownCapture={ignoreRepeat}
      onCancel={(event) => pinned && event.preventDefault()}
      // Browsers let a second Escape through whatever the page says.
      onClose={() => (pinned ? element.current?.showModal() : element.current && onClose())}
    >
      <h2 id={id} class="verbatim">
        {title}
      </h2>
      {children}
    </dialog>
  );
}
