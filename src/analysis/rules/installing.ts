import { folderOf } from "../../core/text/posix-path.ts";
import type { Facts } from "./facts.ts";
import type { Proposal } from "./rule.ts";

// The commands that install packages, in the words of the manager that the project uses.

const NODE_MANAGERS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "package-lock.json": "npm" };
const PYTHON_MANAGERS = { "uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv" } as const;
const SYNC = { uv: "uv sync", poetry: "poetry install", pipenv: "pipenv install" };

/** The fix for a package that the manifest declares and that is not installed. */
export function installDependencies(manifest: string, confidence: number, facts: Facts): Proposal {
  const command = (manifest.endsWith("package.json") ? installIn : installDeclared)(manifest, facts);
  return { text: "Install the project's dependencies.", command, confidence };
}

export function managerOf(facts: Facts): string {
  return facts.lockedBy(NODE_MANAGERS) ?? "npm";
}

export function installIn(manifest: string, facts: Facts): string {
  const [manager, folder] = [managerOf(facts), facts.argument(folderOf(manifest))];
  return manager === "npm" && folder !== "." ? `npm --prefix ${folder} install` : `${manager} install`;
}

function installDeclared(manifest: string, facts: Facts): string {
  const manager = facts.lockedBy(PYTHON_MANAGERS);
  if (manager) return SYNC[manager];
  const target = manifest.endsWith(".toml")
    ? `-e ${facts.argument(folderOf(manifest))}`
    : `-r ${facts.argument(manifest)}`;
  return `${pythonOf(facts)} -m pip install ${target}`;
}

export function addPythonPackage(distribution: string, facts: Facts): string {
  const manager = facts.lockedBy(PYTHON_MANAGERS);
  if (!manager) return `${pythonOf(facts)} -m pip install ${distribution}`;
  return `${manager} ${manager === "pipenv" ? "install" : "add"} ${distribution}`;
}

export function pythonOf(facts: Facts, virtualenv = facts.evidence.environment?.virtualenvs[0]): string {
  const isWindows = facts.evidence.environment?.platform === "win32";
  if (virtualenv === undefined) return isWindows ? "py" : "python3";
  return facts.argument(`${virtualenv}/${isWindows ? "Scripts" : "bin"}/python`);
}
