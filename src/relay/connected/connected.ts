import { findDistribution, parsePackageName } from "../../core/dependencies/names.ts";
import { type RecognisedError, recognise } from "../../core/errors/recognise.ts";
import type { FileChange } from "../../core/fixes/substance.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { listFiles } from "../files/list-files.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findLanguage } from "./languages/index.ts";
import { shell } from "./languages/shell.ts";
import { findLoaded } from "./loads.ts";
import { captureAll, joinPath, ProjectIndex, removeExtension } from "./project.ts";
import {
  changesLoading,
  changesScript,
  isLockfile,
  isLockfileFor,
  isSetting,
  joinChangedLines,
  listDistinctiveWords,
  mentionsAny,
} from "./settings.ts";
import { expandCommand, findInputs, findNamedFiles, findScripts, type ScriptLine } from "./start-files.ts";

/** Code loads stylesheets, images and documents, but seldom fails because of what is in them. */
const ASSET = /\.(?:css|scss|sass|less|styl|svg|png|jpe?g|gif|webp|avif|ico|woff2?|md|markdown|rst|adoc|pdf)$/i;

interface FailedRun {
  project: ProjectIndex;
  commandLines: ScriptLine[];
  /** Each changed file with its changed lines. */
  changes: { path: string; lines: string }[];
}

/** The changed files that a failure names, or that the failing code loads. Nothing is run. */
export async function findConnected(
  root: Root,
  { command, text }: { command: Command; text: string },
  changed: FileChange[],
): Promise<Set<string>> {
  if (changed.length === 0) return new Set();
  const project = new ProjectIndex(root, relativeInside(root.path, command.cwd) ?? "", await listFiles(root), changed);
  const commandLines = await expandCommand(command, project);
  const withoutLockfiles = changed.filter(({ path }) => !isLockfile(path));
  const changes = withoutLockfiles.map((change) => ({ path: change.path, lines: joinChangedLines(change) }));
  const run: FailedRun = { project, commandLines, changes };

  const errors = selectFailingErrors(recognise(text).errors);
  const causes = errors.map((error) => findOutsideCause(error, project));
  const [primaryCause] = causes;
  // When the run's first error comes from outside the code, the others usually follow from it.
  const inCode = errors.filter((_, at) => !causes[at]);
  const connected = primaryCause ? await connectToCause(primaryCause, errors, run) : await connectToCode(inCode, run);
  return addCompanions(new Set(connected), changed);
}

/** Adds the lockfile of each connected manifest, and the old name of each renamed file. */
function addCompanions(connected: Set<string>, changed: FileChange[]): Set<string> {
  const kept = changed.filter(({ path }) => connected.has(path));
  const manifests = kept.filter(({ path }) => isSetting(path));
  const added = new Set(kept.flatMap(({ before, after }) => (before === undefined && after ? after : [])));
  const companions = changed.filter(
    ({ path, before = "", after }) =>
      (after === undefined && added.has(before)) ||
      (isLockfile(path) && manifests.some((manifest) => isLockfileFor(path, manifest.path))),
  );
  return new Set([...kept, ...companions].map(({ path }) => path));
}

async function connectToCode(errors: RecognisedError[], run: FailedRun): Promise<string[]> {
  const { project, commandLines, changes } = run;
  const { named, starts } = await findStarts(errors, run);
  const words = errors.flatMap((error) => listDistinctiveWords(error, project));
  const isRelevant = (path: string, lines: string): boolean =>
    mentionsAny(lines, words) ||
    changesScript(path, lines, commandLines) ||
    errors.some((error) => changesLoading(error, lines));
  const applicable = changes.filter(({ path }) => isSetting(path) && appliesTo(path, starts));
  const settings = applicable.filter(({ path, lines }) => isRelevant(path, lines));
  // A Makefile or a shell script is on no stack, but decides how the failing code is built and started.
  const scripts = (await findScripts(commandLines, project)).filter((path) => findLanguage(path) === shell);
  const names = named.map(baseName);
  const wrappers = changes.filter(({ path, lines }) => scripts.includes(path) && mentionsAny(lines, names));
  const paths = changes.map(({ path }) => path);
  return [
    ...paths.filter((path) => named.includes(path)),
    ...[...settings, ...wrappers].map(({ path }) => path),
    ...(await findLoaded(starts, paths.filter(isLoadable), project)),
  ];
}

async function connectToCause(cause: OutsideCause, errors: RecognisedError[], run: FailedRun): Promise<string[]> {
  const { subjects, missing } = cause;
  const { project, changes } = run;
  const { starts } = await findStarts(errors, run);
  const isMissing = (path: string): boolean =>
    findLanguage(path) !== undefined &&
    `/${removeExtension(path).replace(/\/(?:index|__init__)$/, "")}`.endsWith(`/${missing}`);
  // If the project has the missing module, the program looked in the wrong place, so path settings may be the fix.
  const isOwn = [baseName(missing ?? ""), "index", "__init__"].some((stem) => project.withStem(stem).some(isMissing));
  const mayBeFix = (path: string, lines: string): boolean =>
    mentionsAny(lines, subjects) ||
    (isMissing(path) && project.isAddedOrDeleted(path)) ||
    (isOwn && errors.some((error) => changesLoading(error, lines)));
  const paths = changes.filter(({ path, lines }) => mayBeFix(path, lines)).map(({ path }) => path);
  return [
    ...paths.filter((path) => isSetting(path) && appliesTo(path, starts)),
    ...(await findLoaded(starts, paths.filter(isLoadable), project)),
  ];
}

