import { spawn } from "node:child_process";
import { once } from "node:events";
import { fstatSync } from "node:fs";
import { constants } from "node:os";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import crossSpawn from "cross-spawn";
import { LogReader } from "../../core/errors/log/reader.ts";
import { getErrorCode } from "../../core/failure.ts";
import type { Stdio } from "./terminal/pty.ts";

/** A daemon that the command left behind can hold its output open for ever. */
const DRAIN_MS = 200;
const IS_POSIX = process.platform !== "win32";
const FORWARDED: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];
if (IS_POSIX) FORWARDED.push("SIGQUIT", "SIGUSR1", "SIGUSR2");
/** A shell's codes for a command that cannot be run. */
const EXIT = { notFound: 127, notRunnable: 126 };

interface Exit {
  exitCode: number;
  signal: NodeJS.Signals | undefined;
}

interface CommandResult extends Exit {
  /** It was interrupted or never started, so it neither passed nor failed. */
  isVoid: boolean;
  /** What a `LogReader` keeps of both streams, in the order that they arrived. */
  output: string;
}

interface WatchOptions {
  /** Replaces our own environment. */
  env?: NodeJS.ProcessEnv;
  onStart?(pid: number): void;
  /** Receives the output, which is then not collected. `stream` is 0 for standard output and 1 for standard error. */
  onText?(text: string, stream: number): void;
  /** Runs once the command itself has exited, while what it started can still print. */
  afterExit?(): Promise<void>;
}

/**
 * Runs a command with its input, its output's bytes and its signals passed straight through. It writes to a
 * pseudo-terminal where we write to a terminal, and otherwise to a pipe.
 */
export async function passThrough(argv: [string, ...string[]], watching: WatchOptions = {}): Promise<CommandResult> {
  const isShared = isOneDestination();
  const terminals = isAtTerminal() ? await import("./terminal/terminals.ts") : undefined;
  const out = terminals?.openTerminal(process.stdout);
  const err = isShared ? undefined : terminals?.openTerminal(process.stderr);
  const opened = [out, err].filter((terminal) => terminal !== undefined);
  // Two pipes would reorder what is bound for one terminal or file.
  const [file, ...args] = isShared && !out ? ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", ...argv] : argv;
  const stdio: Stdio = ["inherit", out?.pty.slave ?? "pipe", (isShared ? out : err)?.pty.slave ?? "pipe"];
  for (const { pty } of opened) pty.hideMaster(stdio);
  const child = crossSpawn.spawn(file, args, { stdio, env: watching.env });
  if (child.pid === undefined) {
    const [error]: unknown[] = await once(child, "error");
    const isMissing = getErrorCode(error) === "ENOENT";
    console.error(`${file}: ${isMissing ? "command not found" : `cannot be run (${getErrorCode(error)})`}`);
    return { exitCode: isMissing ? EXIT.notFound : EXIT.notRunnable, signal: undefined, isVoid: true, output: "" };
  }

  watching.onStart?.(child.pid);
  let isVoid = false;
  const log = new LogReader();
  const screens = [out, err].map((terminal) => terminal?.readScreen((text) => log.push(text)));
  const { onText = (text: string, stream: number): void => (screens[stream] ?? log).push(text) } = watching;
  const streams = [
    [out?.pty.output ?? child.stdout, process.stdout],
    [err?.pty.output ?? child.stderr, process.stderr],
  ] as const;
  for (const [stream, [from, to]] of streams.entries()) {
    const decoder = new StringDecoder();
    from?.pipe(to, { end: false });
    from?.on("data", (chunk: Buffer) => onText(decoder.write(chunk), stream));
    // Our reader has closed the pipe, as `| head` does. Closing ours gives the command the SIGPIPE that it would get
    // without us.
    to.on("error", () => {
      isVoid = true;
      from?.destroy();
    });
  }
  const forward = (signal: NodeJS.Signals): void => {
    isVoid ||= !signal.startsWith("SIGUSR");
    // A terminal has sent these to the command already.
    if (!/^SIG(?:INT|QUIT)$/.test(signal) || ![0, 1, 2].some(isatty)) child.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  const stopFollowing = terminals?.followStops(child.pid, opened);

  let isClosed = false;
  const closing = streams.map(([from]) => from && new Promise((resolve) => from.once("close", resolve)));
  const closed = Promise.all(closing).then(() => {
    isClosed = true;
  });
  const [code, signal] = await new Promise<[number | null, NodeJS.Signals | null]>((resolve) =>
    child.once("exit", (...ending) => resolve(ending)),
  );
  stopFollowing?.();
  for (const terminal of opened) terminal.release();
  await watching.afterExit?.();
  // A slow reader pauses our pipes, so keep waiting while they may still hold the command's output.
  const isHeldBack = (): boolean => streams.some(([from]) => from?.isPaused() && !from.destroyed);
  for (let wasHeldBack = true; !isClosed && wasHeldBack; ) {
    wasHeldBack = isHeldBack();
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    wasHeldBack ||= isHeldBack();
  }
  for (const name of FORWARDED) process.off(name, forward);
  // A background process that still holds the pipe would die of SIGPIPE once we exit, so `cat` takes over reading it.
  for (const [from, to] of IS_POSIX && !isClosed ? streams : []) {
    if (from?.readable)
      spawn("cat", { stdio: [from.unpipe(to), to, "ignore"], detached: true })
        .on("error", () => {})
        .unref();
  }

  for (const screen of screens) screen?.end();
  const wasStopped = signal !== null && /^SIG(?:INT|TERM|HUP|KILL|PIPE)$/.test(signal);
  return {
    exitCode: code ?? 128 + (signal ? constants.signals[signal] : 0),
    signal: signal ?? undefined,
    isVoid: isVoid || wasStopped,
    output: log.text(),
  };
}

/** Flushes our output, and exits with the command's code or signal. A pending request would keep us alive. */
export async function exitLike({ exitCode, signal }: Exit, lastWords = ""): Promise<never> {
  await Promise.all([writeAndFlush(process.stdout, ""), writeAndFlush(process.stderr, lastWords)]);
  if (signal && /^SIG(?:INT|TERM|HUP|KILL)$/.test(signal)) process.kill(process.pid, signal);
  if (isAtTerminal()) {
    const { raiseOrReport, detachIfInBackground } = await import("./terminal/terminals.ts");
    if (signal) raiseOrReport(signal);
    detachIfInBackground();
  }
  process.exit(exitCode);
}

function writeAndFlush(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve) => stream.write(text, () => resolve()));
}

function isAtTerminal(): boolean {
  return IS_POSIX && (isatty(1) || isatty(2));
}

function isOneDestination(): boolean {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return IS_POSIX && out.dev === err.dev && out.ino === err.ino;
}
