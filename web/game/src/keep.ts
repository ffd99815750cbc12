// Keeps a copy of the page, with which the service worker loads it when there is no network.

const IMAGES = ["/icons.svg", "/dragon.svg", "/valley.svg"];

export async function keepPage(): Promise<void> {
  // Plain HTTP has no service workers, except on localhost.
  if (!navigator.serviceWorker) return;
  const linked = document.querySelectorAll<HTMLScriptElement | HTMLLinkElement>("script, link");
  const paths = ["/", ...IMAGES, ...[...linked].map((it) => ("src" in it ? it.src : it.href))];
  const files = paths.map((path) => new URL(path, location.href).href);
  const cache = await caches.open("emberwood");
  await cache.addAll(files);
  for (const kept of await cache.keys()) if (!files.includes(kept.url)) await cache.delete(kept);
  await navigator.serviceWorker.register("/worker.js");
}
