// Turns a guest's open ledger into an account's, in this tab and in the player's others.

import { Account, type Identity } from "./account.js";
import { LedgerError } from "./error.js";
import type { Receipt } from "./generated.js";
import { isGuest } from "./guest.js";
import type { Http } from "./http.js";
import { noteLink } from "./queue-owner.js";
import type { Session } from "./session.js";
import type { Shell } from "./shell.js";
import { scopeOf, type Storage } from "./storage.js";
import { TokenSearch, type TokenSource } from "./token-search.js";
import { subject } from "./token.js";

/** Longer than the server makes a player wait between two full batches. */
const QUEUE_PATIENCE_MS = 7_000;
const POLL_MS = 50;
/** How long a tab waits for the one that linked to give it a new token. */
const TOKEN_PATIENCE_MS = 1_000;

/** Only the tab that linked can get the account's tokens, so it passes them on. */
type Message = Identity | { expired: string | undefined };

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export class Linker {
  readonly #http: Http;
  readonly #storage: Storage;
  readonly #session: Session;
  readonly #shell: Shell;
  /** It still proves who the guest is after it has expired, or a link has revoked it. */
  readonly #guestToken: string | undefined;
  #channel: BroadcastChannel | undefined;
  /** Set in the tab that linked. */
  #linked: Omit<Identity, "token"> | undefined;
  /** Those of the calls of `link` that still wait for a token. */
  readonly #searches = new Set<TokenSearch>();

  constructor(http: Http, storage: Storage, session: Session, shell: Shell) {
    this.#http = http;
    this.#storage = storage;
    this.#session = session;
    this.#shell = shell;
    if (!isGuest(session.player)) return;
    this.#guestToken = session.token;
    if (!storage.durable || !globalThis.BroadcastChannel) return;
    this.#channel = new BroadcastChannel(`statledger:1:${scopeOf(http.url, session.player)}:link`);
    this.#channel.onmessage = ({ data }) => void this.#hear(data as Message);
  }

  async link(source: TokenSource, named: string | undefined): Promise<Receipt> {
    const [http, storage, session] = [this.#http, this.#storage, this.#session];
    if (!this.#guestToken) throw new LedgerError("bad_request", "only a guest can be linked");
    await this.#sendQueue();
    const token = await this.#tokenFrom(source, named);
    const player = subject(token, named);
    const body = JSON.stringify({ guest: this.#guestToken });
    const receipt = await http.json<Receipt>(
      (signal) => http.send("/guests/link", token, { body, signal }),
      "seq",
    );
    session.become(new Account(http, storage, source, { player, token, named }));
    this.#linked = { player, named };
    this.#tell({ player, named, token });
    await noteLink(http.url, storage, session);
    this.#shell.input("wake");
    return receipt;
  }

  close(): void {
    for (const search of this.#searches) search.stop();
    this.#channel?.close();
    this.#channel = undefined;
  }

  async #tokenFrom(source: TokenSource, named: string | undefined): Promise<string> {
    const search = new TokenSearch(source, named);
    this.#searches.add(search);
    await search.outcome;
    this.#searches.delete(search);
    search.stop();
    if (search.token) return search.token;
    throw search.hasFailed ? search.error : new LedgerError("closed", "the ledger is closed");
  }

  /** No command is placed before the link's receipt, so what was played offline goes first. */
  async #sendQueue(): Promise<void> {
    const { machine } = this.#shell;
    this.#shell.input("wake");
    let [fewest, waitedMs, since] = [Infinity, 0, 0];
    while (machine.playsOffline) {
      const { pending, version, status } = machine.view();
      if (pending === 0) return;
      if (pending < fewest) [fewest, waitedMs, since] = [pending, 0, version];
      if (waitedMs >= QUEUE_PATIENCE_MS) {
        // Either new commands come as fast as old ones leave, or only the link can bring a token.
        if (version > since || status === "unauthenticated") return;
        throw new LedgerError("unavailable", "the guest's commands have not reached the server");
      }
      await sleep(POLL_MS);
      waitedMs += POLL_MS;
    }
  }

  async #hear(message: Message): Promise<void> {
    const session = this.#session;
    if ("expired" in message) {
      if (!this.#linked) return;
      await session.renew(message.expired);
      if (session.token !== message.expired) this.#tell({ ...this.#linked, token: session.token });
    } else if (!this.#linked) {
      const askForToken = async (): Promise<string> => {
        this.#tell({ expired: session.token });
        await sleep(TOKEN_PATIENCE_MS);
        return session.token ?? "";
      };
      session.become(new Account(this.#http, this.#storage, askForToken, message));
      this.#shell.input("wake");
    }
  }

  #tell(message: Message): void {
    this.#channel?.postMessage(message);
  }
}
