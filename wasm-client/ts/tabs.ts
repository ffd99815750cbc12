// The player's other tabs: channels to them, and a Web Lock that says which one leads.

import type { Input } from "./generated.js";

export class Tabs {
  readonly #name: string;
  readonly #closed = new AbortController();
  #channel: BroadcastChannel | undefined;
  /** Apart from the other channel, because a sign-out must also reach tabs that have no locks. */
  readonly #signOuts: BroadcastChannel | undefined;
  /** Messages wait until the stored queue, which is older, has been loaded. */
  readonly #early: Input[] = [];
  #input = (input: Input): void => void this.#early.push(input);
  #leads = false;
  /** Ends the present request for the lock, or the holding of it. */
  #turn = new AbortController();

  constructor(scope: string, shared: boolean, onSignOut: () => void) {
    this.#name = `statledger:1:${scope}`;
    if (!shared || !globalThis.BroadcastChannel) return;
    this.#signOuts = new BroadcastChannel(`${this.#name}:sign-out`);
    this.#signOuts.onmessage = onSignOut;
    if (globalThis.navigator?.locks) {
      this.#channel = new BroadcastChannel(this.#name);
      this.#channel.onmessage = ({ data }) =>
        typeof data === "string" && this.#input({ message: data });
    }
  }

  start(input: (input: Input) => void): void {
    this.#input = input;
    this.#early.splice(0).forEach(input);
    const { signal } = this.#closed;
    const visible = (): boolean => globalThis.document?.visibilityState !== "hidden";
    // Hidden tabs get few timers and may be frozen, so the one being looked at takes the lead.
    const attend = (): void => {
      if (!visible()) return;
      if (!this.#leads) this.#seek(true);
      input("wake");
    };
    // Where every tab leads, their streams would use up HTTP/1.1's six connections.
    const ration = (): void => void (this.#channel ?? input({ listen: visible() }));
    for (const listener of [ration, attend]) {
      globalThis.document?.addEventListener("visibilitychange", listener, { signal });
    }
    globalThis.addEventListener?.("focus", attend, { signal });
    for (const name of ["online", "offline"])
      globalThis.addEventListener?.(name, () => input("wake"), { signal });
    ration();
    this.#seek(visible());
  }

  share(message: string): void {
    this.#channel?.postMessage(message);
  }

  /** Also works after `close`. */
  signOutOthers(): void {
    if (!this.#signOuts) return;
    const channel = new BroadcastChannel(this.#signOuts.name);
    channel.postMessage(null);
    channel.close();
  }

  close(): void {
    this.#signOuts?.close();
    this.#closed.abort();
    this.#turn.abort();
    this.#channel?.close();
    this.#channel = undefined;
  }

  #seek(steal: boolean): void {
    // Without a lock every tab leads. If two send one command, the server runs it once.
    if (!this.#channel) return this.#lead(true);
    this.#turn.abort();
    const { signal } = (this.#turn = new AbortController());
    let held = false;
    const hold = async (): Promise<void> => {
      if (signal.aborted) return;
      held = true;
      const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
      this.#lead(true);
      await ended;
    };
    navigator.locks
      .request(this.#name, steal ? { steal } : { signal }, hold)
      .catch((error: Error) => {
        if (signal.aborted) return;
        if (held || error.name === "AbortError") {
          this.#lead(false);
        } else {
          this.#channel?.close();
          this.#channel = undefined;
        }
        this.#seek(false);
      });
  }

  #lead(leads: boolean): void {
    this.#leads = leads;
    this.#input({ lead: leads });
  }
}
