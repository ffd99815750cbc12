import type {
  AnyStat,
  FamilyName,
  KindName,
  LeaderboardName,
  ActionName,
  ProductName,
} from "./names.js";
import type { Meta, Pending, Price } from "./types.js";

/** What other players see of a player. Show the name as text, never as HTML. */
export interface Profile {
  tag: string;
  name: string | null;
}

/** Goods that wait to be accepted. */
export interface Parcel {
  id: string;
  /** Null for the game. */
  from: Profile | null;
  /** Only among those that the player has sent, and not for one on the market. */
  to?: Profile;
  action: ActionName | null;
  /** With `extra`, and without instances. */
  contents: Price;
  instances: ParcelInstance[];
  price: Price;
  message: string | null;
  /** A prize has `leaderboard`, `round` and `rank`. */
  meta: Meta | null;
  expires_at_ms: number | null;
}

export interface ParcelInstance {
  /** Null for one from the game, which is made when it is accepted. */
  id: string | null;
  instance: KindName;
  of: string | null;
  stats: Record<string, number>;
  timers: Partial<Record<string, { until_ms: number }>>;
}

export interface ParcelPage {
  parcels: Parcel[];
  /** Pass it as `after` for the next page. Null on the last. */
  next: string | null;
}

export interface PageOptions {
  after?: string | null;
  limit?: number;
}

export interface LeaderboardOptions extends PageOptions {
  /** The page that has the player in its middle. */
  around?: "me";
  /** Only these players, up to 100. */
  tags?: readonly string[];
  /** The round before the running one. */
  round?: "last";
}

export interface LeaderboardEntry extends Profile {
  rank: number;
  score: number;
}

export interface Leaderboard {
  /** Null on a board without rounds. */
  round: number | null;
  ends_at_ms: number | null;
  /** How many are listed. */
  players: number;
  entries: LeaderboardEntry[];
  me: LeaderboardEntry | null;
  next: string | null;
}

/** All of this needs the network. */
export interface Together {
  /** The player's own, or that of a tag. */
  profile(tag?: string): Promise<Profile>;
  /** Takes `named_by = "player"` in the economy. Null removes the name. */
  setName(name: string | null): Promise<Profile>;
  /** What the player can accept, with parcels from the game first. */
  inbox(options?: PageOptions): Promise<ParcelPage>;
  /** What the player has open. `release` takes one back. */
  sent(): Promise<ParcelPage>;
  /** Cheapest first. `of` narrows a kind of instance to one member. */
  market(
    goods: [AnyStat, FamilyName, KindName][number],
    options?: PageOptions & { of?: string },
  ): Promise<ParcelPage>;
  /** Takes a parcel's id. The view changes with the server's answer. */
  accept(parcel: string): Pending;
  decline(parcel: string): Pending;
  redeem(code: string): Pending;
  /** Hears the inbox's first page once it is read, and again whenever that changes. */
  onInbox(listener: (inbox: ParcelPage) => void): () => void;
  leaderboard(name: LeaderboardName, options?: LeaderboardOptions): Promise<Leaderboard>;
  /** The product's link, with the player's tag. */
  checkoutUrl(action: ProductName): Promise<string>;
}
