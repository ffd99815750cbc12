// A tap on the ledger's requests: what a cheater has with the browser's developer tools.

export interface Exchange {
  /** The method and the path. */
  line: string;
  sent: string;
  status: number;
  answer: string;
  replayed: boolean;
}

class Wire {
  onExchange: (exchange: Exchange) => void = () => {};
  #authorization = "";
  #cable = new AbortController();

  get offline(): boolean {
    return this.#cable.signal.aborted;
  }

  set offline(offline: boolean) {
    if (offline) this.#cable.abort();
    else this.#cable = new AbortController();
    dispatchEvent(new Event(offline ? "offline" : "online"));
  }

  readonly fetch = async (url: string, init: RequestInit): Promise<Response> => {
    this.#authorization = new Headers(init.headers).get("authorization") ?? this.#authorization;
    const signal = AbortSignal.any([this.#cable.signal, ...(init.signal ? [init.signal] : [])]);
    const response = await fetch(url, { ...init, signal });
    if (url.endsWith("/events")) return response;

    const sent = typeof init.body === "string" ? init.body : "";
    this.onExchange({
      line: `${init.method} ${new URL(url, location.href).pathname}`,
      sent,
      status: response.status,
      answer: await response.clone().text(),
      replayed: response.headers.has("idempotent-replayed"),
    });
    return response;
  };

  /** A request of the cheater's own, with the player's token. */
  send(url: string, body?: string): Promise<Response> {
    const headers = { authorization: this.#authorization, "content-type": "application/json" };
    return this.fetch(url, { method: body ? "POST" : "GET", headers, body });
  }
}

export const wire = new Wire();
