// The server in the second wasm, behind JSON.

import init, { Server as Binding } from "server-binding";
import packed from "server-packed";
import { LedgerError } from "../error.js";
import { loadWasm, unpack } from "../machine.js";
import { EconomyError, type Mistake } from "./economy-error.js";

/** As HTTP would carry it. */
export interface Reply {
  status: number;
  body: string;
}

interface Problem {
  code: string;
  detail: string;
  errors?: Mistake[];
}

const CLOSED: Problem = { code: "closed", detail: "the game is closed" };

let loading: Promise<unknown> | undefined;

/** Loads the players' wasm too, since a game's ledgers run that very one. */
export function loadServer(): Promise<unknown> {
  return (loading ??= Promise.all([
    loadWasm(),
    unpack(packed).then((bytes) => init({ module_or_path: bytes })),
  ]));
}

export class Server {
  /** Game time, which stays readable after `close`. */
  now = 0;
  #binding: Binding | undefined;

  constructor(seed: number) {
    this.#binding = new Binding(BigInt(seed));
  }

  /** The body of the answer to a call with an API key. A problem is thrown. */
  asBackend<T>(call: string, fields: Record<string, unknown> = {}): T {
    const { status, body } = toReply(this.#open.as_backend(call, toJson(fields)));
    this.now = this.#open.now_ms();
    if (status === 200) return JSON.parse(body) as T;
    const { code, detail, errors } = JSON.parse(body) as Problem;
    if (errors) throw new EconomyError(fields.toml as string, errors);
    throw new LedgerError(code, aboutOptions(detail));
  }

  /** `target` is the path after `/v1`, with its query. */
  asPlayer(player: string, target: string, body = ""): Reply {
    if (!this.#binding) return { status: 410, body: JSON.stringify(CLOSED) };
    return toReply(this.#binding.as_player(player, target, body));
  }

  /** Who has got a receipt since this was last asked, by every name, and whether one names a parcel. */
  takeChanged(): [string[], boolean] {
    return JSON.parse(this.#binding?.take_changed() ?? "[[],false]") as [string[], boolean];
  }

  nextSeed(): bigint {
    return this.#open.next_seed();
  }

  get isClosed(): boolean {
    return !this.#binding;
  }

  close(): void {
    this.#binding?.free();
    this.#binding = undefined;
  }

  get #open(): Binding {
    if (this.#binding) return this.#binding;
    throw new LedgerError(CLOSED.code, CLOSED.detail);
  }
}

/** A server names the place in a body, and a test has written options instead. */
function aboutOptions(detail: string): string {
  return detail
    .replace(/^.*?: unknown field (`.*?`).*/, "unknown option $1")
    .replace(/^`(\w+)\.(.+?)`:/, "`$1`, at $2:")
    .replace(/ at line \d+ column \d+$/, "");
}

/** JSON has null for a number such as NaN, and that would pass for an option which was left out. */
function toJson(fields: object): string {
  return JSON.stringify(fields, (name, value: unknown) => {
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) {
      const given = typeof value === "bigint" ? "a BigInt" : value;
      throw new LedgerError("bad_request", `\`${name}\` must be a whole number, not ${given}`);
    }
    return value;
  });
}

function toReply(json: string): Reply {
  const [status, body] = JSON.parse(json) as [number, string];
  return { status, body };
}
