import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { readFolder } from "./entry.ts";
import type { Relocation } from "./relocation.ts";
import SITECUSTOMIZE from "./sitecustomize.py";

/** Makes a folder that, first on PYTHONPATH, turns imports of the real tree into imports of the copy. */
export async function writeImportHook(folder: string, { folders }: Relocation): Promise<void> {
  await mkdir(folder);
  await writeFile(join(folder, "sitecustomize.py"), SITECUSTOMIZE);
  await writeFile(join(folder, "folders"), [...folders].flat().join("\0"));
}

/** The virtualenv that Poetry keeps for a real folder. It is named for the path, so a copy would get an empty one. */
export function findPoetryVirtualenv(cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  let project = cwd;
  while (!existsSync(join(project, "pyproject.toml")) && project !== dirname(project)) project = dirname(project);
  if (!existsSync(join(project, "poetry.lock")) || existsSync(join(project, ".venv"))) return undefined;

  // As EnvManager.generate_env_name has it.
  const spelt = process.platform === "win32" ? project.toLowerCase() : project;
  const hash = createHash("sha256").update(spelt).digest("base64url").slice(0, 8);
  const folder = env.POETRY_VIRTUALENVS_PATH ?? join(env.POETRY_CACHE_DIR ?? poetryCache(env), "virtualenvs");
  const [only, other] = readFolder(folder).filter(({ name }) => name.includes(`-${hash}-py`));
  return only && !other ? join(folder, only.name) : undefined;
}

function poetryCache({ LOCALAPPDATA, XDG_CACHE_HOME }: NodeJS.ProcessEnv): string {
  if (LOCALAPPDATA) return join(LOCALAPPDATA, "pypoetry", "Cache");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "pypoetry");
  return join(XDG_CACHE_HOME || join(homedir(), ".cache"), "pypoetry");
}
