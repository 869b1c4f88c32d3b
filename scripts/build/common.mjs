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

export const common = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  logLevel: "warning",
  metafile: true,
  plugins: [recordOutputs],
};
