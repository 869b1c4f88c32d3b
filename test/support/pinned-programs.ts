import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { onTestFinished, type TestContext } from "vitest";
import { REPOSITORY, watch } from "./cli.ts";
import { scratch } from "./projects.ts";

const MODULES = join(REPOSITORY, "test/clients/node_modules");

/** Somebody else's program, pinned in test/clients/package.json. */
interface Program {
  /** Its entry point, under node_modules. */
  script: string;
  oldestNode?: number;
  env?: Record<string, string>;
}

/** Gives a program a new home and none of the developer's settings. Skips the test if it cannot run, except in CI. */
export function setUp(program: Program, { skip }: TestContext) {
  const obstacle = obstacleTo(program);
  if (obstacle && process.env.CI) throw new Error(obstacle);
  if (obstacle) skip(obstacle);

  const home = scratch();
  const cwd = scratch();
  const settings = { PATH: process.env.PATH, HOME: home, TMPDIR: scratch(), NO_COLOR: "1", ...program.env };

  const commandOf = (args: string[]) => [process.execPath, join(MODULES, program.script), ...args];

  function launch([file, ...args]: string[], env: object) {
    const child = spawn(file, args, { cwd, env: { ...settings, ...env }, detached: true });
    child.stdin.on("error", () => {});
    // Most of these scripts only launch the real program, so the whole group has to go.
    onTestFinished(() => killGroup(child.pid));
    return watch(child);
  }

  /** Leaves stdin open, for a command that asks something. */
  const start = (args: string[], env = {}) => launch(commandOf(args), env);

  /** For a command that asks only at a terminal. All that it prints arrives on stdout, and Enter is "\r". */
  function startInTerminal(args: string[], env = {}) {
    const line = commandOf(args).map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    return launch(["script", "--quiet", "--return", "--command", line.join(" "), "/dev/null"], env);
  }

  function run(args: string[], env = {}) {
    const { child, ended } = start(args, env);
    child.stdin.end();
    return ended;
  }

  /** What a command printed, on either stream. Throws if it fails. */
  async function succeed(args: string[], env = {}) {
    const { code, stdout, stderr } = await run(args, env);
    if (code !== 0) throw new Error(`${program.script} ${args[0]} ended with ${code}:\n${stdout}${stderr}`);
    return stdout + stderr;
  }

  return { home, cwd, start, startInTerminal, run, succeed };
}

function obstacleTo({ script, oldestNode = 0 }: Program) {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal))
    return "This needs a network namespace with only loopback, which the npm script makes with `unshare` and `ip`.";
  if (!existsSync(join(MODULES, script))) return `${script} is not installed in test/clients.`;
  if (Number.parseInt(process.versions.node, 10) < oldestNode) return `${script} needs Node ${oldestNode} or later.`;
  return undefined;
}

function killGroup(pid: number) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has already ended.
  }
}
