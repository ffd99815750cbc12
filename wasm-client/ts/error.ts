/** Something that went wrong. A refusal is not an error, but a `Result`. */
export class LedgerError extends Error {
  override readonly name = "LedgerError";
  /** A problem code of the API, or `closed` or `queue_full`. */
  readonly code: string;

  constructor(code: string, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
