import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../../core/json.ts";
import { decodeText } from "../../core/text/decode.ts";

const Manifest = z.object({ scripts: z.object({ test: z.string() }), packageManager: z.string().optional() });

const BY_LOCKFILE = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const PYTHON_RUNNERS = { "uv.lock": "uv run pytest", "poetry.lock": "poetry run pytest" };
const PYTEST_SETTINGS = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
const BY_MANIFEST = {
  "go.mod": "go test ./...",
  "Cargo.toml": "cargo test",
  gradlew: "./gradlew test",
  mvnw: "./mvnw test",
  "pom.xml": "mvn test",
  "mix.exs": "mix test",
  ".rspec": "bundle exec rspec",
};

/** The command that runs a project's tests, going by the files at its top. */
export async function testCommandIn(folder: string): Promise<string | undefined> {
  const names = await readdir(folder);
  const read = (name: string): Promise<string> => readFile(join(folder, name)).then(decodeText, () => "");
  const first = (table: Record<string, string>): string | undefined =>
    Object.entries(table).find(([name]) => names.includes(name))?.[1];

  const manifest = parseJson(Manifest, await read("package.json"));
  // `npm init` writes a test script that only fails.
  if (manifest && !manifest.scripts.test.includes("no test specified")) {
    const manager =
      /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(manifest.packageManager ?? "")?.[0] ?? first(BY_LOCKFILE) ?? "npm";
    // `bun test` is Bun's own runner, whatever the script says.
    return manager === "bun" && manifest.scripts.test !== "bun test" ? "bun run test" : `${manager} test`;
  }

  const mentionsPytest = (await Promise.all(PYTEST_SETTINGS.map(read))).some((text) => text.includes("pytest"));
  if (mentionsPytest || names.includes("pytest.ini") || names.includes("conftest.py"))
    return first(PYTHON_RUNNERS) ?? "pytest";
  return first(BY_MANIFEST) ?? (/^test\s*:(?!=)/m.test(await read("Makefile")) ? "make test" : undefined);
}
