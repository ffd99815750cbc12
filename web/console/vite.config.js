export default {
  // A proxy may serve the console under any path.
  base: "./",
  build: {
    // The server embeds this folder.
    outDir: "../../server/assets/console",
    emptyOutDir: true,
    // Its content security policy allows no data: URL.
    assetsInlineLimit: 0,
    license: { fileName: "licences.md" },
  },
  // `npm run dev` reloads the page on each edit, and works against a running `cargo xtask demo`.
  server: { proxy: { "/v1": "http://127.0.0.1:8080" } },
};
