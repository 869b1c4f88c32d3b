import { JAVASCRIPT } from "./javascript.ts";
import { listTestFiles, namesFile } from "./paths.ts";
import { matchGroups, type Runner, readPath } from "./runner.ts";

export const tape: Runner = {
  name: "tape",
  ...JAVASCRIPT,
  library: "tape",
  countOwnWords: ([program]) => (program === "tape" ? 1 : undefined),
  options: { neutral: "--require= -r= --strict --no-only", filter: "--ignore= -i= --ignore-pattern=" },
  selection: { switches: "", values: {}, readOperand: readPath },
  selectsFile: ({ cwd, operands }, file) => operands.some((operand) => namesFile(cwd, operand, file)),
  selectsName: () => true,
  // An `ok` line reports one assertion. No line says that a whole test passed.
  readResults: (output) =>
    matchGroups(output, /^# SKIP (?<name>.+)$/gm).map(({ name = "" }) => ({ status: "skipped", names: [name] })),
  hasPassingSummary: (output) =>
    /^# pass +[1-9]\d*\n(?:# (?:todo|skip) .*\n)*\n?# ok$/m.test(output) &&
    !/^(?:not ok (?!.*# TODO)|# fail +[1-9])/m.test(output),
  narrow: (run, tests) => ({ operands: listTestFiles(run, tests) }),
};
