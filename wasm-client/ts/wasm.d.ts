// The modules that bundle.js supplies. Declaring them lets the source be checked unbuilt.

declare module "wasm-packed" {
  /** The wasm, gzipped, in base64. */
  const packed: string;
  export default packed;
}

/** `src/binding.rs`. */
declare module "wasm-binding" {
  export default function init(options: { module_or_path: ArrayBuffer }): Promise<unknown>;

  export class Machine {
    constructor(steadyMs: number, wallMs: number, seed: bigint);
    at(steadyMs: number, wallMs: number): void;
    handle(input: string): string | undefined;
    sleep_ms(): number;
    view(): string;
    members(): string | undefined;
    known_members(): number;
    offers(only: string): string | undefined;
    ask(question: "offer" | "check" | "price", request: string): string | undefined;
  }
}

declare module "server-packed" {
  /** The wasm of `statledger/testing`, in the same form. */
  const packed: string;
  export default packed;
}

/** `src/testing/mod.rs`. */
declare module "server-binding" {
  export default function init(options: { module_or_path: ArrayBuffer }): Promise<unknown>;

  export class Server {
    constructor(seed: bigint);
    as_backend(call: string, fields: string): string;
    as_player(player: string, call: string, fields: string): string;
    take_changed(): string;
    now_ms(): number;
    next_seed(): bigint;
    free(): void;
  }
}
