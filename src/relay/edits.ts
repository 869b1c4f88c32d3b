import { stat } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { applyChanges } from "../core/fixes/apply.ts";
import { type Change, type CheckedChanges, type Edit, MAX_EDIT_CHARS } from "../core/fixes/change.ts";
import { unifiedDiff } from "../core/fixes/diff.ts";
import type { Import } from "../core/protocol/evidence.ts";
import { REDACTED } from "../core/redaction/detector.ts";
import { decodeText } from "../core/text/decode.ts";
import type { ProjectReader } from "./evidence/project-reader.ts";
import { readGranted } from "./files/read-grant.ts";
import { toShareableText } from "./files/text-file.ts";
import type { Root } from "./root.ts";
import { followImports, loadSyntaxReader } from "./syntax/outline.ts";
import { isSyntax, type Statement } from "./syntax/reader.ts";

type CheckResult = Pick<CheckedChanges, "verification" | "check">;

const APPLIES: CheckResult = { verification: "checked", check: "The edit applies." };
const PARSES: CheckResult = { verification: "checked", check: "The edit applies, and the result parses." };
const RESOLVES: CheckResult = {
  verification: "checked",
  check: "The edit applies, the result parses, and its imports resolve.",
};
const WEAKEST_FIRST = ["failed_check", "not_checked", "checked"];

/** Tries one fix in memory. Nothing is written, and none of the project's code runs. */
export async function checkChanges(changes: Change[], project: ProjectReader): Promise<CheckedChanges> {
  let files: EditedFile[];
  try {
    files = await editAllInMemory(project.root, changes);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { verification: "failed_check", check: error.message, edits: [] };
  }

  const edited = new Map(files.map(({ path, after }) => [path, after]));
  const verdicts = await Promise.all(files.map((file) => checkFile(file, edited, project)));
  const rank = ({ verification }: CheckResult): number => WEAKEST_FIRST.indexOf(verification);
  const [verdict = APPLIES] = verdicts.sort((a, b) => rank(a) - rank(b) || a.check.length - b.check.length);
  const diffs = files.map(({ diff }) => diff);
  return {
    ...verdict,
    edits: files.flatMap(({ edits }) => edits),
    diff: diffs.includes(undefined) ? undefined : diffs.join(""),
  };
}

async function checkFile(file: EditedFile, edited: Map<string, string>, project: ProjectReader): Promise<CheckResult> {
  const { path, before, after } = file;
  if (path.endsWith(".json") && isJson(before)) return isJson(after) ? PARSES : failed(`${path} is no longer JSON`);
  const reader = await loadSyntaxReader(path);
  if (!reader) return APPLIES;

  const versions = [before, after].map((text) => ({ path, text }));
  const [was, is] = await reader.parse(versions, project);
  if (!was || !is) return unchecked(`the relay's machine has no parser for ${path}`);
  if (!isSyntax(is)) {
    const getLine = (text: string, line: number): string | undefined => text.split("\n")[line - 1];
    // The project may use syntax that is newer than the relay's parser.
    const isAsBefore =
      !isSyntax(was) && was.problem === is.problem && getLine(before, was.line) === getLine(after, is.line);
    const problem = `${path} does not parse at line ${is.line} (${is.problem})`;
    return isAsBefore ? unchecked(`${problem}, with the edit or without`) : failed(problem);
  }

  const { imports } = await followImports(is.imports, path, reader, project, edited);
  const toImportKey = ({ specifier, names }: Statement): string => JSON.stringify([specifier, names]);
  const earlier = new Set(isSyntax(was) ? was.imports.map(toImportKey) : imports.map(toImportKey));
  const added = imports.filter((each) => !earlier.has(toImportKey(each)));
  const [broken] = added.flatMap((each) => findImportProblem(each) ?? []);
  if (broken) return failed(broken);
  const untraced = added.find((each) => each.leadsTo === "unknown");
  if (untraced) return unchecked(`the import ${untraced.specifier} could not be traced`);
  // An import that the edit did not touch may be optional, or be another bug.
  return imports.some((each) => each.leadsTo === "unknown" || findImportProblem(each)) ? PARSES : RESOLVES;
}

function findImportProblem({ specifier, leadsTo, names, exports, system }: Import): string | undefined {
  if (leadsTo === "nothing") return `the import ${specifier} leads nowhere`;
  const isWhole = (name: string): boolean => name === "*" || (name === "default" && system === "commonjs");
  const missing = exports && names.find(({ imported }) => !isWhole(imported) && !exports.includes(imported));
  return missing && `${specifier} does not export ${missing.imported}`;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function failed(reason: string): CheckResult {
  return { verification: "failed_check", check: `The edit applies, but then ${reason}.` };
}

function unchecked(reason: string): CheckResult {
  return { verification: "not_checked", check: `The edit applies, but ${reason}.` };
}

const BOM = "\ufeff";

export interface EditedFile {
  path: string;
  /** The file as it is saved. */
  bytes: Uint8Array;
  isExecutable: boolean;
  before: string;
  after: string;
  /** With the file's own line ends. */
  edits: Edit[];
  /** Absent where it is very long, or would show redacted text and so not apply. */
  diff: string | undefined;
}

export function editAllInMemory(root: Root, changes: Change[]): Promise<EditedFile[]> {
  const paths = [...new Set(changes.map(({ file }) => file))];
  const changesTo = (path: string): Change[] => changes.filter(({ file }) => file === path);
  return Promise.all(paths.map((path) => editInMemory(root, path, changesTo(path))));
}

/** Edits a copy of the file as it may be read. Matching against the real text would let a caller guess at its secrets. */
async function editInMemory(root: Root, asked: string, changes: Change[]): Promise<EditedFile> {
  const { path, bytes } = await readGranted(root, asked);
  const real = decodeText(bytes);
  const before = toShareableText(real, asked);
  const located = changes.map((change) => ({ ...change, file: path }));
  const { after, edits } = applyChanges(before, located);

  const isCrlf = real.split("\r\n").length * 2 > real.split("\n").length + 1;
  const asSaved = (text: string): string => (isCrlf ? text.replaceAll("\n", "\r\n") : text);
  const saved = edits.map((edit) => ({
    ...edit,
    old_string: asSaved(edit.old_string),
    new_string: asSaved(edit.new_string),
  }));
  if (saved.some(({ old_string }) => old_string.includes(REDACTED) || !real.includes(old_string))) {
    const reason = `those lines of ${path} hold a credential or a hidden character`;
    throw new Failure("refused", `The edit does not apply: ${reason}.`);
  }

  const mark = bytes[0] === 0xef && bytes[1] === 0xbb ? BOM : "";
  const diffs = [3, 1].map((context) => unifiedDiff(path, mark + asSaved(before), mark + asSaved(after), { context }));
  const diff = diffs.find((each) => each && each.length <= 2 * MAX_EDIT_CHARS && !each.includes(REDACTED));
  const isExecutable = ((await stat(join(root.path, path))).mode & 0o100) !== 0;
  return { path, bytes, isExecutable, before, after, edits: saved, diff };
}
