// Anyone may have made the commands that a device took without a token. The next token settles
// them: that player's own are kept, and another's are dropped, in storage and in every tab.

import type { Storage } from "./storage.js";

export interface SignIn {
  /** Undefined if all that is known of the token is that it is not the expected player's. */
  player: string | undefined;
  /** The players in whose name the dropped commands were made. */
  droppedFor: string[];
}

const channelFor = (url: string, storage: Storage): BroadcastChannel | undefined =>
  storage.exists && globalThis.BroadcastChannel
    ? new BroadcastChannel(`statledger:1:${url}:sign-in`)
    : undefined;

/** A token of this player has come. This page's own ledgers hear of it as other tabs do. */
export async function noteSignIn(url: string, storage: Storage, player?: string): Promise<void> {
  const signIn: SignIn = { player, droppedFor: await storage.settleTokenless(url, player) };
  const channel = channelFor(url, storage);
  channel?.postMessage(signIn);
  channel?.close();
}

/** Gives the function that stops listening. */
export function onSignIn(url: string, storage: Storage, hear: (it: SignIn) => void): () => void {
  const channel = channelFor(url, storage);
  if (channel) channel.onmessage = ({ data }) => hear(data as SignIn);
  return () => channel?.close();
}
