import { basename, join } from "node:path";
import { build } from "esbuild";

/**
 * Builds the hook separately, so that it starts fast. Each module that it imports lazily becomes a complete bundle,
 * since shared chunks would stop esbuild from dropping what most calls never use. Classes are therefore duplicated, and
 * only plain data may cross such an import.
 */
export async function buildHook(commonJs) {
  const options = { ...commonJs, minify: true, supported: { "dynamic-import": false } };
  const parts = new Map();
  const splitLazyImports = {
    name: "split-lazy-imports",
    setup(builder) {
      builder.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
        if (kind !== "dynamic-import" && !(kind === "require-call" && path.endsWith(".ts"))) return undefined;
        const name = `hook-${basename(path, ".ts")}.cjs`;
        parts.set(name, join(resolveDir, path));
        return { path: `./${name}`, external: true };
      });
    },
  };
  const plugins = [...(commonJs.plugins ?? []), splitLazyImports];
  const bundle = (name, source) => build({ ...options, plugins, entryPoints: [source], outfile: `dist/${name}` });
  await bundle("hook.cjs", "src/cli/commands/hook.ts");
  // Bundling one part can add more parts to the map.
  for (const [name, source] of parts) await bundle(name, source);
}
