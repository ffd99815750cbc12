import { LedgerError } from "../error.js";

/** One thing that is wrong with an economy. Lines and columns count from 1. */
export interface Mistake {
  line: number;
  column: number;
  message: string;
  help: string | null;
}

/** A line of a generated file may be too long to be worth showing. */
const LONGEST_LINE = 200;

/** The text is not a valid economy. Its `code` is `bad_request`. */
export class EconomyError extends LedgerError {
  /** What `statledger economy check` finds, in the order of the file. */
  readonly errors: Mistake[];

  constructor(toml: string, errors: Mistake[]) {
    const lines = toml.split(/\r?\n/);
    const shown = errors.map(({ line, column, message, help }) => {
      const source = lines[line - 1]?.trim();
      const parts = [`economy.toml:${line}:${column}: ${message}`];
      if (source && source.length <= LONGEST_LINE) parts.push(`  ${line} | ${source}`);
      if (help) parts.push(`  help: ${help}`);
      return parts.join("\n");
    });
    super("bad_request", ["economy.toml is not a valid economy", ...shown].join("\n\n"));
    this.errors = errors;
  }
}
