#!/usr/bin/env node
import type { hook } from "./commands/hook.ts";
import { CachedBundles } from "./hook/code-cache.ts";

// The hook runs after every command of an agent's, so it has a bundle of its own and skips the command-line parser.
const [command, ...flags] = process.argv.slice(2);
if (command === "hook" && !flags.includes("--help") && !flags.includes("-h")) {
  const bundles = new CachedBundles(__dirname);
  const built: { hook: typeof hook } = bundles.require("./hook.cjs");
  void built.hook({ verbose: flags.includes("--verbose") }).then((depth) => {
    bundles.save(depth);
    // A request that is still on its way would keep the process alive.
    process.exit(0);
  });
} else {
  void import("./program/index.ts").then(({ runProgram }) => runProgram());
}
