// CodeMirror, set up for TOML with each mistake shown under its line.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { EditorState, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LineError } from "../types.js";
import { mistakeText } from "../words.js";

export interface Editor {
  setText(text: string): void;
  setErrors(errors: LineError[]): void;
  goTo(error: LineError): void;
  destroy(): void;
}

const lineOf = (doc: Text, error: LineError): { from: number; to: number } =>
  doc.line(Math.min(error.line, doc.lines));

const showErrors = StateEffect.define<LineError[]>();
const mistakes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    const errors = effects.find((effect) => effect.is(showErrors))?.value;
    if (!errors) return shown.map(changes);
    // The note is drawn by CSS. As an element it would take a line break with it when typed over.
    const marks = errors.map((error) => {
      const note = errors
        .filter(({ line }) => line === error.line)
        .map(mistakeText)
        .join(" ");
      const mark = Decoration.line({ attributes: { "data-mistake": note } });
      return mark.range(lineOf(newDoc, error).from);
    });
    return Decoration.set(marks, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

const look = [
  EditorView.theme({
    "&": { maxHeight: "70vh", fontSize: "inherit" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
    ".cm-content": { caretColor: "var(--text)", minHeight: "12rem" },
    ".cm-gutters": { background: "var(--sunken)", color: "var(--dim)", border: "none" },
    "[data-mistake]": { background: "var(--bad-soft)" },
    "[data-mistake]::after": {
      content: "attr(data-mistake)",
      display: "block",
      color: "var(--bad)",
      fontFamily: "var(--sans)",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.comment, color: "var(--dim)" },
      { tag: tags.atom, color: "var(--accent)", fontWeight: "600" },
      { tag: tags.string, color: "var(--good)" },
      { tag: tags.number, color: "var(--warn)" },
    ]),
  ),
];

/** Read-only without `onEdit`. */
export function createEditor(
  host: HTMLElement,
  doc: string,
  onEdit?: (text: string) => void,
): Editor {
  let settingText = false;
  const view = new EditorView({
    doc,
    // In a shadow root CodeMirror adopts its style sheet. Elsewhere it would add a <style>
    // element, which the content security policy forbids.
    parent: host.attachShadow({ mode: "open" }),
    extensions: [
      lineNumbers(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      StreamLanguage.define(toml),
      look,
      mistakes,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Economy file" }),
      EditorState.readOnly.of(!onEdit),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged && !settingText) onEdit?.(state.doc.toString());
      }),
    ],
  });
  return {
    setText(text) {
      if (text === view.state.doc.toString()) return;
      settingText = true;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
      settingText = false;
    },
    setErrors: (errors) => view.dispatch({ effects: showErrors.of(errors) }),
    goTo(error) {
      const { from, to } = lineOf(view.state.doc, error);
      const anchor = Math.min(from + error.column - 1, to);
      const effects = EditorView.scrollIntoView(anchor, { y: "center" });
      view.dispatch({ selection: { anchor }, effects });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
