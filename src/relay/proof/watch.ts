import * as z from "zod";
import { type Recognition, recognise } from "../../core/errors/recognise.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { type ErrorKey, findError, toErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { NamedError } from "../../core/protocol/debugging.ts";
import { ProjectFiles } from "../../core/protocol/proof.ts";
import { FileFinder } from "../files/file-finder.ts";
import { hasHeadMoved } from "../git/history.ts";
import { describeCommand } from "../grants/grants.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import type { Ending } from "../run/process-tree.ts";
import { NoteFolder, nameForCommand, WEEK_MS } from "./notes.ts";
import { listWrittenSince, Snapshot, takeSnapshot } from "./snapshot.ts";

/** An error that repeats after this long is a new problem, and its fix starts from the tree as it is then. */
const EPISODE_MS = 12 * 60 * 60 * 1000;
const KEPT = { failures: 10, pasted: 5 };

const SavedCommand = z.object({
  argv: z.tuple([z.string()], z.string()),
  cwd: z.string(),
  env: z.record(z.string(), z.string()),
});

export const WatchedFailure = z.object({
  command: SavedCommand,
  /** The redacted part of its output that explains it. */
  text: z.string(),
  files: ProjectFiles.optional(),
  /** What was given to `debug_error` when it ran the command. That text may differ from what the command printed. */
  pasted: z.array(NamedError).optional(),
  /** The signatures of those of its errors that a pass of some other command has settled. */
  settled: z.array(z.string()).optional(),
  /** It was seen only in a scratch copy. */
  isReproduced: z.boolean().optional(),
  latest: Snapshot,
  /** The tree when this error was first seen. A fix that took several tries is the diff from there. */
  earliest: z.object({ at: z.number(), snapshot: Snapshot }).optional(),
  /** Files that the command itself wrote. */
  outputs: z.array(z.string()),
  startedAt: z.number().optional(),
  at: z.number(),
});
export type WatchedFailure = z.infer<typeof WatchedFailure>;

interface AlreadyKnown {
  tree?: Snapshot | Promise<Snapshot>;
  files?: Promise<ProjectFiles>;
  pasted?: ErrorKey | undefined;
}

/** One command's failures in one checkout since it last passed, newest first. */
export class Watch {
  /** As it would be typed at the root. */
  readonly typed: string;
  readonly #root: Root;
  readonly #command: Command;
  readonly #name: string;

  constructor(root: Root, command: Command) {
    this.typed = describeCommand(root, command);
    this.#root = root;
    this.#command = command;
    this.#name = nameForCommand(root, this.typed);
  }

  read(): WatchedFailure[] {
    return readFailures(this.#name);
  }

  /** Those of the checkout's other commands. */
  readOthers(): WatchedFailure[] {
    const names = openFolder().list(this.#root.id);
    return names.flatMap((name) => (name === this.#name ? [] : readFailures(name))).sort((a, b) => b.at - a.at);
  }

  write(failures: WatchedFailure[]): Promise<void> {
    return failures.length > 0 ? openFolder().write(this.#name, failures) : openFolder().remove(this.#name);
  }

  /** The snapshot is taken after the run, so that what the command wrote is in it and in no later diff. */
  async noteFailure(output: string | Recognition, startedAt: number, known: AlreadyKnown = {}): Promise<void> {
    const recognition = typeof output === "string" ? recognise(output) : output;
    const failure = await this.describeFailure(recognition, startedAt, known);
    const [failures, { errors }] = [this.read(), recognition];
    const same = failures.find((earlier) => recogniseErrors(earlier)[0].signature === errors[0].signature);
    const earliest = same && (same.earliest ?? { at: same.at, snapshot: same.latest });
    const isSameWork =
      earliest &&
      failure.at - earliest.at < EPISODE_MS &&
      !(await hasHeadMoved(this.#root, earliest.snapshot.commit, failure.latest.commit));
    const noted = {
      ...failure,
      ...(isSameWork && { earliest, outputs: [...new Set([...failure.outputs, ...same.outputs])] }),
      pasted: [...(known.pasted ? [known.pasted] : []), ...(same?.pasted ?? [])].slice(0, KEPT.pasted),
    };
    // An earlier run is kept if it had a failure that this one lacks, since that failure's fix is learned from it.
    const isRepeated =
      same && selectFailingErrors(recogniseErrors(same)).every((error) => findError(errors, toErrorKey(error)));
    const earlier = failures.filter((other) => other !== same || !isRepeated);
    await this.write([noted, ...earlier].slice(0, KEPT.failures));
  }

  async describeFailure(recognition: Recognition, startedAt: number, known: AlreadyKnown): Promise<WatchedFailure> {
    const [latest, files] = await Promise.all([
      known.tree ?? takeSnapshot(this.#root),
      known.files ?? this.findFiles(recognition),
    ]);
    const outputs = listWrittenSince(latest, startedAt);
    return { command: this.#command, text: recognition.redacted, files, latest, outputs, startedAt, at: Date.now() };
  }

  /** The project's file that each error of this command's output was thrown in, where there is exactly one. */
  async findFiles({ errors }: Recognition): Promise<ProjectFiles> {
    const finder = new FileFinder(this.#root, relativeInside(this.#root.path, this.#command.cwd) ?? "");
    const places = new Map(errors.flatMap(({ locations: [place] }) => (place ? [[place.file, place] as const] : [])));
    const found = [...places].map(async ([printed, place]) => {
      const file = await finder.find(place).catch(ignoreFailure);
      return file ? [[printed, file.path] as const] : [];
    });
    return ProjectFiles.catch({}).parse(Object.fromEntries((await Promise.all(found)).flat()));
  }
}

/** Read from its text each time, so that a note which an earlier release wrote has today's signatures. */
export function recogniseErrors({ text }: Pick<WatchedFailure, "text">): Recognition["errors"] {
  return recognise(text).errors;
}

/** For a run under the debugger, whose own answer matters more than this note. */
export async function noteIfFailed(
  root: Root,
  command: Command,
  { code, signal }: Ending,
  output: string | Recognition,
  startedAt: number,
  pasted?: ErrorKey,
): Promise<void> {
  if (code || (signal && signal !== "SIGKILL"))
    await new Watch(root, command).noteFailure(output, startedAt, { pasted }).catch(ignoreFailure);
}

function openFolder(): NoteFolder<WatchedFailure[]> {
  return new NoteFolder("watched", z.array(WatchedFailure));
}

function readFailures(name: string): WatchedFailure[] {
  return (openFolder().read(name) ?? []).filter(({ at }) => Date.now() - at < WEEK_MS);
}
