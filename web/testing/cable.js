// A link to a server that a test can really cut. Chromium's own offline mode leaves open streams
// alive, and may let a request out during a reload.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

/** Gives the address at the near end, which lasts as long as the test. */
export async function cableTo(t, url) {
  const { hostname, port } = new URL(url);
  const open = new Set();
  let isPlugged = true;
  const relay = createServer((near) => {
    if (!isPlugged) return near.destroy();
    open.add(near);
    pipeline(near, connect(port, hostname), near, () => open.delete(near));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");

  function pull() {
    isPlugged = false;
    open.forEach((socket) => socket.destroy());
  }
  t.after(() => {
    pull();
    relay.close();
  });
  return { url: `http://127.0.0.1:${relay.address().port}`, pull, plug: () => (isPlugged = true) };
}
