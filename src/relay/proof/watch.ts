import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import { replacePrivateFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { type Recognition, recognise } from "../../core/errors/recognise.ts";
import { Failure, messageOf, unlessDefect } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { findError, keyOf } from "../../core/memory/error-key.ts";
import { failingErrors } from "../../core/memory/failures.ts";
import { MAX_PROOFS, ProjectFiles, Proof } from "../../core/protocol/proof.ts";
import { FileFinder } from "../files/file-finder.ts";
import { describeCommand } from "../grants/grants.ts";
import { type Root, within } from "../root.ts";
import type { Command } from "../run/command.ts";
import type { Ending } from "../run/process-tree.ts";
import { hasMoved } from "./history.ts";
import { notesPath } from "./notes.ts";
import { Snapshot, takeSnapshot, writtenSince } from "./snapshot.ts";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
/** After this long, a repeat of an error is a new piece of work. */
const EPISODE_MS = 12 * 60 * 60 * 1000;

export const WatchedFailure = z.object({
  /** The redacted part of its output that explains it. */
  text: z.string(),
  files: ProjectFiles.optional(),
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
  readonly #cwd: string;
  readonly #path: string;

  constructor(root: Root, command: Command) {
    this.command = describeCommand(root, command);
    this.#root = root;
    this.#cwd = within(root.path, command.cwd) ?? "";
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
    files?: Promise<ProjectFiles>,
  ): Promise<WatchedFailure> {
    const recognition = typeof output === "string" ? recognise(output) : output;
    const [failure, { failures }] = await Promise.all([
      this.failureOf(recognition, startedAt, tree, files),
      this.read(),
    ]);
    const { errors } = recognition;
    const same = failures.find((earlier) => errorsOf(earlier)[0].signature === errors[0].signature);
    const earliest = same && (same.earliest ?? { at: same.at, snapshot: same.latest });
    const isSameWork =
      earliest &&
      failure.at - earliest.at < EPISODE_MS &&
      !(await hasMoved(this.#root, earliest.snapshot.commit, failure.latest.commit));
    const noted = isSameWork
      ? { ...failure, earliest, outputs: [...new Set([...failure.outputs, ...same.outputs])] }
      : failure;
    // A run that had a failure which this one lacks is what that failure's fix is learned from.
    const isRepeated = same && failingErrors(errorsOf(same)).every((error) => findError(errors, keyOf(error)));
    const earlier = failures.filter((other) => other !== same || !isRepeated);
    await this.write({ failures: [noted, ...earlier].slice(0, MAX_PROOFS) });
    return noted;
  }

  async failureOf(
    recognition: Recognition,
    startedAt: number,
    tree: Snapshot | Promise<Snapshot>,
    finding = this.findFiles(recognition),
  ): Promise<WatchedFailure> {
    const [latest, files] = await Promise.all([tree, finding]);
    return { text: recognition.redacted, files, latest, outputs: writtenSince(latest, startedAt), at: Date.now() };
  }

  /** The project's file that each error of this command's output was thrown in, where there is exactly one. */
  async findFiles({ errors }: Recognition): Promise<ProjectFiles> {
    const finder = new FileFinder(this.#root, this.#cwd);
    const places = new Map(errors.flatMap(({ locations: [place] }) => (place ? [[place.file, place] as const] : [])));
    const found = [...places].map(async ([printed, place]) => {
      const file = await finder.find(place).catch(unlessDefect);
      return file ? [[printed, file.path] as const] : [];
    });
    return ProjectFiles.catch({}).parse(Object.fromEntries((await Promise.all(found)).flat()));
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

/** Read from its text each time, so that a note which an earlier release wrote has today's signatures. */
export function errorsOf({ text }: Pick<WatchedFailure, "text">): Recognition["errors"] {
  return recognise(text).errors;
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
