import { join } from "node:path";
import { parsePath } from "../../../core/debug/path.ts";
import { detectLanguage, isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import { Failure } from "../../../core/failure.ts";
import type { ProbeSpec } from "../../../core/protocol/debugging.ts";
import { decodeText } from "../../../core/text/decode.ts";
import { splitLines } from "../../../core/text/lines.ts";
import { declares } from "../../evidence/search.ts";
import { readGranted } from "../../files/read-grant.ts";
import { git } from "../../git/run.ts";
import type { Root } from "../../root.ts";
import { type SourceFunction, spanLines } from "../../syntax/source-function.ts";
import { Breakpoint } from "../breakpoint.ts";
import { findOwnPath, looksBuilt } from "../own-code.ts";
import { placeInFile } from "../placement.ts";
import type { SourceLines } from "../source-lines.ts";
import type { Probe } from "./findings.ts";

const FILES_SEARCHED = 60;
const CHOICES_LISTED = 8;

type ListFunctions = (path: string, text: string) => SourceFunction[];

/** The languages in which a call's result can be read. Each parser is loaded when it is first needed. */
const PARSERS: Record<string, () => Promise<{ listFunctions: ListFunctions }>> = {
  javascript: () => import("../../syntax/javascript/functions.ts"),
  typescript: () => import("../../syntax/javascript/functions.ts"),
  python: () => import("../../syntax/python/functions.ts"),
};

interface FoundFunction {
  path: string;
  definition: SourceFunction;
}

/** Finds the line or the function that a probe names. `cwd` is where the command runs. */
export async function placeProbe(
  root: Root,
  cwd: string,
  sources: SourceLines,
  id: string,
  { file, line, function: name, condition, expressions = [], whole }: ProbeSpec,
): Promise<Probe> {
  for (const path of whole ?? []) parsePath(path);
  const common = { id, condition: condition || undefined };
  const asked = file === undefined ? undefined : await placeInFile(root, cwd, sources, file, line ?? 1);
  if (!name) {
    if (asked && line) return { breakpoint: new Breakpoint({ ...asked, ...common }), expressions, whole };
    throw new Failure("invalid_argument", "A probe needs a file and a line, or a function.");
  }

  const { path, definition } = await findFunction(root, name, asked?.file, line);
  const placement = await placeInFile(root, root.path, sources, path, definition.start.line);
  const canReadResults = (detectLanguage(path) ?? "") in PARSERS;
  if (!canReadResults) return { breakpoint: new Breakpoint({ ...placement, ...common }), expressions, whole };
  return {
    breakpoint: new Breakpoint({ ...placement, ...common, function: definition }),
    exit: new Breakpoint({ ...placement, id: `${id}-exit`, function: definition, isAtReturn: true }),
    expressions,
    whole,
  };
}

/** The one function with a name such as `add` or `Cart.add`: in the file at `path`, and around `line`, if given. */
async function findFunction(root: Root, name: string, path?: string, line?: number): Promise<FoundFunction> {
  const names = name.split(/\.|::/).filter((part) => part !== "prototype");
  const paths = path ? [path] : await searchFiles(root, name, names.at(-1) ?? "");
  const listed = await Promise.all(
    paths.map((each) => findInFile(root, each, names).catch((error) => (path ? Promise.reject(error) : []))),
  );
  const named = listed.flat();
  const around = named.filter(({ definition }) => line && definition.start.line <= line && line <= definition.lastLine);
  const inSource = named.filter((each) => !isTestFile(each.path) && !looksBuilt(each.path));
  const choices = around.length > 0 ? around.slice(-1) : inSource.length > 0 ? inSource : named;
  if (choices[0] && choices.length === 1) return choices[0];

  if (choices.length === 0) {
    throw new Failure("not_found", `No function called ${name} was found in ${path ?? "the project's own code"}.`);
  }
  const places = choices.slice(0, CHOICES_LISTED).map((each) => `${each.path}:${each.definition.start.line}`);
  throw new Failure(
    "invalid_argument",
    `${choices.length} functions are called ${name}. Add the file and line of one, such as ${places.join(", ")}.`,
  );
}

async function searchFiles(root: Root, name: string, word: string): Promise<string[]> {
  const scope = root.repository ? ["--untracked"] : ["--no-index", "--exclude-standard"];
  const flags = [...scope, "--no-color", "--no-full-name", "-lzIwF", "-e", word];
  const { stdout } = await git(root.path, ["grep", ...flags, "--", ":(exclude,glob)**/node_modules/**"]);
  const paths = stdout.split("\0").filter((path) => detectLanguage(path) && findOwnPath(root, join(root.path, path)));
  if (paths.length <= FILES_SEARCHED) return paths;
  throw new Failure("invalid_argument", `${paths.length} files mention ${name}. Add the file that defines it.`);
}

async function findInFile(root: Root, path: string, names: string[]): Promise<FoundFunction[]> {
  const text = decodeText((await readGranted(root, path)).bytes);
  const parser = await PARSERS[detectLanguage(path) ?? ""]?.();
  if (!parser) return findDeclarations(text, names.at(-1) ?? "").map((definition) => ({ path, definition }));
  try {
    const matching = parser.listFunctions(path, text).filter((each) => hasName(each, names));
    return matching.map((definition) => ({ path, definition }));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Failure("invalid_argument", `${path} does not parse, so its functions cannot be found. Give a line.`);
  }
}

function hasName({ names, alias }: SourceFunction, wanted: string[]): boolean {
  return [alias, names.slice(-wanted.length).join(".")].includes(wanted.join("."));
}

function findDeclarations(text: string, name: string): SourceFunction[] {
  return splitLines(text).flatMap((line, index) =>
    declares(line, name) ? spanLines([name], index + 1, index + 1) : [],
  );
}
