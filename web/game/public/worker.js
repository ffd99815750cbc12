// Answers for the page's own files from the copy that `keep.ts` made, if the network does not.

const PATIENCE_MS = 3000;

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  if (!new URL(event.request.url).pathname.startsWith("/v1/"))
    event.respondWith(load(event.request));
});

async function load(request) {
  const kept = await caches.match(request, { ignoreSearch: true, ignoreVary: true });
  if (!kept) return fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, kept));
  return Promise.race([fetch(request).catch(() => kept), late]);
}
