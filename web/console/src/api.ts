// Requests to the server.

import { type Query, queryText } from "./route.js";
import { session, signOut } from "./session.js";
import type { Problem as Answer } from "./types.js";
import { refusalText, sentence } from "./words.js";

const DEADLINE_MS = 20_000;

/** A proxy's answer has none of the fields. */
type ProblemBody = Partial<Answer>;

/** A request that failed, with a message fit to show. Status 0 means that no answer came. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly body: ProblemBody,
  ) {
    super(
      body.refusal
        ? `Refused, and nothing was changed. ${refusalText(body.refusal)}`
        : sentence(body.detail ?? `the server answered with status ${status}`),
    );
  }

  /**
   * Whether the request may have taken effect all the same. An answer without a code is not the
   * server's, and a proxy may give up with any status after it has passed the request on.
   */
  get uncertain(): boolean {
    return !this.body.code || [408, 429].includes(this.status) || this.status >= 500;
  }
}

export function hasCode(error: unknown, code: string): error is Problem {
  return error instanceof Problem && error.body.code === code;
}

interface Options {
  query?: Query;
  /** Text is sent as TOML, anything else as JSON. */
  body?: string | object;
  ifMatch?: number;
  /** Instead of the session's. */
  key?: string;
}

export async function request(
  method: string,
  path: string,
  { query = {}, body, ifMatch, key = session.peek()?.key }: Options = {},
): Promise<{ text: string; headers: Headers }> {
  const url = new URL(`../v1${path}${queryText(query)}`, location.href);
  const headers = new Headers({ authorization: `Bearer ${key}` });
  const isText = typeof body === "string";
  if (body !== undefined) headers.set("content-type", `application/${isText ? "toml" : "json"}`);
  if (ifMatch !== undefined) headers.set("if-match", `"${ifMatch}"`);

  let response: Response, text: string;
  try {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const sent = isText ? body : JSON.stringify(body);
    response = await fetch(url, { method, headers, body: sent, signal, cache: "no-store" });
    text = await response.text();
  } catch {
    throw new Problem(0, { detail: "the server did not answer" });
  }
  if (response.ok) return { text, headers: response.headers };
  if (response.status === 401 && key === session.peek()?.key) {
    signOut("Your key no longer works. It may have been revoked.");
  }
  // A proxy on the way may answer with a page of its own.
  const isProblem = response.headers.get("content-type")?.includes("problem+json");
  throw new Problem(response.status, isProblem ? (JSON.parse(text) as ProblemBody) : {});
}

export async function call<T>(method: string, path: string, options?: Options): Promise<T> {
  const { text, headers } = await request(method, path, options);
  if (!headers.get("content-type")?.includes("json")) {
    throw new Problem(0, { detail: "something other than the server answered" });
  }
  return JSON.parse(text) as T;
}

export function get<T>(path: string, query?: Query): Promise<T> {
  return call("GET", path, { query });
}

export function playerPath(player: string): string {
  return `/players/${encodeURIComponent(player)}`;
}
