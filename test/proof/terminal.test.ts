import { execFile, execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeEach, expect, inject, test } from "vitest";
import { ScreenText } from "../../src/cli/run/terminal/screen-text.ts";
import { CLEAN_ENV, REPOSITORY } from "../support/cli.ts";
import { copyJob, JOB_TOOLS, JOBS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { commit, git, scratch, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

type Step = { see?: string; type?: string; resize?: [number, number] };

const DRIVER = join(import.meta.dirname, "terminal-driver.py");
const RUN = [process.execPath, join(REPOSITORY, "dist/cli.js"), "run", "--"];
/** Runners draw no progress when the environment speaks of CI or an agent. */
const ENV = {
  ...Object.fromEntries(
    Object.entries(CLEAN_ENV).filter(([name]) => /^(PATH|HOME|DEJABUG_.*|RUSTUP_.*|CARGO_HOME)$/.test(name)),
  ),
  TERM: "xterm-256color",
  HISTFILE: "",
  LESSHISTFILE: "-",
};
const PROMPT = "prompt> ";
const BASH = ["env", `PS1=${PROMPT}`, "bash", "--norc", "--noediting", "-i"];

const sh = (script: string) => ["sh", "-c", script];
const python = (script: string) => ["python3", "-c", script];

beforeEach((context) => needs(context, "python3", python("import pty, curses")));

async function atTerminal(argv: string[], steps: Step[] = [], { cwd = scratch(), env = {} } = {}) {
  const options = { cwd, env: { ...ENV, ...env }, maxBuffer: 1e8 };
  const { stdout } = await promisify(execFile)("python3", [DRIVER, JSON.stringify(steps), ...argv], options);
  const result = JSON.parse(stdout);
  return { ...result, shown: result.shown.replace(/Dejabug: Memory .*\r\n/g, "") };
}

/** Returns what happened, which must be the same with and without us. */
async function expectSame(argv: string[], steps: Step[] = [], { around = [] as string[] } = {}) {
  const without = await atTerminal([...around, ...argv], steps);
  expect(await atTerminal([...around, ...RUN, ...argv], steps)).toEqual(without);
  return without;
}

/** At an interactive shell, where `$RUN` is our command and job.py is `script`. */
function atShell(script: string, steps: Step[]) {
  const options = { cwd: write(scratch(), { "job.py": script }), env: { RUN: RUN.join(" ") } };
  return atTerminal(BASH, [{ see: PROMPT }, ...steps, { see: PROMPT, type: "exit\n" }], options);
}

function crashingProgram(context) {
  needs(context, "cc", ["cc", "--version"]);
  const source = '#include <stdio.h>\nint main(void) { puts("so far so good"); return *(volatile int *)0; }\n';
  const cwd = write(scratch(), { "crash.c": source });
  execFileSync("cc", ["-o", "crash", "crash.c"], { cwd });
  return cwd;
}

test("a C program's line is shown before it crashes, and the shell reports the crash", async (context) => {
  const around = [...sh('ulimit -c 0; "$@"; echo "status $?"'), "sh"];
  const { shown } = await atTerminal([...around, ...RUN, "./crash"], [], { cwd: crashingProgram(context) });
  expect(shown).toBe("so far so good\r\nSegmentation fault\r\nstatus 139\r\n");
});

test("where cores are kept, we report the crash and do not dump ours over the command's", async (context) => {
  needs(context, "A limit that allows cores", sh("ulimit -c 1"));
  const around = [...sh('ulimit -c 1; exec "$@"'), "sh"];
  const result = await atTerminal([...around, ...RUN, "./crash"], [], { cwd: crashingProgram(context) });
  expect(result).toMatchObject({ shown: "so far so good\r\nSegmentation fault\r\n", ending: 139 });
});

test.for([
  ["exit 42", 42],
  ["exit 139", 139],
  ["kill -TERM $$", "SIGTERM"],
  ["kill -KILL $$", "SIGKILL"],
  ["kill -USR1 $$", "SIGUSR1"],
  ["kill -PIPE $$", "SIGPIPE"],
])("`%s` ends us in the same way", async ([script, ending]) => {
  expect(await expectSame(sh(`echo last; ${script}`))).toMatchObject({ ending });
});

test("a missing program is 127", async () => {
  expect(await atTerminal([...RUN, "no-such-program"])).toMatchObject({
    shown: "no-such-program: command not found\r\n",
    ending: 127,
  });
});

test("arguments and every byte of output arrive as they are", async () => {
  const words = ["a b", "$(echo c); *", "", "'\"", "\x1b[31mred\x1b[0m\tü\r\n\rend"];
  expect((await expectSame(["printf", "[%s]", ...words])).shown).toContain("[a b][$(echo c); *][]");
});

test("no output is lost at the exit", async () => {
  const { shown } = await expectSame(["seq", "100000"]);
  expect(shown.endsWith("\r\n99999\r\n100000\r\n")).toBe(true);
});

test.for([
  ['"$@"', "True True True"],
  ['echo piped | "$@"', "False True True"],
  ['"$@" 2>file; echo file:; cat file', "True True False\r\nfile:\r\nerror"],
  ['"$@" >file; echo file:; cat file', "error\r\nfile:\r\nTrue False True"],
  ['"$@" 2>&1 | cat', "True False False"],
])("under `%s` each stream is a terminal or not as it would be", async ([line, expected]) => {
  const script = "import os, sys; print(*map(os.isatty, range(3)), flush=True); print('error', file=sys.stderr)";
  expect((await expectSame(python(script), [], { around: [...sh(line), "sh"] })).shown).toContain(expected);
});

test("the command has the window's size, and is told when it changes", async () => {
  const script = `
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
print(*os.get_terminal_size(1))
while signal.sigwait([signal.SIGWINCH]) and os.get_terminal_size(1).lines == 30: pass
print(*os.get_terminal_size(1))`;
  const { shown } = await expectSame(python(script), [{ see: "100 30", resize: [40, 132] }]);
  expect(shown).toBe("100 30\r\n132 40\r\n");
});

test("a prompt, a password at /dev/tty and Ctrl-D work, with one echo", async () => {
  const script = "import getpass, sys; print([input('name? '), getpass.getpass('word? '), sys.stdin.read()])";
  const { shown } = await expectSame(python(script), [
    { see: "name? ", type: "Ada\r" },
    { see: "word? ", type: "hidden\r" },
    { see: "\n", type: "rest\r\x04" },
  ]);
  expect(shown).toBe("name? Ada\r\nword? \r\nrest\r\n['Ada', 'hidden', 'rest\\n']\r\n");
});

test("Ctrl-C ends it by that signal", async () => {
  expect(await expectSame(sh("echo ready; exec sleep 50"), [{ see: "ready\r\n", type: "\x03" }])).toMatchObject({
    ending: "SIGINT",
  });
});

test("Ctrl-C arrives once, with piped input too, and the command may outlive it", async () => {
  const script = `
import signal, time
count = []
signal.signal(signal.SIGINT, lambda *_: count.append(1))
print("ready")
while not count: time.sleep(0.01)
time.sleep(0.5)
print(len(count))`;
  const around = [...sh('exec "$@" </dev/null'), "sh"];
  expect(await expectSame(python(script), [{ see: "ready\r\n", type: "\x03" }], { around })).toMatchObject({
    shown: "ready\r\n^C1\r\n",
    ending: 0,
  });
});

test("Ctrl-Z stops the job, twice, and after fg it has its input and the window's new size", async () => {
  const script = "import os\nwhile input('next? ') != 'size': pass\nprint(*os.get_terminal_size(1))";
  const { ending } = await atShell(script, [
    { type: "$RUN python3 job.py\n" },
    { see: "next? ", type: "\x1a" },
    { see: "Stopped" },
    { see: PROMPT, resize: [40, 132] },
    { type: "fg\nagain\n" },
    { see: "next? ", type: "\x1a" },
    { see: "Stopped" },
    { see: PROMPT, type: "fg\nsize\n" },
    { see: "132 40" },
  ]);
  expect(ending).toBe(0);
});

test("a command that suspends itself gives the shell back, after its last words", async (context) => {
  needs(context, "Linux", ["test", "-d", "/proc/self"]);
  const { ending } = await atShell("import signal\nprint('bye')\nsignal.raise_signal(signal.SIGTSTP)\nprint('back')", [
    { type: "$RUN python3 job.py\n" },
    { see: "bye" },
    { see: "Stopped" },
    { see: PROMPT, type: "fg\n" },
    { see: "back" },
  ]);
  expect(ending).toBe(0);
});

test("what is typed ahead is left for the shell", async () => {
  const { shown } = await atShell("import time\nprint('busy')\ntime.sleep(1)", [
    { type: "$RUN python3 job.py\n" },
    { see: "busy", type: "echo $((6 * 7))nd\n" },
    { see: "42nd" },
  ]);
  expect(shown).toContain(`${PROMPT}42nd`);
});

test("a background job runs to its end", async () => {
  const { shown } = await atShell("import os, time\nprint('at a terminal:', os.isatty(1))\ntime.sleep(0.3)", [
    { type: '$RUN python3 job.py & wait $!; echo "status" $?\n' },
    { see: "status " },
  ]);
  expect(shown).toMatch(/at a terminal: True\r\n.*status 0/s);
});

test("a background job that ends leaves the modes that were set since it began", async (context) => {
  needs(context, "Linux", ["test", "-d", "/proc/self"]);
  const { shown } = await atShell("import os, time\nprint('began')\nwhile not os.path.exists('go'): time.sleep(0.05)", [
    { type: "$RUN python3 job.py &\n" },
    { see: "began", type: "stty -echo; touch go; wait; stty -a\n" },
    { see: "icanon" },
  ]);
  expect(shown).toContain("iexten -echo ");
});

test("a daemon that it leaves does not hold us, and can still print", async () => {
  const script = "touch hold; (while [ -f hold ]; do sleep 0.1; done; echo late) &";
  const around = [...sh('"$@"; echo returned; rm hold; read line'), "sh"];
  const { shown } = await expectSame(sh(script), [{ see: "late\r\n", type: "\n" }], { around });
  expect(shown).toBe("returned\r\nlate\r\n\r\n");
});

const CURSES = `
import curses, os, signal
def main(screen):
    for row in range(3): screen.addstr(row, 5, "x")
    screen.addstr(4, 0, "press")
    while (key := screen.getkey()) != "q":
        if key == "k": os.kill(os.getpid(), signal.SIGKILL)
        screen.addstr(6, 0, "got:" + key)
curses.wrapper(main)`;

test("a curses program draws the same screen and gets single keys", async () => {
  const steps = [
    { see: "press", type: "a" },
    { see: "got:a", type: "q" },
  ];
  expect(await expectSame(python(CURSES), steps)).toMatchObject({ ending: 0, areModesKept: true });
});

test("the terminal's modes come back when a curses program is killed", async () => {
  const result = await atTerminal([...RUN, ...python(CURSES)], [{ see: "press", type: "k" }]);
  expect(result).toMatchObject({ ending: "SIGKILL", areModesKept: true });
});

test("a pager, which reads keys from standard error, gets them", async (context) => {
  needs(context, "less", ["less", "--version"]);
  const steps = [
    { see: "29\r", type: "G" },
    { see: "500\r", type: "q" },
  ];
  const result = await atTerminal([...RUN, ...sh("seq 500 | less")], steps);
  expect(result).toMatchObject({ ending: 0, areModesKept: true });
});

test("where no pseudo-terminal can be had, the command writes to a pipe", async () => {
  const copy = scratch();
  cpSync(join(REPOSITORY, "dist"), join(copy, "dist"), { recursive: true, filter: (path) => !path.endsWith(".node") });
  const command = sh("test -t 1 || echo piped; exit 3");
  const result = await atTerminal([process.execPath, join(copy, "dist/cli.js"), "run", "--", ...command]);
  expect(result).toMatchObject({ shown: "piped\r\n", ending: 3 });
});

test("the gateway's tarball has all that a terminal needs", async () => {
  const cwd = scratch();
  execFileSync("tar", ["-xzf", join(REPOSITORY, "dist/dejabug.tgz")], { cwd });
  const result = await atTerminal(["package/dist/cli.js", "run", "--", "test", "-t", "1"], [], { cwd });
  expect(result.ending).toBe(0);
  expect(readFileSync(join(cwd, "package/THIRD-PARTY-NOTICES"), "utf8")).toMatch(/^node-pty \d/m);
});

test("dejabug serve gives its dev server a terminal too", async () => {
  const command = sh("test -t 1 && echo listening; exec sleep 50");
  const result = await atTerminal([...RUN.with(2, "serve"), ...command], [{ see: "listening\r\n", type: "\x03" }]);
  expect(result).toMatchObject({ ending: "SIGINT", areModesKept: true });
});

test.for([
  ["vitest-loyalty-bands", ["test", "-d", JOB_TOOLS]],
  ["jest-queue-dispatch", ["test", "-d", JOB_TOOLS]],
  ["nodetest-outbox-dedupe", ["node", "--version"]],
  ["pytest-parcel-lanes", python("import pytest")],
  ["rust-stock-bins", ["cargo", "--version"]],
] as const)("%s: the failure at a terminal is the one that a pipe shows", async ([name, check], context) => {
  needs(context, "What this job runs", [...check]);
  const job = JOBS.find((each) => each.name === name);
  const cwd = write(copyJob(job, scratch()), { ".gitignore": "node_modules\ntarget\n" });
  git(cwd, "init");
  commit(cwd);
  const dev = await newUser();
  const env = { DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: dev.key };
  const { shown } = await atTerminal([...RUN, ...sh(job.check)], [], { cwd, env });
  expect(shown).toContain("\x1b[");

  const piped = spawnSync("sh", ["-c", `${job.check} 2>&1`], { cwd, env: ENV, encoding: "utf8" }).stdout;
  const { signature } = JSON.parse(
    execFileSync(RUN[0], [RUN[1], "explain", "--jsonl"], { input: JSON.stringify({ text: piped }), encoding: "utf8" }),
  );
  expect(await dev.lookup(piped, { project: name })).toMatchObject({ signature, seen_count: 1 });
});

test.for([
  ["colours and links", "\x1b[1;31merror\x1b(B\x1b[m: \x1b]8;;file:///a\x1b\\a\x1b]8;;\x07\n", "error: a\n"],
  ["a progress bar", "10%\r100%\r\x1b[Kdone\r\n", "done\n"],
  ["a spinner", "|\b/\x1b[1G\x1b[0Kok", "ok"],
  ["a redrawn block", "kept\nRUNS a\nRUNS b\n\x1b[K\x1b[1A\x1b[K\x1b[1A\x1b[KFAIL\n\n", "kept\nFAIL\n\n"],
  ["a wrapped line", "0123456789abcdefghijkl\n", "0123456789abcdefghijkl\n"],
  ["a wrapped line that is erased", "kept\n0123456789abc\n\x1b[2A\x1b[Jnew\n", "kept\nnew\n"],
  ["a cleared screen", "first\n\x1b[2J\x1b[3J\x1b[Hsecond\n\x1bcthird", "first\nsecond\nthird"],
  ["more than a screen", "line\n".repeat(2000), "line\n".repeat(2000)],
])("the text kept of %s does not depend on where the pieces end", ([, written, expected]) => {
  for (const pieces of [[written], [...written]]) {
    const kept: string[] = [];
    const screen = new ScreenText(
      () => 10,
      (text) => kept.push(text),
    );
    for (const piece of pieces) screen.push(piece);
    screen.end();
    expect(kept.join("")).toBe(expected);
  }
});
