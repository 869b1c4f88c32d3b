import { build } from "esbuild";
import { common } from "./common.mjs";

export async function buildWorker() {
  await build({
    ...common,
    entryPoints: ["src/gateway/worker.ts"],
    outfile: "dist/worker.js",
    target: "es2024",
    jsx: "automatic",
    jsxImportSource: "hono/jsx",
    loader: { ".css": "text" },
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
  });
}
