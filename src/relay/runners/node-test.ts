import { listOptions } from "./arguments.ts";
import { JAVASCRIPT, readOutline } from "./javascript.ts";
import { listTestFiles, namesFile, pathBelow, relativePath } from "./paths.ts";
import { type Runner, readPath, TEXT } from "./runner.ts";

const SUITE = /^(?:# Subtest:|▶) (?<name>.+)$/;
const TEST = /^(?:(?<tap>ok|not ok) \d+ -|(?<mark>[✔✖﹣⚠])) (?<name>.+?)(?: \([\d.]+ms\))?(?<note> # .*)?$/;
const FAILURE = /^(?:[#ℹ] (?:fail|cancelled) [1-9]|not ok (?!.*# TODO)|✖ failing tests)/m;
/** What node takes for a test when it searches a folder. */
const DISCOVERED = /(?:^|\/)(?:test\/.*|test(?:-[^/]+)?|[^/]+[._-]test)\.[cm]?js$/;

export const nodeTest: Runner = {
  name: "node --test",
  ...JAVASCRIPT,
  library: "node:test",
  countOwnWords: (argv) => (/^(?:node|tsx)$/.test(argv[0] ?? "") && argv.includes("--test") ? 1 : undefined),
  options: {
    neutral: `--test --test-reporter= --test-reporter-destination= --test-concurrency= --test-force-exit --no-warnings
      --import= --require= -r= --loader= --enable-source-maps --experimental-strip-types --experimental-test-coverage
      --experimental-test-module-mocks --experimental-vm-modules --expose-gc`,
    name: "--test-name-pattern= --test-skip-pattern= --test-only",
    varying: "--test-shard= --test-rerun-failures=",
    condition: "--test-timeout= --env-file= --conditions= -C=",
    coverage: "--test-coverage-lines= --test-coverage-branches= --test-coverage-functions=",
    noVerdict: "--test-update-snapshots",
  },
  selection: {
    switches: "--test-only",
    values: {
      "--test-name-pattern --test-skip-pattern": TEXT,
      "--test-reporter": ["spec", "tap", "dot"],
      "--test-reporter-destination": ["stdout", "stderr"],
    },
    argumentsVariable: "NODE_OPTIONS",
    needsOptionsFirst: true,
    readOperand: readPath,
  },
  selectsFile: ({ cwd, operands }, file) =>
    (operands.length > 0 ? operands : ["."]).some((operand) =>
      pathBelow(cwd, operand, file) ? DISCOVERED.test(relativePath(cwd, file)) : namesFile(cwd, operand, file),
    ),
  // A subtest runs only if its parent matches too, and a file in which nothing matches can count as a pass.
  selectsName: (run) => listOptions(run, "name").length === 0,
  readResults: (output) =>
    readOutline(output, (text) => {
      const { tap, mark, name, note } = (TEST.exec(text) ?? SUITE.exec(text))?.groups ?? {};
      if (!name) return undefined;
      const status = note || mark === "﹣" ? "skipped" : tap === "ok" || mark === "✔" ? "passed" : "failed";
      return { name: name.replace(/\\([#\\])/g, "$1"), status: tap || mark ? status : undefined };
    }),
  hasPassingSummary(output) {
    const count = (label: string): string | undefined => new RegExp(`^[#ℹ] ${label} (\\d+)$`, "m").exec(output)?.[1];
    // A test that runs out of time is cancelled, and does not count as failed.
    const isNoneCancelled = count("cancelled") === "0" || count("tests") === count("pass");
    return Number(count("pass")) > 0 && count("fail") === "0" && isNoneCancelled && !FAILURE.test(output);
  },
  // Narrowed by file only. A report does not always name a subtest's parents, and it would not run without them.
  narrow: (run, tests) => ({ operands: listTestFiles(run, tests) }),
};
