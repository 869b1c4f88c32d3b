import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** esbuild's metadata for each file built so far, by its path from the root: its imports and its inputs. */
export const outputs = new Map();

const recordOutputs = {
  name: "record-outputs",
  setup(build) {
    build.onEnd(({ metafile }) => {
      for (const [path, output] of Object.entries(metafile?.outputs ?? {})) outputs.set(path, output);
    });
  },
};

/** A package that re-exports all of `z` would bundle zod's messages in every language: 360 KB that is never used. */
const englishOnly = {
  name: "english-only",
  setup(build) {
    build.onLoad({ filter: /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

export const common = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  logLevel: "warning",
  metafile: true,
  plugins: [recordOutputs, englishOnly],
};
