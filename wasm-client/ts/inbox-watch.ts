// Keeps the listeners of `onInbox` up to date. Without any it asks the server nothing.

import type { LedgerError } from "./error.js";
import type { Answer } from "./generated.js";
import { Listeners } from "./listeners.js";
import type { ParcelPage } from "./together-types.js";

const RETRY_MS = 3000;

export class InboxWatch {
  readonly #read: () => Promise<ParcelPage>;
  readonly #listeners = new Listeners<ParcelPage>();
  #isReading = false;
  #isStale = false;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(read: () => Promise<ParcelPage>) {
    this.#read = read;
  }

  listen(listener: (inbox: ParcelPage) => void): () => void {
    let told: string | undefined;
    const stop = this.#listeners.add((page) => {
      if (told !== (told = JSON.stringify(page))) listener(page);
    });
    this.refresh();
    return stop;
  }

  /** The server announces what others do, and not what the player takes from their own inbox. */
  settled(answer: Answer): void {
    if ("receipt" in answer && answer.receipt?.includes('"parcel":')) this.refresh();
  }

  /** News that comes during a read leads to one more, however much of it there is. */
  refresh(): void {
    this.#isStale = true;
    if (this.#isReading || this.#listeners.isEmpty) return;
    clearTimeout(this.#retry);
    [this.#isReading, this.#isStale] = [true, false];
    void this.#read()
      .then(
        (page) => this.#listeners.call(page),
        // The event stream may have stayed open, and would then give no cause for another read.
        ({ code }: LedgerError) => {
          if (code !== "rate_limited" && code !== "unavailable") return;
          this.#retry = setTimeout(() => this.refresh(), RETRY_MS);
          // Under Node, a test game that is left offline must let its process end.
          (this.#retry as { unref?: () => void }).unref?.();
        },
      )
      .then(() => {
        this.#isReading = false;
        if (this.#isStale) this.refresh();
      });
  }
}
