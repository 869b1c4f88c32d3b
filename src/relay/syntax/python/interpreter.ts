import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { parseJson } from "../../../core/json.ts";
import { type Root, relativeInside } from "../../root.ts";
import { buildEnvironment, findOnPath } from "../../run/command.ts";
import describeItself from "./interpreter.py";

const TIMEOUT_MS = 4_000;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

const Interpreter = z.object({
  executable: z.string(),
  sitePackages: z.array(z.string()),
  standardModules: z.array(z.string()),
});
type Interpreter = z.infer<typeof Interpreter>;

let known: Interpreter | undefined;

/** The machine's own Python. One inside the project is the project's code, which the read grant never runs. */
export async function findMachinePython(root: Root): Promise<Interpreter | undefined> {
  if (known) return known;
  const isOutside = (path: string): boolean => relativeInside(root.path, path) === undefined;
  const candidates = ["python3", "python"]
    .flatMap((name) => findOnPath(name, { env: {} }))
    .filter((path) => isOutside(realpathSync(dirname(path))) && isOutside(realpathSync(path)));
  for (const path of candidates) known ??= await runPython(path, describeItself, Interpreter);
  return known;
}

/** Isolated, with no `site`, and away from the project, whose `.python-version` could pick the program. */
export function runPython<T>(python: string, script: string, schema: z.ZodType<T>, input = ""): Promise<T | undefined> {
  const options = {
    cwd: dirname(python),
    env: buildEnvironment({ env: {} }),
    timeout: TIMEOUT_MS,
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  };
  return new Promise((resolve) => {
    const child = execFile(python, ["-I", "-S", "-B", "-c", script], options, (error, stdout) =>
      resolve(error ? undefined : parseJson(schema, stdout)),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}
