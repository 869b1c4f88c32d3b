import { setTimeout as sleep } from "node:timers/promises";
import { toPlainPath } from "../../core/errors/paths/plain-path.ts";
import { toResult } from "../../core/failure.ts";
import { relativeTo } from "../../core/projects/checkout.ts";
import { type CapturedError, MAX_CAPTURED_ERRORS, SOURCES } from "../../core/protocol/capture.ts";
import { locate } from "../files/read-grant.ts";
import { hashTreeState } from "../files/tree-state.ts";
import type { Root } from "../root.ts";
import { toSafeLabel } from "./events.ts";

export const PER_SOURCE = 50;
const KEPT_RELOADS = 5;
const QUIET_MS = 1_000;

type Occurrence = Omit<CapturedError, "lastAt" | "isNew" | "stopped" | "names">;

/** Tauri's address for a local file, which is http on Windows and Android, and the browser's own. */
const ADDRESS = /(?:asset:\/\/localhost\/|https?:\/\/asset\.localhost\/|file:\/\/)(?<path>[^\s"'`)]+)/;
const MISSING = /(?:ENOENT|No such file or directory)[^'"\n]{0,60}['"](?<path>[^'"\n]+)['"]/;

const SPACING_MS = 250;

type TreeState = Promise<string | undefined>;

interface Entry {
  error: Occurrence;
  /** The numbers of its first and last events. */
  firstSeq: number;
  seq: number;
  lastAt: number;
  tree: TreeState;
  /** The page in which it last occurred, if any. */
  page: string | undefined;
  /** That page's reloads since the error last occurred. */
  reloads: { at: number; tree: TreeState }[];
}

/** The captured errors, one entry for each signature. */
export class CapturedErrors {
  readonly #root: Root;
  readonly #trees: TreeStateBatcher;
  /** By signature, the latest last. */
  readonly #entries = new Map<string, Entry>();

  constructor(root: Root) {
    this.#root = root;
    this.#trees = new TreeStateBatcher(root);
  }

  note(occurrence: Occurrence, seq: number, page?: string): void {
    const earlier = this.#entries.get(occurrence.signature);
    this.#entries.delete(occurrence.signature);
    this.#entries.set(occurrence.signature, {
      error: earlier ? mergeOccurrences(earlier.error, occurrence) : occurrence,
      firstSeq: earlier?.firstSeq ?? seq,
      seq,
      lastAt: Date.now(),
      tree: this.#trees.now(),
      page: page ?? earlier?.page,
      reloads: [],
    });
    if (earlier) return;
    const sameSource = [...this.#entries.values()].filter(({ error }) => error.source === occurrence.source);
    for (const { error } of sameSource.slice(0, -PER_SOURCE)) this.#entries.delete(error.signature);
  }

  noteReload(page: string): void {
    for (const entry of this.#entries.values()) {
      if (entry.page !== page) continue;
      entry.reloads = [...entry.reloads, { at: Date.now(), tree: this.#trees.now() }].slice(-KEPT_RELOADS);
    }
  }

  /** Call when an error was dropped unread. It could have been any of these, so none counts as having stopped. */
  forgetReloads(): void {
    for (const entry of this.#entries.values()) entry.reloads = [];
  }

  /** Latest first. Sources are picked from in turn, so that many errors from one do not hide a few from another. */
  list(since: number): Promise<CapturedError[]> {
    const latest = [...this.#entries.values()].reverse();
    const ranked = SOURCES.flatMap((source) =>
      latest.filter(({ error }) => error.source === source).map((entry, rank) => ({ entry, rank })),
    );
    const chosen = ranked.sort((a, b) => a.rank - b.rank).slice(0, MAX_CAPTURED_ERRORS);
    chosen.sort((a, b) => b.entry.seq - a.entry.seq);
    const described = chosen.map(async ({ entry }) => ({
      ...entry.error,
      lastAt: entry.lastAt,
      isNew: entry.seq > since,
      stopped: await this.#findStop(entry),
      names: await findNamedFile(this.#root, entry.error.headline),
    }));
    return Promise.all(described);
  }

  async #findStop({ page, seq, tree, reloads }: Entry): Promise<CapturedError["stopped"]> {
    if (page === undefined || reloads.length === 0) return undefined;
    // An edit that breaks the build also stops a page's errors, but is no fix.
    const breakages = [...this.#entries.values()].filter((each) => each.error.kind === "build" && each.firstSeq > seq);
    const failing = await Promise.all([tree, ...breakages.map((each) => each.tree)]);
    if (failing[0] === undefined) return undefined;
    let at: number | undefined;
    for (const reload of reloads) {
      const state = await reload.tree;
      at = state === undefined || failing.includes(state) ? undefined : (at ?? reload.at);
    }
    return at !== undefined && Date.now() - at >= QUIET_MS ? { page, at } : undefined;
  }
}

/** Keeps the error's first source, unless that was only a page that we opened or a command that we ran. */
function mergeOccurrences(earlier: Occurrence, latest: Occurrence): Occurrence {
  const { source, from } = earlier.source === "automation" || earlier.source === "run" ? latest : earlier;
  const { file, line, text } = latest.file === undefined && earlier.file !== undefined ? earlier : latest;
  const kind = earlier.kind === "build" ? earlier.kind : latest.kind;
  const count = earlier.count + latest.count;
  return { ...latest, source, from: source === latest.source ? latest.from : from, kind, file, line, text, count };
}

/** The file that an error's headline names, if that is inside the root. */
async function findNamedFile(root: Root, headline: string): Promise<CapturedError["names"]> {
  const address = ADDRESS.exec(headline)?.groups?.path;
  const path = address ? toPlainPath(`file://${address.replace(/[.,:;]$/, "")}`) : MISSING.exec(headline)?.groups?.path;
  if (!path) return undefined;
  const found = await toResult(() => locate(root, path));
  if (found.ok) return { path: toSafeLabel(found.value.path), exists: true };
  if (found.error.code !== "not_found") return undefined;
  const relative = relativeTo({ root: root.path, typedRoot: root.typedPath }, path);
  return { path: toSafeLabel(relative ?? path), exists: false };
}

/**
 * Batches calls to `hashTreeState`, which may come a thousand times a second. Each result is computed after its request.
 */
class TreeStateBatcher {
  readonly #root: Root;
  #rested: Promise<unknown> = Promise.resolve();
  #next: TreeState | undefined;

  constructor(root: Root) {
    this.#root = root;
  }

  now(): TreeState {
    if (this.#next) return this.#next;
    const next = this.#rested.then(() => {
      this.#next = undefined;
      return hashTreeState(this.#root).catch(() => undefined);
    });
    this.#next = next;
    this.#rested = next.then(() => sleep(SPACING_MS));
    return next;
  }
}
