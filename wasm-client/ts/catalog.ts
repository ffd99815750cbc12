// The names and the `meta` in the rules, which the wasm has no use for.

import { FormerNames, type Rename } from "./former-names.js";
import type * as Rust from "./generated.js";
import type { Economy, Member, Meta, Named, Offer } from "./types.js";

/** Keyed by names from the economy file, one of which may be `constructor`. */
type Table<T> = Partial<Record<string, T>> | undefined;

interface Described {
  meta?: Meta;
}

interface MemberRules extends Described {
  position: number;
  /** A fraction comes as its text, and so does a formula. */
  numbers?: Record<string, number | { text: string }>;
}

/** The part of `GET /v1/economy` that is read here. Rules of level 1 lack most of it. */
interface Rules {
  offline_ms?: number;
  version?: number;
  inherited?: { stats?: Rename[]; actions?: Rename[] };
  order?: Table<string[]>;
  stats?: Table<Described>;
  timers?: Table<Described>;
  windows?: Table<Described>;
  periods?: Table<Described>;
  families?: Table<Described & { members: Table<MemberRules>; of: string[] }>;
  instances?: Table<Described & { of: string | null }>;
  actions?: Table<
    Described & {
      args?: Table<{ family?: string; instance?: string }>;
      product?: { url?: string | null } | null;
      loot: (Described & { each?: Table<string> })[];
    }
  >;
}

type Kind = "stats" | "families" | "instances" | "actions" | "timers" | "windows" | "periods";

const NO_META: Meta = Object.freeze({});

export class Catalog {
  readonly formerStats: FormerNames;
  readonly formerActions: FormerNames;
  readonly #rules: Rules;
  #economy: Economy | undefined;

  constructor(json: string | null) {
    try {
      this.#rules = (JSON.parse(json ?? "") as Rules | null) ?? {};
    } catch {
      // The state machine cannot read such a copy either, and fetches the rules again.
      this.#rules = {};
    }
    this.formerStats = new FormerNames(this.#rules.inherited?.stats);
    this.formerActions = new FormerNames(this.#rules.inherited?.actions);
  }

  get playsOffline(): boolean {
    return !!this.#rules.offline_ms;
  }

  get economy(): Economy {
    const { version = 0, families } = this.#rules;
    const list = (kind: Kind): Named[] => {
      const table: Table<Described> = this.#rules[kind];
      return this.#names(kind).map((name) => ({ name, meta: own(table, name)?.meta ?? NO_META }));
    };
    const members = (family: string): Member[] => {
      const { members: listed, of = [] } = own(families, family) ?? {};
      if (of.length > 0) return of.map(members).reduce(combinations);
      return Object.entries(listed ?? {})
        .sort(([, a], [, b]) => (a?.position ?? 0) - (b?.position ?? 0))
        .map(([name, member]) => ({
          name,
          meta: member?.meta ?? NO_META,
          numbers: numbersOf(member),
        }));
    };
    // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-assertion -- once `Names` is filled
    return (this.#economy ??= {
      version,
      stats: list("stats"),
      families: list("families").map((family) => ({ ...family, members: members(family.name) })),
      instances: list("instances").map((kind) => ({
        ...kind,
        of: own(this.#rules.instances, kind.name)?.of ?? null,
      })),
      actions: list("actions"),
      timers: list("timers"),
      windows: list("windows"),
      periods: list("periods"),
    } as Economy);
  }

  productUrl(action: string): string | undefined {
    return own(this.#rules.actions, action)?.product?.url ?? undefined;
  }

  inFileOrder(offers: Offer[]): Offer[] {
    const positions = new Map(this.#names("actions").map((name, at) => [name, at]));
    return offers.sort((a, b) => (positions.get(a.action) ?? 0) - (positions.get(b.action) ?? 0));
  }

  describe(offer: Rust.Offer, memberOf: (instance: string) => string | null | undefined): Offer {
    const action = own(this.#rules.actions, offer.action);
    const odds = offer.odds.map(({ entry, members, ...rest }) => {
      const { meta, each } = action?.loot[entry] ?? {};
      this.formerStats.addTo(rest.reward);
      return {
        ...rest,
        meta: this.#meta(meta, members, (name, member) => this.#member(own(each, name), member)),
      };
    });
    const meta = this.#meta(action?.meta, offer.args, (name, value) => {
      const { family, instance } = own(action?.args, name) ?? {};
      if (!instance) return this.#member(family, value);
      return this.#member(own(this.#rules.instances, instance)?.of, memberOf(value));
    });
    this.formerStats.addTo(offer.cost);
    this.formerStats.addTo(offer.reward);
    const check = offer.check ? Object.assign(offer.check, { ok: false }) : { ok: true };
    // The offer was just parsed, and copying each of a thousand would take longer than that did.
    return Object.assign(
      offer as object,
      { meta, odds, check },
      action?.product && { product: true },
    ) as Offer;
  }

  #names(kind: Kind): string[] {
    return this.#rules.order?.[kind] ?? Object.keys(this.#rules[kind] ?? {});
  }

  #member(
    family: string | null | undefined,
    name: string | null | undefined,
  ): Described | undefined {
    return own(own(this.#rules.families, family ?? "")?.members, name ?? "");
  }

  /** The `meta` of each member in `args` goes on top of `base`. */
  #meta(
    base: Meta | undefined,
    args: Record<string, string | number>,
    memberIn: (argument: string, value: string) => Described | undefined,
  ): Meta {
    let meta = base ?? NO_META;
    for (const argument of Object.keys(args)) {
      const more = memberIn(argument, String(args[argument]))?.meta;
      if (more) meta = meta === NO_META ? more : { ...meta, ...more };
    }
    return meta;
  }
}

function own<T>(table: Table<T>, name: string): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

function numbersOf(member: MemberRules | undefined): Member["numbers"] {
  const numbers = Object.entries(member?.numbers ?? {});
  return Object.fromEntries(
    numbers
      .map(([name, it]) => [name, typeof it === "number" ? it : Number(it.text)] as const)
      .filter(([, number]) => !Number.isNaN(number)),
  );
}

function combinations(firsts: Member[], seconds: Member[]): Member[] {
  return firsts.flatMap((first) =>
    seconds.map((second) => ({ name: `${first.name}.${second.name}`, meta: NO_META, numbers: {} })),
  );
}
