import { chmod } from "node:fs/promises";
import { build } from "esbuild";
import { common, root } from "./common.mjs";

export async function buildCli() {
  await Promise.all([
    build({
      ...common,
      entryPoints: { cli: "src/cli/main.ts", "database-process": "src/host/database/main.ts" },
      outdir: "dist",
      platform: "node",
      target: "node20",
      mainFields: ["module", "main"],
      loader: { ".py": "text" },
      // Each command is a chunk of its own, so a short command does not pay to load the others.
      splitting: true,
      // These two carry binaries, and are the package's only runtime dependencies.
      external: ["workerd", "@electric-sql/pglite"],
      // Bundled CommonJS packages still call require() for Node's own modules.
      banner: {
        js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);',
      },
    }),
    // Preloaded with `--require` into whichever Node a debugged project uses.
    build({
      ...common,
      entryPoints: ["src/relay/debug/v8/agent/main.ts"],
      outfile: "dist/node-agent.cjs",
      format: "cjs",
      platform: "node",
      target: "node16",
    }),
  ]);
  await chmod(`${root}dist/cli.js`, 0o755);
}
