// The device of a ledger in a game: its clocks are the game's, and its network is the wire.

import type { Device, Owner } from "../device.js";
import type { Input, Route } from "../generated.js";
import { Machine } from "../machine.js";
import type { Session } from "../session.js";
import type { Reply } from "./server.js";
import type { Follower, Wire } from "./wire.js";

const NO_RESPONSE: Reply = { status: 0, body: "" };
const TARGETS: Record<Route["name"], string> = {
  economy: "/economy",
  player: "/players/own",
  sync: "/players/own/sync",
  events: "/players/own/events",
};

export class TestDevice implements Device, Follower {
  readonly machine: Machine;
  readonly network: Device["network"] = {
    request: (ticket, route) => Promise.resolve(this.#request(ticket, route)),
    abort: (ticket) => {
      if (ticket === this.#stream) this.#stream = undefined;
    },
  };
  /** It has one tab, which leads. */
  readonly tabs: Device["tabs"] = {
    start: (input) => input({ lead: true }),
    share() {},
    signOutOthers() {},
  };
  readonly input: (input: Input) => void;
  readonly #wire: Wire<TestDevice>;
  readonly #session: Session;
  /** The ticket of the open event stream. */
  #stream: number | undefined;

  constructor(wire: Wire<TestDevice>, session: Session, { input }: Owner) {
    const now = (): number => wire.server.now;
    this.machine = new Machine({ steady: now, wall: now }, wire.server.nextSeed());
    this.input = input;
    this.#wire = wire;
    this.#session = session;
    wire.ends.add(this);
  }

  get player(): string {
    return this.#session.player;
  }

  store(id: string): void {
    this.#wire.send(() => this.input({ stored: id }));
  }

  /** Time passes only in `advance`, which sends the tick itself. */
  setAlarm(): void {}

  /** What is still on the wire is lost with the device. */
  close(): void {
    this.#wire.ends.delete(this);
  }

  playerChanged(): void {
    this.#send(() => {
      if (this.#stream === undefined) return;
      const { body: data } = this.#wire.server.asPlayer(this.player, TARGETS.events);
      this.input({ event: { ticket: this.#stream, name: "player", data } });
    });
  }

  economyChanged(): void {
    this.#announce("economy");
  }

  inboxChanged(): void {
    this.#announce("inbox");
  }

  /** The ledger then finds out that it is offline, as it tries to read the player. */
  endStream(): void {
    const ticket = this.#stream;
    this.#stream = undefined;
    if (ticket !== undefined) this.#reply(ticket, NO_RESPONSE);
  }

  #announce(name: string): void {
    if (this.#stream !== undefined)
      this.input({ event: { ticket: this.#stream, name, data: "{}" } });
  }

  #request(ticket: number, route: Route): void {
    this.#send(() => {
      const { server, offline } = this.#wire;
      if (offline.has(this.player)) return this.#reply(ticket, NO_RESPONSE);
      if (route.name === "events") {
        this.#stream = ticket;
        return this.playerChanged();
      }
      const body = route.name === "sync" ? route.body : undefined;
      this.#reply(ticket, server.asPlayer(this.player, TARGETS[route.name], body));
    });
  }

  #reply(ticket: number, reply: Reply): void {
    this.input({ reply: { ticket, retry_after_ms: 0, ...reply } });
  }

  #send(deliver: () => void): void {
    this.#wire.send(() => this.#wire.ends.has(this) && deliver());
  }
}
