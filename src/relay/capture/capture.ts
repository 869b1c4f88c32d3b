import { setTimeout as sleep } from "node:timers/promises";
import { type Location, recognise } from "../../core/errors/recognise.ts";
import { separateErrors } from "../../core/errors/separate.ts";
import { type CaptureStatus, SIGNAL_CHARS, type Signal, type TrackedProcess } from "../../core/protocol/capture.ts";
import { printable, shorten } from "../../core/text/printable.ts";
import { FileFinder } from "../files/file-finder.ts";
import type { Root } from "../root.ts";
import type { Ending } from "../run/process-tree.ts";
import { ErrorBlocks } from "./blocks.ts";
import { CapturedErrors } from "./errors.ts";
import { EventBuffer, type Filter, type Source, toSafeLabel } from "./events.ts";
import { LineSplitter } from "./lines.ts";

const TAIL = { lines: 12, chars: 240 };
const PAGE_ERRORS_PER_SECOND = 200;
const POLL_MS = 50;
/** A burst is over after this much quiet, which is long enough for its errors to have been read. */
const BURST = { quietMs: 300, longestMs: 1_500 };

const KEPT_ENDED = 10;
const LATELY_MS = 30 * 60_000;

/** One stream of a program's output, or one log file. */
export interface OutputSink {
  write(text: string): void;
  end(): void;
}

interface OutputOrigin {
  source: Source;
  from?: string;
  /** What its relative paths start from, relative to the root. */
  cwd?: string | undefined;
  onLine?(line: string): void;
}

/** What a developer would see of one checkout, in its terminal and in DevTools. */
export class Capture {
  readonly events = new EventBuffer();
  /** Set by `dejabug serve`. */
  describeServed: (() => CaptureStatus["served"]) | undefined;
  /** How many agents are waiting for new events. */
  waiting = 0;
  readonly #root: Root;
  readonly #errors: CapturedErrors;
  readonly #queues = new Map<Source, ThrottledQueue>();
  /** The dev server and the commands that were run for their output. */
  #processes: TrackedProcess[] = [];
  #pageErrors = { second: 0, count: 0 };

  constructor(root: Root) {
    this.#root = root;
    this.#errors = new CapturedErrors(root);
  }