/** Where to start following imports: the files that the errors name or, if none, those that the command starts. */
async function findStarts(errors: RecognisedError[], run: FailedRun): Promise<{ named: string[]; starts: string[] }> {
  const { project, commandLines } = run;
  const named = await findNamedFiles(errors, project);
  const namesCode = named.some((path) => findLanguage(path) && !isSetting(path));
  const scripts = namesCode ? [] : await findScripts(commandLines, project);
  return { named, starts: [...named, ...scripts, ...findInputs(commandLines, project)] };
}

function isLoadable(path: string): boolean {
  return !isSetting(path) && !ASSET.test(path);
}

/** A package's settings apply only to the code inside that package. */
function appliesTo(setting: string, starts: string[]): boolean {
  const folder = parentFolder(setting).replace(/(?:^|\/)requirements$/, "");
  return starts.length === 0 || starts.some((path) => listFolderAndParents(parentFolder(path)).includes(folder));
}

/** An error that usually comes and goes with the machine's state, whatever is edited meanwhile. */
interface OutsideCause {
  /** What a change would mention if it were the fix. */
  subjects: string[];
  /** The module that was not found, as a path with no extension. */
  missing?: string;
}

const MISSING_MODULE: readonly RegExp[] = [
  /(?:Cannot find (?:module|package)|(?:Could not|Can't|Failed to) resolve(?: import)?) ["'](?![A-Z]:)(@?\w[^"']*)["']/,
  /No module named '?([\w.]+)/,
  /(?:no required module provides|module providing|cannot find) package "?([\w./-]+)/,
  /can't find crate for `(\w+)/,
  /cannot load such file -- (\w\S*)/,
];

const ADDRESS =
  /(?::|\bport[ =]|', )(\d{2,5})\b|(?:ENOTFOUND|EAI_AGAIN|lookup|host[= ](?:name )?|:\/\/)[ '"]?(?!localhost|127\.)([\w.-]+)|\b(?!127\.|0\.)(\d+\.\d+\.\d+\.\d+)/gi;
const VARIABLE = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|\b[A-Z]{3,}\b/g;

const CAUSES: readonly { sign: RegExp; subject: RegExp; context?: RegExp; also?: string[] }[] = [
  {
    sign: /\bE(?:CONN(?:REFUSED|RESET|ABORTED)|ADDRINUSE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)\b|already in use|connection (?:refused|reset)|no such host|Name or service not known|name resolution|socket hang up/i,
    subject: ADDRESS,
  },
  {
    sign: /timed out|Timeout(?:Error|Exception|Expired)|exceeded timeout|timeout (?:of )?\d|Timeout >|deadline exceeded/i,
    subject: /\b(\d{3,}) ?ms|:(\d{4,5})\b/g,
    also: ["timeout", "testTimeout", "hookTimeout"],
  },
  { sign: /ENOSPC|EDQUOT|EMFILE|No space left|Disk quota exceeded|Too many open files/i, subject: /'([^']+)'/g },
  {
    sign: /command not found|: not found$|\bspawn(?:Sync)? \S+ ENOENT|is not recognized as|executable file not found/m,
    subject:
      /command not found: (\S+)|([^\s:]+): (?:command )?not found(?!:)|spawn(?:Sync)? (\S+)|["']([^"']+)["'](?: is not|: executable)/g,
  },
  {
    sign: /\b[Ee]nv(?:ironment)? ?[Vv]ar|unbound variable|parameter not set|\b[A-Z]+_[A-Z\d_]+\W? (?:is not set|not set|must be set|is required|is missing)|[Mm]issing \W?[A-Z]+_[A-Z]/,
    subject: VARIABLE,
  },
  { sign: /^KeyError: '[A-Z\d_]+'/m, context: /\benviron\b|<frozen os>/, subject: VARIABLE },
];

function findOutsideCause(error: RecognisedError, project: ProjectIndex): OutsideCause | undefined {
  const causes = error.causes.map(({ type, message }) => `${type}: ${message.split("\n", 1)[0]}`);
  const headlines = [error.headline, ...causes].join("\n");
  const module = MISSING_MODULE.map((pattern) => pattern.exec(headlines)?.[1]).find(Boolean);
  if (module)
    return headlines.includes("No module named") ? describePythonModule(module, project) : describeModule(module);
  const cause = CAUSES.find(({ sign, context }) => sign.test(headlines) && (context?.test(error.excerpt) ?? true));
  return cause && { subjects: [...captureAll(headlines, cause.subject), ...(cause.also ?? [])] };
}

function describeModule(module: string): OutsideCause {
  // Go names a package, and go.mod the module that holds it: a host, an owner and a repository.
  const holder = /^[\w-]+\.[a-z]+\/[^/]+\/[^/]+/.exec(module)?.[0] ?? parsePackageName(module) ?? module;
  return { subjects: [module, holder], missing: module.replace(/\.[cm]?js$/, "") };
}

/** Python names the first missing part of a dotted name. If the project has its parent, installing cannot help. */
function describePythonModule(module: string, project: ProjectIndex): OutsideCause | undefined {
  const missing = module.replaceAll(".", "/");
  const [parent, name] = [parentFolder(missing), baseName(missing)];
  const isInProject =
    project.endingWith(`${parent}/__init__.py`).length > 0 ||
    project.inFolder(joinPath(project.cwd, parent)).length > 0;
  return parent && isInProject ? undefined : { subjects: [module, name, findDistribution(name)], missing };
}
