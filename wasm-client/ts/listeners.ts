/** The game's callbacks. One that throws is reported, and stops neither the rest nor the outbox. */
export class Listeners<T> {
  readonly #all = new Set<(value: T) => void>();

  add(listener: (value: T) => void): () => void {
    // A wrapper, so that adding one function twice makes two subscriptions.
    const entry = (value: T): void => listener(value);
    this.#all.add(entry);
    return () => void this.#all.delete(entry);
  }

  get isEmpty(): boolean {
    return this.#all.size === 0;
  }

  call(value: T): void {
    for (const listener of [...this.#all]) {
      try {
        if (this.#all.has(listener)) listener(value);
      } catch (error) {
        (globalThis.reportError ?? console.error)(error);
      }
    }
  }
}
