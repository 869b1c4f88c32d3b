import { chmod, copyFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { common, root } from "./common.mjs";
import { buildHook } from "./hook.mjs";
import { pageScript } from "./page-script.mjs";
import { copyPtyAddons } from "./pty.mjs";

const node = { ...common, platform: "node", target: "node20", mainFields: ["module", "main"] };
const commonJs = { ...node, format: "cjs", banner: { js: '"use strict";' } };

const externalProgram = {
  name: "external-program",
  setup: (builder) =>
    builder.onResolve({ filter: /program\/index\.ts$/ }, () => ({ path: "./program.mjs", external: true })),
};

export async function buildCli() {
  await Promise.all([
    build({
      ...node,
      entryPoints: { program: "src/cli/program/index.ts", "database-process": "src/host/database/main.ts" },
      outdir: "dist",
      outExtension: { ".js": ".mjs" },
      loader: { ".py": "text" },
      plugins: [...node.plugins, pageScript],
      // Each command is a chunk of its own, so a short command does not pay to load the others.
      splitting: true,
      // These two carry binaries, and are the package's only runtime dependencies.
      external: ["workerd", "@electric-sql/pglite"],
      // Bundled CommonJS packages still call require() for Node's own modules.
      banner: {
        js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);',
      },
    }),
    buildCommand(),
    buildVitePlugin(),
    buildHook(commonJs),
    // Preloaded with `--require` into whichever Node a debugged project uses.
    build({
      ...common,
      entryPoints: ["src/relay/debug/v8/agent/main.ts"],
      outfile: "dist/node-agent.cjs",
      format: "cjs",
      platform: "node",
      target: "node16",
    }),
    build({
      ...common,
      entryPoints: ["src/relay/trace/node/main.ts"],
      outfile: "dist/node-recorder.cjs",
      format: "cjs",
      platform: "node",
      target: "node18",
      mainFields: ["module", "main"],
    }),
  ]);
  await copyPtyAddons();
}

/** `dejabug/vite`, which runs in a project's own Vite. */
async function buildVitePlugin() {
  await build({ ...node, entryPoints: ["src/relay/page/vite-plugin.ts"], outfile: "dist/vite.mjs" });
  await copyFile(`${root}src/relay/page/vite-plugin.d.mts`, `${root}dist/vite.d.mts`);
}

/** dist/cli.js is CommonJS, because starting Node's loader of ES modules would take a sixth of the hook's time. */
async function buildCommand() {
  const plugins = [...(node.plugins ?? []), externalProgram];
  await build({ ...commonJs, entryPoints: ["src/cli/main.ts"], outfile: "dist/cli.js", plugins });
  await chmod(`${root}dist/cli.js`, 0o755);
  // Overrides the package's "type": "module", so that cli.js is CommonJS.
  await writeFile(`${root}dist/package.json`, "{}\n");
  await writeFile(`${root}dist/database-process.js`, 'import("./database-process.mjs");\n');
}
