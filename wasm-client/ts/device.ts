// All that a shell needs of the time, the network and other tabs. `statledger/testing` has its own.

import type { Input } from "./generated.js";
import { Machine } from "./machine.js";
import { Network } from "./network.js";
import type { Session } from "./session.js";
import type { Storage } from "./storage.js";
import { Tabs } from "./tabs.js";

export interface Device {
  /** It reads the device's clocks. */
  readonly machine: Machine;
  readonly network: Pick<Network, "request" | "abort">;
  readonly tabs: Pick<Tabs, "start" | "share" | "signOutOthers">;
  /** Keeps a new command, and then answers with the input `stored`. */
  store(id: string, command: string): void;
  /** Sends a `tick` when the machine next wants one, in place of any that was due. */
  setAlarm(): void;
  close(): void;
}

/** What a device knows of its shell. */
export interface Owner {
  /** Where storage keeps the player's queue. */
  scope: string;
  input: (input: Input) => void;
  /** The player has signed out in another tab. */
  signedOut: () => void;
}

export type DeviceMaker = (owner: Owner) => Device;

export function realDevice(session: Session, storage: Storage): DeviceMaker {
  return ({ scope, input, signedOut }) => {
    const [seed = 0n] = crypto.getRandomValues(new BigUint64Array(1));
    const machine = new Machine({ steady: () => performance.now(), wall: () => Date.now() }, seed);
    const network = new Network(session, input);
    const tabs = new Tabs(scope, storage.durable, signedOut);
    let timer: number | undefined;
    return {
      machine,
      network,
      tabs,
      store: (id, command) =>
        void storage
          .append(scope, id, command, session.tokenlessAs)
          .then(() => input({ stored: id })),
      setAlarm() {
        clearTimeout(timer);
        timer = setTimeout(() => input("tick"), machine.sleepMs());
      },
      close() {
        clearTimeout(timer);
        network.close();
        tabs.close();
      },
    };
  };
}
