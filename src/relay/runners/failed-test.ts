import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { isOwn } from "../../core/errors/frame.ts";
import { isDependency, isTestFile } from "../../core/errors/paths/file-kinds.ts";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { git } from "../git/run.ts";
import { type Root, relativeInside, tryRealPath } from "../root.ts";
import type { Test, TestRun } from "./runner.ts";

export interface FailedTest extends Test {
  project: string | undefined;
  /** The files that declare a test of this name. A file that declares it more than once is listed twice. */
  declaredIn: string[];
}

/** Which test of a run an error is from. The file is given only if it is the project's own and the run selects it. */
export async function findFailedTest(root: Root, run: TestRun, error: RecognisedError): Promise<FailedTest> {
  const { runner, cwd, operands } = run;
  const names = error.testName ? runner.splitName(error.testName) : [];
  const declaredIn = await findDeclarations(root, run, names);
  const isRun = (file: string | undefined): file is string =>
    file !== undefined && isProjectFile(root, file) && runner.selectsFile(run, file);

  const reported = runner
    .readResults(error.excerpt, run)
    .find((result) => result.status === "failed" && result.names.at(-1) === names.at(-1));
  const onStack = [error, ...error.causes].flatMap(({ frames }) => frames.filter(isOwn)).map(({ file }) => file);
  const declaring = [...new Set(declaredIn)].filter(isRun);
  // Clues to the file, best first. The stack alone is a weak one: a shared or inherited test runs from another file.
  const candidates = [
    [reported?.file],
    operands.length === 1 ? operands.map((operand) => resolve(cwd, operand.replace(/::.*/s, ""))) : [],
    declaring.filter((file) => onStack.some((printed) => isPrintedAs(file, printed))),
    onStack
      .filter((printed) => /[._-](?:test|spec)\.[cm]?[jt]sx?$/.test(printed))
      .map((printed) => resolve(cwd, printed)),
    names.length > 0 ? declaring : onStack.filter(isTestFile).map((printed) => resolve(cwd, printed)),
  ].map((files) => [...new Set(files)].filter(isRun));
  const [file] = candidates.find((files) => files.length === 1) ?? [];
  return { names, file, project: reported?.project, declaredIn };
}

async function findDeclarations(root: Root, { runner }: TestRun, names: string[]): Promise<string[]> {
  const texts = runner.listDeclarationTexts(names);
  if (names.length === 0 || texts.some((text) => /[\0\n]/.test(text))) return [];
  const scope = root.repository ? ["--untracked"] : ["--no-index", "--exclude-standard"];
  const patterns = texts.flatMap((text) => ["-e", text]);
  const paths = [...runner.sources, ":(exclude,glob)**/node_modules/**"];
  const flags = ["--no-color", "--no-full-name", "-czF"];
  const { stdout } = await git(root.path, ["grep", ...scope, ...flags, ...patterns, "--", ...paths]);
  return [...stdout.matchAll(/^(.+)\0(\d+)$/gm)].flatMap(([, file = "", count]) =>
    Array.from({ length: Math.min(Number(count), 2) }, () => join(root.path, file)),
  );
}

/** Links are refused, since they could lead anywhere. */
function isProjectFile(root: Root, file: string): boolean {
  const path = relativeInside(root.path, file);
  return path !== undefined && !isDependency(path) && tryRealPath(file) === file && statSync(file).isFile();
}

/** Go prints only a file's name, and cargo a path from the top of the workspace. */
function isPrintedAs(file: string, printed: string): boolean {
  const path = file.replaceAll("\\", "/");
  return path === printed || path.endsWith(`/${printed}`);
}
