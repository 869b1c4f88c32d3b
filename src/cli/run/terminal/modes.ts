import { type SpawnSyncOptionsWithStringEncoding, spawnSync } from "node:child_process";
import { openSync } from "node:fs";
import { ReadStream } from "node:tty";
import type { Pty } from "./pty.ts";

const STTY_TIMEOUT_MS = 5_000;

const CHECK_MS = 100;
/** The alternate screen, the keypad's mode or a cleared screen. What follows may rely on new modes. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are what this finds
const FULL_SCREEN = /\x1b\[(?:\?(?:1049|1047|47|1)h|2J)/;
/** A digit and a backspace, which leave a pager unchanged. */
const PROBE = Buffer.from("0\x7f");

/**
 * Most programs set modes on standard input or /dev/tty, which are the real terminal. curses sets them on standard
 * output, so they are copied from there. A pager also reads its keys from standard error, so those are passed on.
 */
export class ModeCopier {
  readonly #pty: Pty;
  readonly #real: number;
  readonly #initial: string;
  #copied: string;
  /** The real terminal's own modes, while it has the command's. */
  #saved: string | undefined;
  #isProbing = false;
  #keys: ReadStream | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** Must be made before anything else listens to the output, so that modes are set before the text is shown. */
  constructor(pty: Pty, real: number, initial: string) {
    this.#pty = pty;
    this.#real = real;
    this.#initial = initial;
    this.#copied = initial;
    pty.output.on("data", (chunk: Buffer) => {
      if (this.#isClosed) return;
      if (this.#saved === undefined && FULL_SCREEN.test(chunk.toString("latin1"))) this.#copy();
      this.#checkSoon();
    });
  }

  /** Gives the real terminal its own modes and its input back, until the command next prints. */
  restore(): void {
    clearTimeout(this.#timer);
    this.#stopKeys();
    if (this.#saved !== undefined) stty(this.#real, this.#saved);
    [this.#copied, this.#saved, this.#timer] = [this.#initial, undefined, undefined];
  }

  close(): void {
    this.restore();
    this.#isClosed = true;
  }

  #checkSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (!this.#copy() && this.#isProbing) this.#checkProbe();
      if (this.#saved !== undefined) this.#checkSoon();
    }, CHECK_MS).unref();
  }

  /** Returns whether the modes had changed. */
  #copy(): boolean {
    const modes = stty(this.#pty.slave, "-g") ?? this.#copied;
    if (modes === this.#copied) return false;
    if (modes === this.#initial) {
      this.restore();
      return true;
    }
    this.#copied = modes;
    this.#saved ??= stty(this.#real, "-g");
    // Output processing is off on the pseudo-terminal only because we turned it off, so it stays on here.
    sttyInForeground(this.#real, modes, "opost");
    const flags = stty(this.#pty.slave, "-a")?.split(/\s+/) ?? [];
    if (!flags.includes("-icanon") || !flags.includes("-echo")) this.#stopKeys();
    else if (!this.#keys && !this.#isProbing) this.#probe();
    return true;
  }

  /** Reading the real terminal would take keys from a command that reads it too, so first see where it reads. */
  #probe(): void {
    this.#isProbing = true;
    this.#pty.type(PROBE);
  }

  #checkProbe(): void {
    const unread = this.#pty.takeUnread();
    if (unread) this.#pty.type(unread);
    else this.#passKeys();
  }

  #passKeys(): void {
    this.#isProbing = false;
    try {
      this.#keys = new ReadStream(openSync("/dev/tty", "r"));
    } catch {
      // With no controlling terminal there are no keys.
      return;
    }
    this.#keys.on("data", (keys: Buffer) => this.#pty.type(keys)).on("error", () => {});
  }

  #stopKeys(): void {
    if (this.#isProbing) this.#pty.takeUnread();
    this.#keys?.destroy();
    [this.#keys, this.#isProbing] = [undefined, false];
  }
}

/**
 * Reads or sets a terminal's modes, which Node cannot. Returns what was printed, or nothing if it failed.
 * It runs outside our job, or Ctrl-Z could stop it while we wait for it.
 */
export function stty(fd: number, ...args: string[]): string | undefined {
  return runStty(fd, args, true);
}

/** In a background job this stops the job until `fg`, as setting the terminal's modes always does. */
function sttyInForeground(fd: number, ...args: string[]): void {
  // The time limit may pass while the job is stopped.
  if (runStty(fd, args, false) === undefined) runStty(fd, args, false);
}

function runStty(fd: number, args: string[], detached: boolean): string | undefined {
  const options: SpawnSyncOptionsWithStringEncoding & { detached: boolean } = {
    stdio: [fd, "pipe", "ignore"],
    encoding: "utf8",
    timeout: STTY_TIMEOUT_MS,
    killSignal: "SIGKILL",
    detached,
  };
  const { status, stdout } = spawnSync("stty", args, options);
  return status === 0 ? stdout.trim() : undefined;
}
