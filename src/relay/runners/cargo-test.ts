import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasOption, listOptionValues } from "./arguments.ts";
import { findUpwards, readSmallFile, relativePath } from "./paths.ts";
import { matchGroups, type Runner, readPath, type TestResult, type TestRun } from "./runner.ts";

const RESULT = /^test (?<name>[\w:]+)(?: - should panic)? \.\.\. (?<status>ok$|FAILED|ignored)/gm;
const TARGETS = ["--lib", "--bins", "--bin", "--test", "--doc", "--example", "--examples", "--bench", "--benches"];

export const cargoTest: Runner = {
  name: "cargo test",
  countOwnWords: ([program, verb]) => (program === "cargo" && (verb === "test" || verb === "t") ? 2 : undefined),
  options: {
    neutral: `-- -q --quiet -v --verbose --color= --offline --locked --frozen -j= --jobs= --no-fail-fast --nocapture
      --no-capture --show-output --test-threads= --exact --workspace --all -p= --package= --all-targets --tests
      --lib --bins --bin= --test= --doc --example= --examples --bench= --benches`,
    filter: "--skip= --exclude=",
    condition:
      "--release -r --profile= --features= -F= --all-features --no-default-features --target= --ignored --include-ignored",
    noVerdict: "--no-run --list",
    unclear: "--manifest-path=",
  },
  selection: {
    switches: "-- -q --quiet --no-fail-fast --exact --nocapture --no-capture --show-output",
    values: {},
    loosens: { "--exact": "--skip" },
    hasFilterOperands: true,
    readOperand: readPath,
  },
  // Its operands are names of tests, and never files.
  isTest: () => false,
  sources: ["*.rs"],
  splitName: (testName) => testName.split("::"),
  listDeclarationTexts: (names) => [`fn ${names.at(-1)}(`],
  selectsFile: (run, file) => selectsCrate(run, file) && selectsTarget(run, file),
  selectsName(run, { names }) {
    const name = names.join("::");
    const matches = (operand: string): boolean =>
      hasOption(run, "--exact") ? name === operand : name.includes(operand);
    return run.operands.length === 0 || run.operands.some(matches);
  },
  readResults: (output) =>
    matchGroups(output, RESULT).map<TestResult>(({ name = "", status }) => ({
      status: status === "ok" ? "passed" : status === "FAILED" ? "failed" : "skipped",
      names: name.split("::"),
    })),
  /** Each target has a summary, and cargo stops at the first failure. So the test's own target must have run. */
  hasPassingSummary(output, run, { file }) {
    if (!file || !/^test result: ok\. [1-9]/m.test(output) || /^(?:test result: FAILED|error\b)/m.test(output))
      return false;
    if (hasOption(run, "--no-fail-fast")) return false;
    const { folder, path } = placeInCrate(file);
    const packages = listOptionValues(run, "-p", "--package");
    const isOneCrate = packages.length === 1 || (run.cwd === folder && !/^\[workspace/m.test(readManifest(folder)));
    const isOneTarget = listOptionValues(run, ...TARGETS).length === 1 && hasOption(run, "--lib", "--bin", "--test");
    const isFirstTarget =
      path.startsWith("src/") && (!hasLibrary(folder) ? !existsSync(join(folder, "src/bin")) : isInLibrary(file));
    const isAlone = isOneCrate && !hasOption(run, "--workspace", "--all");
    return (isAlone && (isOneTarget || isFirstTarget)) || /^ +Doc-tests /m.test(output);
  },
  narrow(run, tests) {
    const names = [...new Set(tests.map(({ names }) => names.join("::")))];
    // `--exact` would apply to `--skip` as well.
    if (hasOption(run, "--skip") || !names.every((name) => /^\w+(?:::\w+)*$/.test(name))) return {};
    const separator = hasOption(run, "--") ? [] : ["--"];
    return { operands: names, settings: [...separator, ...(hasOption(run, "--exact") ? [] : ["--exact"])] };
  },
};

function selectsCrate(run: TestRun, file: string): boolean {
  const { folder } = placeInCrate(file);
  const packages = listOptionValues(run, "-p", "--package");
  const name = /^\[package\][^[]*?^name *= *"(.+?)"/m.exec(readManifest(folder))?.[1];
  if (packages.length > 0) return name !== undefined && packages.includes(name);
  const start = dirname(findUpwards(run.cwd, "Cargo.toml") ?? join(run.cwd, "Cargo.toml"));
  const manifest = readManifest(start);
  if (start === folder) return !manifest.includes("default-members");
  const takesMembers = hasOption(run, "--workspace", "--all") || !/^(?:\[package\]|default-members)/m.test(manifest);
  const isApart = /^\[workspace/m.test(readManifest(folder)) || /^exclude *=/m.test(manifest);
  return takesMembers && !isApart && !relativePath(start, folder).startsWith("..");
}

function selectsTarget(run: TestRun, file: string): boolean {
  const { path } = placeInCrate(file);
  if (!hasOption(run, ...TARGETS)) return /^(?:src|tests)\//.test(path);
  const integrationTest = /^tests\/([^/.]+)/.exec(path)?.[1];
  if (integrationTest) return listOptionValues(run, "--test").includes(integrationTest);
  return isInLibrary(file) ? hasOption(run, "--lib") : path.startsWith("src/") && hasOption(run, "--bins");
}

function isInLibrary(file: string): boolean {
  const { folder, path } = placeInCrate(file);
  if (!hasLibrary(folder) || !/^src\/(?!main\.rs|bin\/)/.test(path)) return false;
  // In a crate with both lib.rs and main.rs, a module that main.rs declares belongs to the program.
  const module = /^src\/(\w+)/.exec(path)?.[1];
  return !new RegExp(`\\bmod ${module};`).test(readSmallFile(join(folder, "src/main.rs")));
}

function hasLibrary(folder: string): boolean {
  return existsSync(join(folder, "src/lib.rs"));
}

function placeInCrate(file: string): { folder: string; path: string } {
  const folder = dirname(findUpwards(dirname(file), "Cargo.toml") ?? file);
  return { folder, path: relativePath(folder, file) };
}

function readManifest(folder: string): string {
  return readSmallFile(join(folder, "Cargo.toml"));
}
