import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { escapeRegExp } from "../../core/patterns.ts";
import { GIT_PATHS } from "../git/run.ts";
import { type Root, relativeInside } from "../root.ts";
import { buildEnvironment, type Command } from "../run/command.ts";
import { readFolder } from "./entry.ts";
import SITECUSTOMIZE from "./sitecustomize.py";

/** Turns paths of the real tree into those of its copy. */
export class Relocation {
  /** The folder that is copied: the whole repository, where the root is one part of it. */
  readonly real: string;
  readonly copy: string;
  /** Each way to spell a real folder, and that folder in the copy. */
  readonly folders: ReadonlyMap<string, string>;
  readonly #mention: RegExp;

  constructor(root: Root, copy: string) {
    this.real = root.repository ?? root.path;
    this.copy = copy;
    this.folders = new Map([
      [root.typedPath, join(copy, relativeInside(this.real, root.path) ?? "")],
      [this.real, copy],
    ]);
    // With a project in /app, `-I/app` names it, and `./app` and `/apple` do not.
    const spellings = [...this.folders.keys()].map(escapeRegExp).join("|");
    this.#mention = new RegExp(`(?<=^|[^\\w.~})-]|(?:^|\\W)-[A-Za-z])(?:${spellings})(?![\\w.-])`, "g");
  }

  movePath(path: string): string {
    for (const [real, copy] of this.folders) {
      const inner = relativeInside(real, path);
      if (inner !== undefined) return join(copy, inner);
    }
    return path;
  }

  moveText(text: string): string {
    return text.replace(this.#mention, (real) => this.folders.get(real) ?? real);
  }

  /** A file that a tool wrote, such as a script's `#!` line, a .pth file or CMake's cache. Binary files stay as they are. */
  moveContent(content: Buffer): Buffer {
    const isNamed = [...this.folders.keys()].some((real) => content.includes(real));
    if (!isNamed || content.includes(0) || !isUtf8(content)) return content;
    return Buffer.from(this.moveText(content.toString()));
  }
}

/** These would notice that the project has moved and install it again, through the links to the real packages. */
const NO_INSTALL = { UV_NO_SYNC: "1", pnpm_config_verify_deps_before_run: "false" };

export interface Surroundings {
  relocation: Relocation;
  importHook: string;
  /** Python would write bytecode through the links to its packages, and so into the real tree. */
  hasVirtualenv: boolean;
}

/** The same command, aimed at a copy. */
export function moveCommand(command: Command, { relocation, importHook, hasVirtualenv }: Surroundings): Command {
  const [file, ...args] = command.argv;
  const real = buildEnvironment(command);
  // Programs that were too large to copy are run from where they are.
  const moveProgram = (path: string): string => {
    const moved = relocation.moveText(path);
    const isLeftOut = !existsSync(moved) && existsSync(path);
    return isLeftOut ? path : moved;
  };

  const env: Record<string, string> = { ...command.env, ...NO_INSTALL };
  for (const [name, value = ""] of Object.entries(real)) {
    const isPath = /^path$/i.test(name);
    const moved = isPath ? value.split(delimiter).map(moveProgram).join(delimiter) : relocation.moveText(value);
    if (moved !== value) env[name] = moved;
  }
  env.PYTHONPATH = [importHook, env.PYTHONPATH ?? real.PYTHONPATH].filter(Boolean).join(delimiter);
  if (hasVirtualenv) env.PYTHONDONTWRITEBYTECODE = "1";
  const poetry = real.VIRTUAL_ENV ? undefined : findPoetryVirtualenv(command.cwd, real);
  if (poetry) env.VIRTUAL_ENV = poetry;
  // Go would answer a second run with the first one's pass.
  env.GOFLAGS = `${env.GOFLAGS ?? real.GOFLAGS ?? ""} -count=1`.trim();
  // In a shared folder, Cargo would take what the copy built for the real tree's.
  const target = env.CARGO_TARGET_DIR ?? real.CARGO_TARGET_DIR;
  if (target && isAbsolute(target) && relativeInside(relocation.copy, target) === undefined)
    env.CARGO_TARGET_DIR = join(relocation.copy, "..", ".cargo-target");

  const argv: Command["argv"] = [relocation.moveText(file), ...args.map((word) => relocation.moveText(word))];
  return { argv, cwd: relocation.movePath(command.cwd), env, unset: GIT_PATHS };
}

/** Makes a folder that, first on PYTHONPATH, turns imports of the real tree into imports of the copy. */
export async function writeImportHook(folder: string, { folders }: Relocation): Promise<void> {
  await mkdir(folder);
  await writeFile(join(folder, "sitecustomize.py"), SITECUSTOMIZE);
  await writeFile(join(folder, "folders"), [...folders].flat().join("\0"));
}

/** The virtualenv that Poetry keeps for a real folder. It is named for the path, so a copy would get an empty one. */
function findPoetryVirtualenv(cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  let project = cwd;
  while (!existsSync(join(project, "pyproject.toml")) && project !== dirname(project)) project = dirname(project);
  if (!existsSync(join(project, "poetry.lock")) || existsSync(join(project, ".venv"))) return undefined;

  // As EnvManager.generate_env_name has it.
  const spelt = process.platform === "win32" ? project.toLowerCase() : project;
  const hash = createHash("sha256").update(spelt).digest("base64url").slice(0, 8);
  const folder = env.POETRY_VIRTUALENVS_PATH ?? join(env.POETRY_CACHE_DIR ?? findPoetryCache(env), "virtualenvs");
  const [only, other] = readFolder(folder).filter(({ name }) => name.includes(`-${hash}-py`));
  return only && !other ? join(folder, only.name) : undefined;
}

function findPoetryCache({ LOCALAPPDATA, XDG_CACHE_HOME }: NodeJS.ProcessEnv): string {
  if (LOCALAPPDATA) return join(LOCALAPPDATA, "pypoetry", "Cache");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "pypoetry");
  return join(XDG_CACHE_HOME || join(homedir(), ".cache"), "pypoetry");
}
