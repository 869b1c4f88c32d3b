import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import { replacePrivateFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { type Recognition, recognise } from "../../core/errors/recognise.ts";
import { Failure, messageOf, unlessDefect } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { MAX_PROOFS, Proof } from "../../core/protocol/proof.ts";
import { describeCommand } from "../grants/grants.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import type { Ending } from "../run/process-tree.ts";
import { hasMoved } from "./history.ts";
import { notesPath } from "./notes.ts";
import { Snapshot, takeSnapshot, writtenSince } from "./snapshot.ts";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
/** After this long, a repeat of an error is a new piece of work. */
const EPISODE_MS = 12 * 60 * 60 * 1000;

export const WatchedFailure = z.object({
  /** The primary error's first. */
  signatures: z.array(z.string()),
  /** What it printed, redacted. */
  text: z.string(),
  latest: Snapshot,
  /** The tree when this error was first seen. A fix made in several tries is the whole way from there. */
  earliest: z.object({ at: z.number(), snapshot: Snapshot }).optional(),
  /** Files that the command itself wrote. */
  outputs: z.array(z.string()),
  at: z.number(),
});
export type WatchedFailure = z.infer<typeof WatchedFailure>;

const Watched = z.object({
  /** Since it last passed, newest first. */
  failures: z.array(WatchedFailure),
  /** What its last pass proved, and on which tree. Kept so that a lost answer or an unreachable gateway loses nothing. */
  proved: z.object({ tree: z.string(), proofs: z.array(Proof), isDelivered: z.boolean() }).optional(),
});
export type Watched = z.infer<typeof Watched>;

/** What is known of one command in one checkout. It is on disk, so a relay and `dejabug run` share it. */
export class Watch {
  /** As it would be typed at the root. */
  readonly command: string;
  readonly #root: Root;
  readonly #path: string;

  constructor(root: Root, command: Command) {
    this.command = describeCommand(root, command);
    this.#root = root;
    this.#path = notesPath(root, this.command);
  }

  async read(): Promise<Watched> {
    const watched = parseJson(Watched, readIfThere(this.#path));
    return { ...watched, failures: watched?.failures.filter(({ at }) => Date.now() - at < KEPT_MS) ?? [] };
  }

  /** The snapshot is taken after the run, so that what the command wrote is in it and in no later diff. */
  async noteFailure(
    output: string | Recognition,
    startedAt: number,
    tree = takeSnapshot(this.#root),
  ): Promise<WatchedFailure> {
    const [failure, { failures }] = await Promise.all([failureOf(output, startedAt, tree), this.read()]);
    const same = failures.find(({ signatures }) => signatures[0] === failure.signatures[0]);
    const earliest = same && (same.earliest ?? { at: same.at, snapshot: same.latest });
    const isSameWork =
      earliest &&
      failure.at - earliest.at < EPISODE_MS &&
      !(await hasMoved(this.#root, earliest.snapshot.commit, failure.latest.commit));
    const noted = isSameWork
      ? { ...failure, earliest, outputs: [...new Set([...failure.outputs, ...same.outputs])] }
      : failure;
    await this.write({ failures: [noted, ...failures.filter((other) => other !== same)].slice(0, MAX_PROOFS) });
    return noted;
  }

  async write(watched: Watched): Promise<void> {
    if (watched.failures.length === 0 && !watched.proved?.proofs.length) return rm(this.#path, { force: true });
    const folder = dirname(this.#path);
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw new Failure("invalid_argument", `Cannot write ${folder}: ${messageOf(error)}`);
    });
    await Promise.all([replacePrivateFile(this.#path, JSON.stringify(watched)), sweep(folder)]);
  }
}

export async function failureOf(
  output: string | Recognition,
  startedAt: number,
  tree: Snapshot | Promise<Snapshot>,
): Promise<WatchedFailure> {
  const { errors, redacted: text } = typeof output === "string" ? recognise(output) : output;
  const latest = await tree;
  return {
    signatures: errors.map(({ signature }) => signature),
    text,
    latest,
    outputs: writtenSince(latest, startedAt),
    at: Date.now(),
  };
}

async function sweep(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const stats = await stat(join(folder, name)).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > KEPT_MS) await rm(join(folder, name), { force: true });
  }
}

/** For a run under the debugger, whose own answer matters more than this note. */
export async function noteIfFailed(
  root: Root,
  command: Command,
  { code, signal }: Ending,
  output: string,
  startedAt: number,
): Promise<void> {
  if (code || (signal && signal !== "SIGKILL"))
    await new Watch(root, command).noteFailure(output, startedAt).catch(unlessDefect);
}
