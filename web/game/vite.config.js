// `npm run dev` reloads the page on each edit, and plays against a running `cargo xtask demo`.
export default { server: { proxy: { "/v1": "http://127.0.0.1:8080" } } };
