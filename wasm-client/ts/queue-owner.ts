// After a link the device keeps the queue where it was, under the guest's id, and notes that the
// account's is there. Nothing has to move while other tabs are using it.

import { forgetGuest, storedGuests } from "./guest.js";
import { PROBE_TIMEOUT_MS } from "./http.js";
import type { Session } from "./session.js";
import { scopeOf, type Storage } from "./storage.js";

const note = (account: string): string => `guest-of:${account}`;

/**
 * A backend may have made the link, or the page may have closed before it could note its own. So if
 * a guest has left commands here, the server is asked whether they are this account's.
 */
export async function findQueue(url: string, storage: Storage, session: Session): Promise<void> {
  const noted = await storage.get(url, note(session.player));
  if (noted) return void (session.queueOwner = noted);
  for (const guest of session.token ? await storedGuests(url, storage) : []) {
    if ((await storage.load(scopeOf(url, guest))).commands.length === 0) continue;
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const read = await session.send(`/players/${guest}`, { signal }).catch(() => undefined);
    // A proxy's own page may come with a 200 as well.
    const body = (await read?.json().catch(() => undefined)) as { player?: string } | undefined;
    if (read?.ok && body?.player === guest) {
      session.queueOwner = guest;
      return noteLink(url, storage, session);
    }
  }
}

export async function noteLink(url: string, storage: Storage, session: Session): Promise<void> {
  const { player: account, queueOwner: guest } = session;
  await storage.update(url, note(account), () => guest);
  // The account may have been played here, if only offline.
  for (const command of (await storage.load(scopeOf(url, account))).commands)
    await storage.append(scopeOf(url, guest), (JSON.parse(command) as { id: string }).id, command);
  await Promise.all([storage.discard(scopeOf(url, account)), forgetGuest(url, storage, guest)]);
}

export function forgetLink(url: string, storage: Storage, session: Session): Promise<void> {
  return storage.remove(url, note(session.player), session.queueOwner);
}
