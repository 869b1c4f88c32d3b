import { basename, join } from "node:path";
import { build } from "esbuild";

/**
 * The hook again, built to start fast. Each module that it imports lazily becomes a whole bundle of its own: sharing
 * code would keep esbuild from dropping what most calls never use. So only plain data may cross such an import.
 */
export async function buildHook(commonJs) {
  const options = { ...commonJs, minify: true, supported: { "dynamic-import": false } };
  const parts = new Map();
  const lazyApart = {
    name: "lazy-apart",
    setup(builder) {
      builder.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
        if (kind !== "dynamic-import" && !(kind === "require-call" && path.endsWith(".ts"))) return undefined;
        const name = `hook-${basename(path, ".ts")}.cjs`;
        parts.set(name, join(resolveDir, path));
        return { path: `./${name}`, external: true };
      });
    },
  };
  const plugins = [...(commonJs.plugins ?? []), lazyApart];
  const bundle = (name, source) => build({ ...options, plugins, entryPoints: [source], outfile: `dist/${name}` });
  await bundle("hook.cjs", "src/cli/commands/hook.ts");
  // A part may add another.
  for (const [name, source] of parts) await bundle(name, source);
}
