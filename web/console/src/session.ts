// Who is signed in.

import { signal } from "@preact/signals";
import { keep } from "./storage.js";
import type { NamedRole, Role } from "./types.js";

/** Each may do all that the ones before it may. */
export const ROLES: readonly Role[] = ["viewer", "support", "server", "admin"];

export const session = signal<(NamedRole & { key: string }) | null>(null);
/** Why the last session ended, if nobody asked it to. */
export const farewell = signal("");

export function signIn(key: string, me: NamedRole): void {
  keep("key", key);
  farewell.value = "";
  session.value = { ...me, key };
}

export function signOut(why = ""): void {
  keep("key", null);
  farewell.value = why;
  session.value = null;
}

/** Decides only what is shown: the server checks every request itself. */
export function may(role: Role): boolean {
  return session.value !== null && ROLES.indexOf(session.value.role) >= ROLES.indexOf(role);
}
