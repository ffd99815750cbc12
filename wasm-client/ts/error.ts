/** Something that went wrong. A refusal is not an error, but a `Result`. */
export class LedgerError extends Error {
  override readonly name = "LedgerError";
  /** A problem code of the API, or `closed`, `signed_out`, `queue_full` or `unsupported`. */
  readonly code: string;

  constructor(code: string, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
