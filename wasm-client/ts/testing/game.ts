// The object that a test holds.

import { requestOf, text, type Given } from "../arguments.js";
import type { Ledger } from "../types.js";
import { connect, tokenOf } from "./connect.js";
import type { TestDevice } from "./device.js";
import { economyText, optionsOf, startOf } from "./options.js";
import { loadServer, Server } from "./server.js";
import type { BackendReceipt, BackendResult, Game, GameOptions, Sent } from "./types.js";
import { Wire } from "./wire.js";

/**
 * Starts a game in memory, on the server's own rules. `toml` is the text of an economy file.
 *
 * A mistake in it rejects with an `EconomyError`.
 */
export async function createGame(toml: string, options?: GameOptions): Promise<Game> {
  const { seed, now } = startOf(options);
  const fields = { now, toml: economyText(toml) };
  await loadServer();
  const server = new Server(seed);
  try {
    server.asBackend("start", fields);
  } catch (error) {
    server.close();
    throw error;
  }
  return gameOn(server);
}

function gameOn(server: Server): Game {
  const wire = new Wire<TestDevice>(server);
  const ledgers = new Set<Ledger>();

  /** The work is done before this returns, so a call that is not awaited keeps its place. */
  const atOnce = <T>(work: () => T): Promise<T> =>
    new Promise((resolve) => resolve(wire.inTurn(work)));
  const ask = <T>(call: string, fields: Record<string, unknown>, options?: object): Promise<T> =>
    atOnce(() => server.asBackend<T>(call, { ...optionsOf(options), ...fields }));
  const send = (call: string, fields: () => Record<string, unknown>): Sent<never> => {
    let id = "";
    const result = atOnce(() => {
      const receipt = server.asBackend<BackendReceipt>(call, fields());
      id = receipt.id;
      return toResult(receipt);
    });
    return Object.assign(result, { id: id as never });
  };
  /** `call` is the id of the route in the OpenAPI document. */
  const command = (call: string, fields: object, options?: object): Sent<never> =>
    send(call, () => ({ ...optionsOf(options), ...fields }));
  /** Makes a change that every ledger must then be told of. */
  const announce = <T>(change: () => T, tell: (device: TestDevice) => void): Promise<T> =>
    atOnce(() => {
      const answer = change();
      for (const device of [...wire.ends]) tell(device);
      return answer;
    });

  return {
    get now() {
      return server.now;
    },
    async connect(player) {
      const name =
        player === undefined ? server.asBackend<string>("guest") : text("player", player);
      const { api, ended } = await connect(wire, name);
      if (server.isClosed) api.close();
      ledgers.add(api);
      void ended.then(() => ledgers.delete(api));
      return api;
    },
    token: (player) => tokenOf(text("player", player)),
    advance: (duration) =>
      announce(
        () => server.asBackend<number>("advance", { duration }),
        (device) => {
          device.input("tick");
          device.inboxChanged();
        },
      ),
    publish: (toml) =>
      announce(
        () => server.asBackend<number>("publish", { toml: economyText(toml) }),
        (device) => device.economyChanged(),
      ),
    goOffline: (player) =>
      announce(
        () => void wire.offline.add(text("player", player)),
        (device) => device.player === player && device.endStream(),
      ),
    goOnline: (player) =>
      announce(
        () => void wire.offline.delete(text("player", player)),
        (device) => device.player === player && device.input("wake"),
      ),
    perform: (player: string, action: string, options?: Given) =>
      send("perform", () => {
        const { quantity, maxCost, minReward, args, ...envelope } = optionsOf(options);
        const request = requestOf(action, { quantity, maxCost, minReward, args });
        return { ...envelope, player, create: true, ...request };
      }),
    commit: (player: string, hold: string, options?: object) =>
      command("commit_hold", { player, hold }, options),
    release: (player, hold, options) => command("release_hold", { player, hold }, options),
    forfeit: (player, hold, options) => command("forfeit_hold", { player, hold }, options),
    adjust: (player, adjustment) => command("adjust", { player, create: true }, adjustment),
    transfer: (from, to, amounts, options) => command("transfer", { from, to, amounts }, options),
    reverse: (player, receipt, options) => command("reverse", { player, receipt }, options),
    freeze: (player, options) => command("freeze", { player }, options),
    unfreeze: (player, options) => command("unfreeze", { player }, options),
    sendParcel: (parcel) =>
      announce(
        () => server.asBackend("send_parcel", optionsOf(parcel)),
        (device) => device.inboxChanged(),
      ),
    withdrawParcel: (parcel) =>
      announce(
        () => void server.asBackend("withdraw_parcel", { parcel }),
        (device) => device.inboxChanged(),
      ),
    batch: (commands, options) => ask("batch", { commands }, options),
    order: (order, statement) => ask("state_order", { order }, statement),
    grantOrder: (order, options) => ask("grant_order", { order }, options),
    receipts: (player) => ask("receipts", { player }),
    pool: (pool) => ask("pool", { pool }),
    counter: (counter, key) => ask("counter", { counter, key }),
    adjustPool: (pool, options) => ask("adjust_pool", { pool }, options),
    adjustCounter: (counter, options) => ask("adjust_counter", { counter }, options),
    close() {
      for (const ledger of ledgers) ledger.close();
      server.close();
    },
  };
}

function toResult(receipt: BackendReceipt): BackendResult {
  const { id, refusal } = receipt;
  return refusal
    ? { id, outcome: "refused", refusal, receipt }
    : { id, outcome: "applied", receipt };
}
