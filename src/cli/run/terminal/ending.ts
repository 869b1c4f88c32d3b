import { closeSync, writeSync } from "node:fs";
import { isatty } from "node:tty";
import { readProc } from "../../../relay/run/processes.ts";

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
