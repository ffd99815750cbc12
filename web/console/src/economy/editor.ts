// CodeMirror, set up for TOML with each mistake shown under its line.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { EditorState, StateEffect, StateField, type Text } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  keymap,
  lineNumbers,
  WidgetType,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LineError } from "../types.js";
import { mistakeText } from "../words.js";

export interface Editor {
  setText(text: string): void;
  setErrors(errors: LineError[]): void;
  goTo(error: LineError): void;
  destroy(): void;
}

class Note extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  override eq(other: Note): boolean {
    return other.text === this.text;
  }

  toDOM(): HTMLElement {
    const note = document.createElement("div");
    return Object.assign(note, { className: "mistake-note", textContent: this.text });
  }
}

const lineOf = (doc: Text, error: LineError): { from: number; to: number } =>
  doc.line(Math.min(error.line, doc.lines));

const showErrors = StateEffect.define<LineError[]>();
const mistakes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    const errors = effects.find((effect) => effect.is(showErrors))?.value;
    if (!errors) return shown.map(changes);
    const marks = errors.flatMap((error) => {
      const { from, to } = lineOf(newDoc, error);
      const widget = new Note(mistakeText(error));
      return [
        Decoration.line({ class: "mistake" }).range(from),
        Decoration.widget({ widget, block: true, side: 1 }).range(to),
      ];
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
    ".mistake, .mistake-note": { background: "var(--bad-soft)" },
    ".mistake-note": { color: "var(--bad)", fontFamily: "var(--sans)", padding: "0 6px 4px" },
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