  openSink({ source, cwd, onLine, ...origin }: OutputOrigin): OutputSink {
    const from = origin.from && toSafeLabel(origin.from);
    const queue = this.#queues.get(source) ?? new ThrottledQueue();
    this.#queues.set(source, queue);
    const blocks = new ErrorBlocks((block) => queue.add(() => this.#readErrors(block, { source, from }, cwd)));
    const lines = new LineSplitter((text) => {
      if (text.trim() !== "") this.events.add({ source, kind: "output", level: "info", text, from });
      blocks.add(text);
      onLine?.(text);
    });
    return {
      write: (text) => lines.write(text),
      end() {
        lines.end();
        blocks.end();
      },
    };
  }

  /** Takes what a page has reported. */
  signal(reported: Signal): void {
    const [from, file] = [reported.from, reported.file].map((label) => label && toSafeLabel(label));
    const { level, ...signal } = { ...reported, text: printable(reported.text), from, file };
    const seq = this.events.add({ ...signal, level });
    if ((signal.kind === "load" || signal.kind === "update") && from) this.#errors.noteReload(from);
    if (level !== "error") return;

    const second = Math.floor(Date.now() / 1_000);
    if (this.#pageErrors.second !== second) this.#pageErrors = { second, count: 0 };
    if (++this.#pageErrors.count > PAGE_ERRORS_PER_SECOND) {
      this.#errors.forgetReloads();
      return;
    }
    const { redacted, errors } = recognise(signal.text);
    const [{ signature, headline }] = errors;
    this.#errors.note({ ...signal, text: shorten(redacted, SIGNAL_CHARS), signature, headline, count: 1 }, seq, from);
  }

  /** Returns the function to call when the process ends. */
  track(source: Source, pid: number, command: string): (ending: Ending) => void {
    const tracked: TrackedProcess = { pid, command: toSafeLabel(command), startedAt: Date.now() };
    this.#processes.push(tracked);
    return ({ code, signal }) => {
      tracked.ended = { at: Date.now(), code, signal };
      const surplus = this.#processes.filter(({ ended }) => ended).slice(0, -KEPT_ENDED);
      this.#processes = this.#processes.filter((each) => !surplus.includes(each));
      const text = signal ? `Ended by ${signal}.` : `Exited with code ${code}.`;
      this.events.add({ source, kind: "exit", level: code ? "error" : "info", text, from: tracked.command });
    };
  }

  /** Resolves once every block of output that has ended has been read for errors. */
  async flushErrors(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.finish()));
  }

  async status(reader: string | undefined): Promise<CaptureStatus> {
    await this.flushErrors();
    const { news, since } = this.events.takeUnreadCounts(reader);
    const tail = this.events.lastLines("terminal", TAIL.lines).map((line) => shorten(line, TAIL.chars));
    const served = this.describeServed?.();
    const processes = this.#processes.filter(({ ended }) => !ended || Date.now() - ended.at < LATELY_MS);
    return { served, processes, news, errors: await this.#errors.list(since), tail: tail.join("\n") };
  }

  async waitForEvents(reader: string, filter: Filter, waitMs: number): Promise<boolean> {
    const deadline = Date.now() + waitMs;
    this.waiting++;
    try {
      for (let seen = -1; ; await sleep(POLL_MS, undefined, { ref: false })) {
        if (seen !== this.events.seq && this.events.hasUnread(reader, filter)) break;
        if (Date.now() >= deadline) return false;
        seen = this.events.seq;
      }
      const latest = Math.min(deadline, Date.now() + BURST.longestMs);
      for (let seen = -1; seen !== this.events.seq && Date.now() < latest; ) {
        seen = this.events.seq;
        await sleep(Math.min(BURST.quietMs, latest - Date.now()), undefined, { ref: false });
      }
      return true;
    } finally {
      this.waiting--;
    }
  }

  async #readErrors(block: string[], origin: Pick<Signal, "source" | "from">, cwd: string | undefined): Promise<void> {
    const finder = new FileFinder(this.#root, cwd);
    for (const { error, text, isBuild, count } of separateErrors(block.join("\n"), SIGNAL_CHARS)) {
      const { signature, headline, locations } = error;
      const place = await findFileLine(finder, locations);
      const found = { ...origin, kind: isBuild ? "build" : "error", ...place } as const;
      const seq = this.events.add({ ...found, level: "error", text: headline });
      this.#errors.note({ ...found, text, signature, headline, count }, seq);
    }
  }
}

async function findFileLine(finder: FileFinder, locations: Location[]): Promise<Pick<Signal, "file" | "line">> {
  for (const location of locations) {
    const found = await finder.find(location).catch(() => undefined);
    if (found) return { file: toSafeLabel(found.path), line: location.line };
  }
  return {};
}

/** A full queue drops from its middle, since the first errors show the cause and the last show the current state. */
const MAX_WAITING = 16;
const REST_PER_WORK = 4;
const MAX_REST_MS = 1_000;

/** Runs tasks one at a time, and rests between them so that they take at most a fifth of our time. */
class ThrottledQueue {
  readonly #waiting: (() => Promise<void>)[] = [];
  #last: Promise<void> = Promise.resolve();
  #isWorking = false;

  add(work: () => Promise<void>): void {
    if (this.#waiting.push(work) > MAX_WAITING) this.#waiting.splice(MAX_WAITING / 2, 1);
    if (!this.#isWorking) void this.#work();
  }

  /** Runs the queued tasks without resting, for a caller that needs their results. */
  async finish(): Promise<void> {
    for (let left = this.#waiting.length; left > 0; left--) await this.#next();
    await this.#last;
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    while (this.#waiting.length > 0) {
      const startedAt = performance.now();
      await this.#next();
      await sleep(Math.min(MAX_REST_MS, REST_PER_WORK * (performance.now() - startedAt)), undefined, { ref: false });
    }
    this.#isWorking = false;
  }

  #next(): Promise<void> {
    // Failing to read an error must not end the dev server, and its lines are in the buffer regardless.
    this.#last = this.#last.then(() => this.#waiting.shift()?.()).catch(() => {});
    return this.#last;
  }
}
