// Requests to one server, each with a deadline.

import { LedgerError } from "./error.js";
import type { Options } from "./types.js";

export const TIMEOUT_MS = 15_000;
/** As long as a returning player waits for the server before seeing the last known view. */
export const PROBE_TIMEOUT_MS = 2_000;

export interface Call {
  /** With one, the method is POST by default. */
  body?: string | undefined;
  method?: "PUT" | undefined;
  signal?: AbortSignal | undefined;
  /** The tag of the members that the reply may leave out, or 0. */
  knownMembers?: number;
}

export class Http {
  /** Absolute, without a slash at the end. */
  readonly url: string;
  readonly #fetch: NonNullable<Options["fetch"]>;

  constructor(options: Options) {
    let url: URL | undefined;
    try {
      if (options.url !== undefined) url = new URL(options.url, globalThis.location?.href);
    } catch {
      // Reported below.
    }
    if (!url?.protocol.startsWith("http")) {
      const given = String(options.url);
      throw new LedgerError(
        "bad_request",
        `url must be an address like http://localhost:8080, not ${given}`,
      );
    }
    this.url = url.origin + url.pathname.replace(/\/+$/, "");
    this.#fetch = (target, init) => (options.fetch ?? fetch)(target, init);
  }

  send(path: string, token: string | undefined, call: Call): Promise<Response> {
    const { body, signal, knownMembers } = call;
    const headers: Record<string, string> = {};
    if (token) headers.authorization = `Bearer ${token}`;
    if (body) headers["content-type"] = "application/json";
    if (knownMembers) headers["known-members"] = String(knownMembers);
    const method = call.method ?? (body === undefined ? "GET" : "POST");
    // The economy's ETag is its version, and a new database starts again from version 1.
    const cache = path === "/economy" ? "reload" : "default";
    return this.#fetch(`${this.url}/v1${path}`, {
      method,
      headers,
      body: body || null,
      signal,
      cache,
    });
  }

  /**
   * The JSON of a successful response. Anything else is a `LedgerError`. A proxy may answer with any
   * status, so a success must have the `field`, and an error must have statledger's form.
   */
  async json<T>(send: (signal: AbortSignal) => Promise<Response>, field?: keyof T): Promise<T> {
    let response: Response, text: string;
    try {
      response = await send(AbortSignal.timeout(TIMEOUT_MS));
      text = await response.text();
    } catch (cause) {
      throw cause instanceof LedgerError ? cause : this.unreachable(cause);
    }
    let body: (T & { code?: string; detail?: string }) | undefined;
    try {
      body = JSON.parse(text || "{}") as typeof body;
    } catch {
      // Reported below.
    }
    if (response.ok && body && (!field || body[field] !== undefined)) return body;
    if (!response.ok && typeof body?.code === "string" && typeof body.detail === "string")
      throw new LedgerError(body.code, body.detail);
    const strange = `${this.url} answered ${response.status}, and not as a statledger server does`;
    throw new LedgerError("unavailable", strange);
  }

  /** Whether the server is within reach. It is the one that turns away a call without a token. */
  async answers(): Promise<boolean> {
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    return this.json(() => this.send("/economy", undefined, { signal })).then(
      () => false,
      (error: LedgerError) => error.code === "unauthenticated",
    );
  }

  unreachable(cause?: unknown): LedgerError {
    // A page cannot tell a missing CORS header from a missing network, unless the browser says so.
    const origin = globalThis.location?.origin;
    const mayBeCors =
      origin && origin !== new URL(this.url).origin && globalThis.navigator?.onLine !== false;
    const hint = mayBeCors ? `. Is it running, with --cors-origin ${origin}?` : "";
    return new LedgerError("unavailable", `cannot reach ${this.url}${hint}`, { cause });
  }
}

/** Seconds or a date, as HTTP allows. */
export function retryAfterMs(response: Response): number {
  const value = response.headers.get("retry-after") ?? "";
  const sent = Date.parse(response.headers.get("date") ?? "") || Date.now();
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - sent;
  return Math.min(ms || 0, 2 ** 31);
}
