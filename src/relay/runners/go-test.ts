import { dirname, join, resolve } from "node:path";
import { relativeInside } from "../root.ts";
import { hasOption, listOptionValues } from "./arguments.ts";
import { findUpwards, listOperands, readSmallFile, relativePath } from "./paths.ts";
import { matchesPattern, matchGroups, type Runner, TEXT, type TestResult } from "./runner.ts";

const TEST = /^ *--- (?<status>PASS|FAIL|SKIP): (?<name>\S+) \(/gm;
const PACKAGE = /^ok +\t(?<path>\S+)\t(?!.*\[no tests to run\])/gm;

export const goTest: Runner = {
  name: "go test",
  countOwnWords: ([program, verb]) => (program === "go" && verb === "test" ? 2 : undefined),
  options: {
    hasSingleDashWords: true,
    neutral: "-v -count= -failfast -cover -covermode= -coverprofile= -coverpkg= -p= -parallel= -fullpath -json -mod=",
    name: "-run=",
    condition: "-race -msan -asan -tags= -short -skip= -timeout= -cpu= -shuffle= -vet= -ldflags= -gcflags=",
    noVerdict: "-list= -c -n -exec= -update",
    unclear: "-args -C= -bench= -fuzz= -test.run= -test.skip=",
  },
  selection: {
    switches: "-v -json -failfast -fullpath",
    values: { "-run": TEXT, "-count": ["1"] },
    argumentsVariable: "GOFLAGS",
    // Any other operand is an import path, which can lead to a dependency.
    readOperand: (operand) =>
      /^\.(?:\/|$)/.test(operand) ? { path: operand.replace(/\/\.\.\.$/, ""), isPackage: true } : undefined,
  },
  isTest: (path) => path.endsWith("_test.go") && !/(?:^|\/)testdata\//.test(path),
  sources: ["*_test.go"],
  splitName: (testName) => testName.split("/"),
  listDeclarationTexts: ([name]) => [`func ${name}(`],
  selectsFile: ({ cwd, operands }, file) =>
    findUpwards(cwd, "go.mod") === findUpwards(dirname(file), "go.mod") &&
    (operands.length > 0 ? operands : ["."]).some((operand) => {
      const below = relativeInside(toFolder(cwd, operand.replace(/\/\.\.\.$/, "")), dirname(file));
      if (!below) return below === "";
      return operand.endsWith("/...") && !/(?:^|\/)(?:[._]|testdata)/.test(below);
    }),
  /** Each part of a pattern, between slashes, is matched against one level of subtests. */
  selectsName: (run, { names }) =>
    !listOptionValues(run, "-count").includes("0") &&
    listOptionValues(run, "-run").every((pattern) =>
      pattern.split("/").every((part, at) => at < names.length && matchesPattern(part, names[at] ?? "")),
    ),
  readResults(output, { cwd }) {
    const tests: TestResult[] = matchGroups(output, TEST).map(({ status, name = "" }) => ({
      status: status === "PASS" ? "passed" : status === "FAIL" ? "failed" : "skipped",
      names: name.split("/"),
    }));
    const folders = matchGroups(output, PACKAGE).map(({ path = "" }) => toFolder(cwd, path));
    return [...tests, ...folders.map((file): TestResult => ({ status: "passed", names: [], file }))];
  },
  // Each package has its own line, and nothing sums them up.
  hasPassingSummary: () => false,
  narrow(run, tests) {
    // Only top-level tests are named, since a parent's code runs for any of its subtests.
    const names = [...new Set(tests.map(({ names: [name = ""] }) => name))];
    const isPlain = names.every((name) => /^(?:Test|Example|Fuzz)\w*$/.test(name)) && !hasOption(run, "-run");
    // With no operand, only one package runs anyway. Adding one would also make Go cache the result.
    const packages = run.operands.length > 0 ? listOperands(tests, (file) => toPackage(run.cwd, file)) : undefined;
    return { operands: packages, filters: isPlain ? [`-run=^(${names.join("|")})$`] : undefined };
  },
};

function toPackage(cwd: string, file: string): string {
  const path = relativePath(cwd, dirname(file));
  return path ? `./${path}` : ".";
}

/** A package's folder, from its relative path or its import path within the module. */
function toFolder(cwd: string, path: string): string {
  const manifest = findUpwards(cwd, "go.mod") ?? "";
  const module = /^module\s+"?([^\s"]+)/m.exec(readSmallFile(manifest))?.[1];
  const isInModule = module !== undefined && `${path}/`.startsWith(`${module}/`);
  return isInModule ? join(dirname(manifest), path.slice(module.length)) : resolve(cwd, path);
}
