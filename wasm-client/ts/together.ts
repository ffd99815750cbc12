// The ledger's methods for profiles, parcels, leaderboards and products.

import { text } from "./arguments.js";
import { LedgerError } from "./error.js";
import type { Input } from "./generated.js";
import type { Call } from "./http.js";
import type { Machine } from "./machine.js";
import type { Session } from "./session.js";
import type { Leaderboard, ParcelPage, Profile, Together } from "./together-types.js";
import type { Pending } from "./types.js";

export type Query = Record<string, string | number | null | undefined>;

/** A request apart from the queue. A successful answer must have the `field`. */
export type Request = <T>(
  path: string,
  field: (keyof T & string) | undefined,
  query: Query,
  call?: Call,
) => Promise<T>;

export function together(
  session: Session,
  machine: Machine,
  request: Request,
  submit: (input: () => Input) => Pending,
): Omit<Together, "onInbox"> {
  const profile = async (tag?: string): Promise<Profile> =>
    request<Profile>(
      tag === undefined
        ? `${session.path}/profile`
        : `/profiles/${encodeURIComponent(text("tag", tag))}`,
      "tag",
      {},
    );
  const parcels = (path: string, query: Query): Promise<ParcelPage> =>
    request<ParcelPage>(path, "parcels", query);
  const take = (decline: boolean) => (parcel: string) =>
    submit(() => ({ parcel: { parcel: text("parcel", parcel), decline } }));

  return {
    profile,
    setName: (name) =>
      request<Profile>(
        `${session.path}/profile`,
        "tag",
        {},
        { method: "PUT", body: JSON.stringify({ name }) },
      ),
    inbox: ({ after, limit } = {}) => parcels(`${session.path}/parcels`, { after, limit }),
    sent: () => parcels(`${session.path}/parcels`, { box: "sent" }),
    market: (stat, { of, after, limit } = {}) => parcels("/market", { stat, of, after, limit }),
    accept: take(false),
    decline: take(true),
    redeem: (code) => submit(() => ({ redeem: text("code", code) })),
    leaderboard: async (name, { limit, after, around, round, tags } = {}) =>
      request<Leaderboard>(`/leaderboards/${encodeURIComponent(name)}`, "entries", {
        limit,
        after,
        around,
        round,
        tags: tags?.join(),
      }),
    async checkoutUrl(action) {
      const link = machine.productUrl(action);
      if (!link) throw new LedgerError("bad_request", `${action} is not a product with a link`);
      const url = new URL(link);
      url.searchParams.set("client_reference_id", (await profile()).tag);
      return url.href;
    },
  };
}
