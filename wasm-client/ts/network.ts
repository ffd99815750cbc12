// Carries out the state machine's requests, and answers each with exactly one reply.

import type { Input, Route } from "./generated.js";
import { retryAfterMs, TIMEOUT_MS, type Call } from "./http.js";
import type { Session } from "./session.js";

/** The server sends a heartbeat at least every 25 s. */
const SILENCE_MS = 60_000;

export class Network {
  readonly #session: Session;
  readonly #input: (input: Input) => void;
  readonly #flights = new Map<number, AbortController>();

  constructor(session: Session, input: (input: Input) => void) {
    this.#session = session;
    this.#input = input;
  }

  async request(ticket: number, route: Route, knownMembers: number): Promise<void> {
    const flight = new AbortController();
    this.#flights.set(ticket, flight);
    let timer: number | undefined;
    const allow = (ms: number): void => {
      clearTimeout(timer);
      timer = setTimeout(() => flight.abort(), ms);
    };
    let reply = { ticket, status: 0, retry_after_ms: 0, body: "" };
    try {
      allow(TIMEOUT_MS);
      const body = route.name === "sync" ? route.body : undefined;
      const call: Call = { body, signal: flight.signal };
      if (route.name === "sync" || route.name === "events") call.knownMembers = knownMembers;
      const response = await this.#session.send(this.#path(route), call);
      if (route.name === "events" && response.ok && response.body) {
        allow(SILENCE_MS);
        await readEvents(response.body, (name, data) => {
          allow(SILENCE_MS);
          if (data) this.#input({ event: { ticket, name, data } });
        });
      } else {
        const text = await response.text();
        reply = {
          ticket,
          status: response.status,
          retry_after_ms: retryAfterMs(response),
          body: text,
        };
      }
    } catch {
      // Status 0 says it all.
    }
    clearTimeout(timer);
    this.#flights.delete(ticket);
    this.#input({ reply });
  }

  abort(ticket: number): void {
    this.#flights.get(ticket)?.abort();
  }

  close(): void {
    for (const flight of this.#flights.values()) flight.abort();
  }

  #path(route: Route): string {
    const player = this.#session.path;
    if (route.name === "economy") return "/economy";
    if (route.name !== "player") return `${player}/${route.name}`;
    return route.min_version ? `${player}?min_version=${route.min_version}` : player;
  }
}

/** Reads server-sent events, since `EventSource` cannot send a token. A heartbeat has no data. */
async function readEvents(
  body: ReadableStream<Uint8Array>,
  hear: (name: string, data: string) => void,
): Promise<void> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let [rest, name, data] = ["", "", ""];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + decoder.decode(chunk.value, { stream: true })).split(/\r?\n/);
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event:")) name = line.slice(6).trim();
      else if (line.startsWith("data:")) data += `${line.slice(5)}\n`;
      else if (line) hear("", "");
      else {
        hear(name, data);
        name = data = "";
      }
    }
  }
}
