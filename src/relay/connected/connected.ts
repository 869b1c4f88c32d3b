import { type RecognisedError, recognise } from "../../core/errors/recognise.ts";
import type { FileChange } from "../../core/fixes/substance.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { listFiles } from "../files/list-files.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { expandCommand, findInputs, findScripts, type ScriptLine } from "./command-files.ts";
import { findLanguage } from "./languages/index.ts";
import { shell } from "./languages/shell.ts";
import { findLoaded } from "./loads.ts";
import { findNamedFiles } from "./named-files.ts";
import { findOutsideCause, type OutsideCause } from "./outside-causes.ts";
import { ProjectIndex, removeExtension } from "./project.ts";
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
  const run: FailedRun = {
    project,
    commandLines: await expandCommand(command, project),
    changes: changed.flatMap((change) =>
      isLockfile(change.path) ? [] : { path: change.path, lines: joinChangedLines(change) },
    ),
  };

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
  const settings = changes.filter(
    ({ path, lines }) =>
      isSetting(path) &&
      appliesTo(path, starts) &&
      (mentionsAny(lines, words) ||
        changesScript(path, lines, commandLines) ||
        errors.some((error) => changesLoading(error, lines))),
  );
  // A Makefile or a shell script is on no stack, but decides how the failing code is built and started.
  const scripts = (await findScripts(commandLines, project)).filter((path) => findLanguage(path) === shell);
  const wrappers = changes.filter(
    ({ path, lines }) => scripts.includes(path) && mentionsAny(lines, named.map(baseName)),
  );
  const paths = changes.map(({ path }) => path);
  return [
    ...paths.filter((path) => named.includes(path)),
    ...[...settings, ...wrappers].map(({ path }) => path),
    ...(await findLoaded(starts, paths.filter(isLoadable), project)),
  ];
}

async function connectToCause(
  { subjects, missing }: OutsideCause,
  errors: RecognisedError[],
  run: FailedRun,
): Promise<string[]> {
  const { project, changes } = run;
  const { starts } = await findStarts(errors, run);
  const isMissing = (path: string): boolean =>
    findLanguage(path) !== undefined &&
    `/${removeExtension(path).replace(/\/(?:index|__init__)$/, "")}`.endsWith(`/${missing}`);
  // If the project has the missing module, the program looked in the wrong place, so path settings may be the fix.
  const isOwn = [baseName(missing ?? ""), "index", "__init__"].some((stem) => project.withStem(stem).some(isMissing));
  const paths = changes
    .filter(
      ({ path, lines }) =>
        mentionsAny(lines, subjects) ||
        (isMissing(path) && project.isAddedOrDeleted(path)) ||
        (isOwn && errors.some((error) => changesLoading(error, lines))),
    )
    .map(({ path }) => path);
  return [
    ...paths.filter((path) => isSetting(path) && appliesTo(path, starts)),
    ...(await findLoaded(starts, paths.filter(isLoadable), project)),
  ];
}

/** Where to start following imports: the files that the errors name or, if none, those that the command starts. */
async function findStarts(
  errors: RecognisedError[],
  { project, commandLines }: FailedRun,
): Promise<{ named: string[]; starts: string[] }> {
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
