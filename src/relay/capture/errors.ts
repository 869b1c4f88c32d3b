import { type CapturedError, MAX_CAPTURED_ERRORS, SOURCES } from "../../core/protocol/capture.ts";
import type { Root } from "../root.ts";
import { namedFile } from "./named-file.ts";
import { type TreeState, TreeStates } from "./tree-states.ts";

const PER_SOURCE = 50;
const KEPT_RELOADS = 5;
const QUIET_MS = 1_000;

type Sighting = Omit<CapturedError, "lastAt" | "isNew" | "stopped" | "names">;

interface Entry {
  error: Sighting;
  /** The numbers of its first and last events. */
  firstSeq: number;
  seq: number;
  lastAt: number;
  tree: TreeState;
  /** Where it last came, if it has ever come in a page. */
  page: string | undefined;
  /** Of that page, since then. */
  reloads: { at: number; tree: TreeState }[];
}

/** One entry for each error, however often and wherever it has come. */
export class Errors {
  readonly #root: Root;
  readonly #trees: TreeStates;
  /** By signature, the latest last. */
  readonly #entries = new Map<string, Entry>();

  constructor(root: Root) {
    this.#root = root;
    this.#trees = new TreeStates(root);
  }

  note(sighting: Sighting, seq: number, page?: string): void {
    const earlier = this.#entries.get(sighting.signature);
    this.#entries.delete(sighting.signature);
    this.#entries.set(sighting.signature, {
      error: earlier ? merged(earlier.error, sighting) : sighting,
      firstSeq: earlier?.firstSeq ?? seq,
      seq,
      lastAt: Date.now(),
      tree: this.#trees.now(),
      page: page ?? earlier?.page,
      reloads: [],
    });
    if (earlier) return;
    const fellows = [...this.#entries.values()].filter(({ error }) => error.source === sighting.source);
    for (const { error } of fellows.slice(0, -PER_SOURCE)) this.#entries.delete(error.signature);
  }

  noteReload(page: string): void {
    for (const entry of this.#entries.values()) {
      if (entry.page !== page) continue;
      entry.reloads = [...entry.reloads, { at: Date.now(), tree: this.#trees.now() }].slice(-KEPT_RELOADS);
    }
  }

  /** An error went unread, and could have been any of them. */
  doubt(): void {
    for (const entry of this.#entries.values()) entry.reloads = [];
  }

  /** The latest first. Each source has its turn, so that one's many errors do not hide another's few. */
  list(since: number): Promise<CapturedError[]> {
    const latest = [...this.#entries.values()].reverse();
    const ranked = SOURCES.flatMap((source) =>
      latest.filter(({ error }) => error.source === source).map((entry, rank) => ({ entry, rank })),
    );
    const chosen = ranked.sort((a, b) => a.rank - b.rank).slice(0, MAX_CAPTURED_ERRORS);
    return Promise.all(
      chosen
        .sort((a, b) => b.entry.seq - a.entry.seq)
        .map(async ({ entry }) => ({
          ...entry.error,
          lastAt: entry.lastAt,
          isNew: entry.seq > since,
          stopped: await this.#stopped(entry),
          names: await namedFile(this.#root, entry.error.headline),
        })),
    );
  }

  async #stopped({ page, seq, tree, reloads }: Entry): Promise<CapturedError["stopped"]> {
    if (page === undefined || reloads.length === 0) return undefined;
    // A change that breaks the build silences a page, and mends nothing.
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

/** It keeps the source that first had it, unless that was only a page that we opened or a command that we ran. */
function merged(earlier: Sighting, latest: Sighting): Sighting {
  const { source, from } = earlier.source === "automation" || earlier.source === "run" ? latest : earlier;
  const { file, line, text } = latest.file === undefined && earlier.file !== undefined ? earlier : latest;
  const kind = earlier.kind === "build" ? earlier.kind : latest.kind;
  const count = earlier.count + latest.count;
  return { ...latest, source, from: source === latest.source ? latest.from : from, kind, file, line, text, count };
}
