import * as z from "zod";
import { Pending, TimeoutMs, WaitMs } from "./debugging.ts";

/** `automation` is a page that `debug_visual` or `debug_perf` opened, and `run` a command that `debug_capture` ran. */
export const SOURCES = ["terminal", "log", "run", "browser", "webview", "automation"] as const;

/** `load` is a page that has loaded, and `update` one that has been hot reloaded. */
export const KINDS = ["output", "build", "console", "error", "rejection", "request", "load", "update", "exit"] as const;

export const SIGNAL_CHARS = 4_000;
export const MAX_CAPTURED_ERRORS = 20;

const Label = z.string().max(500);

/** One thing that a developer would see in a terminal or in DevTools. */
export const Signal = z.object({
  source: z.enum(SOURCES),
  kind: z.enum(KINDS),
  level: z.enum(["info", "warn", "error"]),
  /** A browser's stack is source-mapped already, with paths relative to the root. */
  text: z.string().max(SIGNAL_CHARS),
  /** The page's path, the log file or the command. */
  from: Label.optional(),
  /** The place in the project's own source. */
  file: Label.optional(),
  line: z.int().optional(),
});
export type Signal = z.infer<typeof Signal>;

/** Neighbouring lines of one stream are shown as one block. */
export function isSameBlock(last: Signal, next: Signal): boolean {
  const fields = ["source", "kind", "level", "from", "file", "line"] as const;
  return (next.kind === "output" || next.kind === "console") && fields.every((name) => last[name] === next[name]);
}

/** Numbered by its relay, from 1. */
export const CapturedEvent = Signal.extend({ seq: z.int(), at: z.number() });
export type CapturedEvent = z.infer<typeof CapturedEvent>;

/** All the times that one error has been captured. `recognise(text)` gives its signature. */
export const CapturedError = Signal.omit({ level: true }).extend({
  signature: z.string().max(64),
  headline: Label,
  count: z.int(),
  lastAt: z.number(),
  /** It has come again since this reader's last status. */
  isNew: z.boolean(),
  /** The files changed after it last came, then this page loaded or was hot reloaded, and it has stayed away. */
  stopped: z.object({ page: Label, at: z.number() }).optional(),
  /** Whether the local file that it names, such as an `asset://` address, is there. */
  names: z.object({ path: Label, exists: z.boolean() }).optional(),
});
export type CapturedError = z.infer<typeof CapturedError>;

export const TrackedProcess = z.object({
  pid: z.int(),
  command: Label,
  startedAt: z.number(),
  ended: z.object({ at: z.number(), code: z.number().optional(), signal: z.string().max(20).optional() }).optional(),
});
export type TrackedProcess = z.infer<typeof TrackedProcess>;

export const CaptureStatus = z.object({
  /** Of `dejabug serve`. `url` is the proxy's, once there is a server behind it. */
  served: z.object({ command: Label, url: Label.optional(), logs: z.array(Label).max(20) }).optional(),
  /** Running, or lately ended. */
  processes: z.array(TrackedProcess).max(20),
  /** How many events each source has had since this reader's last status. */
  news: z.partialRecord(z.enum(SOURCES), z.int()),
  /** The latest first. */
  errors: z.array(CapturedError).max(MAX_CAPTURED_ERRORS),
  /** The terminal's last few lines. */
  tail: z.string().max(SIGNAL_CHARS),
});
export type CaptureStatus = z.infer<typeof CaptureStatus>;

/** One agent. A relay remembers how far each has read. */
const Reader = z.string().max(128);
const Reading = z.object({
  reader: Reader,
  sources: z.array(z.enum(SOURCES)).optional(),
  contains: z.string().max(200).optional(),
});

export const CAPTURE_OPERATIONS = {
  /** With no reader, it marks nothing as read. */
  capture_status: { input: z.object({ reader: Reader.optional() }), output: CaptureStatus },
  /**
   * Oldest first. With `after`, it reads from there and marks nothing as read. Otherwise it drains what the reader has
   * not had, which leaves out `run`. A filter marks what it passes over as read too.
   */
  read_capture: {
    input: Reading.extend({
      after: z.int().min(0).optional(),
      limit: z.int().min(1).max(500),
      /** It ends before the texts pass this, but gives one event if there is any. */
      chars: z.int().min(1).max(100_000),
    }),
    output: z.object({
      events: z.array(CapturedEvent).max(500),
      /** The `after` of the next page. */
      next: z.int(),
      remaining: z.int(),
      /** Unread events that the buffers no longer hold. */
      dropped: z.int(),
    }),
  },
  /** Ends when a drain with this filter would give something, and a burst has had a moment to finish. */
  await_capture: {
    input: Reading.extend({ waitMs: WaitMs }),
    output: z.object({ hasNews: z.boolean() }),
  },
  /** What it prints becomes events of the source `run`, numbered above `after`. */
  run_capture: {
    input: z.object({
      command: z.string().min(1).max(8_000),
      cwd: z.string().max(4096).optional(),
      timeoutMs: TimeoutMs.optional(),
      waitMs: WaitMs,
    }),
    output: z.union([
      Pending,
      z.object({
        exitCode: z.number().optional(),
        signal: z.string().max(20).optional(),
        timedOut: z.boolean(),
        after: z.int(),
        tail: z.string().max(SIGNAL_CHARS),
      }),
    ]),
  },
} as const;
