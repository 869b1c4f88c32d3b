// Only the command's output goes through a pseudo-terminal. It keeps our standard input, /dev/tty and process group,
// so echo, type-ahead, Ctrl-C and job control are the real terminal's work, as they are without us.

import { closeSync, writeSync } from "node:fs";
import { isatty, type WriteStream } from "node:tty";
import { readProc } from "../../../relay/run/processes.ts";
import { ModeCopier, stty } from "./modes.ts";
import { Pty } from "./pty.ts";
import { ScreenText } from "./screen-text.ts";

/** The signals that dump core, and what a shell says of each. */
const CRASHES: Partial<Record<NodeJS.Signals, string>> = {
  SIGABRT: "Aborted",
  SIGBUS: "Bus error",
  SIGFPE: "Floating point exception",
  SIGILL: "Illegal instruction",
  SIGQUIT: "Quit",
  SIGSEGV: "Segmentation fault",
  SIGSYS: "Bad system call",
  SIGTRAP: "Trace/breakpoint trap",
  SIGXCPU: "CPU time limit exceeded",
  SIGXFSZ: "File size limit exceeded",
};

/** Time for a command that is being suspended to put the screen back. */
const SUSPEND_MS = 100;

interface Terminal {
  pty: Pty;
  modes: ModeCopier;
  readScreen(onText: (text: string) => void): ScreenText;
  /** For when the command has exited. What it left running can still print. */
  release(): void;
}

/** A pseudo-terminal to stand in for `real`. There is none if that is no terminal, or this system cannot give one. */
export function openTerminal(real: WriteStream & { fd: number }): Terminal | undefined {
  const pty = real.isTTY ? openPty(real) : undefined;
  if (!pty) return undefined;
  // The real terminal turns LF into CRLF, and it must not be done twice.
  const initial = stty(pty.slave, "-opost") === undefined ? undefined : stty(pty.slave, "-g");
  if (initial === undefined) {
    pty.closeSlave();
    pty.output.destroy();
    return undefined;
  }
  const modes = new ModeCopier(pty, real.fd, initial);
  real.on("resize", () => {
    pty.resize(real.columns, real.rows);
    // The command got the terminal's signal when we did, and may have read the old size.
    process.kill(0, "SIGWINCH");
  });
  return {
    pty,
    modes,
    readScreen: (onText) => new ScreenText(() => real.columns, onText),
    release() {
      pty.output.drain();
      modes.close();
      pty.closeSlave();
    },
  };
}

function openPty({ columns, rows }: WriteStream): Pty | undefined {
  try {
    return new Pty(columns, rows);
  } catch {
    return undefined;
  }
}

/**
 * The shell waits for us and not for the command, so we stop when it does, and after its last output.
 * Only Linux shows cheaply whether it has. Elsewhere we stop at Ctrl-Z. Returns a function that ends this.
 */
export function followStops(pid: number, terminals: Terminal[]): () => void {
  const isLinux = process.platform === "linux";
  let timer: NodeJS.Timeout | undefined;
  const suspend = (): void => {
    if (isLinux && !isStopped(pid)) return;
    for (const { modes } of terminals) modes.restore();
    process.off("SIGTSTP", onStop);
    process.kill(process.pid, "SIGTSTP");
    process.on("SIGTSTP", onStop);
  };
  const onStop = (): void => {
    clearTimeout(timer);
    if (!isLinux || isStopped(pid)) timer = setTimeout(suspend, SUSPEND_MS);
  };
  const onContinue = (): void => {
    clearTimeout(timer);
    // A job that is stopped or in the background is not told of a new size.
    process.kill(process.pid, "SIGWINCH");
  };
  const listeners = Object.entries({ SIGTSTP: onStop, SIGCONT: onContinue, ...(isLinux && { SIGCHLD: onStop }) });
  for (const [signal, listener] of listeners) process.on(signal, listener);
  return () => {
    clearTimeout(timer);
    for (const [signal, listener] of listeners) process.off(signal, listener);
  };
}

function isStopped(pid: number): boolean {
  return /^State:\tT/m.test(readProc(`${pid}/status`));
}

/**
 * Dies of the command's signal, so that the shell reports it. Where that would write our core over the command's,
 * or file a crash report on Node, it prints the shell's words and returns.
 */
export function raiseOrReport(signal: NodeJS.Signals): void {
  const words = CRASHES[signal];
  if (words && mayDumpCore()) {
    writeSync(2, `${words}\n`);
    return;
  }
  // Node ignores or handles some signals. Removing the last listener brings back the default action.
  process.on(signal, () => {}).removeAllListeners(signal);
  process.kill(process.pid, signal);
}

/** On exit Node restores the terminal's original modes. In the background, that would overwrite another job's. */
export function detachIfInBackground(): void {
  const stat = readProc("self/stat");
  const [, , group, , , foregroundGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (group !== foregroundGroup) for (const fd of [0, 1, 2].filter(isatty)) closeSync(fd);
}

/** Linux hands a crash to a program or a socket named in core_pattern whatever the limit is. */
function mayDumpCore(): boolean {
  return !/^Max core file size +0 /m.test(readProc("self/limits")) || /^[|@]/.test(readProc("sys/kernel/core_pattern"));
}
