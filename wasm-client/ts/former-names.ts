// A game that is open, or was built before a rename, still asks for things by their former names.

/** One entry of the economy's list. `from` and `to` are equal where a name came back into use. */
export interface Rename {
  from: string;
  to: string;
}

export class FormerNames {
  /** By the present name. */
  readonly #all = new Map<string, string[]>();

  /** The renames are oldest first. */
  constructor(renames: Rename[] | undefined) {
    const [all, holders] = [this.#all, new Map<string, string[]>()];
    for (const { from, to } of Array.isArray(renames) ? renames : []) {
      // From here on the name stands for itself, and no longer for what once had it.
      const holder = holders.get(to);
      holder?.splice(holder.indexOf(to), 1);
      holders.delete(to);
      if (from === to) continue;
      const formers = [...(all.get(to) ?? []), ...(all.get(from) ?? []), from];
      all.set(to, formers).delete(from);
      for (const former of formers) holders.set(former, formers);
    }
  }

  /**
   * Lets a former name read the entry of the present one. Loops and JSON do not see it, so nothing
   * counts twice. The keys are names without their `prefix`.
   */
  addTo<T extends object>(table: T, prefix = ""): T {
    if (this.#all.size === 0) return table;
    for (const [name, value] of Object.entries(table) as [string, unknown][]) {
      for (const former of this.#all.get(prefix + name) ?? []) {
        const key = former.slice(prefix.length);
        if (!Object.hasOwn(table, key)) Object.defineProperty(table, key, { value });
      }
    }
    return table;
  }
}
