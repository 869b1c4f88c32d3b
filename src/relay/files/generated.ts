import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { git } from "../git/run.ts";
import { type StatusEntry, UNTRACKED } from "../git/status.ts";
import type { Root } from "../root.ts";

// What builds and tests leave behind, in a project that has not told git to ignore it.

const GENERATED =
  /(?:^|\/)(?:node_modules|__pycache__|\.\w*_?cache|\.?venv|\.next|[\w.-]+\.egg-info)(?:\/|$)|\.(?:pyc|o|class|tsbuildinfo)$/;
/** People also keep source in folders of these names. */
const OUTPUT_FOLDER = /^(?:[^/]+\/)*?(?:dist|build|target|coverage)(?=\/)/;
const MANIFEST =
  /^(?:package\.json|pyproject\.toml|setup\.py|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|CMakeLists\.txt|Makefile)$/;

export async function withoutGenerated(root: Root, changed: StatusEntry[]): Promise<StatusEntry[]> {
  const kept = changed.filter(({ status, path }) => status !== UNTRACKED || !GENERATED.test(path));
  const folders = kept.map(({ status, path }) => (status === UNTRACKED ? OUTPUT_FOLDER.exec(path)?.[0] : undefined));
  const outputs = new Set<string | undefined>();
  for (const folder of new Set(folders)) if (folder && (await isOutput(root, folder))) outputs.add(folder);
  return kept.filter((_, index) => !outputs.has(folders[index]));
}

/** Output is at the top of a project or a package, in a folder of which git tracks nothing. */
async function isOutput({ path, repository }: Root, folder: string): Promise<boolean> {
  if (folder.includes("/")) {
    const beside = await readdir(join(path, dirname(folder))).catch(() => []);
    if (!beside.some((name) => MANIFEST.test(name))) return false;
  }
  return !repository || (await git(path, ["ls-files", "--", `:(literal)${folder}`])).stdout === "";
}
