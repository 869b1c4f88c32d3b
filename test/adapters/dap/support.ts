import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { onTestFinished, type TestContext } from "vitest";
import type { Value } from "../../../src/core/debug/value.ts";
import { Breakpoint } from "../../../src/relay/debug/breakpoint.ts";
import type { Adapter } from "../../../src/relay/debug/dap/adapter.ts";
import { findAdapter, launchWithAdapter } from "../../../src/relay/debug/dap/index.ts";
import type { ExceptionMode, Halt, Motion } from "../../../src/relay/debug/debuggee.ts";
import { openRoot } from "../../../src/relay/root.ts";
import type { Command } from "../../../src/relay/run/command.ts";
import { needs } from "../../support/programs.ts";
import { scratch, write } from "../../support/projects.ts";

/** Words that a shell, or a debugger's own command line, would make something of. */
export const AWKWARD = ["two words", "$(touch made)", "`touch made`", "it's", '"', "", "a\nb", "*", ">made"];

const anyOnPath = (name: string, args: string) => [
  "sh",
  "-c",
  `IFS=:; for folder in $PATH; do "$folder/${name}" ${args} && exit; done; exit 1`,
];

const CHECKS = {
  debugpy: anyOnPath("python3", "-c 'import debugpy'"),
  "a current debugpy": ["python-with-debugpy", "-c", "import debugpy, pytest"],
  pytest: ["pytest", "--version"],
  delve: ["sh", "-c", "dlv version && go version"],
  gdb: anyOnPath("gdb", "-nx -batch -ex 'python import gdb.dap'"),
  lldb: ["lldb-dap", "--help"],
  "g++": ["g++", "--version"],
  cargo: ["cargo", "--version"],
};

export function needsAll(context: TestContext, ...names: (keyof typeof CHECKS)[]) {
  for (const name of names) needs(context, name, CHECKS[name]);
}

export function project(files: Record<string, string>, build?: string[]) {
  const folder = write(scratch(), files);
  if (build) execFileSync(build[0], build.slice(1), { cwd: folder, stdio: "pipe" });
  return folder;
}

export function at(file: string, line: number, condition?: string) {
  return new Breakpoint({ id: `${file}:${line}`, label: file, file, line, condition, covers: (path) => path === file });
}

export function commandIn(cwd: string, [program, ...args]: string[], env = {}): Command {
  return { argv: [program, ...args], cwd, env: { CGO_ENABLED: "0", ...env } };
}

interface Options {
  breakpoints?: Breakpoint[];
  exceptions?: ExceptionMode;
  stopOnEntry?: boolean;
  adapter?: Adapter;
  env?: Record<string, string>;
}

export async function debug(folder: string, argv: string[], { adapter, env, ...options }: Options = {}) {
  const command = commandIn(folder, argv, env);
  const chosen = adapter ?? (await findAdapter(command));
  if (!chosen) throw new Error(`No adapter takes ${argv[0]}.`);
  const halts: Halt[] = [];
  const gone: string[] = [];
  let wake = () => {};
  const debuggee = await launchWithAdapter(chosen, command, {
    root: await openRoot(folder),
    breakpoints: [],
    exceptions: "uncaught",
    stopOnEntry: false,
    ...options,
    onHalt(halt) {
      halts.push(halt);
      wake();
    },
    onGone: (thread) => gone.push(thread),
  });
  onTestFinished(() => debuggee.close());

  async function haltOrEnd() {
    const halted = new Promise<void>((resolve) => {
      wake = resolve;
    });
    if (halts.length === 0) await Promise.race([halted, debuggee.ended]);
    return halts.shift();
  }

  async function halt() {
    const next = await haltOrEnd();
    if (!next) throw new Error(`It ended. ${debuggee.caveats()}\n${debuggee.output.whole}`);
    return next;
  }

  async function after(from: Halt, motion: Motion) {
    await from.proceed(motion);
    return halt();
  }

  /** Continues from every halt, and gives what `look` saw at each. */
  async function toEnd<T>(look: (halt: Halt) => T | Promise<T>) {
    const seen: T[] = [];
    for (let next = await haltOrEnd(); next; next = await haltOrEnd()) {
      seen.push(await look(next));
      await next.proceed("continue");
    }
    return seen;
  }

  return { debuggee, gone, halt, after, toEnd };
}

export function placeOf({ reason, frames: [top] }: Halt) {
  return `${reason} ${top?.path}:${top?.line}`;
}

export async function localsOf(halt: Halt, ...mentioned: string[]): Promise<Record<string, Value>> {
  return Object.fromEntries((await halt.locals(0, new Set(mentioned))).map(({ name, value }) => [name, value]));
}

/** A zombie counts as gone, since a container's first process may never collect it. */
export function isRunning(pid: number) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

/** The interpreter that scripts/with-debuggers.sh installs, by its real name. */
export function currentPython() {
  const { stdout } = spawnSync("python-with-debugpy", [
    "-c",
    "import os, sys; print(os.path.realpath(sys.executable))",
  ]);
  return String(stdout).trim();
}
