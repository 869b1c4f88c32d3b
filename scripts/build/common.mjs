import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** esbuild's account of every file built so far, by its path from the root: what it imports, and what went into it. */
export const outputs = new Map();

const recordOutputs = {
  name: "record-outputs",
  setup(build) {
    build.onEnd(({ metafile }) => {
      for (const [path, output] of Object.entries(metafile?.outputs ?? {})) outputs.set(path, output);
    });
  },
};

/** A package that passes on the whole of `z` would keep zod's messages in every language, 360 KB that nothing selects. */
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
