import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import { parseJson } from "../../core/json.ts";
import { decodeText } from "../../core/text/decode.ts";
import { relativeInside, tryRealPath } from "../../relay/root.ts";
import { buildEnvironment, hasFolder, isExecutable, listPathFolders } from "../../relay/run/command.ts";

const Manifest = z.object({ scripts: z.object({ test: z.string() }), packageManager: z.string().optional() });

const BY_LOCKFILE = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const PYTHON_RUNNERS = { "uv.lock": "uv run pytest", "poetry.lock": "poetry run pytest" };
const PYTEST_SETTINGS = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
const VIRTUALENVS = [".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"];
const MACHINE_PYTEST = ["pytest", "python3 -m pytest", "python -m pytest"];
const SUFFIXES = process.platform === "win32" ? [".exe", ".cmd", ".bat"] : [""];
const TIMEOUT_MS = 10_000;
const BY_MANIFEST = {
  "go.mod": "go test ./...",
  "Cargo.toml": "cargo test",
  gradlew: "./gradlew test",
  mvnw: "./mvnw test",
  "pom.xml": "mvn test",
  "mix.exs": "mix test",
  ".rspec": "bundle exec rspec",
};

/** The command that runs a project's tests, going by the files at its top and the programs on this machine. */
export async function findTestCommand(folder: string): Promise<string | undefined> {
  for (const command of await listTestCommands(folder)) if (await isInstalled(command, folder)) return command;
  return undefined;
}

/** Best first. */
async function listTestCommands(folder: string): Promise<string[]> {
  const names = await readdir(folder);
  const read = (name: string): Promise<string> => readFile(join(folder, name)).then(decodeText, () => "");
  const lookUpFiles = (table: Record<string, string>): string[] =>
    Object.entries(table).flatMap(([name, value]) => (names.includes(name) ? value : []));
  const commands: string[] = [];

  const manifest = parseJson(Manifest, await read("package.json"));
  // `npm init` writes a test script that only fails.
  if (manifest && !manifest.scripts.test.includes("no test specified")) {
    const manager =
      /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(manifest.packageManager ?? "")?.[0] ?? lookUpFiles(BY_LOCKFILE)[0] ?? "npm";
    // `bun test` is Bun's own runner, whatever the script says.
    commands.push(manager === "bun" && manifest.scripts.test !== "bun test" ? "bun run test" : `${manager} test`);
    // npm can run a script whoever filled node_modules, and Yarn's Plug'n'Play has no such folder.
    if (!names.includes(".pnp.cjs")) commands.push("npm test");
  }

  const mentionsPytest = (await Promise.all(PYTEST_SETTINGS.map(read))).some((text) => text.includes("pytest"));
  if (mentionsPytest || names.includes("pytest.ini") || names.includes("conftest.py")) {
    const inVirtualenvs = VIRTUALENVS.filter((programs) => findProgram("pytest", [join(folder, programs)]));
    commands.push(...lookUpFiles(PYTHON_RUNNERS), ...inVirtualenvs.map((programs) => `${programs}/python -m pytest`));
    commands.push(...MACHINE_PYTEST);
  }
  const hasTarget = /^test\s*:(?!=)/m.test(await read("Makefile"));
  return [...commands, ...lookUpFiles(BY_MANIFEST), ...(hasTarget ? ["make test"] : [])];
}

async function isInstalled(command: string, folder: string): Promise<boolean> {
  const [program = "", ...args] = command.split(" ");
  const file = findProgram(program, hasFolder(program) ? [folder] : listPathFolders({ env: {} }));
  if (!file) return false;
  // A Python may lack pytest, and pyenv has a shim for what any version has. The project's own programs are not run.
  const isOwn = relativeInside(tryRealPath(folder) ?? folder, tryRealPath(dirname(file)) ?? file) !== undefined;
  return isOwn || !MACHINE_PYTEST.includes(command) || succeeds(file, [...args, "--version"]);
}

function findProgram(name: string, folders: string[]): string | undefined {
  return folders.flatMap((folder) => SUFFIXES.map((suffix) => join(folder, name + suffix))).find(isExecutable);
}

/** Runs outside the project, so that pytest does not load its `conftest.py`. */
async function succeeds(file: string, args: string[]): Promise<boolean> {
  const options = { cwd: dirname(file), env: buildEnvironment({ env: {} }), timeout: TIMEOUT_MS, windowsHide: true };
  try {
    await promisify(execFile)(file, args, options);
    return true;
  } catch {
    return false;
  }
}
