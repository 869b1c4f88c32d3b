import { detectLanguage, isDependency } from "../../core/errors/paths/file-kinds.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { git } from "../git/run.ts";
import type { ProjectReader } from "./project-reader.ts";

/** Without git, each file has to be read here. */
const SCANNED_FILES = 300;
const COMMON_HITS = 20;
const SETTINGS = /(?<!lock)\.(?:json|ya?ml|toml|ini|cfg|properties|mk)$|(?:^|\/)(?:Makefile|Dockerfile|Procfile)$/;
const BUILT = /(?:^|\/)(?:dist|build|coverage)\/|\.min\.\w+$/;

/** The project's source files with a line that matches. `pattern` must mean the same to POSIX and to JavaScript. */
export async function findFilesMatching(
  pattern: string,
  project: ProjectReader,
  { ignoreCase = false, isWanted = isSource } = {},
): Promise<string[]> {
  const regex = new RegExp(pattern, ignoreCase ? "i" : "");
  const confirmMatches = async (paths: string[]): Promise<string[]> =>
    (await project.readAllowed(paths))
      .filter(({ lines }) => lines.some((line) => isShort(line) && regex.test(line)))
      .map(({ path }) => path);
  if (!project.root.repository) return confirmMatches((await project.files()).filter(isWanted).slice(0, SCANNED_FILES));

  const flags = ["-l", "-z", "-I", "-E", "--untracked", "--no-color", "--no-textconv", "--no-recurse-submodules"];
  const args = ["grep", ...flags, "--no-full-name", ...(ignoreCase ? ["-i"] : []), "-e", pattern];
  const hits = (await git(project.root.path, args)).stdout.split("\0").filter(isWanted);
  // git searches unredacted text, so a caller could guess a secret piece by piece from its hits. They are therefore
  // confirmed in the redacted text, unless there are so many that the text cannot be a secret.
  return hits.length > COMMON_HITS ? hits : confirmMatches(hits);
}

export function isSource(path: string): boolean {
  return detectLanguage(path) !== undefined && isOwn(path);
}

export function isSourceOrSetting(path: string): boolean {
  return isSource(path) || (SETTINGS.test(path) && isOwn(path));
}

function isOwn(path: string): boolean {
  return !isDependency(path) && !BUILT.test(path) && !isSecretPath(path);
}

/** A longer line is generated, and slow to match. */
export function isShort(line: string): boolean {
  return line.length <= 300;
}
