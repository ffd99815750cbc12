// Requests to the server.

import { session, signOut } from "./session.js";
import type { LineError, Refusal } from "./types.js";
import { refusalText, sentence } from "./words.js";

const DEADLINE_MS = 20_000;

interface ProblemBody {
  code?: string;
  detail?: string;
  refusal?: Refusal;
  errors?: LineError[];
}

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

  /** Whether the request may have taken effect all the same. */
  get uncertain(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export function hasCode(error: unknown, code: string): error is Problem {
  return error instanceof Problem && error.body.code === code;
}

type Query = Record<string, string | number | null | undefined>;

interface Options {
  /** Empty values are left out. */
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
  const url = new URL(`/v1${path}`, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if (value != null && value !== "") url.searchParams.set(name, String(value));
  }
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
