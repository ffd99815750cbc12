// CodeMirror, set up for TOML with each mistake marked at its column and explained under its line.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { openSearchPanel, search, searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LineError } from "../types.js";
import { mistakeText } from "../words.js";

export interface Editor {
  setText(text: string): void;
  setErrors(errors: LineError[]): void;
  goTo(error: LineError): void;
  find(): void;
  destroy(): void;
}

/** What stands at a mistake's column: a name or a number, or else one character. */
function placeOf(doc: Text, { line, column }: LineError): { from: number; to: number } {
  const { from: start, text } = doc.line(Math.min(line, doc.lines));
  // The server counts characters, and the editor counts an emoji as two.
  const before = [...text].slice(0, column - 1).join("").length;
  const [found = ""] = /^(\$?\w+|.)/u.exec(text.slice(before)) ?? [];
  return { from: start + before, to: start + before + found.length };
}

const showErrors = StateEffect.define<LineError[]>();
const mistakes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    const errors = effects.find((effect) => effect.is(showErrors))?.value;
    if (!errors) return shown.map(changes);
    // The note is drawn by CSS. As an element it would take a line break with it when typed over.
    const marks = errors.flatMap((error) => {
      const note = errors
        .filter(({ line }) => line === error.line)
        .map(mistakeText)
        .join(" ");
      const { from, to } = placeOf(newDoc, error);
      const line = Decoration.line({ attributes: { "data-mistake": note } });
      const column = to > from ? [Decoration.mark({ class: "mistake" }).range(from, to)] : [];
      return [line.range(newDoc.lineAt(from).from), ...column];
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
    ".cm-panels": { background: "var(--sunken)", color: "inherit", borderColor: "var(--line)" },
    ".cm-textfield, .cm-button, .cm-button:active": {
      background: "var(--card)",
      color: "inherit",
      border: "1px solid var(--edge)",
      borderRadius: "6px",
      font: "inherit",
    },
    ".cm-panel.cm-search label": { fontSize: "inherit" },
    ".cm-panel.cm-search [name=close]": { color: "inherit", fontSize: "1.3rem" },
    ".cm-searchMatch": { background: "var(--warn-soft)" },
    ".cm-searchMatch-selected": { outline: "2px solid var(--warn)" },
    "[data-mistake]": { background: "var(--bad-soft)" },
    ".mistake": { outline: "2px solid var(--bad)", borderRadius: "2px" },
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
  const extensions = [
    lineNumbers(),
    history(),
    search({ top: true }),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
    StreamLanguage.define(toml),
    look,
    mistakes,
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "Economy file" }),
    EditorState.readOnly.of(!onEdit),
    EditorView.updateListener.of(({ docChanged, state }) => {
      if (docChanged) onEdit?.(state.doc.toString());
    }),
  ];
  // In a shadow root CodeMirror adopts its style sheet. Elsewhere it would add a <style> element,
  // which the content security policy forbids.
  const view = new EditorView({ doc, extensions, parent: host.attachShadow({ mode: "open" }) });
  return {
    setText(doc) {
      // A new state has no history. Undo would otherwise bring back a text of an older version,
      // which would pass for an edit of this one.
      if (doc !== view.state.doc.toString()) view.setState(EditorState.create({ doc, extensions }));
    },
    find: () => void openSearchPanel(view),
    setErrors: (errors) => view.dispatch({ effects: showErrors.of(errors) }),
    goTo(error) {
      const anchor = placeOf(view.state.doc, error).from;
      const effects = EditorView.scrollIntoView(anchor, { y: "center" });
      view.dispatch({ selection: { anchor }, effects });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
