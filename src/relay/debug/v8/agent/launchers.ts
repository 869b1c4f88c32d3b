import process from "node:process";

const PACKAGE_MANAGER = /[\\/](?:npm|npx|npm-cli|npx-cli|npm-prefix|yarn|pnpm|pnpx|corepack)(?:\.[cm]?js)?$/;

/** These run none of the project's code, and the inspector crashes the parent of `node --test` on Node 20. */
export function onlyLaunches(): boolean {
  const flags = process.execArgv.join(" ");
  const isTestParent = /(?:^| )--test(?: |$)/.test(flags) && !/isolation[= ]none/.test(flags);
  return (isTestParent && !process.env.NODE_TEST_CONTEXT) || PACKAGE_MANAGER.test(process.argv[1] ?? "");
}
