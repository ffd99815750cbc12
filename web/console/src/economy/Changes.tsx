// What publishing a text would change: in words, and line by line.

import type { VNode } from "preact";
import type { Difference } from "../types.js";
import { sentence } from "../words.js";

export function Changes({ version, changes, warnings, diff }: Difference): VNode {
  if (!diff) return <p class="dim">The text is the same as the live version, {version}.</p>;
  return (
    <>
      {warnings.map((warning) => (
        <p class="notice warn" role="alert">
          <span>
            <b>Warning.</b> {sentence(warning)}
          </span>
        </p>
      ))}
      {changes.length > 0 ? (
        <ul class="bullets">
          {changes.map((change) => (
            <li>{sentence(change)}</li>
          ))}
        </ul>
      ) : (
        <p>Only the text differs. The rules stay the same.</p>
      )}
      <div class="diff" role="group" aria-label={`Difference from version ${version}`} tabIndex={0}>
        {diff.trimEnd().split("\n").map(diffLine)}
      </div>
    </>
  );
}

function diffLine(line: string): VNode {
  const start = /^@@ \S+ \+(\d+)/.exec(line);
  if (start) return <div class="hunk">From line {start[1]}</div>;
  if (line.startsWith("+")) return <ins>{line}</ins>;
  return line.startsWith("-") ? <del>{line}</del> : <div>{line}</div>;
}
