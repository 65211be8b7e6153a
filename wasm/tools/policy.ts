/** The Content-Security-Policy, and the backends that it lets the page reach. */

import type { Plugin } from "vite";

/** `named` lists addresses, with spaces or commas between them. */
export function policy(named: string): Plugin {
  const backends = named
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(checked);
  const content = [
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "worker-src 'self' blob:",
    "style-src 'self'",
    "img-src 'self' blob: data:",
    ["connect-src 'self' blob: data:", ...backends.map((url) => `${url}/`)].join(" "),
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  return {
    name: "kinetiq-policy",
    // In the page, since a plain file host sends no headers of ours.
    transformIndexHtml: () => [
      { tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content }, injectTo: "head-prepend" },
    ],
    generateBundle() {
      this.emitFile({ type: "asset", fileName: "host.json", source: JSON.stringify({ backends, offline: true }) });
    },
  };
}

function checked(address: string): string {
  if (!/^https?:\/\/[a-z0-9.-]+(:\d+)?(\/[\w.~/-]*)?$/i.test(address)) {
    throw new Error(`KINETIQ_BACKENDS holds '${address}'. Give addresses such as https://motion.example.com/mmcp.`);
  }
  return new URL(address).href.replace(/\/$/, "");
}
