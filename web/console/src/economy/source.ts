// The economy's text on the server.

import { call, get, Problem, request } from "../api.js";
import type { Current, Difference, LineError, Version, Versions } from "../types.js";

export interface Source {
  version: number;
  text: string;
}

export type Verdict = Difference | { errors: LineError[] };

/** Newest first, so the first is live. */
export async function readVersions(): Promise<Version[]> {
  return (await get<Versions>("/admin/economy/versions")).versions;
}

/** The current version, unless one is named. */
export async function readSource(version?: string): Promise<Source> {
  const { text, headers } = await request("GET", "/admin/economy", { query: { version } });
  const tag = /\d+/.exec(headers.get("etag") ?? "");
  if (!tag) throw new Error("The answer has no version. A proxy may be dropping the ETag header.");
  // The editor has one kind of line end, and an untouched text must not look edited.
  return { version: Number(tag[0]), text: text.replace(/\r\n?/g, "\n") };
}

export function compare(text: string): Promise<Difference> {
  return call("POST", "/admin/economy/check", { body: text });
}

export async function check(text: string): Promise<Verdict> {
  try {
    return await compare(text);
  } catch (error) {
    if (error instanceof Problem && error.body.errors) return { errors: error.body.errors };
    throw error;
  }
}

/** Gives the version that has this text, or null if another was published after `base`. */
export async function publish(text: string, base: number): Promise<number | null> {
  try {
    const options = { body: text, ifMatch: base };
    return (await call<Current>("PUT", "/admin/economy", options)).version;
  } catch (error) {
    if (!(error instanceof Problem && error.status === 412)) throw error;
    // The newer version may be this very one, from a try whose reply was lost.
    const current = await readSource();
    return current.text === text ? current.version : null;
  }
}
