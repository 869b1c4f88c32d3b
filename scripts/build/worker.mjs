import { createHash } from "node:crypto";
import { build } from "esbuild";
import { common } from "./common.mjs";

/** `tarball` is a promise, so that the rest of the Worker is bundled while the CLI is. */
export async function buildWorker(tarball) {
  await build({
    ...common,
    entryPoints: ["src/gateway/worker.ts"],
    outfile: "dist/worker.js",
    target: "es2024",
    // Names stay, for the stack traces in its log.
    minifyWhitespace: true,
    minifySyntax: true,
    jsx: "automatic",
    jsxImportSource: "hono/jsx",
    loader: { ".css": "text" },
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
    plugins: [embed(tarball)],
  });
}

/** Supplies the module that src/gateway/tarball.d.ts declares. */
function embed(tarball) {
  return {
    name: "embed-tarball",
    setup(build) {
      build.onResolve({ filter: /^embedded:tarball$/ }, () => ({ namespace: "embedded", path: "tarball" }));
      build.onLoad({ namespace: "embedded", filter: /^tarball$/ }, async () => {
        const bytes = await tarball;
        const sha256 = createHash("sha256").update(bytes).digest("hex");
        return { loader: "json", contents: JSON.stringify({ encoded: bytes.toString("base64url"), sha256 }) };
      });
    },
  };
}
