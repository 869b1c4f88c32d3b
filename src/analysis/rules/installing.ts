import { parentFolder } from "../../core/text/posix-path.ts";
import type { Facts } from "./facts.ts";
import type { Proposal } from "./rule.ts";

// The commands that install packages, in the words of the manager that the project uses.

const NODE_MANAGERS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "package-lock.json": "npm" };
const PYTHON_MANAGERS = { "uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv" } as const;
const SYNC = { uv: "uv sync", poetry: "poetry install", pipenv: "pipenv install" };

/** The fix for a package that the manifest declares and that is not installed. */
export function installDependencies(manifest: string, confidence: number, facts: Facts): Proposal {
  const command = (manifest.endsWith("package.json") ? buildNodeInstall : buildPythonInstall)(manifest, facts);
  return { text: "Install the project's dependencies.", command, confidence };
}

export function findNodeManager(facts: Facts): string {
  return facts.findLockTool(NODE_MANAGERS) ?? "npm";
}

export function buildNodeInstall(manifest: string, facts: Facts): string {
  const [manager, folder] = [findNodeManager(facts), facts.toArgument(parentFolder(manifest))];
  return manager === "npm" && folder !== "." ? `npm --prefix ${folder} install` : `${manager} install`;
}

function buildPythonInstall(manifest: string, facts: Facts): string {
  const manager = facts.findLockTool(PYTHON_MANAGERS);
  if (manager) return SYNC[manager];
  const target = manifest.endsWith(".toml")
    ? `-e ${facts.toArgument(parentFolder(manifest))}`
    : `-r ${facts.toArgument(manifest)}`;
  return `${findPython(facts)} -m pip install ${target}`;
}

export function buildPythonAdd(distribution: string, facts: Facts): string {
  const manager = facts.findLockTool(PYTHON_MANAGERS);
  if (!manager) return `${findPython(facts)} -m pip install ${distribution}`;
  return `${manager} ${manager === "pipenv" ? "install" : "add"} ${distribution}`;
}

export function findPython(facts: Facts, virtualenv = facts.evidence.environment?.virtualenvs[0]): string {
  const isWindows = facts.evidence.environment?.platform === "win32";
  if (virtualenv === undefined) return isWindows ? "py" : "python3";
  return facts.toArgument(`${virtualenv}/${isWindows ? "Scripts" : "bin"}/python`);
}
