/**
 * Keeps it from a device that the server has a dev clock, so that the device's own clocks count, as
 * they do in a real game. Gives a `fetch`. It uses nothing from outside, so a page can run its text.
 */
export function hideDevClock() {
  const real = globalThis.fetch.bind(globalThis);
  return async (url, init) => {
    const response = await real(url, init);
    if (!/\/players\//.test(url) || !response.ok) return response;
    // The sign may be split between chunks, so what follows the last comma waits for the next.
    let rest = "";
    const edit = new TransformStream({
      transform(chunk, stream) {
        const text = (rest + chunk).replaceAll('"dev_clock":true', '"dev_clock":false');
        const cut = Math.max(text.lastIndexOf(","), text.lastIndexOf("\n")) + 1;
        rest = text.slice(cut);
        stream.enqueue(text.slice(0, cut));
      },
      flush: (stream) => stream.enqueue(rest),
    });
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(edit);
    return new Response(text.pipeThrough(new TextEncoderStream()), response);
  };
}
